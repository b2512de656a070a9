//===- Grids.cpp - Operators that sample a formula ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Formula.h"
#include "Import/ONNX/Handlers.h"
#include "Import/ONNX/Shorthands.h"
#include "Import/ONNX/Slice.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/Support/MathExtras.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

/// ONNX's function body squeezes away a batch of one, and is for f32 alone.
static LogicalResult importAffineGrid(Node &node) {
  RankedTensorType type = node.getType(0);
  FailureOr<SizeVector> size = node.getSizes(1, "size");
  if (failed(size))
    return failure();
  int64_t dims = llvm::size(*size) - 2;
  if ((dims != 2 && dims != 3) ||
      llvm::any_of(*size,
                   [](const Size &entry) { return entry.isAtMost(-1); }) ||
      !llvm::equal(type.getShape(),
                   Node::List{size->front().getStatic(), dims, dims + 1},
                   areCompatibleDims))
    return node.emitError() << "cannot make a grid of size ["
                            << describeSizes(*size) << "] from " << type;
  for (auto [own, expected] : llvm::zip(
           node.getInputShape(0), SizeVector{size->front(), dims, dims + 1}))
    (void)node.require(Demand::equal(own, expected));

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
    if (alignsCorners && (dims == 2 || dim > 0) &&
        failed(node.require(
            Demand::equal(Size::ifZero(count - 1, 1, 0), 0),
            "with align_corners is ambiguous, because dimension " +
                Twine(dim + 2) + " has one element to put at both ends")))
      return failure();
    Formula gaps = Formula::get(node, Size::max(count - alignsCorners, 1));
    Value positions =
        ((Formula::count(node, count) * 2 + !alignsCorners) / gaps - 1)
            .to(getWideType(type.getElementType()))
            .fold();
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
  FailureOr<Type> element =
      getTypeAttribute(node, "output_datatype", node.getBuilder().getF32Type());
  FailureOr<SizeVector> size = node.getSizes(0, "size", 1);
  if (failed(element) || failed(size))
    return failure();
  std::string complaint =
      "expects a positive size, but got [" + describeSizes(*size) + "]";
  if (size->size() != 1)
    return node.emitError() << complaint;
  if (failed(node.require(Demand::atMost(1, size->front()), complaint)))
    return failure();
  bool isRevised = node.getOpset() >= 29;
  float alpha = node.getFloat("alpha", isRevised ? 0.54F : 25.0F / 46);
  float beta = node.getFloat("beta", isRevised ? 0.46F : 21.0F / 46);
  Formula period =
      Formula::get(node, size->front() - !node.getFlag("periodic", true));
  Formula angles =
      Formula::count(node, size->front()) * (2 * llvm::numbers::pi) / period;
  return node.setOutputs(
      (angles.apply<CosOp>() * -beta + alpha).to(*element).getValue());
}

static LogicalResult importMelWeightMatrix(Node &node) {
  FailureOr<Type> element =
      getTypeAttribute(node, "output_datatype", node.getBuilder().getF32Type());
  FailureOr<Size> bands = getSizeInput(node, 0, "num_mel_bins", 0);
  FailureOr<Size> length = getSizeInput(node, 1, "dft_length", 0);
  FailureOr<Size> rate = getSizeInput(node, 2, "sample_rate", 1);
  if (failed(element) || failed(bands) || failed(length) || failed(rate))
    return failure();
  // The mel scale's constant factor cancels out.
  constexpr double kKneeHertz = 700;
  auto getPitch = [&](size_t index, StringRef name) {
    return (Formula(node, getScalarInput(node, index, name)).toF64() /
            kKneeHertz)
        .apply<Log1pOp>();
  };
  Formula lowest = getPitch(3, "lower_edge_hertz");
  Formula step = (getPitch(4, "upper_edge_hertz") - lowest) / (*bands + 2);
  Formula hertz =
      (Formula::count(node, *bands + 2) * step + lowest).apply<Expm1Op>() *
      kKneeHertz;
  Formula edges = (hertz * (*length + 1) / *rate).apply<FloorOp>();
  Formula low = edges.slice(0, 0, *bands), centre = edges.slice(0, 1, *bands);
  Formula high = edges.slice(0, 2, *bands);
  Formula bins = Formula::count(node, length->floorDiv(2) + 1).align(0, 2);
  Formula rising = (bins - low) / (centre - low),
          falling = (high - bins) / (high - centre);
  Formula weights =
      rising.where(bins.is(Predicate::Lt, centre), falling).apply<MaxOp>(0);
  return node.setOutputs(
      weights.where(bins.is(Predicate::Ne, centre), 1).to(*element).getValue());
}

void nnopt::addGridHandlers(HandlerTable &table) {
  table["AffineGrid"] = {
      20, importAffineGrid,
      "With `align_corners`, neither the height nor the width "
      "is 1, on which implementations disagree."};
  table["HammingWindow"] = {17, importHammingWindow};
  table["MelWeightMatrix"] = {17, importMelWeightMatrix};
}
