//===- ModelFile.h - Parses an ONNX file ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_IMPORT_ONNX_MODELFILE_H
#define NNOPT_LIB_IMPORT_ONNX_MODELFILE_H

#include "Import/ModelSource.h"

#include "mlir/IR/Location.h"

#include <onnx/onnx_pb.h>

namespace mlir::nnopt {

using NodeList = google::protobuf::RepeatedPtrField<onnx::NodeProto>;

/// Returns whether `domain` is that of ONNX's own operators.
inline bool isDefaultDomain(StringRef domain) {
  return domain.empty() || domain == "ai.onnx";
}

/// Parses the file of `source` into `model`, and returns the opset of its
/// default domain. Reports errors at `loc`.
FailureOr<int> readModel(ModelSource source, Location loc,
                         onnx::ModelProto &model);

/// Returns the opset of `function`'s default domain, or `fallback` if it names
/// none.
FailureOr<int> getOpset(const onnx::FunctionProto &function, int fallback,
                        Location loc);

/// Returns the name of `node`, or else that of its first output.
NameLoc getNodeLoc(const onnx::NodeProto &node, MLIRContext *context);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_MODELFILE_H
