//===- Passes.h - Passes between dialects ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_CONVERSION_PASSES_H
#define NNOPT_CONVERSION_PASSES_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::nn {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "nnopt/Conversion/Passes.h.inc"

} // namespace mlir::nn

#endif // NNOPT_CONVERSION_PASSES_H
