//===- ModelFile.h - Parses an ONNX file ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_IMPORT_ONNX_MODELFILE_H
#define NNOPT_LIB_IMPORT_ONNX_MODELFILE_H

#include "mlir/IR/Location.h"

#include <cstdint>

namespace onnx {
class ModelProto;
} // namespace onnx

namespace mlir::nnopt {

/// Returns whether `domain` is that of ONNX's own operators.
inline bool isDefaultDomain(StringRef domain) {
  return domain.empty() || domain == "ai.onnx";
}

/// Parses the file at `path` into `model`, and returns the opset of its default
/// domain. Reports errors at `loc`.
FailureOr<int> readModel(StringRef path, Location loc, onnx::ModelProto &model);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_MODELFILE_H
