//===- StoredIntegers.h - Constants that may be packed --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_DIALECT_NN_STOREDINTEGERS_H
#define NNOPT_LIB_DIALECT_NN_STOREDINTEGERS_H

#include "Dialect/NN/ConstantData.h"

namespace mlir::nn {

/// Read access to a constant of bytes, or to one that is unpacked and then
/// perhaps reshaped, by row-major position.
class StoredIntegers {
public:
  static std::optional<StoredIntegers> match(Value value);

  int64_t size() const { return type.getNumElements(); }
  int64_t getBits() const { return bits; }
  bool hasSign() const { return isSigned; }

  int64_t operator[](int64_t index) const {
    int64_t bit = index * bits;
    if (spareBits != 0)
      bit += index / length * spareBits;
    int64_t field = static_cast<uint8_t>(*data.getAddress(bit / 8)) >> bit % 8 &
                    ((1 << bits) - 1);
    return isSigned ? llvm::SignExtend64(field, bits) : field;
  }
  /// Returns the integers with a byte for each.
  ElementsAttr unpack() const;

private:
  ConstantData data;
  RankedTensorType type;
  int64_t bits = 8;
  bool isSigned = false;
  /// The integers in a stored row, and the bits after them.
  int64_t length = 0, spareBits = 0;
};

} // namespace mlir::nn

#endif // NNOPT_LIB_DIALECT_NN_STOREDINTEGERS_H
