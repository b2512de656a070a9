//===- Movement.cpp - Ops that move elements, in PyTorch ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Export/Torch/Writer.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::to_torch;

/// Returns a list that has an entry for each dimension, in a variable's order.
static Texts getList(Operation *op, StringRef name, Form form, Writer &writer) {
  SmallVector<OpFoldResult> sizes = cast<SizedOpInterface>(op).getList(name);
  Texts list(sizes.size());
  auto rank = static_cast<int64_t>(sizes.size());
  for (int64_t axis : llvm::seq(rank))
    list[mapAxis(axis, rank, form)] = writer.getSize(sizes[axis]);
  return list;
}

static void writeTranspose(TransposeOp op, Writer &writer) {
  ArrayRef<int64_t> permutation = op.getPermutation();
  int64_t rank = op.getType().getRank();
  auto switchesFrom = [&](DataFormat format) {
    return !formatChannelsLast(rank).empty() &&
           llvm::equal(permutation, getSwitchPermutation(format, rank));
  };
  // These ops read any strides, or copy for themselves.
  bool staysView = llvm::all_of(
      op->getUsers(),
      llvm::IsaPred<AttentionOp, FusedMatmulOp, MatmulOp, ReshapeOp>);
  Value input = op.getInput();
  if (!staysView && switchesFrom(DataFormat::NCHW))
    writer.assign(
        op, call(writer.get(input) + ".contiguous", formatChannelsLast(rank)),
        Form::Rotated);
  else if (switchesFrom(DataFormat::NHWC))
    writer.assign(op, writer.get(input, Form::Rotated) +
                          (staysView ? "" : ".contiguous()"));
  else
    writer.assign(
        op, call(writer.get(input) + ".permute", formatIntegers(permutation)) +
                (staysView ? "" : ".contiguous()"));
}

static Text formatReshape(ReshapeOp op, Writer &writer) {
  Text x = writer.get(op.getInput());
  Texts shape = getList(op, "shape", Form::Plain, writer);
  for (auto [text, entry] : llvm::zip_equal(shape, op.getShape()))
    if (ReshapeOp::isCopy(entry))
      text = x + ".shape[" + std::to_string(ReshapeOp::flipCopy(entry)) + "]";
  return call(x + ".reshape", formatTuple(shape));
}

static Text formatSlice(SliceOp op, Text x, Form form, Writer &writer) {
  Texts starts = getList(op, "starts", form, writer);
  Texts sizes = getList(op, "sizes", form, writer);
  Texts steps = getList(op, "steps", form, writer);
  RankedTensorType type = op.getInput().getType();
  for (int64_t axis : llvm::seq(type.getRank())) {
    int64_t dim = mapAxis(axis, type.getRank(), form);
    int64_t size = op.getSizes()[axis];
    Text number = std::to_string(dim);
    if (steps[dim] != "1")
      x = call("take", {x, number, starts[dim], sizes[dim], steps[dim]});
    else if (size != SliceOp::kWhole &&
             (ShapedType::isDynamic(size) || size != type.getDimSize(axis)))
      x += call(".narrow", {number, size == 0 ? "0" : starts[dim], sizes[dim]});
  }
  return x;
}

static Text formatPad(PadOp op, const Text &x, Form form, Writer &writer) {
  Texts low = getList(op, "low", form, writer);
  Texts high = getList(op, "high", form, writer);
  if (op.getMode() != PadMode::Constant)
    return call("pad", {x, quoteWord(stringifyEnum(op.getMode())),
                        formatTuple(low), formatTuple(high)});
  // The function in F would pass an integer through a float.
  return call("torch.constant_pad_nd",
              {x, formatPads(low, high), formatNumber(op.getValueAttr())});
}

static Text formatResize(ResizeOp op, Writer &writer) {
  Text x = writer.get(op.getInput());
  for (auto [dim, size] : llvm::enumerate(op.getSizes())) {
    if (size == ResizeOp::kUnchanged)
      continue;
    Texts arguments = {x, quoteWord(stringifyEnum(op.getInterpolation())),
                       std::to_string(dim)};
    for (StringRef name : ResizeOp::getListNames())
      arguments.push_back(getList(op, name, Form::Plain, writer)[dim]);
    x = call("resize", arguments);
  }
  return x;
}

static Text formatScatter(ScatterNDOp op, Writer &writer) {
  Texts arguments = writer.getAll(op->getOperands());
  std::optional<ReduceKind> kind = op.getReduction();
  bool isExtremum = kind == ReduceKind::Max || kind == ReduceKind::Min;
  arguments.push_back(
      kind ? quoteWord((isExtremum ? "a" : "") + stringifyEnum(*kind).str())
           : "None");
  return call("scatter_nd", arguments);
}

/// Writes the ops that keep the rank, and so take either form.
static void writeInEitherForm(Operation *op, Writer &writer) {
  int64_t rank = getTensorType(op->getResult(0)).getRank();
  ValueRange inputs = op->getOperands();
  inputs = isa<ConcatOp>(op) ? inputs : inputs.take_front();
  Form form = writer.chooseForm(inputs, rank);
  Texts operands = llvm::map_to_vector(
      inputs, [&](Value input) { return writer.get(input, form); });
  const Text &x = operands.front();
  auto getDim = [&](auto along) {
    return std::to_string(mapAxis(along.getAxis(), rank, form));
  };
  Text expression =
      TypeSwitch<Operation *, Text>(op)
          .Case([&](SliceOp slice) {
            return formatSlice(slice, x, form, writer);
          })
          .Case([&](PadOp pad) { return formatPad(pad, x, form, writer); })
          .Case([&](ConcatOp concat) {
            return call("torch.cat", {formatTuple(operands), getDim(concat)});
          })
          .Case([&](SplitOp split) -> Text {
            if (split.getSizes().size() == 1)
              return x;
            return call(x + ".split",
                        {formatIntegers(split.getSizes()), getDim(split)});
          });
  writer.assign(op, expression, form);
}

bool to_torch::writeMovement(Operation *op, Writer &writer) {
  if (auto transpose = dyn_cast<TransposeOp>(op)) {
    writeTranspose(transpose, writer);
    return true;
  }
  if (isa<ConcatOp, PadOp, SliceOp, SplitOp>(op)) {
    writeInEitherForm(op, writer);
    return true;
  }
  auto get = [&](unsigned number) {
    return writer.get(op->getOperand(number));
  };
  Text expression =
      TypeSwitch<Operation *, Text>(op)
          .Case([&](ReshapeOp shape) { return formatReshape(shape, writer); })
          .Case([&](ResizeOp resize) { return formatResize(resize, writer); })
          .Case([&](BroadcastOp) {
            return call(get(0) + ".expand",
                        formatTuple(getList(op, "shape", Form::Plain, writer)));
          })
          .Case([&](IotaOp) {
            return call("torch.arange",
                        {getList(op, "size", Form::Plain, writer).front(),
                         writer.getDevice()});
          })
          .Case([&](GatherOp gather) {
            Text x = get(0);
            Texts indices(gather.getAxis(), ":");
            indices.push_back(get(1));
            return x + "[" + llvm::join(indices, ", ") + "]";
          })
          .Case([&](GatherElementsOp gather) {
            return call("gather_elements",
                        {get(0), std::to_string(gather.getAxis()), get(1)});
          })
          .Case([&](GatherNDOp gather) {
            return call("gather_nd", {get(0), get(1),
                                      std::to_string(gather.getBatchDims())});
          })
          .Case([&](ScatterNDOp put) { return formatScatter(put, writer); })
          .Default([](Operation *) { return ""; });
  if (!expression.empty())
    writer.assign(op, expression);
  return !expression.empty();
}
