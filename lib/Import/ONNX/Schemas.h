//===- Schemas.h - ONNX's operators, by opset -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_IMPORT_ONNX_SCHEMAS_H
#define NNOPT_LIB_IMPORT_ONNX_SCHEMAS_H

#include <string>
#include <utility>

namespace onnx {
class OpSchema;
} // namespace onnx

namespace mlir::nnopt {

/// Returns the oldest and the newest opset of the default domain.
std::pair<int, int> getKnownOpsets();

/// Returns the schema that the operator `name` has in `opset`, or null.
const onnx::OpSchema *findSchema(const std::string &name, int opset);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_SCHEMAS_H
