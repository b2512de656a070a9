//===- Functions.h - Operators that are defined by other nodes ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A model may define functions of its own, and many of ONNX's operators come
// with a body. Both are expanded while the graph is imported. libonnx's
// inliner would have to run earlier, when a body that depends on element types
// cannot be built yet, and would convert each body to the model's opset.
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_IMPORT_ONNX_FUNCTIONS_H
#define NNOPT_LIB_IMPORT_ONNX_FUNCTIONS_H

#include "mlir/IR/Location.h"

#include <onnx/onnx_pb.h>

#include <map>
#include <tuple>

namespace onnx {
class OpSchema;
} // namespace onnx

namespace mlir::nnopt {

/// A function, and the opset that its nodes belong to.
struct FunctionBody {
  onnx::FunctionProto proto;
  int opset;
};

/// The functions that a model defines.
class LocalFunctions {
public:
  /// Takes the functions out of `model`, whose own opset is `opset`.
  LogicalResult read(onnx::ModelProto &model, int opset, Location loc);

  /// Returns the function that `node` calls, or null.
  const FunctionBody *lookUp(const onnx::NodeProto &node) const;

private:
  /// A domain, a name and an overload.
  using Key = std::tuple<std::string, std::string, std::string>;
  std::map<Key, FunctionBody> functions;
};

/// Returns whether `schema` defines its operator by other operators.
bool hasStandardBody(const onnx::OpSchema &schema);

/// Returns the body that `schema` gives to `node`, whose inputs have `types`,
/// or none if it has none for them.
std::optional<FunctionBody>
buildStandardBody(const onnx::OpSchema &schema, const onnx::NodeProto &node,
                  int opset, const std::vector<onnx::TypeProto> &types);

/// Makes `function` specific to `call`: fills in the attributes that its nodes
/// refer to, and blanks the inputs that `call` leaves out.
LogicalResult specialize(onnx::FunctionProto &function,
                         const onnx::NodeProto &call, Location loc);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_FUNCTIONS_H
