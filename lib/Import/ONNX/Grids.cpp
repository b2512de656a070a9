//===- Grids.cpp - Operators that sample a formula ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Handlers.h"
#include "Import/ONNX/Shorthands.h"
#include "Import/ONNX/Slice.h"
#include "Import/ONNX/Tensors.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

/// Creates `start + i * step` for each `i` below `size`.
static Value createSteps(Node &node, Type element, int64_t size, double start,
                         double step) {
  Value counts = node.convert(node.create<IotaOp>(size), element);
  Value steps = node.create<MulOp>(counts, node.createScalar(element, step));
  return node.create<AddOp>(steps, node.createScalar(element, start));
}

/// ONNX's function body squeezes away a batch of one, and is for f32 alone.
static LogicalResult importAffineGrid(Node &node) {
  FailureOr<Node::List> size = node.getList(1, "size");
  if (failed(size))
    return failure();
  RankedTensorType type = node.getType(0);
  int64_t dims = llvm::size(*size) - 2;
  if ((dims != 2 && dims != 3) || *llvm::min_element(*size) < 0 ||
      !llvm::equal(type.getShape(), Node::List{size->front(), dims, dims + 1},
                   areCompatibleDims))
    return node.emitError()
           << "cannot make a grid of size [" << *size << "] from " << type;

  Value theta = widen(node, node.getInput(0));
  auto getColumn = [&](int64_t column) {
    Slice slice(type);
    slice.take(2, column, 1);
    Node::List sources(dims + 2, -1);
    sources.front() = 0;
    sources.back() = 1;
    return node.selectDims(slice.create(node, theta), sources);
  };
  bool alignsCorners = node.getFlag("align_corners");
  Value grid = getColumn(dims);
  for (auto [dim, count] : llvm::enumerate(ArrayRef(*size).drop_front(2))) {
    // ONNX puts a depth of one at -1, and leaves such a height or width open.
    if (alignsCorners && count == 1 && (dims == 2 || dim > 0))
      return node.emitError()
             << "with align_corners is ambiguous, because dimension " << dim + 2
             << " has one element to put at both ends";
    double step = 2.0 / double(std::max<int64_t>(count - alignsCorners, 1));
    Value positions =
        createSteps(node, getWideType(type.getElementType()), count,
                    alignsCorners ? -1 : step / 2 - 1, step);
    // The first column is for the innermost dimension.
    auto axis = static_cast<int64_t>(dim) + 1;
    Value term = node.create<MulOp>(
        alignWithAxis(node, positions, axis, dims + 2), getColumn(dims - axis));
    grid = node.create<AddOp>(grid, term);
  }
  return node.setOutputs(node.convert(grid, type.getElementType()));
}

/// Opset 29 changed the default coefficients, which an older libonnx's function
/// body would miss.
static LogicalResult importHammingWindow(Node &node) {
  constexpr int64_t kFloat = 1;
  FailureOr<Type> element = importElementType(
      node.getInt("output_datatype", kFloat), node.getBuilder().getContext(),
      [&] { return node.emitError(); });
  FailureOr<Node::List> size = node.getList(0, "size");
  if (failed(element) || failed(size))
    return failure();
  if (size->size() != 1 || size->front() < 1)
    return node.emitError()
           << "expects a positive size, but got [" << *size << "]";
  bool isRevised = node.getOpset() >= 29;
  float alpha = node.getFloat("alpha", isRevised ? 0.54F : 25.0F / 46);
  float beta = node.getFloat("beta", isRevised ? 0.46F : 21.0F / 46);
  int64_t period = size->front() - !node.getFlag("periodic", true);
  Value wave = node.create<CosOp>(
      createSteps(node, node.getBuilder().getF64Type(), size->front(), 0,
                  2 * llvm::numbers::pi / double(period)));
  wave = node.create<MulOp>(wave, createScalarLike(node, wave, beta));
  return node.setOutputs(node.convert(
      node.create<SubOp>(createScalarLike(node, wave, alpha), wave), *element));
}

void nnopt::addGridHandlers(HandlerTable &table) {
  table["AffineGrid"] = {
      20, importAffineGrid,
      "Constant size. With `align_corners`, neither the height nor the width "
      "is 1, on which implementations disagree."};
  table["HammingWindow"] = {17, importHammingWindow, "Constant size."};
}
