//===- Windows.h - What other operators share with pools ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_IMPORT_ONNX_WINDOWS_H
#define NNOPT_LIB_IMPORT_ONNX_WINDOWS_H

#include "Dialect/NN/Window.h"
#include "Import/ONNX/Node.h"

namespace mlir::nnopt {

/// Reads the strides, dilations and pads of an operator that has no `auto_pad`.
FailureOr<nn::Window> readPlainWindow(Node &node, ArrayRef<int64_t> kernel);

/// Returns the norms of the order `p` of the first input, whose powers `sum`
/// adds up.
Value createLpNorm(Node &node, function_ref<Value(Value)> sum);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_WINDOWS_H
