//===- Containers.cpp - Sequences and optionals ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Containers.h"

#include "Import/ONNX/Shorthands.h"
#include "Import/ONNX/Slice.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

static constexpr StringLiteral kContainerKindKey = "kind";
static constexpr StringLiteral kContainerTypeKey = "type";

Container Container::get(Value value) {
  Operation *op = value.getDefiningOp();
  auto type = op->getAttrOfType<TypeAttr>(kContainerTypeKey);
  return {Kind(op->getAttrOfType<IntegerAttr>(kContainerKindKey).getInt()),
          type ? type.getValue() : Type(), op->getOperands()};
}

Container Container::read(Node &node, Value value) {
  Container container = get(value);
  for (Value &part : container.parts)
    part = node.getGraph().refine(part);
  return container;
}

Value Container::create(Node &node) const {
  if (llvm::is_contained(parts, Value()))
    return {};
  OpBuilder &builder = node.getGraph().builder;
  auto op = UnrealizedConversionCastOp::create(builder, node.getLoc(),
                                               builder.getNoneType(), parts);
  op->setAttr(kContainerKindKey, builder.getIndexAttr(int64_t(kind)));
  if (type)
    op->setAttr(kContainerTypeKey, TypeAttr::get(type));
  return op.getResult(0);
}

RankedTensorType nnopt::joinTypes(ArrayRef<Type> types) {
  if (types.empty())
    return {};
  auto first = cast<RankedTensorType>(types.front());
  SmallVector<int64_t> shape(first.getShape());
  for (Type type : types.drop_front()) {
    auto next = cast<RankedTensorType>(type);
    if (next.getRank() != first.getRank() ||
        next.getElementType() != first.getElementType())
      return {};
    for (auto [size, other] : llvm::zip(shape, next.getShape()))
      if (size != other)
        size = ShapedType::kDynamic;
  }
  return first.clone(shape);
}

SmallVector<Type, 2> nnopt::getPackedTypes(RankedTensorType item) {
  return {item.clone({ShapedType::kDynamic}),
          item.clone({ShapedType::kDynamic, 1 + item.getRank()},
                     IntegerType::get(item.getContext(), 64))};
}

Value nnopt::createZeros(Node &node, RankedTensorType type) {
  SmallVector<int64_t> shape(type.getShape());
  llvm::replace(shape, ShapedType::kDynamic, int64_t(0));
  Value zeros = node.createConstant(DenseElementsAttr::get(
      type.clone(shape), node.getBuilder().getZeroAttr(type.getElementType())));
  return type.hasStaticShape() ? zeros
                               : IdentityOp::create(node.getGraph().builder,
                                                    node.getLoc(), type, zeros);
}

Size nnopt::getLength(Node &node, const Container &sequence) {
  return sequence.kind == Container::Kind::List
             ? Size(llvm::size(sequence.parts))
             : node.getShape(sequence.parts.back()).front();
}

RankedTensorType nnopt::getItemType(const Container &sequence, Type more) {
  SmallVector<Type> types;
  if (sequence.kind == Container::Kind::Packed)
    types.push_back(sequence.type);
  else
    llvm::append_range(types, ValueRange(sequence.parts).getTypes());
  if (more)
    types.push_back(more);
  return joinTypes(types);
}

/// Creates the row of a packed sequence's table that has `start` and `shape`.
static Value createRow(Node &node, const Size &start, SizeVector shape) {
  shape.insert(shape.begin(), start);
  return node.createSizes(shape, {1, llvm::size(shape)});
}

/// Joins those of `parts` that are not empty, along their first dimension.
static Value joinParts(Node &node, SmallVector<Value> parts) {
  if (llvm::is_contained(parts, Value()))
    return {};
  Value first = parts.front();
  llvm::erase_if(parts,
                 [&](Value part) { return node.getShape(part).front() == 0; });
  if (parts.size() < 2)
    return parts.empty() ? first : parts.front();
  return node.create<ConcatOp>(parts, 0);
}

Container nnopt::pack(Node &node, const Container &sequence,
                      RankedTensorType item) {
  if (sequence.kind == Container::Kind::Packed)
    return {sequence.kind, item, sequence.parts};
  SmallVector<Type, 2> types = getPackedTypes(item);
  SmallVector<Value> lists = {
      createZeros(node, cast<RankedTensorType>(types[0]))};
  SmallVector<Value> rows = {
      createZeros(node, cast<RankedTensorType>(types[1]))};
  Size start = 0;
  for (Value part : sequence.parts) {
    SizeVector shape = node.getShape(part);
    lists.push_back(node.flattenFrom(part, 0));
    rows.push_back(createRow(node, start, shape));
    start += Size::product(shape);
  }
  return {Container::Kind::Packed,
          item,
          {joinParts(node, lists), joinParts(node, rows)}};
}

/// Returns where an item starts, and its shape.
static FailureOr<std::pair<Size, SizeVector>>
readRow(Node &node, Value table, Type item, const Size &position) {
  FailureOr<SizeVector> row =
      node.readSizes(sliceAlong(node, table, 0, position, 1), "");
  if (failed(row))
    return failure();
  SizeVector shape(llvm::drop_begin(*row));
  for (auto [size, declared] :
       llvm::zip(shape, cast<ShapedType>(item).getShape()))
    if (ShapedType::isStatic(declared))
      size = declared;
  return std::pair(row->front(), shape);
}

Value nnopt::getPackedItem(Node &node, const Container &packed,
                           const Size &position) {
  auto row = readRow(node, packed.parts[1], packed.type, position);
  if (failed(row))
    return {};
  auto &[start, shape] = *row;
  return node.reshape(
      sliceAlong(node, packed.parts[0], 0, start, Size::product(shape)), shape);
}

Container nnopt::splice(Node &node, const Container &packed,
                        const Size &position, Value item) {
  Container result = {packed.kind, packed.type, {Value(), Value()}};
  if (llvm::is_contained(packed.parts, Value()))
    return result;
  Value list = packed.parts[0], table = packed.parts[1];
  Size total = node.getShape(list).front(), length = getLength(node, packed);
  SizeVector zeros(cast<ShapedType>(packed.type).getRank(), 0);
  SizeVector shape = item ? node.getShape(item) : zeros;
  // A loop can append in place only to a tensor that it does not also read.
  if (item && position == length) {
    result.parts = {joinParts(node, {list, node.flattenFrom(item, 0)}),
                    joinParts(node, {table, createRow(node, total, shape)})};
    return result;
  }

  auto row =
      readRow(node, joinParts(node, {table, createRow(node, total, zeros)}),
              packed.type, position);
  if (failed(row))
    return result;
  Size start = row->first, end = start, next = position;
  SmallVector<Value> lists = {sliceAlong(node, list, 0, 0, start)};
  SmallVector<Value> rows = {sliceAlong(node, table, 0, 0, position)};
  if (item) {
    lists.push_back(node.flattenFrom(item, 0));
    rows.push_back(createRow(node, start, shape));
  } else {
    end += Size::product(row->second);
    next += 1;
  }
  Size shift = item ? Size::product(shape) : start - end;
  lists.push_back(sliceAlong(node, list, 0, end, total - end));
  rows.push_back(
      node.create<AddOp>(sliceAlong(node, table, 0, next, length - next),
                         createRow(node, shift, zeros)));
  result.parts = {joinParts(node, lists), joinParts(node, rows)};
  return result;
}
