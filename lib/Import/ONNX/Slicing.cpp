//===- Slicing.cpp - Operators that cut and join tensors ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Handlers.h"
#include "Import/ONNX/Shorthands.h"
#include "Import/ONNX/Slice.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

/// Returns the dimensions that input `index` or the attribute `axes` lists, or
/// else the first `count`.
static FailureOr<Node::List> getAxesOrFirst(Node &node, size_t index,
                                            int64_t count) {
  FailureOr<Node::List> axes = node.getList(index, "axes");
  if (failed(axes))
    return failure();
  if (axes->empty() && !node.getInput(index))
    llvm::append_range(*axes, llvm::seq(count));
  return node.resolveAxes(*axes, node.getType(0).getRank());
}

static LogicalResult importConcat(Node &node) {
  FailureOr<int64_t> axis =
      node.resolveAxis(node.getInt("axis", 1), node.getType(0).getRank());
  if (failed(axis))
    return failure();
  return node.setOutputs(node.create<ConcatOp>(node.getInputs(), *axis));
}

static LogicalResult importSplit(Node &node) {
  RankedTensorType type = node.getType(0);
  FailureOr<int64_t> axis =
      node.resolveAxis(node.getInt("axis"), type.getRank());
  if (failed(axis))
    return failure();
  FailureOr<Node::List> sizes = node.getList(1, "split");
  if (failed(sizes))
    return failure();

  int64_t count = llvm::size(node.getOutputs());
  if (sizes->empty()) {
    if (type.isDynamicDim(*axis))
      return node.emitNeedsStaticShape();
    int64_t total = type.getDimSize(*axis);
    int64_t part = llvm::divideCeilSigned(total, count);
    sizes->assign(count, part);
    // Only with `num_outputs` may the last part be smaller.
    if (node.hasAttribute("num_outputs"))
      sizes->back() = total - part * (count - 1);
  }
  if (llvm::size(*sizes) != count || node.getInt("num_outputs", count) != count)
    return node.emitError()
           << "expects as many parts as its " << count << " outputs";
  auto op =
      node.createOp<SplitOp>(TypeRange(), node.getInput(0), *axis, *sizes);
  return op ? node.setOutputs(op.getOutputs()) : failure();
}

/// Restricts `dim`, of the static size `full`, by ONNX's rules for bounds.
static void takeRange(Slice &slice, int64_t dim, int64_t full, int64_t start,
                      int64_t end, int64_t step) {
  auto resolve = [&](int64_t bound, int64_t least) {
    int64_t most = step > 0 ? full : full - 1;
    return std::min(std::max(bound < 0 ? bound + full : bound, least), most);
  };
  start = resolve(start, 0);
  end = resolve(end, step > 0 ? 0 : -1);
  step = std::clamp<int64_t>(step, -kMaxElements, kMaxElements);
  int64_t size =
      std::max<int64_t>(llvm::divideCeilSigned(end - start, step), 0);
  slice.take(dim, start, size, step);
}

static LogicalResult importSlice(Node &node) {
  FailureOr<Node::List> starts = node.getList(1, "starts");
  if (failed(starts))
    return failure();
  FailureOr<Node::List> ends = node.getList(2, "ends");
  if (failed(ends))
    return failure();
  FailureOr<Node::List> axes = getAxesOrFirst(node, 3, llvm::size(*starts));
  if (failed(axes))
    return failure();
  FailureOr<Node::List> steps = node.getList(4, "steps");
  if (failed(steps))
    return failure();
  if (!node.getInput(4))
    steps->assign(starts->size(), 1);
  if (!llvm::all_equal(
          {starts->size(), ends->size(), axes->size(), steps->size()}))
    return node.emitError()
           << "expects starts, ends, axes and steps of one length";

  RankedTensorType type = node.getType(0);
  Slice slice(type);
  for (auto [dim, start, end, step] :
       llvm::zip(*axes, *starts, *ends, *steps)) {
    if (step == 0)
      return node.emitError() << "has a step of 0";
    if (!type.isDynamicDim(dim))
      takeRange(slice, dim, type.getDimSize(dim), start, end, step);
    else if (start != 0 || step != 1 || end < int64_t(kMaxElements))
      return node.emitNeedsStaticShape();
  }
  return node.setOutputs(slice.create(node, node.getInput(0)));
}

/// Takes away the elements that negative pads stand for.
static Value crop(Node &node, Value value, ArrayRef<int64_t> axes,
                  ArrayRef<int64_t> pads) {
  if (!value || llvm::all_of(pads, [](int64_t pad) { return pad >= 0; }))
    return value;
  RankedTensorType type = getTensorType(value);
  Slice slice(type);
  for (auto [dim, low, high] :
       llvm::zip(axes, pads, pads.drop_front(axes.size()))) {
    if (low >= 0 && high >= 0)
      continue;
    if (type.isDynamicDim(dim)) {
      node.emitNeedsStaticShape();
      return {};
    }
    int64_t start = -std::min<int64_t>(low, 0);
    int64_t size = type.getDimSize(dim) - start + std::min<int64_t>(high, 0);
    if (size < 0) {
      node.emitError() << "crops more than all of dimension " << dim;
      return {};
    }
    slice.take(dim, start, size);
  }
  return slice.create(node, value);
}

static Value padWithValue(Node &node, ArrayRef<int64_t> low,
                          ArrayRef<int64_t> high) {
  auto pad = [&](Value input, TypedAttr value) {
    return node.create<PadOp>(input, low, high, value, PadMode::Constant);
  };
  Builder &builder = node.getBuilder();
  Value input = node.getInput(0), fill = node.getInput(2);
  RankedTensorType type = node.getType(0);
  Type element = type.getElementType();
  // Some exporters leave the value out by giving an empty tensor.
  if (!fill || llvm::is_contained(node.getType(2).getShape(), 0))
    return pad(input, isa<FloatType>(element)
                          ? FloatAttr::get(element, node.getFloat("value"))
                          : builder.getZeroAttr(element));
  if (node.getKnown(fill)) {
    FailureOr<TypedAttr> value = node.getScalar(2, "constant_value");
    return failed(value) ? Value() : pad(input, *value);
  }

  // A value that is known only at run time replaces zeros.
  if (failed(node.verifyStaticInputs()))
    return {};
  Value isInside = pad(node.createConstant(DenseElementsAttr::get(
                           type.clone(builder.getI1Type()), true)),
                       builder.getBoolAttr(false));
  Value padded = pad(input, builder.getZeroAttr(element));
  return node.create<SelectOp>(isInside, padded,
                               getScalarInput(node, 2, "constant_value"));
}

static LogicalResult importPad(Node &node) {
  StringRef name = node.getString("mode", "constant");
  std::optional<PadMode> mode = symbolizePadMode(name);
  if (!mode)
    return node.emitError() << "has the unknown mode '" << name << "'";
  int64_t rank = node.getType(0).getRank();
  FailureOr<Node::List> pads = node.getList(1, "pads");
  if (failed(pads))
    return failure();
  FailureOr<Node::List> axes = getAxesOrFirst(node, 3, rank);
  if (failed(axes))
    return failure();
  if (pads->size() != 2 * axes->size())
    return node.emitError() << "expects " << 2 * axes->size()
                            << " pads, but got " << pads->size();
  if (llvm::any_of(*pads, [](int64_t pad) { return pad < -kMaxElements; }))
    return node.emitError() << "has a pad beyond the limit of 2^40";

  Node::List low(rank, 0), high(rank, 0);
  for (auto [index, dim] : llvm::enumerate(*axes)) {
    low[dim] = std::max<int64_t>((*pads)[index], 0);
    high[dim] = std::max<int64_t>((*pads)[index + axes->size()], 0);
  }
  bool crops = llvm::any_of(*pads, [](int64_t pad) { return pad < 0; });
  bool grows = llvm::any_of(*pads, [](int64_t pad) { return pad > 0; });
  Value input = node.getInput(0);
  node.ignore("value");
  if (crops && !grows)
    return node.setOutputs(crop(node, input, *axes, *pads));
  if (mode == PadMode::Constant)
    return node.setOutputs(
        crop(node, padWithValue(node, low, high), *axes, *pads));
  // What is cropped does not come back in the padding.
  return node.setOutputs(node.create<PadOp>(crop(node, input, *axes, *pads),
                                            low, high, TypedAttr(), *mode));
}

void nnopt::addSlicingHandlers(HandlerTable &table) {
  table["Concat"] = {1, importConcat};
  table["Pad"] = {2, importPad, "Constant pads and axes."};
  table["Slice"] = {1, importSlice, "Constant bounds, axes and steps."};
  table["Split"] = {2, importSplit, "Constant sizes."};
}
