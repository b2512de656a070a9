//===- Passes.h - Passes between dialects ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_CONVERSION_PASSES_H
#define NNOPT_CONVERSION_PASSES_H

// Programs rely on this header for the passes of code generation too.
#include "nnopt/CodeGen/Passes.h"

namespace mlir::nn {

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "nnopt/Conversion/Passes.h.inc"

/// Registers these passes and those of code generation.
inline void registerNNConversionPasses() {
  registerNNLoweringPasses();
  registerNNCodeGenPasses();
}

} // namespace mlir::nn

#endif // NNOPT_CONVERSION_PASSES_H
