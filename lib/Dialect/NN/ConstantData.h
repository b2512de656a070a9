//===- ConstantData.h - Constants as raw buffers --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Weights are far too many for an attribute each, which the context would keep
// for ever. These classes read and write their bytes instead.
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_DIALECT_NN_CONSTANTDATA_H
#define NNOPT_LIB_DIALECT_NN_CONSTANTDATA_H

#include "nnopt/Dialect/NN/NNOps.h"

#include "mlir/IR/AsmState.h"

#include <memory>

namespace mlir::nn {

/// Constants of this many bytes or more are blobs, not `dense<>`.
inline constexpr size_t kMinBlobBytes = 1024;

/// Returns the bytes that an element takes in memory: one for an i1.
size_t getElementBytes(ShapedType type);
size_t getSizeInBytes(ShapedType type);

/// Read access to a constant's elements, by row-major position.
class ConstantData {
public:
  /// Returns none unless `attribute` is dense, or a blob that is present.
  static std::optional<ConstantData> get(Attribute attribute);
  static std::optional<ConstantData> match(Value value);

  ElementsAttr getAttribute() const { return attribute; }
  RankedTensorType getType() const { return type; }
  int64_t size() const { return type.getNumElements(); }
  bool isSplat() const { return stride == 0; }
  /// Returns the elements, or only one of a splat.
  ArrayRef<char> getBytes() const { return bytes; }

  const char *getAddress(int64_t index) const {
    return bytes.data() + index * stride;
  }
  double getFloat(int64_t index) const;
  /// An i1 reads as 0 or 1, and a ui64 from 2^63 on as a negative number.
  int64_t getInteger(int64_t index) const;
  SmallVector<double> getFloats() const;
  SmallVector<int64_t> getIntegers() const;

private:
  ElementsAttr attribute;
  RankedTensorType type;
  ArrayRef<char> bytes;
  size_t stride = 0;
  bool isF32 = false;
  /// Holds `bytes` for `dense<>` i1 elements, which MLIR packs into bits.
  std::shared_ptr<SmallVector<char>> unpacked;
};

/// Write access to the elements of a new constant.
class ConstantBuilder {
public:
  explicit ConstantBuilder(RankedTensorType type);

  void setFloat(int64_t index, double value);
  void setInteger(int64_t index, int64_t value);
  void copy(int64_t index, const ConstantData &from, int64_t fromIndex);
  /// Sets `count` elements in a row to those of `from` that are `step` apart.
  void copyRow(int64_t index, const ConstantData &from, int64_t fromIndex,
               int64_t step, int64_t count);
  /// Sets all the elements, which are f32, to those of `from` in f16 or bf16.
  void widen(const ConstantData &from);

  /// Returns whether every float that was set is finite once rounded.
  bool isFinite() const { return allFinite; }

  ElementsAttr finish();

private:
  RankedTensorType type;
  size_t stride;
  bool isF32;
  bool allFinite = true;
  AsmResourceBlob blob;
};

/// Wraps `blob`, which has all of `type`'s elements, in the right attribute.
ElementsAttr getElementsAttr(RankedTensorType type, AsmResourceBlob blob);

} // namespace mlir::nn

#endif // NNOPT_LIB_DIALECT_NN_CONSTANTDATA_H
