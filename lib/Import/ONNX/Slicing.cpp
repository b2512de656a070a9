//===- Slicing.cpp - Operators that cut and join tensors ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Handlers.h"

#include "Dialect/NN/Builders.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

/// The most elements that a Gather may take from a constant.
static constexpr uint64_t kMaxGathered = 1 << 26;

namespace {
/// The attributes of an `nn.slice`, which at first takes everything.
struct Slice {
  explicit Slice(RankedTensorType type)
      : starts(type.getRank(), 0), sizes(type.getShape()),
        steps(type.getRank(), 1) {
    llvm::replace(sizes, ShapedType::kDynamic, SliceOp::kWhole);
  }

  void take(int64_t dim, int64_t start, int64_t size, int64_t step = 1) {
    starts[dim] = size > 0 ? start : 0;
    sizes[dim] = size;
    steps[dim] = size > 1 ? step : 1;
  }

  Value create(Node &node, Value input) const {
    return node.create<SliceOp>(input, starts, sizes, steps);
  }

  Node::List starts, sizes, steps;
};
} // namespace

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

static FailureOr<TypedAttr> getPadValue(Node &node) {
  if (node.getInput(2))
    return node.getScalar(2, "constant_value");
  Type element = node.getType(0).getElementType();
  if (isa<FloatType>(element))
    return TypedAttr(FloatAttr::get(element, node.getFloat("value")));
  return node.getBuilder().getZeroAttr(element);
}

/// Takes away the elements that negative pads stand for.
static LogicalResult setCroppedOutput(Node &node, Value padded,
                                      ArrayRef<int64_t> axes,
                                      ArrayRef<int64_t> pads) {
  RankedTensorType type = getTensorType(padded);
  Slice slice(type);
  for (auto [dim, low, high] :
       llvm::zip(axes, pads, pads.drop_front(axes.size()))) {
    if (low >= 0 && high >= 0)
      continue;
    if (type.isDynamicDim(dim))
      return node.emitNeedsStaticShape();
    int64_t start = -std::min<int64_t>(low, 0);
    int64_t size = type.getDimSize(dim) - start + std::min<int64_t>(high, 0);
    if (size < 0)
      return node.emitError() << "crops more than all of dimension " << dim;
    slice.take(dim, start, size);
  }
  return node.setOutputs(slice.create(node, padded));
}

static LogicalResult importPad(Node &node) {
  if (StringRef mode = node.getString("mode", "constant"); mode != "constant")
    return node.emitError() << "has the unsupported mode '" << mode << "'";
  int64_t rank = node.getType(0).getRank();
  FailureOr<Node::List> pads = node.getList(1, "pads");
  if (failed(pads))
    return failure();
  FailureOr<Node::List> axes = getAxesOrFirst(node, 3, rank);
  if (failed(axes))
    return failure();
  FailureOr<TypedAttr> value = getPadValue(node);
  if (failed(value))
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
  Value result = node.getInput(0);
  if (grows || !crops)
    result = node.create<PadOp>(result, low, high, *value);
  if (!result || !crops)
    return node.setOutputs(result);
  return setCroppedOutput(node, result, *axes, *pads);
}

/// Takes the entries `indices` along `axis` of `data`. The result has `shape`.
static LogicalResult gatherConstant(Node &node, const ConstantData &data,
                                    int64_t axis, ArrayRef<int64_t> indices,
                                    ArrayRef<int64_t> shape) {
  RankedTensorType type = data.getType();
  int64_t outer = getMergedDim(type, 0, axis);
  int64_t inner = getMergedDim(type, axis + 1, type.getRank());
  int64_t count = llvm::size(indices);
  if (uint64_t(outer * inner * count) > kMaxGathered)
    return node.emitError()
           << "takes more than " << kMaxGathered << " elements from a constant";
  ConstantBuilder result(type.clone(shape));
  for (int64_t i = 0; i < outer * count * inner; ++i) {
    int64_t row =
        i / inner / count * type.getDimSize(axis) + indices[i / inner % count];
    result.copy(i, data, row * inner + i % inner);
  }
  return node.setConstantOutput(result.finish());
}

static LogicalResult importGather(Node &node) {
  RankedTensorType type = node.getType(0);
  FailureOr<int64_t> axis =
      node.resolveAxis(node.getInt("axis"), type.getRank());
  if (failed(axis))
    return failure();
  FailureOr<Node::List> indices = node.getIntegers(1, "indices");
  if (failed(indices))
    return failure();
  bool isDynamic = type.isDynamicDim(*axis);
  int64_t full = isDynamic ? kMaxElements : type.getDimSize(*axis);
  for (int64_t &index : *indices) {
    if (index < 0 && isDynamic)
      return node.emitNeedsStaticShape();
    if (index < -full || index >= full)
      return node.emitError()
             << "has index " << index << ", which is outside dimension "
             << *axis << " of " << type;
    index = index < 0 ? index + full : index;
  }

  // The shape of the indices takes the place of the axis.
  Node::List shape =
      getReshapeTarget(type, getOtherDims(*axis, type.getRank()));
  ArrayRef<int64_t> indexShape = node.getType(1).getShape();
  shape.insert(shape.begin() + *axis, indexShape.begin(), indexShape.end());

  int64_t first = indices->empty() ? 0 : indices->front();
  int64_t count = llvm::size(*indices);
  if (llvm::equal(*indices, llvm::seq(first, first + count))) {
    Slice slice(type);
    slice.take(*axis, first, count);
    Value part = slice.create(node, node.getInput(0));
    return node.setOutputs(indexShape.size() == 1 ? part
                                                  : node.reshape(part, shape));
  }
  if (std::optional<ConstantData> data = node.getKnown(node.getInput(0)))
    return gatherConstant(node, *data, *axis, *indices, shape);
  return node.emitError() << "needs constant data or consecutive indices";
}

void nnopt::addSlicingHandlers(HandlerTable &table) {
  table["Concat"] = {1, importConcat};
  table["Gather"] = {1, importGather};
  table["Pad"] = {2, importPad};
  table["Slice"] = {1, importSlice};
  table["Split"] = {2, importSplit};
}
