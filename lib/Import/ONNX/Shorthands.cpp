//===- Shorthands.cpp - Building blocks of handlers -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Shorthands.h"

#include "Dialect/NN/Builders.h"
#include "Import/ONNX/Slice.h"
#include "Import/ONNX/Tensors.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

Type nnopt::getWideType(Type element) {
  return isNarrowFloat(element) ? Float32Type::get(element.getContext())
                                : element;
}

Value nnopt::widen(Node &node, Value value) {
  if (!value)
    return {};
  return node.convert(value, getWideType(getElementTypeOrSelf(value)));
}

Value nnopt::createScalarLike(Node &node, Value like, double value) {
  return like ? node.createScalar(getElementTypeOrSelf(like), value) : Value();
}

Value nnopt::createIota(Node &node, const Size &size) {
  SmallVector<Value> operands;
  int64_t entry = node.split(size, operands).front();
  return node.create<IotaOp>(operands, entry);
}

Value nnopt::createDiagonalNumbers(Node &node, const Size &rows,
                                   const Size &columns) {
  Value row = alignWithAxis(node, createIota(node, rows), 0, 2);
  return node.create<SubOp>(createIota(node, columns), row);
}

Value nnopt::createCompare(Node &node, Predicate predicate, Value lhs,
                           Value rhs) {
  return node.create<CompareOp>(lhs, rhs, predicate);
}

Value nnopt::createCompare(Node &node, Predicate predicate, Value lhs,
                           double rhs) {
  return createCompare(node, predicate, lhs, createScalarLike(node, lhs, rhs));
}

Value nnopt::reshapeTo(Node &node, Value value, ArrayRef<Size> shape) {
  if (!value || ArrayRef(node.getShape(value)) == shape)
    return value;
  return node.reshape(value, shape);
}

Value nnopt::transposeBy(Node &node, Value value,
                         ArrayRef<int64_t> permutation) {
  return isIdentityPermutation(permutation)
             ? value
             : node.create<TransposeOp>(value, permutation);
}

Value nnopt::alignWithAxis(Node &node, Value value, int64_t axis,
                           int64_t rank) {
  if (!value || axis + getTensorType(value).getRank() >= rank)
    return value;
  Node::List sources =
      llvm::to_vector(llvm::seq(getTensorType(value).getRank()));
  sources.resize(rank - axis, -1);
  return node.selectDims(value, sources);
}

Value nnopt::repeatAlong(Node &node, Value value, int64_t dim,
                         const Size &count, Repeat repeat) {
  if (!value || count == 1)
    return value;
  SizeVector shape = node.getShape(value), expanded = shape;
  int64_t added = repeat == Repeat::Whole ? dim : dim + 1;
  expanded.insert(expanded.begin() + added, 1);
  value = node.reshape(value, expanded);
  expanded[added] = count;
  shape[dim] *= count;
  return node.reshape(node.broadcastTo(value, expanded), shape);
}

Value nnopt::createPad(Node &node, Value value, ArrayRef<Size> low,
                       ArrayRef<Size> high, TypedAttr fill, PadMode mode) {
  SmallVector<Value> operands;
  Node::List before = node.split(low, operands);
  Node::List after = node.split(high, operands);
  return node.create<PadOp>(value, operands, before, after, fill, mode);
}

Value nnopt::fitLength(Node &node, Value value, int64_t dim, const Size &size) {
  if (!value)
    return {};
  SizeVector shape = node.getShape(value), low(shape.size()),
             high(shape.size());
  Size kept = Size::min(shape[dim], size);
  if (kept != shape[dim]) {
    Slice slice(getTensorType(value));
    slice.take(dim, 0, kept);
    value = slice.create(node, value);
  }
  if (!value || kept == size)
    return value;
  high[dim] = size - kept;
  shape[dim] = size;
  TypedAttr zero = node.getBuilder().getZeroAttr(getElementTypeOrSelf(value));
  // The pad's type would not show that the size is static.
  return node.reshape(createPad(node, value, low, high, zero), shape);
}

Value nnopt::createZeros(Node &node, Type element, ArrayRef<Size> shape) {
  return node.broadcastTo(node.createScalar(element, 0), shape);
}

Value nnopt::createIntegers(Node &node, ArrayRef<int64_t> values) {
  ConstantBuilder list(RankedTensorType::get(llvm::size(values),
                                             node.getBuilder().getI64Type()));
  for (int64_t i : llvm::seq(llvm::size(values)))
    list.setInteger(i, values[i]);
  return node.createConstant(list.finish());
}

Size nnopt::divideEvenly(Node &node, const Size &size, const Size &divisor,
                         const Twine &complaint) {
  Size quotient = size.divideExactly(divisor).value_or(
      size.floorDiv(Size::max(divisor, 1)));
  (void)node.require(Demand::equal(size, quotient * divisor), complaint);
  return quotient.simplify();
}

LogicalResult nnopt::requireNotNegative(Node &node, ArrayRef<Size> sizes,
                                        const Twine &complaint) {
  return success(llvm::all_of(sizes, [&](const Size &size) {
    return succeeded(node.require(Demand::atMost(0, size), complaint));
  }));
}

LogicalResult nnopt::requireAll(Node &node, Value conditions,
                                const Twine &complaint) {
  Value all = node.create<ReduceOp>(node.flattenFrom(conditions, 0),
                                    ReduceKind::Min, Node::List{0});
  FailureOr<SizeVector> holds =
      node.readSizes(node.convert(all, node.getBuilder().getI64Type()), "");
  if (failed(holds))
    return failure();
  return node.require(Demand::equal(holds->front(), 1), complaint);
}

LogicalResult nnopt::requireShape(Node &node, Value value, StringRef name,
                                  ArrayRef<Size> shape) {
  if (!value)
    return success();
  std::string complaint = ("expects '" + name + "' to have the shape [" +
                           describeSizes(shape) + "]")
                              .str();
  SizeVector given = node.getShape(value);
  if (given.size() != shape.size())
    return node.emitError() << complaint << ", but got " << value.getType();
  for (auto [size, wanted] : llvm::zip_equal(given, shape))
    if (failed(node.require(Demand::equal(size, wanted), complaint)))
      return failure();
  return success();
}

FailureOr<Size> nnopt::readBool(Node &node, Value flag) {
  FailureOr<SizeVector> sizes = node.readSizes(
      node.convert(flag, node.getBuilder().getI64Type()), "cond");
  if (failed(sizes))
    return failure();
  return sizes->front();
}

LogicalResult nnopt::requireInputShape(Node &node, size_t index, StringRef name,
                                       ArrayRef<Size> shape) {
  SizeVector own = node.getInputShape(index);
  std::string complaint =
      ("expects '" + name + "' to have the shape [" + describeSizes(shape) +
       "], but got [" + describeSizes(own) + "]")
          .str();
  if (own.size() != shape.size())
    return node.emitError() << complaint;
  for (auto [size, expected] : llvm::zip(own, shape))
    if (failed(node.require(Demand::equal(size, expected), complaint)))
      return failure();
  return success();
}

LogicalResult nnopt::verifyInputRank(Node &node, size_t index, StringRef name,
                                     int64_t least, int64_t most) {
  RankedTensorType type = node.getType(index);
  if (type.getRank() >= least && type.getRank() <= most)
    return success();
  InFlightDiagnostic error = node.emitError();
  error << "expects '" << name << "' to have rank " << least;
  if (most == kMaxRank)
    error << " or more";
  else if (most != least)
    error << " to " << most;
  return error << ", but got " << type;
}

std::string nnopt::describeSizes(ArrayRef<Size> sizes) {
  return llvm::join(llvm::map_range(sizes,
                                    [](const Size &size) {
                                      return size.isStatic() ? size.str() : "?";
                                    }),
                    ", ");
}

Value nnopt::getScalarInput(Node &node, size_t index, StringRef name) {
  RankedTensorType type = node.getType(index);
  if (llvm::all_of(type.getShape(),
                   [](int64_t size) { return areCompatibleDims(size, 1); }))
    return reshapeTo(node, node.getInput(index), {});
  node.emitError() << "expects '" << name << "' to be a scalar, but got "
                   << type;
  return {};
}

FailureOr<Size> nnopt::getSizeInput(Node &node, size_t index, StringRef name,
                                    int64_t least) {
  FailureOr<SizeVector> sizes =
      node.readSizes(node.convert(getScalarInput(node, index, name),
                                  node.getBuilder().getI64Type()),
                     name);
  if (failed(sizes))
    return failure();
  for (const Demand &demand : {Demand::atMost(least, sizes->front()),
                               Demand::atMost(sizes->front(), kMaxElements)})
    if (failed(node.require(demand, "expects '" + name + "' to be from " +
                                        Twine(least) + " to 2^40")))
      return failure();
  return sizes->front();
}

FailureOr<Type> nnopt::getTypeAttribute(Node &node, StringRef name,
                                        Type fallback) {
  if (!node.hasAttribute(name))
    return fallback;
  return importElementType(node.getInt(name), node.getBuilder().getContext(),
                           [&] { return node.emitError(); });
}

/// Before opset 7, `axis` says where the second operand's dimensions start.
Value nnopt::getAlignedRhs(Node &node) {
  if (!node.getFlag("broadcast") || !node.hasAttribute("axis")) {
    node.ignore("axis");
    return node.getInput(1);
  }
  int64_t rank = node.getType(0).getRank();
  FailureOr<int64_t> axis = node.resolveAxis(node.getInt("axis"), rank);
  if (failed(axis))
    return {};
  if (*axis + node.getType(1).getRank() > rank) {
    node.emitError() << "cannot align " << node.getType(1) << " with axis "
                     << *axis << " of " << node.getType(0);
    return {};
  }
  return alignWithAxis(node, node.getInput(1), *axis, rank);
}

std::optional<double> nnopt::getExactScalar(Node &node, Value value,
                                            FloatType type) {
  std::optional<ConstantData> data =
      value ? node.getKnown(value) : std::nullopt;
  if (!data || data->size() != 1)
    return std::nullopt;
  APFloat number(type.getFloatSemantics());
  APFloat::opStatus status = APFloat::opOK;
  if (isa<FloatType>(getElementTypeOrSelf(value))) {
    bool losesInfo = false;
    number = APFloat(data->getFloat(0));
    status = number.convert(type.getFloatSemantics(),
                            APFloat::rmNearestTiesToEven, &losesInfo);
  } else {
    status = number.convertFromAPInt(
        APInt(64, data->getInteger(0), /*isSigned=*/true),
        /*IsSigned=*/!data->getType().getElementType().isUnsignedInteger(),
        APFloat::rmNearestTiesToEven);
  }
  if (status != APFloat::opOK || number.isNaN())
    return std::nullopt;
  return number.convertToDouble();
}
