//===- View.cpp - How oneDNN sees a tensor --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToDNNL/View.h"

#include "Dialect/NN/Inference.h"
#include "Dialect/NN/Window.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

#include <numeric>

using namespace mlir;
using namespace mlir::nn;

View View::getPlain(ArrayRef<int64_t> dims) {
  View view{SmallVector<int64_t>(dims), std::string(dims.size(), 'a')};
  std::iota(view.order.begin(), view.order.end(), 'a');
  return view;
}

View View::getPlain(Value value) {
  return getPlain(getTensorType(value).getShape());
}

View View::getImage(Value value, DataFormat format) {
  View view = getPlain(ImageShape(value, format).getDims(DataFormat::NCHW));
  if (format == DataFormat::NHWC)
    std::rotate(view.order.begin() + 1, view.order.begin() + 2,
                view.order.end());
  else
    view.isImage = view.dims.size() >= 3 && view.dims.size() <= 5;
  return view;
}

View View::getRows(Value value, int64_t rank) {
  SmallVector<int64_t> shape(getTensorType(value).getShape());
  auto size = static_cast<int64_t>(shape.size());
  shape.insert(shape.begin(), std::max<int64_t>({rank, size, 3}) - size, 1);
  int64_t height =
      ShapedType::getNumElements(ArrayRef(shape).drop_front().drop_back(2));
  return {{shape.front(), shape.back(), height, shape.end()[-2]}, "acdb"};
}

View View::getFilter(Value filter, int64_t groups) {
  SmallVector<int64_t> dims(getTensorType(filter).getShape());
  if (groups > 1) {
    dims[0] /= groups;
    dims.insert(dims.begin(), groups);
  }
  return getPlain(dims);
}

View View::get(Attribute view) {
  auto attribute = cast<dnnl::ViewAttr>(view);
  View result = getPlain(attribute.getDims());
  result.block = attribute.getBlock();
  if (!result.block)
    result.order = attribute.getOrder().str();
  return result;
}

View &View::swapDims(size_t first) {
  std::swap(dims[first], dims[first + 1]);
  std::swap(order[first], order[first + 1]);
  return *this;
}

View View::getBlocked(int64_t size) const { return {dims, order, size}; }

/// Returns whether blocking leaves every element where it was.
static bool isTriviallyBlocked(const View &view) {
  return view.dims[1] % view.block == 0 &&
         ShapedType::getNumElements(ArrayRef(view.dims).drop_front(2)) == 1;
}

Type View::getStorageType(Type plain) const {
  if (!block || isTriviallyBlocked(*this))
    return plain;
  SmallVector<int64_t> shape = dims;
  shape[1] = llvm::divideCeilSigned(shape[1], block);
  shape.push_back(block);
  return cast<RankedTensorType>(plain).clone(shape);
}

dnnl::ViewAttr View::getAttr(MLIRContext *context, StringRef role) const {
  return dnnl::ViewAttr::get(
      context, role, dims,
      block ? dnnl::ViewAttr::getBlockedOrder(dims.size(), block) : order);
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
static void lookThroughReorder(Value &value, View &from, View &to) {
  auto producer = value.getDefiningOp<dnnl::ReorderOp>();
  if (!producer || from.block)
    return;
  View source = View::get(producer.getInputViews()[0]);
  View middle = View::get(producer.getOutputViews()[0]);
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

Value nn::createReorder(OpBuilder &builder, Location loc, Value value,
                        View from, View to, Type type) {
  auto isUnchanged = [&] {
    auto getEffectiveBlock = [](const View &view) {
      return view.block && !isTriviallyBlocked(view) ? view.block : 0;
    };
    return from.order == to.order && value.getType() == type &&
           getEffectiveBlock(from) == getEffectiveBlock(to);
  };
  if (!isUnchanged())
    lookThroughReorder(value, from, to);
  if (isUnchanged())
    return value;

  ArrayAttr inputViews =
      builder.getArrayAttr(from.getAttr(type.getContext(), "src"));
  ArrayAttr outputViews =
      builder.getArrayAttr(to.getAttr(type.getContext(), "dst"));
  Operation *here = &*builder.getInsertionPoint();
  for (Operation *user : value.getUsers())
    if (auto twin = dyn_cast<dnnl::ReorderOp>(user);
        twin && to.block && twin.getInputs().front() == value &&
        twin.getInputViews() == inputViews &&
        twin.getOutputViews() == outputViews &&
        twin->getBlock() == here->getBlock() && twin->isBeforeInBlock(here))
      return twin.getResult(0);
  Value empty = tensor::EmptyOp::create(builder, loc, type, ValueRange());
  return dnnl::ReorderOp::create(builder, loc, type, value, empty, inputViews,
                                 outputViews)
      .getResult(0);
}
