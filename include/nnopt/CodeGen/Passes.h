//===- Passes.h - Passes from kernels to LLVM -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_CODEGEN_PASSES_H
#define NNOPT_CODEGEN_PASSES_H

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Pass/Pass.h"

namespace mlir::nn {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "nnopt/CodeGen/Passes.h.inc"

} // namespace mlir::nn

#endif // NNOPT_CODEGEN_PASSES_H
