//===- Slicing.cpp - Operators that cut and join tensors ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Axes.h"
#include "Import/ONNX/Handlers.h"
#include "Import/ONNX/Shorthands.h"
#include "Import/ONNX/Slice.h"

#include <numeric>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

static LogicalResult importConcat(Node &node) {
  FailureOr<int64_t> axis =
      node.resolveAxis(node.getInt("axis", 1), node.getType(0).getRank());
  if (failed(axis))
    return failure();
  return node.setOutputs(node.create<ConcatOp>(node.getInputs(), *axis));
}

static SizeVector getEqualParts(Node &node, const Size &total, int64_t count) {
  // Only with `num_outputs` may the last part be smaller.
  if (!node.hasAttribute("num_outputs") && !total.isStatic())
    return SizeVector(count, divideEvenly(node, total, count,
                                          "cannot make parts of equal size"));
  SizeVector sizes(count, total.ceilDiv(count));
  if (node.hasAttribute("num_outputs"))
    sizes.back() = total - sizes.front() * (count - 1);
  return sizes;
}

static LogicalResult importSplit(Node &node) {
  RankedTensorType type = node.getType(0);
  FailureOr<int64_t> axis =
      node.resolveAxis(node.getInt("axis"), type.getRank());
  if (failed(axis))
    return failure();
  int64_t count = llvm::size(node.getOutputs());
  FailureOr<SizeVector> sizes = node.getSizes(1, "split", count);
  if (failed(sizes))
    return failure();
  Size total = node.getInputShape(0)[*axis];
  if (sizes->empty())
    sizes = getEqualParts(node, total, count);
  if (llvm::size(*sizes) != count || node.getInt("num_outputs", count) != count)
    return node.emitError()
           << "expects as many parts as its " << count << " outputs";
  if (llvm::all_of(*sizes, std::mem_fn(&Size::isStatic))) {
    auto op = node.createOp<SplitOp>(TypeRange(), node.getInput(0), *axis,
                                     getStaticShape(*sizes));
    return op ? node.setOutputs(op.getOutputs()) : failure();
  }

  if (failed(requireNotNegative(node, *sizes, "has a part of negative size")) ||
      failed(node.require(
          Demand::equal(std::accumulate(sizes->begin(), sizes->end(), Size()),
                        total),
          "has sizes that do not add up to the dimension")))
    return failure();
  SmallVector<Value> parts;
  Size start = 0;
  for (const Size &size : *sizes) {
    Slice slice(type);
    slice.take(*axis, start, size);
    parts.push_back(slice.create(node, node.getInput(0)));
    start += size;
  }
  return node.setOutputs(parts);
}

/// A bound or a step of this magnitude acts like any larger one.
static constexpr int64_t kEndless = kMaxElements + 1;

/// Reads the starts, the ends or the steps.
static FailureOr<SizeVector> getBounds(Node &node, size_t index,
                                       StringRef name) {
  Value input = node.getInput(index);
  FailureOr<SizeVector> bounds = input && node.getType(index).getRank() <= 1
                                     ? node.readSizes(input, name)
                                     : node.getSizes(index, name);
  if (succeeded(bounds))
    for (Size &bound : *bounds)
      if (bound.isStatic() ||
          (bound.dependsOnData() && !node.isSymbolic(input)))
        bound = Size::min(Size::max(bound, -kEndless), kEndless);
  return bounds;
}

/// Restricts `dim`, of the size `full`, by ONNX's rules for bounds.
static void takeRange(Node &node, Slice &slice, int64_t dim, const Size &full,
                      Size start, Size end, const Size &step) {
  for (Size *bound : {&start, &end}) {
    // Some exporters write the end of a dimension as 10^9 or 2^31 - 1. Taking
    // them at their word shows that the slice is as long as the rest.
    constexpr int64_t kFar = 1'000'000'000;
    if (int64_t far = std::abs(bound->getConstantTerm());
        bound->isStatic() && far >= kFar && !full.isStatic())
      (void)node.require(Demand::atMost(full, far));
    *bound = Size::ifNegative(*bound, *bound + full, *bound);
  }
  // A bound that would only make the range empty needs no clamping.
  Size first = Size::max(start, 0), last = Size::min(first, full - 1);
  Size span = Size::ifNegative(step, last - Size::max(end, -1),
                               Size::min(end, full) - first);
  Size stride = Size::min(Size::max(step, 0 - step), kMaxElements);
  Size size = Size::max(span.ceilDiv(Size::max(stride, 1)), 0);
  if (size != full || first != 0 || step != 1)
    slice.take(dim, Size::ifNegative(step, last, first), size, step);
}

static LogicalResult importSlice(Node &node) {
  FailureOr<SizeVector> starts = getBounds(node, 1, "starts");
  if (failed(starts))
    return failure();
  FailureOr<SizeVector> ends = getBounds(node, 2, "ends");
  if (failed(ends))
    return failure();
  FailureOr<Axes> axes = Axes::read(node, 3, llvm::size(*starts));
  if (failed(axes))
    return failure();
  FailureOr<SizeVector> steps = getBounds(node, 4, "steps");
  if (failed(steps))
    return failure();
  if (!node.getInput(4))
    steps->assign(starts->size(), 1);
  if (!llvm::all_equal(
          {starts->size(), ends->size(), axes->size(), steps->size()}))
    return node.emitError()
           << "expects starts, ends, axes and steps of one length";
  for (const Size &step : *steps)
    if (failed(node.require(Demand::atMost(1, Size::max(step, 0 - step)),
                            "has a step of 0")))
      return failure();

  SizeVector shape = node.getInputShape(0);
  Slice slice(node.getType(0));
  for (int64_t dim : llvm::seq(llvm::size(shape)))
    takeRange(node, slice, dim, shape[dim], axes->choose(dim, *starts, 0),
              axes->choose(dim, *ends, kEndless), axes->choose(dim, *steps, 1));
  return node.setOutputs(slice.create(node, node.getInput(0)));
}

void nnopt::addSlicingHandlers(HandlerTable &table) {
  table["Concat"] = {1, importConcat};
  table["Slice"] = {1, importSlice};
  table["Split"] = {2, importSplit};
}
