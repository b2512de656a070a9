//===- Movement.cpp - TOSA ops that move elements -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/TosaToNN/Conversions.h"

#include "mlir/IR/Matchers.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::from_tosa;

/// Reads a constant `!tosa.shape`, or refuses the op.
static bool readShape(NNBuilder &b, Value shape,
                      SmallVectorImpl<int64_t> &entries) {
  DenseIntElementsAttr values;
  if (!matchPattern(shape, m_Constant(&values))) {
    b.refuse("one of its shapes is not a constant");
    return false;
  }
  llvm::append_range(entries, values.getValues<int64_t>());
  return true;
}

static Value convertReshape(NNBuilder &b, tosa::ReshapeOp op) {
  SmallVector<int64_t> shape;
  if (!readShape(b, op.getShape(), shape))
    return {};
  RankedTensorType type = getTensorType(op.getResult());
  // Rank 0 may be written as an empty shape, or as [1].
  shape.resize(type.getRank(), -1);
  for (auto [size, declared] : llvm::zip_equal(shape, type.getShape()))
    if (size < 0)
      size = declared;
  return b.reshape(op.getInput1(), shape);
}

static Value convertPad(NNBuilder &b, tosa::PadOp op) {
  SmallVector<int64_t> pairs, low, high;
  if (!readShape(b, op.getPadding(), pairs))
    return {};
  for (auto [index, amount] : llvm::enumerate(pairs))
    (index % 2 == 0 ? low : high).push_back(amount);
  std::optional<ConstantData> data = ConstantData::match(op.getPadConst());
  if (!data)
    return b.refuse("it does not pad with a constant");
  Type element = data->getType().getElementType();
  TypedAttr value =
      isa<FloatType>(element)
          ? TypedAttr(b.getFloatAttr(element, data->getFloat(0)))
          : TypedAttr(b.getIntegerAttr(element, data->getInteger(0)));
  return b.make<PadOp>(op.getInput1(), ArrayRef(low), ArrayRef(high), value);
}

static Value convertSlice(NNBuilder &b, tosa::SliceOp op) {
  SmallVector<int64_t> starts, sizes;
  if (!readShape(b, op.getStart(), starts) ||
      !readShape(b, op.getSize(), sizes))
    return {};
  // Size -1 takes all that follows the start.
  for (auto [start, size, full] :
       llvm::zip(starts, sizes, getTensorType(op.getInput1()).getShape()))
    if (size == -1 && start > 0 && full >= start)
      size = full - start;
  SmallVector<int64_t> steps(starts.size(), 1);
  return b.make<SliceOp>(op.getInput1(), ArrayRef(starts), ArrayRef(sizes),
                         ArrayRef(steps));
}

static Value convertReverse(NNBuilder &b, tosa::ReverseOp op) {
  RankedTensorType type = getTensorType(op.getInput1());
  int64_t axis = op.getAxisAttr().getInt(), rank = type.getRank();
  if (axis < 0 || axis >= rank || type.isDynamicDim(axis))
    return b.refuse("its axis has no static size");
  SmallVector<int64_t> starts(rank, 0), sizes(rank, SliceOp::kWhole),
      steps(rank, 1);
  sizes[axis] = type.getDimSize(axis);
  starts[axis] = sizes[axis] - 1;
  steps[axis] = -1;
  return b.make<SliceOp>(op.getInput1(), ArrayRef(starts), ArrayRef(sizes),
                         ArrayRef(steps));
}

static Value convertTile(NNBuilder &b, tosa::TileOp op) {
  SmallVector<int64_t> shape;
  if (!readShape(b, op.getMultiples(), shape))
    return {};
  for (auto [multiple, size] :
       llvm::zip(shape, getTensorType(op.getInput1()).getShape())) {
    if (multiple == 1)
      multiple = BroadcastOp::kUnchanged;
    else if (size != 1 || multiple < 1)
      return b.refuse("it is not a broadcast");
  }
  return b.make<BroadcastOp>(op.getInput1(), ArrayRef(shape));
}

static Value convertResize(NNBuilder &b, tosa::ResizeOp op) {
  SmallVector<int64_t> scale, offset;
  if (!readShape(b, op.getScale(), scale) ||
      !readShape(b, op.getOffset(), offset))
    return {};
  RankedTensorType type = getTensorType(op.getResult());
  bool isLinear = getModeName(op.getMode()) == "BILINEAR";
  if (isLinear && !isa<FloatType>(type.getElementType()))
    return b.refuse("it is quantised");
  constexpr int64_t kSame = ResizeOp::kUnchanged;
  return b.make<ResizeOp>(
      op.getInput(),
      isLinear ? Interpolation::Linear : Interpolation::RoundHalfUp,
      ArrayRef<int64_t>{kSame, type.getDimSize(1), type.getDimSize(2), kSame},
      ArrayRef<int64_t>{1, scale[1], scale[3], 1},
      ArrayRef<int64_t>{0, offset[0], offset[1], 0},
      ArrayRef<int64_t>{1, scale[0], scale[2], 1});
}

std::optional<Value> from_tosa::convertMovement(NNBuilder &b, Operation *op) {
  return TypeSwitch<Operation *, std::optional<Value>>(op)
      .Case([&](tosa::IdentityOp op) { return Value(op.getInput1()); })
      .Case([&](tosa::ReshapeOp op) { return convertReshape(b, op); })
      .Case([&](tosa::PadOp op) { return convertPad(b, op); })
      .Case([&](tosa::SliceOp op) { return convertSlice(b, op); })
      .Case([&](tosa::ReverseOp op) { return convertReverse(b, op); })
      .Case([&](tosa::TileOp op) { return convertTile(b, op); })
      .Case([&](tosa::ResizeOp op) { return convertResize(b, op); })
      .Case([&](tosa::TransposeOp op) {
        return b.transpose(op.getInput1(),
                           llvm::to_vector_of<int64_t>(op.getPerms()));
      })
      .Case([&](tosa::ConcatOp op) {
        return b.make<ConcatOp>(ValueRange(op.getInput1()), op.getAxis());
      })
      .Default([](Operation *) { return std::optional<Value>(); });
}
