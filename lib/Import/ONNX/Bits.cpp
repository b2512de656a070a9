//===- Bits.cpp - Operators on the bits of numbers ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Formula.h"
#include "Import/ONNX/Handlers.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/Support/CheckedArithmetic.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

static LogicalResult importBitwiseNot(Node &node) {
  auto element = dyn_cast<IntegerType>(node.getType(0).getElementType());
  if (!element)
    return node.emitError() << "expects integers, but got " << node.getType(0);
  Value ones = node.createConstant(
      DenseElementsAttr::get(RankedTensorType::get({}, element),
                             APInt::getAllOnes(element.getWidth())));
  return node.setOutputs(node.create<BitwiseXorOp>(node.getInput(0), ones));
}

static LogicalResult importBitShift(Node &node) {
  StringRef direction = node.getString("direction", "");
  if (direction == "LEFT")
    return importBinary<ShiftLeftOp>(node);
  if (direction == "RIGHT")
    return importBinary<ShiftRightOp>(node);
  return node.emitError() << "has the unknown direction '" << direction << "'";
}

/// A bool is a byte to ONNX.
static LogicalResult importBitCast(Node &node) {
  FailureOr<Type> element = getTypeAttribute(node, "to", {});
  if (failed(element))
    return failure();
  auto getStored = [&](Type type) -> Type {
    return type.isInteger(1) ? node.getBuilder().getI8Type() : type;
  };
  Value input = node.convert(node.getInput(0),
                             getStored(node.getType(0).getElementType()));
  return node.setOutputs(node.convert(
      node.create<BitcastOp>(input, getStored(*element)), *element));
}

namespace {
/// How Pack writes codes: each group of them is one number in some radix.
struct CodeGroups {
  /// What each code of a group is worth.
  Node::List placeValues;
  int64_t radix, bits;
  /// Moves the packed axis to the end.
  Node::List permutation;
};
} // namespace

static FailureOr<CodeGroups> readCodeGroups(Node &node) {
  int64_t rank = node.getType(0).getRank();
  FailureOr<int64_t> axis = node.resolveAxis(node.getInt("axis", -1), rank);
  if (failed(axis))
    return failure();
  bool hasBits = node.hasAttribute("bits");
  int64_t bits = node.getInt("bits", 1),
          size = node.getInt("group_size", hasBits);
  int64_t radix =
      node.getInt("radix", hasBits ? 1 << std::clamp<int64_t>(bits, 0, 9) : 0);
  CodeGroups groups{{}, radix, 0, getOtherDims(*axis, rank)};
  groups.permutation.push_back(*axis);
  std::optional<int64_t> power = 1;
  while (power && radix > 1 && llvm::size(groups.placeValues) < size) {
    groups.placeValues.push_back(*power);
    power = llvm::checkedMul(*power, radix);
  }
  if (!power || radix < 2 || radix > 256 || size < 1 ||
      (hasBits &&
       (node.hasAttribute("radix") || node.hasAttribute("group_size"))))
    return node.emitError() << "expects either 'bits' from 1 to 8, or a "
                               "'radix' from 2 to 256 whose "
                               "power of 'group_size' is below 2^63";
  groups.bits = llvm::Log2_64_Ceil(*power);
  return groups;
}

static Node::List getPowersOfTwo(int64_t count) {
  return llvm::map_to_vector(llvm::seq(count),
                             [](int64_t bit) { return int64_t(1) << bit; });
}

/// Makes a number of each run of `digits` along the last dimension.
static Formula joinDigits(Node &node, const Formula &digits,
                          ArrayRef<int64_t> placeValues) {
  if (!digits.getValue())
    return digits;
  SizeVector shape = node.getShape(digits.getValue());
  int64_t rank = llvm::size(shape), width = llvm::size(placeValues);
  shape.back() = shape.back().ceilDiv(width);
  Formula padded(
      node, fitLength(node, digits.getValue(), rank - 1, shape.back() * width));
  SizeVector runs = shape;
  runs.push_back(width);
  Formula terms =
      padded.reshape(runs) * Formula(node, createIntegers(node, placeValues));
  return terms.reduce(ReduceKind::Sum, rank).reshape(shape);
}

/// Replaces each of `numbers` by its digits, along the last dimension.
static Formula splitDigits(Node &node, const Formula &numbers,
                           ArrayRef<int64_t> placeValues, int64_t radix) {
  if (!numbers.getValue())
    return numbers;
  int64_t rank = getTensorType(numbers.getValue()).getRank();
  Formula places(node, createIntegers(node, placeValues));
  Formula digits = (numbers.align(0, rank + 1) / places).apply<RemOp>(radix);
  return {node, node.flattenFrom(digits.getValue(), rank - 1)};
}

static FailureOr<int64_t> getWordBits(Node &node, Type word) {
  if (!word.isUnsignedInteger(8) && !word.isUnsignedInteger(32))
    return node.emitError() << "expects words of ui8 or ui32, but got " << word;
  return word.getIntOrFloatBitWidth();
}

static LogicalResult importPack(Node &node) {
  FailureOr<CodeGroups> groups = readCodeGroups(node);
  FailureOr<Type> word = getTypeAttribute(
      node, "output_type", node.getBuilder().getIntegerType(8, false));
  if (failed(groups) || failed(word))
    return failure();
  FailureOr<int64_t> wordBits = getWordBits(node, *word);
  if (failed(wordBits))
    return failure();
  Formula codes =
      Formula(node, node.getInput(0)).transpose(groups->permutation).toI64();
  Formula bits = splitDigits(node, joinDigits(node, codes, groups->placeValues),
                             getPowersOfTwo(groups->bits), 2);
  Formula words = joinDigits(node, bits, getPowersOfTwo(*wordBits)).to(*word);
  return node.setOutputs(
      words.transpose(invertPermutationVector(groups->permutation)).getValue());
}

static LogicalResult importUnpack(Node &node) {
  FailureOr<CodeGroups> groups = readCodeGroups(node);
  FailureOr<int64_t> wordBits =
      getWordBits(node, node.getType(0).getElementType());
  FailureOr<Size> count = getSizeInput(node, 1, "count", 0);
  if (failed(groups) || failed(wordBits) || failed(count))
    return failure();
  int64_t last = node.getType(0).getRank() - 1;
  Size numBits = count->ceilDiv(llvm::size(groups->placeValues)) * groups->bits;
  if (failed(node.require(
          Demand::equal(node.getInputShape(0)[groups->permutation.back()],
                        numBits.ceilDiv(*wordBits)),
          "has a 'count' that does not match its words")))
    return failure();
  Formula words =
      Formula(node, node.getInput(0)).transpose(groups->permutation).toI64();
  Formula bits = splitDigits(node, words, getPowersOfTwo(*wordBits), 2)
                     .slice(last, 0, numBits);
  Formula numbers = joinDigits(node, bits, getPowersOfTwo(groups->bits));
  Formula codes = splitDigits(node, numbers, groups->placeValues, groups->radix)
                      .slice(last, 0, *count);
  return node.setOutputs(
      codes.to(node.getBuilder().getIntegerType(8, false))
          .transpose(invertPermutationVector(groups->permutation))
          .getValue());
}

void nnopt::addBitHandlers(HandlerTable &table) {
  table["BitCast"] = {26, importBitCast};
  table["BitShift"] = {11, importBitShift};
  table["BitwiseAnd"] = {18, importBinary<BitwiseAndOp>};
  table["BitwiseNot"] = {18, importBitwiseNot};
  table["BitwiseOr"] = {18, importBinary<BitwiseOrOp>};
  table["BitwiseXor"] = {18, importBinary<BitwiseXorOp>};
  table["Pack"] = {29, importPack, "", "X"};
  table["Unpack"] = {29, importUnpack, "", "X count"};
}
