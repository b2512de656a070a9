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
      : starts(type.getRank(), 0), sizes(type.getShape()),
        steps(type.getRank(), 1) {
    llvm::replace(sizes, ShapedType::kDynamic, nn::SliceOp::kWhole);
  }

  void take(int64_t dim, int64_t start, int64_t size, int64_t step = 1) {
    starts[dim] = size > 0 ? start : 0;
    sizes[dim] = size;
    steps[dim] = size > 1 ? step : 1;
  }

  Value create(Node &node, Value input) const {
    return node.create<nn::SliceOp>(input, starts, sizes, steps);
  }

  Node::List starts, sizes, steps;
};

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_SLICE_H
