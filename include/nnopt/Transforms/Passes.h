//===- Passes.h - Passes that rewrite nn ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_TRANSFORMS_PASSES_H
#define NNOPT_TRANSFORMS_PASSES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::nn {

enum class MoveDirection { Begin, End };

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "nnopt/Transforms/Passes.h.inc"

} // namespace mlir::nn

#endif // NNOPT_TRANSFORMS_PASSES_H
