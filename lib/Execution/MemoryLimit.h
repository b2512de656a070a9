//===- MemoryLimit.h - Refuses models that cannot fit in memory -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXECUTION_MEMORYLIMIT_H
#define NNOPT_LIB_EXECUTION_MEMORYLIMIT_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::nnopt {

/// Fails if the buffers of a lowered module, together, pass the memory of this
/// machine or container. The system would often grant them one by one, and kill
/// the process once it touches them.
LogicalResult verifyFitsInMemory(ModuleOp module);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_EXECUTION_MEMORYLIMIT_H
