//===- Separable.cpp - Pools one dimension at a time ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The largest element of a window is the largest of its columns' largest, and
// likewise for the mean. So a window of k by k takes 2k steps, and one more
// pass.
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToDNNL/Patterns.h"
#include "Dialect/NN/Inference.h"
#include "Target/Kernel.h"

using namespace mlir;
using namespace mlir::nn;

/// Returns whether it pays to pool `dim` before the dimensions after it.
template <typename Op>
static bool paysToSeparate(Op op, size_t dim, SizeAnalysis &sizes) {
  // A pass over memory takes about as long as this many taps.
  constexpr double kPassTaps = 8, kMargin = 1.3;
  // oneDNN transposes planes on the way in and out.
  bool transposes =
      op.getDataFormat() == DataFormat::NCHW && !findLoopAdvantage(op, sizes);
  double pass = transposes ? 3 * kPassTaps : kPassTaps;
  constexpr int64_t kMinElements = 1 << 14;
  Window window = Window::getForPool(op);
  size_t first = getFirstSpatialDim(op.getDataFormat());
  SmallVector<int64_t> from = sizes.getTypicalShape(op.getInput()),
                       to = sizes.getTypicalShape(op);
  double others = 1, shrinking = 1;
  for (size_t later : llvm::seq(dim + 1, window.getRank())) {
    others *= static_cast<double>(window.kernel[later]);
    shrinking *= static_cast<double>(from[first + later]) /
                 static_cast<double>(to[first + later]);
  }
  // Along a row of pixels, a vector of taps takes a load for each step.
  if (op.getDataFormat() == DataFormat::NCHW && !transposes && to.back() > 1)
    others *= static_cast<double>(2 * window.strides.back() - 1);
  auto taps = static_cast<double>(window.kernel[dim]);
  return !sizes.getNumElements(op.getInput()).isAtMost(kMinElements - 1) &&
         ((taps + pass) * shrinking + others) * kMargin < taps * others;
}

/// Has `op` pool only the dimensions that `keeps` accepts.
template <typename Op>
static void restrictWindow(Op op, function_ref<bool(size_t)> keeps) {
  Window window = Window::getForPool(op);
  for (size_t dim : llvm::seq(window.getRank())) {
    if (keeps(dim))
      continue;
    window.kernel[dim] = window.strides[dim] = window.dilations[dim] = 1;
    window.pads[dim] = window.pads[window.getRank() + dim] = 0;
  }
  op.setKernel(window.kernel);
  op.setStrides(window.strides);
  op.setDilations(window.dilations);
  op.setPads(window.pads);
}

template <typename Op>
static void separate(Op op, RewriterBase &rewriter, SizeAnalysis &sizes) {
  if (!hasF32Types(op) || getBlock(op))
    return;
  for (size_t dim = 0; dim + 1 < op.getKernel().size(); ++dim) {
    if (!paysToSeparate(op, dim, sizes))
      continue;
    size_t axis = getFirstSpatialDim(op.getDataFormat()) + dim;
    rewriter.setInsertionPoint(op);
    Op earlier = op.clone(), later = op.clone();
    restrictWindow(earlier, [&](size_t other) { return other == dim; });
    SmallVector<int64_t> shape(op.getInput().getType().getShape());
    shape[axis] = op.getType().getDimSize(axis);
    earlier.getOutput().setType(op.getType().clone(shape));
    restrictWindow(later, [&](size_t other) { return other != dim; });
    later.getInputMutable().assign(earlier);
    rewriter.insert(earlier);
    rewriter.replaceOp(op, rewriter.insert(later));
    op = later;
  }
}

void nn::to_dnnl::separatePoolings(Operation *root, RewriterBase &rewriter,
                                   const Context &context) {
  root->walk([&](Operation *op) {
    if (auto pool = dyn_cast<MaxPoolOp>(op))
      separate(pool, rewriter, context.at(op).sizes);
    else if (auto pool = dyn_cast<AvgPoolOp>(op))
      separate(pool, rewriter, context.at(op).sizes);
  });
}
