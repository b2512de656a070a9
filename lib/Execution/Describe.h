//===- Describe.h - From IR to a manifest ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXECUTION_DESCRIBE_H
#define NNOPT_LIB_EXECUTION_DESCRIBE_H

#include "Core/Program/Manifest.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::nnopt {

/// Adds the inputs and outputs of `entry` to `manifest`, and removes from them
/// the attributes that the passes do not need. Fails after a diagnostic.
LogicalResult takeSignature(func::FuncOp entry,
                            ::nnopt::runtime::Manifest &manifest);

/// Describes a lowered run function, but for its weights.
::nnopt::runtime::Manifest::Variant describeVariant(Operation *function);

/// Gives `tensor` a shape that has fewer open dimensions.
void narrowTensor(::nnopt::runtime::Manifest::Tensor &tensor,
                  ArrayRef<int64_t> shape);

/// Returns the entries of one of a lowered function's attributes.
SmallVector<DictionaryAttr> getEntries(Operation *function, StringRef table);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_EXECUTION_DESCRIBE_H
