//===- Exporter.h - Writes nn as an ONNX model ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXPORT_ONNX_EXPORTER_H
#define NNOPT_LIB_EXPORT_ONNX_EXPORTER_H

#include "mlir/IR/BuiltinOps.h"

#include <string>

namespace mlir::nnopt {

/// Before this opset, operators do not broadcast by themselves.
inline constexpr int kOldestExportedOpset = 9;
/// The first opset whose quantisation and pooling are those of the dialect.
inline constexpr int kDefaultExportedOpset = 22;

struct ONNXOptions {
  int opset = kDefaultExportedOpset;
  /// A serialised model without nodes, whose metadata the export takes over.
  std::string header = {};
  /// How the model names its file of external data. If this is empty, a model
  /// that needs one is an error.
  std::string dataLocation = {};
  /// Whether to have external data even in a model below ONNX's 2 GiB.
  bool forcesExternalData = false;
};

struct ONNXFiles {
  std::string model;
  /// Empty unless the model has external data.
  std::string data;
};

/// Converts the module's one public function, which must call no other. Fails
/// after a diagnostic.
FailureOr<ONNXFiles> exportONNX(ModuleOp module, const ONNXOptions &options);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_EXPORT_ONNX_EXPORTER_H
