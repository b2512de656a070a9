//===- CheckOperands.h - Guards on upstream ops' operands -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXECUTION_CHECKOPERANDS_H
#define NNOPT_LIB_EXECUTION_CHECKOPERANDS_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::nnopt {

/// Upstream ops leave a bad index or divisor undefined, which would be a stray
/// access or a trap. This makes it an error, now or when the model runs.
LogicalResult checkOperands(ModuleOp module);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_EXECUTION_CHECKOPERANDS_H
