//===- Operands.h - Checks that stand in for a schema's -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_IMPORT_ONNX_CONTRIB_OPERANDS_H
#define NNOPT_LIB_IMPORT_ONNX_CONTRIB_OPERANDS_H

#include "Import/ONNX/Node.h"

namespace mlir::nnopt {

/// Requires that an input has one of `ranks`, unless it is absent.
LogicalResult requireRank(Node &node, size_t index, StringRef name,
                          ArrayRef<int64_t> ranks);
/// Requires that the inputs at `indices` are floats of one type, or absent.
LogicalResult requireSameFloats(Node &node, ArrayRef<size_t> indices);
/// Refuses a node that has this input.
LogicalResult refuseInput(Node &node, size_t index, StringRef name);
/// Refuses a node that sets this flag.
LogicalResult refuseFlag(Node &node, StringRef name);
/// Returns an input of signed integers as i64, or null if it is absent.
Value getIntegerInput(Node &node, size_t index, StringRef name);
/// Adds input `index`, if it is present, along the last dimension of `value`.
Value addBiasInput(Node &node, Value value, size_t index);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_CONTRIB_OPERANDS_H
