//===- Forms.h - How values pass through branches and loops ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_IMPORT_ONNX_FORMS_H
#define NNOPT_LIB_IMPORT_ONNX_FORMS_H

#include "Import/ONNX/Containers.h"

#include <vector>

namespace mlir::nnopt {

/// Says by which tensors a value is passed out of a branch or around a loop.
struct Form {
  static Form get(Value value);
  /// Returns the narrowest form that the values of both fit, if there is one.
  std::optional<Form> join(const Form &other) const;
  bool operator==(const Form &other) const {
    return kind == other.kind && type == other.type && parts == other.parts;
  }

  void appendTypes(SmallVectorImpl<Type> &types) const;
  /// Appends the tensors for `value`, which are null after an error.
  void flatten(Node &node, Value value, SmallVectorImpl<Value> &tensors) const;
  /// Makes a value of the first of `tensors`, and drops those.
  Value unflatten(Node &node, ValueRange &tensors) const;

  /// None for a tensor.
  std::optional<Container::Kind> kind;
  /// That of the tensor or the container.
  Type type;
  /// The forms of a container's parts.
  std::vector<Form> parts = {};
};

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_FORMS_H
