//===- Padding.cpp - Imports Pad ------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Axes.h"
#include "Import/ONNX/Handlers.h"
#include "Import/ONNX/Shorthands.h"
#include "Import/ONNX/Slice.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

/// Takes away the elements that negative pads stand for. `isPadded` says
/// whether the positive ones have been applied to `value`.
static Value crop(Node &node, Value value, ArrayRef<Size> low,
                  ArrayRef<Size> high, bool isPadded) {
  if (!value)
    return {};
  Slice slice(getTensorType(value));
  bool crops = false;
  for (auto [dim, full, before, after] :
       llvm::enumerate(node.getInputShape(0), low, high)) {
    Size start = Size::max(0 - before, 0), end = Size::max(0 - after, 0);
    if (start == 0 && end == 0)
      continue;
    Size size = isPadded ? full + before + after : full - start - end;
    if (failed(requireNotNegative(
            node, size, "crops more than all of dimension " + Twine(dim))))
      return {};
    slice.take(static_cast<int64_t>(dim), start, size);
    crops = true;
  }
  return crops ? slice.create(node, value) : value;
}

static Value padWithValue(Node &node, ArrayRef<Size> low, ArrayRef<Size> high) {
  auto pad = [&](Value input, TypedAttr value) {
    return createPad(node, input, low, high, value);
  };
  Builder &builder = node.getBuilder();
  Value input = node.getInput(0), fill = node.getInput(2);
  Type element = node.getType(0).getElementType();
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
  Value isInside =
      pad(node.broadcastTo(node.createScalar(builder.getI1Type(), 1),
                           node.getInputShape(0)),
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
  FailureOr<Axes> axes = Axes::read(node, 3, rank);
  if (failed(axes))
    return failure();
  FailureOr<SizeVector> pads = node.getSizes(1, "pads", 2 * axes->size());
  if (failed(pads))
    return failure();
  if (pads->size() != 2 * axes->size())
    return node.emitError() << "expects " << 2 * axes->size()
                            << " pads, but got " << pads->size();
  if (llvm::any_of(*pads, [](const Size &pad) {
        return pad.isAtMost(-kMaxElements - 1);
      }))
    return node.emitError() << "has a pad beyond the limit of 2^40";

  SizeVector low, high, addedLow, addedHigh;
  for (int64_t dim : llvm::seq(rank)) {
    low.push_back(axes->choose(dim, *pads, 0));
    high.push_back(
        axes->choose(dim, ArrayRef(*pads).drop_front(axes->size()), 0));
    addedLow.push_back(Size::max(low.back(), 0));
    addedHigh.push_back(Size::max(high.back(), 0));
  }
  Value input = node.getInput(0);
  node.ignore("value");
  if (llvm::all_of(*pads, [](const Size &pad) { return pad.isAtMost(0); }) &&
      llvm::any_of(*pads, [](const Size &pad) { return pad != 0; }))
    return node.setOutputs(crop(node, input, low, high, /*isPadded=*/true));
  if (mode == PadMode::Constant)
    return node.setOutputs(crop(node, padWithValue(node, addedLow, addedHigh),
                                low, high, /*isPadded=*/true));
  // What is cropped does not come back in the padding.
  return node.setOutputs(
      createPad(node, crop(node, input, low, high, /*isPadded=*/false),
                addedLow, addedHigh, TypedAttr(), *mode));
}

void nnopt::addPaddingHandlers(HandlerTable &table) {
  table["Pad"] = {2, importPad};
}
