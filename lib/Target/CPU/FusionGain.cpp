//===- FusionGain.cpp - What native kernels save together -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/FusionGain.h"

#include "Dialect/NN/Inference.h"
#include "Dialect/NN/Sizes/SizeAnalysis.h"
#include "Target/CPU/Steps.h"

using namespace mlir;
using namespace mlir::nn;

/// What it costs to write a byte to memory and read it again.
static constexpr double kRoundTripCost = 0.5;
/// What it costs to transpose a byte, with too few channels to fill a vector.
static constexpr double kNarrowTransposeCost = 3;

static bool isNativeMap(Operation *op) {
  auto elementwise = dyn_cast_if_present<ElementwiseOpInterface>(op);
  return elementwise && isNativeStep(elementwise.getScalarFn());
}

static bool isChannelConcat(Operation *user, Operation *conv) {
  auto concat = dyn_cast<ConcatOp>(user);
  auto sensitive = dyn_cast<LayoutSensitiveOpInterface>(conv);
  return concat && sensitive &&
         static_cast<int64_t>(concat.getAxis()) ==
             getChannelDim(sensitive.getDataFormat(),
                           concat.getType().getRank());
}

/// Returns whether `image` can pass row by row between a depthwise convolution
/// and a pointwise one.
static bool isStreamed(Value image, SizeAnalysis *sizes) {
  Operation *producer = image.getDefiningOp();
  if (!isa_and_present<ConvOp, FusedConvOp>(producer) || !image.hasOneUse() ||
      !isa<ConvOp, FusedConvOp>(*image.user_begin()))
    return false;
  Product first = *Product::get(producer, sizes);
  Product second = *Product::get(*image.user_begin());
  const Product &other = first.isDepthwise() ? second : first;
  return first.isDepthwise() != second.isDepthwise() && other.isPointwise() &&
         areWeightsCached(
             static_cast<double>(other.groupInputs * other.groupOutputs)) &&
         estimateBytes(getTypicalType(image, sizes)) >=
             kCachedImageBytes * first.batch;
}

/// Returns whether a convolution's input would have to be transposed from NCHW.
static bool arrivesInPlanes(Operation *op) {
  auto conv = dyn_cast<LayoutSensitiveOpInterface>(op);
  if (!conv)
    return false;
  Value input = op->getOperand(0);
  return conv.getDataFormat() == DataFormat::NCHW
             ? isa<BlockArgument>(input)
             : input.getDefiningOp<TransposeOp>() != nullptr;
}

double nn::estimateFusionGain(Operation *op, const Product &product, Tile tile,
                              SizeAnalysis *sizes) {
  Value input = op->getOperand(0), output = op->getResult(0);
  double inputBytes = estimateBytes(getTypicalType(input, sizes));
  double outputBytes = estimateBytes(getTypicalType(output, sizes));
  double saved = 0;
  if (product.isPointwise() && input.hasOneUse() &&
      isNativeMap(input.getDefiningOp()))
    saved += inputBytes;
  if (llvm::any_of(output.getUsers(),
                   [&](Operation *user) { return isChannelConcat(user, op); }))
    saved += outputBytes;
  // The two ends of a stream share what it saves.
  saved += isStreamed(input, sizes) ? inputBytes / 2 : 0;
  saved += isStreamed(output, sizes) ? outputBytes / 2 : 0;
  // A single plane is the same in either format.
  bool takesPlanes = tile == kDirect && product.groupInputs > 1 &&
                     product.readsPlanes(kMaxPlanes + 1) && arrivesInPlanes(op);
  return saved * kRoundTripCost +
         (takesPlanes ? inputBytes * kNarrowTransposeCost : 0);
}
