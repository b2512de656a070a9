//===- Containers.h - Sequences and optionals -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_IMPORT_ONNX_CONTAINERS_H
#define NNOPT_LIB_IMPORT_ONNX_CONTAINERS_H

#include "Import/ONNX/Node.h"

namespace mlir::nnopt {

/// A sequence or an optional. No op has such a type: the importer keeps the
/// tensors that it is made of. An optional that surely has a value is just that
/// value.
struct Container {
  enum class Kind {
    /// A sequence of known length, whose parts are its items.
    List,
    /// Any other sequence. Its first part lists the elements of all items. The
    /// second has a row for each item: where it starts, and then its shape.
    Packed,
    /// An optional that has no value.
    Absent,
    /// Any other optional. Its parts are a bool, and the value if that is true.
    Maybe,
  };

  /// Reads a value for which `isContainer` holds. The parts may belong to an
  /// outer block.
  static Container get(Value value);
  /// As above, with parts that the current block may compute with.
  static Container read(Node &node, Value value);
  /// Returns a placeholder that stands for this, or null after an error.
  Value create(Node &node) const;

  bool isSequence() const { return kind == Kind::List || kind == Kind::Packed; }

  Kind kind;
  /// For a list, the type of the elements. For a packed sequence, a tensor type
  /// that all items have.
  Type type = {};
  SmallVector<Value> parts = {};
};

inline bool isContainer(Value value) {
  return value && isa<NoneType>(value.getType());
}

/// Returns the most static type that all these tensor types fit, or null.
RankedTensorType joinTypes(ArrayRef<Type> types);

/// Returns the types of the parts of a packed sequence of `item`.
SmallVector<Type, 2> getPackedTypes(RankedTensorType item);

/// Creates a tensor of `type`, whose dynamic sizes are 0.
Value createZeros(Node &node, RankedTensorType type);

// These take a sequence that has been read for the current block.

nn::Size getLength(Node &node, const Container &sequence);
/// Returns a type that `more` and all items have, or null. `more` may be null.
RankedTensorType getItemType(const Container &sequence, Type more = {});
/// `item` is the result of the above.
Container pack(Node &node, const Container &sequence, RankedTensorType item);
/// `position` is in range.
Value getPackedItem(Node &node, const Container &packed,
                    const nn::Size &position);
/// Inserts `item` at `position` or, if it is null, erases what is there.
Container splice(Node &node, const Container &packed, const nn::Size &position,
                 Value item);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_CONTAINERS_H
