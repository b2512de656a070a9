//===- Fourier.cpp - DFT and STFT -----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Axes.h"
#include "Import/ONNX/Formula.h"
#include "Import/ONNX/Handlers.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

/// Requires that the last dimension of `shape` holds a real or a complex
/// number.
static LogicalResult requireParts(Node &node, ArrayRef<Size> shape) {
  StringRef complaint = "expects a last dimension of 1 or 2";
  return success(
      succeeded(node.require(Demand::atMost(1, shape.back()), complaint)) &&
      succeeded(node.require(Demand::atMost(shape.back(), 2), complaint)));
}

/// Transforms dimension 2 of `signals`, of rank 4, at `length`. Of a spectrum
/// that `isOnesided`, only the first half and the middle are stored.
static Formula transformSignals(Node &node, Formula signals, const Size &length,
                                bool isInverse, bool isOnesided) {
  Size half = length.floorDiv(2) + 1;
  auto fit = [&](const Size &size) {
    return Formula(node, fitLength(node, signals.getValue(), 2, size));
  };
  if (isOnesided && isInverse) {
    // A mirrored bin adds as much to the real part as the stored one does.
    Formula bins = Formula::iota(node, half).align(2, 4);
    Formula isMirrored = (bins * 2).isWithin(1, length - 1);
    signals = fit(half);
    signals = (signals * 2).where(isMirrored, signals);
  }
  Value complex = fitLength(node, fit(length).getValue(), 3, 2);
  Formula result(node, node.create<DftOp>(complex, isInverse));
  if (!isOnesided)
    return result;
  return isInverse ? result.slice(3, 0, 1) : result.slice(2, 0, half);
}

static LogicalResult importDft(Node &node) {
  SizeVector shape = node.getInputShape(0);
  int64_t rank = llvm::size(shape);
  if (failed(verifyInputRank(node, 0, "input", 2)) ||
      failed(requireParts(node, shape)))
    return failure();
  FailureOr<SizeVector> given =
      node.getInput(2)
          ? node.readSizes(getScalarInput(node, 2, "axis"), "axis")
          : SizeVector{node.getInt("axis", node.getOpset() < 20 ? 1 : -2)};
  if (failed(given))
    return failure();
  FailureOr<Axes> axis = Axes::resolve(node, *given, rank);
  if (failed(axis) ||
      failed(node.require(Demand::equal(axis->ifListed(rank - 1, 1, 0), 0),
                          "cannot transform the last dimension, which holds "
                          "the parts of a number")))
    return failure();
  // The axis may be known only at run time, and so only chooses among sizes.
  Size outer, own, inner;
  ArrayRef<Size> dims = ArrayRef(shape).drop_back();
  for (int64_t dim : llvm::seq(rank - 1)) {
    outer = axis->ifListed(dim, Size::product(dims.take_front(dim)), outer);
    own = axis->ifListed(dim, dims[dim], own);
    inner = axis->ifListed(dim, Size::product(dims.drop_front(dim + 1)), inner);
  }
  bool isInverse = node.getFlag("inverse"),
       isOnesided = node.getFlag("onesided");
  FailureOr<Size> length = isInverse && isOnesided ? (own - 1) * 2 : own;
  if (node.getInput(1))
    length = getSizeInput(node, 1, "dft_length", 1);
  if (failed(length) ||
      failed(node.require(Demand::atMost(1, *length), "has an empty signal")))
    return failure();
  Formula signals = Formula(node, node.getInput(0))
                        .reshape({outer, own, inner, shape.back()})
                        .transpose({0, 2, 1, 3});
  Formula result =
      transformSignals(node, signals, *length, isInverse, isOnesided)
          .transpose({0, 2, 1, 3});
  Size count = isOnesided && !isInverse ? length->floorDiv(2) + 1 : *length;
  for (int64_t dim : llvm::seq(rank - 1))
    shape[dim] = axis->ifListed(dim, count, shape[dim]);
  shape.back() = isOnesided && isInverse ? 1 : 2;
  return node.setOutputs(result.reshape(shape).getValue());
}

/// PyTorch exports a real signal without the last dimension.
static LogicalResult importStft(Node &node) {
  if (failed(verifyInputRank(node, 0, "signal", 2, 3)) ||
      (node.getInput(2) && failed(verifyInputRank(node, 2, "window", 1, 1))))
    return failure();
  SizeVector shape = node.getInputShape(0);
  shape.resize(3, 1);
  FailureOr<Size> step = getSizeInput(node, 1, "frame_step", 1);
  FailureOr<Size> length =
      node.getInput(2) ? node.getInputShape(2).front() : shape[1];
  if (node.getInput(3))
    length = getSizeInput(node, 3, "frame_length", 1);
  if (failed(step) || failed(length) || failed(requireParts(node, shape)) ||
      (node.getInput(2) &&
       failed(requireInputShape(node, 2, "window", *length))) ||
      failed(node.require(Demand::atMost(1, *length), "has an empty frame")) ||
      failed(node.require(Demand::atMost(*length, shape[1]),
                          "has a signal that is shorter than a frame")))
    return failure();
  Size count = (shape[1] - *length).floorDiv(Size::max(*step, 1)) + 1;
  Formula starts = Formula::iota(node, count).align(0, 2) * *step;
  Formula frames = Formula(node, widen(node, node.getInput(0)))
                       .reshape(shape)
                       .gather(starts + Formula::iota(node, *length), 1);
  if (node.getInput(2))
    frames = frames * Formula(node, widen(node, node.getInput(2))).align(2, 4);
  Formula spectra = transformSignals(node, frames, *length, /*isInverse=*/false,
                                     node.getFlag("onesided", true));
  return node.setOutputs(
      spectra.to(node.getType(0).getElementType()).getValue());
}

void nnopt::addFourierHandlers(HandlerTable &table) {
  table["DFT"] = {17, importDft};
  table["STFT"] = {17, importStft};
}
