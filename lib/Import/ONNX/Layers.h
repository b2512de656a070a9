//===- Layers.h - Layers that other operators contain ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_IMPORT_ONNX_LAYERS_H
#define NNOPT_LIB_IMPORT_ONNX_LAYERS_H

#include "Import/ONNX/Node.h"

#include <array>

namespace mlir::nnopt {

/// These read the inputs and attributes of ONNX's operator, and set its output.
LogicalResult importConv(Node &node);
LogicalResult importGemm(Node &node);

/// Multiplies as MatMul does. A vector is never transposed.
Value createMatMul(Node &node, Value lhs, Value rhs, bool transposesLhs = false,
                   bool transposesRhs = false);

/// Returns the mean and the inverse standard deviation over the dimensions from
/// `axis` on. Unless `isCentred`, the deviation is from 0.
std::array<Value, 2> createStatistics(Node &node, Value input, int64_t axis,
                                      float epsilon, Type result,
                                      bool isCentred);
/// Normalises `groups` of the channels in dimension 1, by the attribute
/// `epsilon`, and applies inputs 1 and 2 as a scale and a bias. If
/// `mayBePerGroup`, those may have an element for each group.
Value createGroupNorm(Node &node, Value input, int64_t groups,
                      bool mayBePerGroup = false);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_LAYERS_H
