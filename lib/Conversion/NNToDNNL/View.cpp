//===- View.cpp - How oneDNN sees a tensor --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToDNNL/View.h"

#include "Support/Orders.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include <numeric>

using namespace mlir;
using namespace mlir::nn;

dnnl::Numbers nn::toNumbers(OpBuilder &builder, Location loc,
                            SizeAnalysis &sizes, ArrayRef<Size> list) {
  dnnl::Numbers numbers;
  for (const Size &size : list) {
    if (size.isStatic())
      numbers.emplace_back(size.getStatic());
    else
      numbers.emplace_back(sizes.materialize(builder, loc, size),
                           sizes.getTypical(size));
  }
  return numbers;
}

static SizeVector fromNumbers(SizeAnalysis &sizes,
                              ArrayRef<dnnl::Number> numbers) {
  return llvm::map_to_vector<4>(numbers, [&](const dnnl::Number &number) {
    return number.value ? sizes.get(number.value) : Size(number.typical);
  });
}

View View::getPlain(ArrayRef<Size> dims) {
  View view{SizeVector(dims), std::string(dims.size(), 'a')};
  std::iota(view.order.begin(), view.order.end(), 'a');
  return view;
}

View View::getImage(ArrayRef<Size> shape, DataFormat format) {
  View view = getPlain(shape);
  if (format == DataFormat::NCHW) {
    view.isImage = shape.size() >= 3 && shape.size() <= 5;
    return view;
  }
  std::rotate(view.dims.begin() + 1, view.dims.end() - 1, view.dims.end());
  std::rotate(view.order.begin() + 1, view.order.begin() + 2, view.order.end());
  return view;
}

View View::getRows(ArrayRef<Size> shape, size_t rank) {
  SizeVector full(std::max<size_t>({rank, shape.size(), 3}) - shape.size(), 1);
  llvm::append_range(full, shape);
  Size height = Size::product(ArrayRef(full).drop_front().drop_back(2));
  return {{full.front(), full.back(), height, full.end()[-2]}, "acdb"};
}

View View::getFilter(ArrayRef<Size> shape, int64_t groups) {
  SizeVector dims(shape);
  if (groups > 1) {
    dims[0] = dims[0].floorDiv(groups);
    dims.insert(dims.begin(), groups);
  }
  return getPlain(dims);
}

View View::get(dnnl::PrimitiveOpInterface op, StringRef role,
               SizeAnalysis &sizes) {
  dnnl::KernelParts::Buffer buffer = *dnnl::KernelParts(op).find(role);
  View view = getPlain(fromNumbers(sizes, buffer.dims));
  view.block = ::nnopt::findOrderBlock(view.dims.size(), buffer.order);
  if (!view.block)
    view.order = buffer.order;
  return view;
}

View &View::swapDims(size_t first) {
  std::swap(dims[first], dims[first + 1]);
  std::swap(order[first], order[first + 1]);
  return *this;
}

View View::getBlocked(int64_t size) const { return {dims, order, size}; }

bool View::hasRealBlocks() const {
  return block && (!dims[1].divideExactly(block) ||
                   Size::product(ArrayRef(dims).drop_front(2)) != 1);
}

SizeVector View::getStorageShape() const {
  SizeVector shape =
      llvm::map_to_vector<4>(order, [&](char dim) { return dims[dim - 'a']; });
  if (hasRealBlocks()) {
    shape[1] = shape[1].ceilDiv(block);
    shape.push_back(block);
  }
  return shape;
}

Type View::getStorageType(Type plain) const {
  if (!hasRealBlocks())
    return plain;
  return cast<RankedTensorType>(plain).clone(getStaticShape(getStorageShape()));
}

dnnl::KernelParts::Buffer View::bind(OpBuilder &builder, Location loc,
                                     SizeAnalysis &sizes, StringRef role,
                                     Value value) const {
  dnnl::Numbers numbers = toNumbers(builder, loc, sizes, dims);
  // A dynamic dimension may prove to be always 0, which a static one cannot be.
  for (dnnl::Number &number : numbers)
    if (number.typical < 1)
      number = {sizes.materialize(builder, loc, number.typical), 1};
  return {value, role.str(), numbers,
          block ? dnnl::ViewAttr::getBlockedOrder(dims.size(), block) : order};
}

Value nn::createDestination(OpBuilder &builder, Location loc,
                            SizeAnalysis &sizes, Type type,
                            ArrayRef<Size> shape) {
  SmallVector<Value> dynamic;
  for (auto [dim, size] : llvm::enumerate(cast<ShapedType>(type).getShape()))
    if (ShapedType::isDynamic(size))
      dynamic.push_back(sizes.materialize(builder, loc, shape[dim]));
  return tensor::EmptyOp::create(builder, loc, type, dynamic);
}

/// `old` and `renamed` are unblocked views of one tensor that list its
/// dimensions in different orders. Takes `view`, which lists them as `old`
/// does, and returns it with them listed as `renamed` does.
static View rename(View view, const View &old, const View &renamed) {
  view.dims = renamed.dims;
  for (char &letter : view.order)
    letter = renamed.order[old.order.find(letter)];
  return view;
}

/// If `value` is the unblocked result of another reorder, and either that one's
/// source or `to` is blocked, reads that source directly, which saves a
/// reorder.
static void lookThroughReorder(Value &value, View &from, View &to,
                               SizeAnalysis &sizes) {
  auto producer = value.getDefiningOp<dnnl::ReorderOp>();
  if (!producer || from.block)
    return;
  View source = View::get(producer, "src", sizes);
  View middle = View::get(producer, "dst", sizes);
  if (middle.block || middle.dims.size() != from.dims.size())
    return;
  for (auto [theirs, ours] : llvm::zip(middle.order, from.order))
    if (middle.dims[theirs - 'a'] != from.dims[ours - 'a'])
      return;
  // A blocked view cannot be renamed: its blocks are of the second dimension.
  if (source.block && !to.block)
    to = rename(to, from, middle);
  else if (to.block && !source.block)
    source = rename(source, middle, from);
  else if (!to.block || middle.order != from.order)
    return;
  value = producer.getInputs().front();
  from = source;
}

Value nn::createReorder(OpBuilder &builder, Location loc, SizeAnalysis &sizes,
                        Value value, View from, View to, Type type) {
  auto isUnchanged = [&] {
    auto getEffectiveBlock = [](const View &view) {
      return view.hasRealBlocks() ? view.block : 0;
    };
    return from.order == to.order && value.getType() == type &&
           getEffectiveBlock(from) == getEffectiveBlock(to);
  };
  if (!isUnchanged())
    lookThroughReorder(value, from, to, sizes);
  if (isUnchanged())
    return value;

  Operation *here = &*builder.getInsertionPoint();
  for (Operation *user : value.getUsers())
    if (auto twin = dyn_cast<dnnl::ReorderOp>(user);
        twin && (to.block || from == to) && twin.getInputs().front() == value &&
        twin.getResult(0).getType() == type &&
        View::get(twin, "src", sizes) == from &&
        View::get(twin, "dst", sizes) == to &&
        twin->getBlock() == here->getBlock() && twin->isBeforeInBlock(here))
      return twin.getResult(0);
  dnnl::KernelParts parts;
  parts.inputs = {from.bind(builder, loc, sizes, "src", value)};
  parts.outputs = {to.bind(
      builder, loc, sizes, "dst",
      createDestination(builder, loc, sizes, type, to.getStorageShape()))};
  return parts.create(builder, loc, dnnl::ReorderOp::getOperationName())
      ->getResult(0);
}
