//===- Slice.h - Describes a slice ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_IMPORT_ONNX_SLICE_H
#define NNOPT_LIB_IMPORT_ONNX_SLICE_H

#include "Import/ONNX/Node.h"

namespace mlir::nnopt {

/// The attributes of an `nn.slice`, which at first takes everything.
struct Slice {
  explicit Slice(RankedTensorType type)
      : starts(type.getRank(), 0), sizes(nn::toSizes(type.getShape())),
        steps(type.getRank(), 1) {
    llvm::replace(sizes, nn::Size(ShapedType::kDynamic),
                  nn::Size(nn::SliceOp::kWhole));
  }

  void take(int64_t dim, const nn::Size &start, const nn::Size &size,
            const nn::Size &step = 1) {
    starts[dim] = size == 0 ? 0 : start;
    sizes[dim] = size;
    steps[dim] = size.isAtMost(1) ? 1 : step;
  }

  Value create(Node &node, Value input) const {
    SmallVector<Value> operands;
    Node::List first = node.split(starts, operands);
    Node::List counts = node.split(sizes, operands);
    Node::List strides = node.split(steps, operands);
    return node.create<nn::SliceOp>(input, operands, first, counts, strides);
  }

  nn::SizeVector starts, sizes, steps;
};

/// Takes `size` elements along `dim`, from `start` on.
inline Value sliceAlong(Node &node, Value value, int64_t dim,
                        const nn::Size &start, const nn::Size &size) {
  if (!value || (start == 0 && size == node.getShape(value)[dim]))
    return value;
  Slice slice(nn::getTensorType(value));
  slice.take(dim, start, size);
  return slice.create(node, value);
}

/// Returns the entry `index` of `value` along `dim`, without that dimension.
inline Value takeEntry(Node &node, Value value, int64_t dim,
                       const nn::Size &index) {
  if (!value)
    return {};
  return node.selectDims(sliceAlong(node, value, dim, index, 1),
                         getOtherDims(dim, nn::getTensorType(value).getRank()));
}

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_SLICE_H
