//===- Passes.h - Passes that rewrite nn ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_TRANSFORMS_PASSES_H
#define NNOPT_TRANSFORMS_PASSES_H

// Programs rely on this header for the passes of code generation too.
#include "nnopt/CodeGen/Passes.h"

namespace mlir::nn {

enum class MoveDirection { Begin, End };

#define GEN_PASS_DECL
#define GEN_PASS_REGISTRATION
#include "nnopt/Transforms/Passes.h.inc"

/// Registers these passes and those of code generation.
inline void registerNNTransformsPasses() {
  registerNNRewritePasses();
  registerNNCodeGenPasses();
}

} // namespace mlir::nn

#endif // NNOPT_TRANSFORMS_PASSES_H
