//===- ControlFlow.h - Tensors in loops and branches ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXECUTION_CONTROLFLOW_H
#define NNOPT_LIB_EXECUTION_CONTROLFLOW_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::nnopt {

/// Adds the copies that loops and branches need to be bufferized, with no
/// allocation during a run.
void prepareControlFlow(ModuleOp module);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_EXECUTION_CONTROLFLOW_H
