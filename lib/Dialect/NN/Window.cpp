//===- Window.cpp - The geometry of sliding windows -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Window.h"

#include "Dialect/NN/Inference.h"

using namespace mlir;
using namespace mlir::nn;

ImageShape::ImageShape(Value value, DataFormat format) {
  RankedTensorType type = getTensorType(value);
  batch = type.getDimSize(0);
  channels = type.getDimSize(getChannelDim(format, type.getRank()));
  llvm::append_range(spatial, type.getShape().slice(getFirstSpatialDim(format),
                                                    type.getRank() - 2));
}

static SmallVector<int64_t> getOrDefault(std::optional<ArrayRef<int64_t>> list,
                                         size_t size, int64_t value) {
  return list ? llvm::to_vector(*list) : SmallVector<int64_t>(size, value);
}

Window::Window(ArrayRef<int64_t> kernel,
               std::optional<ArrayRef<int64_t>> strides,
               std::optional<ArrayRef<int64_t>> dilations,
               std::optional<ArrayRef<int64_t>> pads)
    : kernel(kernel), strides(getOrDefault(strides, kernel.size(), 1)),
      dilations(getOrDefault(dilations, kernel.size(), 1)),
      pads(getOrDefault(pads, 2 * kernel.size(), 0)) {}

bool Window::isPadded() const {
  return llvm::any_of(pads, [](int64_t pad) { return pad != 0; });
}

static LogicalResult verifyList(StringRef name, ArrayRef<int64_t> list,
                                size_t size, int64_t least, int64_t most,
                                EmitError emitError, Constraint constraint) {
  if (list.size() != size)
    return emitError() << "expects " << size << " entries in " << name
                       << ", but got " << list.size() << constraint;
  for (int64_t value : list)
    if (value < least || value > most)
      return emitError() << "expects " << name << " to be from " << least
                         << " to " << most << ", but got " << value
                         << constraint;
  return success();
}

LogicalResult Window::verify(int64_t tensorRank, EmitError emitError,
                             Constraint constraint) const {
  if (tensorRank < 3 || tensorRank > 5)
    return emitError() << "expects rank 3, 4 or 5, but got " << tensorRank
                       << constraint;
  if (ShapedType::isDynamicShape(kernel))
    return emitError() << "expects a kernel of static size" << constraint;
  size_t rank = tensorRank - 2;
  return success(succeeded(verifyList("kernel", kernel, rank, 1, kMaxValue,
                                      emitError, constraint)) &&
                 succeeded(verifyList("strides", strides, rank, 1, kMaxValue,
                                      emitError, constraint)) &&
                 succeeded(verifyList("dilations", dilations, rank, 1,
                                      kMaxValue, emitError, constraint)) &&
                 succeeded(verifyList("pads", pads, 2 * rank, 0, kMaxValue,
                                      emitError, constraint)));
}

Size Window::countWindows(size_t dim, const Size &size) const {
  Size beforePadEnd = size + getPadBegin()[dim];
  Size room = beforePadEnd + getPadEnd()[dim] - getExtent(dim);
  if (!ceilMode)
    return room.floorDiv(strides[dim]) + 1;
  // The last window must start before the trailing padding.
  return Size::min(room + strides[dim], beforePadEnd).ceilDiv(strides[dim]);
}

int64_t Window::getLeastInput(size_t dim) const {
  int64_t overhang = ceilMode ? strides[dim] - 1 : 0;
  return std::max<int64_t>(1, getExtent(dim) - getPadBegin()[dim] -
                                  getPadEnd()[dim] - overhang);
}

Size Window::getTransposedSize(
    size_t dim, const Size &size,
    std::optional<ArrayRef<int64_t>> outputPadding) const {
  return (size - 1) * strides[dim] + getExtent(dim) - getPadBegin()[dim] -
         getPadEnd()[dim] + (outputPadding ? (*outputPadding)[dim] : 0);
}

LogicalResult Window::slideOver(MutableArrayRef<int64_t> sizes,
                                EmitError emitError,
                                Constraint constraint) const {
  for (auto [dim, size] : llvm::enumerate(sizes)) {
    if (ShapedType::isDynamic(size))
      continue;
    int64_t padded = size + getPadBegin()[dim] + getPadEnd()[dim];
    size = countWindows(dim, size).getStatic();
    if (size < 1)
      return emitError() << "has a window of size " << getExtent(dim)
                         << " that does not fit in a padded input of size "
                         << padded << constraint;
  }
  return success();
}

LogicalResult nn::verifyInputSize(ArrayRef<int64_t> size, int64_t tensorRank,
                                  EmitError emitError, Constraint constraint) {
  return verifyList("input_size", size, tensorRank - 2, 1, kMaxElements,
                    emitError, constraint);
}
