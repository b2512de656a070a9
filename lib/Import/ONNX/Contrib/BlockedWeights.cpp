//===- BlockedWeights.cpp - Operators on weights of a few bits ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Rounding.h"
#include "Import/ONNX/Contrib/Operands.h"
#include "Import/ONNX/Formula.h"
#include "Import/ONNX/Handlers.h"
#include "Import/ONNX/Quantization.h"
#include "Import/ONNX/Shorthands.h"
#include "Import/ONNX/Slice.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

namespace {
/// The attributes that both operators have.
struct Blocks {
  static FailureOr<Blocks> read(Node &node, int64_t fallback) {
    Blocks blocks{node.getInt("bits", 4), node.getInt("block_size", fallback)};
    if (blocks.bits != 2 && blocks.bits != 4 && blocks.bits != 8)
      return node.emitError()
             << "expects 2, 4 or 8 bits, but got " << blocks.bits;
    if (blocks.length < 1 || blocks.length > INT32_MAX ||
        blocks.length % 8 != 0)
      return node.emitError()
             << "cannot have blocks of " << blocks.length << " weights";
    return blocks;
  }

  int64_t count(int64_t weights) const {
    return llvm::divideCeilSigned(weights, length);
  }
  int64_t getBytes(int64_t integers) const {
    return llvm::divideCeilSigned(integers * bits, 8);
  }
  /// Takes `size` integers from each row of `bytes`.
  Value unpack(Node &node, Value bytes, int64_t size) const {
    return bits == 8 ? bytes : node.create<UnpackOp>(bytes, bits, size);
  }
  /// Returns the zero point of bytes that come without one.
  Value createMiddle(Node &node) const {
    return node.createScalar(node.getBuilder().getIntegerType(8, false),
                             1 << (bits - 1));
  }
  Value dequantize(Node &node, Value integers, Value scales, Value zeroPoints,
                   int64_t axis) const {
    return node.create<DequantizeOp>(
        integers, scales, zeroPoints, node.getBuilder().getI64IntegerAttr(axis),
        node.getBuilder().getI64IntegerAttr(length));
  }

  int64_t bits, length;
};
} // namespace

static bool hasBytes(Value value) {
  return getElementTypeOrSelf(value).isUnsignedInteger(8);
}

/// Older files have vectors in place of these matrices.
static Value getMatrixInput(Node &node, size_t index, StringRef name,
                            int64_t rows, int64_t columns) {
  if (failed(
          node.require(Demand::equal(Size::product(node.getInputShape(index)),
                                     rows * columns),
                       "expects " + Twine(rows) + " times " + Twine(columns) +
                           " elements in '" + name + "'")))
    return {};
  return reshapeTo(node, node.getInput(index), {rows, columns});
}

/// Returns the sum of each block of each row.
static Value sumBlocks(Node &node, Value rows, int64_t depth,
                       const Blocks &blocks) {
  SizeVector shape = node.getShape(rows), none(shape.size(), 0), spare = none;
  spare.back() = blocks.count(depth) * blocks.length - depth;
  if (spare != none)
    rows = createPad(node, rows, none, spare,
                     node.getBuilder().getZeroAttr(getElementTypeOrSelf(rows)));
  shape.back() = blocks.count(depth);
  SizeVector split = shape;
  split.push_back(blocks.length);
  auto last = static_cast<int64_t>(shape.size());
  return node.reshape(node.create<ReduceOp>(node.reshape(rows, split),
                                            ReduceKind::Sum,
                                            ArrayRef<int64_t>(last)),
                      shape);
}

static LogicalResult importMatMulNBits(Node &node) {
  enum : uint8_t { kRows, kWeights, kScales, kZeroPoints, kGroups, kBias };
  FailureOr<Blocks> blocks = Blocks::read(node, /*fallback=*/0);
  if (failed(blocks) || failed(refuseFlag(node, "weight_prepacked")) ||
      failed(requireSameFloats(node, {kRows, kScales, kBias})))
    return failure();
  int64_t depth = node.getInt("K"), columns = node.getInt("N");
  if (depth < 1 || columns < 1 || depth > kMaxElements / columns ||
      blocks->length > kMaxElements / columns)
    return node.emitError()
           << "cannot have " << depth << " by " << columns << " weights";
  SizeVector shape = node.getInputShape(kRows);
  if (shape.empty() || !hasBytes(node.getInput(kWeights)))
    return node.emitError() << "expects rows in 'A' and uint8 in 'B'";
  if (failed(node.require(Demand::equal(shape.back(), depth),
                          "expects rows of 'K' elements in 'A'")))
    return failure();

  int64_t count = blocks->count(depth);
  Value bytes = getMatrixInput(node, kWeights, "B", columns,
                               blocks->getBytes(count * blocks->length));
  Value integers = blocks->unpack(
      node, sliceAlong(node, bytes, 1, 0, blocks->getBytes(depth)), depth);
  Value scales =
      widen(node, getMatrixInput(node, kScales, "scales", columns, count));
  Value given = node.getInput(kZeroPoints);
  bool hasFloatZeros = given && !hasBytes(given);
  Value zeroPoints = blocks->createMiddle(node);
  if (given && !hasFloatZeros)
    zeroPoints =
        blocks->unpack(node,
                       getMatrixInput(node, kZeroPoints, "zero_points", columns,
                                      blocks->getBytes(count)),
                       count);

  // With `g_idx`, each weight names its block.
  if (Value groups = getIntegerInput(node, kGroups, "g_idx")) {
    if (hasFloatZeros)
      return node.emitError()
             << "does not support 'g_idx' with zero points that are floats";
    if (failed(requireRank(node, kGroups, "g_idx", 1)) ||
        failed(node.require(Demand::atMost(depth, node.getShape(groups)[0]),
                            "has too few elements in 'g_idx'")))
      return failure();
    groups = sliceAlong(node, groups, 0, 0, depth);
    scales = node.create<GatherOp>(scales, groups, 1);
    if (given)
      zeroPoints = node.create<GatherOp>(zeroPoints, groups, 1);
    blocks->length = 1;
  }
  Value weights = blocks->dequantize(node, integers, scales, zeroPoints, 1);
  if (!weights)
    return failure();
  // ONNX Runtime ignores the level where it has no kernel for bytes.
  constexpr int64_t kInt8Level = 4;
  if (node.getInt("accuracy_level") == kInt8Level && !hasFloatZeros)
    weights.getDefiningOp()->setDiscardableAttr(
        kAllowRoundingAttrName, node.getBuilder().getUnitAttr());

  Value rows = widen(node, node.getInput(kRows));
  if (shape.size() == 1)
    rows = node.selectDims(rows, {-1, 0});
  Value product = node.create<MatmulOp>(rows, weights, false, true);
  if (hasFloatZeros && product) {
    // What a zero point differs from the middle by meets a block's sum, so the
    // weights can stay integers.
    if (failed(requireSameFloats(node, {kRows, kZeroPoints})))
      return failure();
    Formula zeros(node,
                  widen(node, getMatrixInput(node, kZeroPoints, "zero_points",
                                             columns, count)));
    Formula offsets =
        (zeros - (1 << (blocks->bits - 1))) * Formula(node, scales);
    product = node.create<SubOp>(
        product, node.create<MatmulOp>(sumBlocks(node, rows, depth, *blocks),
                                       offsets.getValue(), false, true));
  }
  if (shape.size() == 1)
    product = node.selectDims(product, 1);
  return node.setOutputs(node.convert(addBiasInput(node, product, kBias),
                                      node.getType(kRows).getElementType()));
}

static LogicalResult importGatherBlockQuantized(Node &node) {
  RankedTensorType type = node.getType(0);
  FailureOr<Blocks> blocks = Blocks::read(node, /*fallback=*/128);
  if (failed(blocks))
    return failure();
  FailureOr<int64_t> taken =
      node.resolveAxis(node.getInt("gather_axis"), type.getRank());
  if (failed(taken))
    return failure();
  FailureOr<int64_t> axis =
      node.resolveAxis(node.getInt("quantize_axis", 1), type.getRank());
  if (failed(axis) || failed(requireSameFloats(node, 2)) ||
      failed(requireRank(node, 2, "scales", type.getRank())))
    return failure();

  // Integers of ONNX's own narrow types are unpacked already.
  Value integers = node.getInput(0), zeroPoints = node.getInput(3);
  if (hasBytes(integers) && findPackedBits(integers) == 0) {
    if (*axis + 1 != type.getRank() || type.isDynamicDim(*axis))
      return node.emitError() << "expects uint8 data to be quantised along "
                                 "its last axis, which has a fixed size";
    int64_t size = type.getDimSize(*axis) * 8 / blocks->bits;
    integers = blocks->unpack(node, integers, size);
    zeroPoints = zeroPoints
                     ? blocks->unpack(node, zeroPoints, blocks->count(size))
                     : blocks->createMiddle(node);
  }
  Value table =
      blocks->dequantize(node, integers, node.getInput(2), zeroPoints, *axis);
  Formula indices(node, getIntegerInput(node, 1, "indices"));
  if (!table || !indices.getValue())
    return failure();

  // An index outside the table gives zeros.
  Size size = node.getShape(table)[*taken];
  Formula isInside =
      indices.is(Predicate::Lt, Formula(node, node.createSizes(size)))
          .where(indices.is(Predicate::Ge,
                            Formula(node, node.createSizes(0 - size))),
                 0);
  Formula slices(
      node, node.create<GatherOp>(table, indices.where(isInside, 0).getValue(),
                                  *taken));
  if (!slices.getValue())
    return failure();
  Formula isKept(node,
                 alignWithAxis(node, isInside.getValue(), *taken,
                               getTensorType(slices.getValue()).getRank()));
  return node.setOutputs(slices.where(isKept, 0).getValue());
}

void nnopt::addBlockedWeightHandlers(HandlerTable &table) {
  table["com.microsoft.GatherBlockQuantized"] =
      withoutSchema("data indices scales zero_points?",
                    importGatherBlockQuantized, "Integers only.");
  table["com.microsoft.MatMulNBits"] =
      withoutSchema("A B scales zero_points? g_idx? bias?", importMatMulNBits,
                    "`B` is neither empty nor prepacked for a GPU.");
}
