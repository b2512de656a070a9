//===- OneShot.h - Bufferization of any control flow ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CODEGEN_MEMORY_ONESHOT_H
#define NNOPT_LIB_CODEGEN_MEMORY_ONESHOT_H

#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::nn {

/// Bufferizes `module` by MLIR's One-Shot analysis, which follows calls and all
/// of `scf`, but takes cubic time over a chain of writes in place.
LogicalResult
bufferizeByOneShot(ModuleOp module,
                   const bufferization::OneShotBufferizationOptions &options);

} // namespace mlir::nn

#endif // NNOPT_LIB_CODEGEN_MEMORY_ONESHOT_H
