//===- QuantizedLayers.cpp - Converts layers on bytes ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// A convolution or a matmul becomes one kernel with the dequantisations before
// it, and with the quantisation and the residual addition after it.

#include "Conversion/NNToDNNL/Padding.h"
#include "Conversion/NNToDNNL/Patterns.h"
#include "Conversion/NNToDNNL/QuantizedTail.h"
#include "Dialect/NN/Builders.h"
#include "Dialect/NN/ConstantData.h"
#include "Target/CPU/IntegerLayer.h"
#include "Target/CPU/NativeKernels.h"
#include "Target/CPU/Steps.h"
#include "Target/Explainer.h"
#include "nnopt/Dialect/Native/NativeOps.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nn;
using to_dnnl::Context;

/// oneDNN needs the rest of its post-ops for the requantisation.
static constexpr size_t kMaxQuantizedPostOps = kMaxPostOps - 10;

namespace {
class LayerConverter {
public:
  LayerConverter(const IntegerLayer &layer, PatternRewriter &rewriter,
                 const Context &context);

  Obstacle check();
  void convert();

private:
  int64_t getChannels() {
    return layer.weights.getType().getDimSize(layer.getWeightAxis());
  }
  SmallVector<int64_t> getZeroPoints();
  size_t countFusedSteps() const;
  View getRows(ArrayRef<Size> shape) const;
  void addInput(PrimitiveBuilder &builder, const SizeVector &shape);
  void addWeights(PrimitiveBuilder &builder);
  void addWindow(PrimitiveBuilder &builder);

  IntegerLayer layer;
  PatternRewriter &rewriter;
  SizeAnalysis &sizes;
  Location loc;
  bool isNative;
  Value bias;
  SmallVector<PostStep> steps;
  /// These three are a convolution's.
  std::optional<Window> window;
  PaddedImage image;
  int64_t groups = 1;
};
} // namespace

LayerConverter::LayerConverter(const IntegerLayer &layer,
                               PatternRewriter &rewriter,
                               const Context &context)
    : layer(layer), rewriter(rewriter), sizes(context.sizes),
      loc(layer.op->getLoc()),
      isNative(context.policy.considers<native::QuantizedConvolutionOp>()) {
  TypeSwitch<Operation *>(layer.op).Case<ConvOp, FusedConvOp>([&](auto conv) {
    window = Window::getForConv(conv);
    image = PaddedImage::getForConv(conv, sizes);
    groups = conv.getGroupsAttr().getInt();
  });
  TypeSwitch<Operation *>(layer.op).Case<FusedConvOp, FusedMatmulOp>(
      [&](auto fused) {
        bias = fused.getBias();
        auto operand = fused.getPostOperands().begin();
        for (auto fn : fused.getPostOps().template getAsRange<ScalarFnAttr>())
          steps.push_back({fn, fn.isBinary() ? *operand++ : Value()});
      });
}

/// Returns a zero point for each channel, as that of signed weights.
SmallVector<int64_t> LayerConverter::getZeroPoints() {
  bool isUnsigned =
      getElementTypeOrSelf(layer.weights.getInput()).isUnsignedInteger();
  SmallVector<int64_t> zeros(getChannels(), isUnsigned ? INT8_MIN : 0);
  if (Value given = layer.weights.getZeroPoint()) {
    ConstantData data = *ConstantData::match(given);
    for (auto [channel, zero] : llvm::enumerate(zeros))
      zero += data.getInteger(static_cast<int64_t>(channel) % data.size());
  }
  return zeros;
}

static bool areAllZero(ArrayRef<int64_t> values) {
  return llvm::all_of(values, [](int64_t value) { return value == 0; });
}

Obstacle LayerConverter::check() {
  if (window && cast<LayoutSensitiveOpInterface>(layer.op).getDataFormat() !=
                    DataFormat::NHWC)
    return "its channels are not last";
  if (window && image.value != layer.input.getOutput())
    return "its open padding is not one that a kernel can add";
  if (!isNative && layer.getExactSums())
    return "oneDNN may round sums of i32";
  if (!isNative && !areAllZero(getZeroPoints()))
    return "oneDNN takes no zero point for weights";
  // With AVX-512 and over 32 outputs in a group, some of them come out wrong.
  if (!isNative && groups > 1 && getChannels() > groups &&
      layer.weights.getType().getDimSize(1) == 1)
    return "oneDNN may miscompute groups of one input and several outputs";
  return std::nullopt;
}

size_t LayerConverter::countFusedSteps() const {
  RankedTensorType type = getTensorType(layer.op->getResult(0));
  bool keepsNaN = !isNative && to_dnnl::mustKeepNaN(layer.op);
  ArrayRef<PostStep> fused =
      ArrayRef(steps).take_while([&](const PostStep &step) {
        return isNativeStep(step.function) &&
               !(keepsNaN && primitiveDropsNaN(step.function)) &&
               (!step.operand ||
                isNativeOperand(step.operand, type, type.getRank() - 1));
      });
  return std::min(fused.size(), kMaxQuantizedPostOps);
}

/// Threads share an image's rows, so a signal stands upright.
View LayerConverter::getRows(ArrayRef<Size> shape) const {
  View view = View::getRows(shape);
  if (window && window->getRank() == 1)
    std::swap(view.dims[2], view.dims[3]);
  return view;
}

/// Adds 128, which makes signed bytes unsigned.
static Value makeUnsigned(PatternRewriter &rewriter, Location loc,
                          Value bytes) {
  Type type = rewriter.getIntegerType(8, /*isSigned=*/false);
  if (getElementTypeOrSelf(bytes) == type)
    return bytes;
  Value bits = createOrEvaluate<CastOp>(rewriter, loc, bytes, type);
  return createOrEvaluate<AddOp>(rewriter, loc, bits,
                                 createInteger(rewriter, loc, type, -INT8_MIN));
}

void LayerConverter::addInput(PrimitiveBuilder &builder,
                              const SizeVector &shape) {
  Value bytes = layer.input.getInput(), zeroPoint = layer.input.getZeroPoint();
  if (!zeroPoint)
    zeroPoint = createInteger(rewriter, loc, getElementTypeOrSelf(bytes), 0);
  // The channels must be as many as the weights say, even if that is not
  // proved.
  SizeVector own = window ? sizes.getShape(bytes) : shape;
  own.back() =
      groups * layer.weights.getType().getDimSize(1 - layer.getWeightAxis());
  Value scale = layer.input.getScale();
  if (layer.getExactSums())
    scale = createFloats(rewriter, loc,
                         RankedTensorType::get({}, rewriter.getF32Type()), 1);
  builder.addInput("src", makeUnsigned(rewriter, loc, bytes), getRows(own))
      .addInput("src_scale", scale, View::getPlain(Size(1)))
      .addInput("src_zero_point", makeUnsigned(rewriter, loc, zeroPoint),
                View::getPlain(Size(1)));
}

static Value makeSigned(PatternRewriter &rewriter, Value weights) {
  RankedTensorType type = getTensorType(weights);
  if (!type.getElementType().isUnsignedInteger())
    return weights;
  ConstantData data = *ConstantData::match(weights);
  ConstantBuilder result(type.clone(rewriter.getI8Type()));
  for (int64_t i = 0, end = data.size(); i < end; ++i)
    result.setInteger(i, *data.getAddress(i) + INT8_MIN);
  return ConstantOp::create(rewriter, weights.getLoc(), result.finish());
}

void LayerConverter::addWeights(PrimitiveBuilder &builder) {
  SizeVector shape = toSizes(layer.weights.getType().getShape());
  shape.resize(4, 1);
  View view = View::getFilter(shape, groups);
  if (layer.getWeightAxis() == 1)
    view.swapDims(0);
  builder.addInput("weights", makeSigned(rewriter, layer.weights.getInput()),
                   view);

  auto vector = RankedTensorType::get(getChannels(), rewriter.getF32Type());
  builder.addInput(
      "weights_scale",
      createFloats(rewriter, loc, vector,
                   ConstantData::match(layer.weights.getScale())->getFloats()));
  SmallVector<int64_t> zeros = getZeroPoints();
  if (areAllZero(zeros))
    return;
  ConstantBuilder bytes(vector.clone(rewriter.getI8Type()));
  for (auto [channel, zero] : llvm::enumerate(zeros))
    bytes.setInteger(static_cast<int64_t>(channel), zero);
  builder.addInput("weights_zero_point",
                   ConstantOp::create(rewriter, loc, bytes.finish()));
}

void LayerConverter::addWindow(PrimitiveBuilder &builder) {
  if (!window)
    builder.setWindow(Window({1, 1}, std::nullopt, std::nullopt, std::nullopt));
  else if (window->getRank() == 2)
    builder.setWindow(*window, image.pads);
  else
    builder.setWindow(Window({window->kernel[0], 1}, {{window->strides[0], 1}},
                             {{window->dilations[0], 1}}, std::nullopt),
                      {image.pads[0], 0, image.pads[1], 0});
}

void LayerConverter::convert() {
  SmallVector<Operation *> chain = {layer.op};
  SizeVector shape = sizes.getShape(layer.op->getResult(0));
  shape.back() = getChannels();
  bool fusesBias = !bias || ConstantData::match(bias);
  size_t fused = fusesBias ? countFusedSteps() : 0;
  std::optional<QuantizedTail> tail;
  if (CastOp sums = layer.getExactSums())
    chain.append({sums.getInput().getDefiningOp(), sums});
  else if (fusesBias && fused == steps.size())
    tail = QuantizedTail::match(layer.op, steps);
  fused = std::min(fused, steps.size());
  if (tail)
    chain.append(tail->ops);

  PrimitiveBuilder builder(rewriter, sizes, chain);
  addInput(builder, shape);
  addWeights(builder);
  addWindow(builder);
  if (bias && fusesBias)
    builder.addInput("bias", bias);
  for (auto [function, operand] : ArrayRef(steps).take_front(fused))
    builder.addPostOp(getPostOp(function), operand,
                      operand ? getRows(getShapeWithin(operand, shape))
                              : View());
  if (tail)
    tail->addTo(builder, getRows(shape));
  builder.addOutput("dst", chain.back()->getResult(0), getRows(shape));
  Value result = isNative ? builder.create<native::QuantizedConvolutionOp>()[0]
                          : builder.create<dnnl::QuantizedConvolutionOp>()[0];

  if (!fusesBias)
    result = AddOp::create(rewriter, loc, result.getType(), result, bias);
  for (auto [function, operand] : ArrayRef(steps).drop_front(fused))
    result = createElementwise(rewriter, loc, result.getType(), function,
                               ArrayRef({result, operand}).drop_back(!operand));
  rewriter.replaceAllUsesWith(chain.back()->getResult(0), result);
  for (Operation *op : llvm::reverse(chain))
    rewriter.eraseOp(op);
}

void to_dnnl::convertIntegerLayers(Operation *root, PatternRewriter &rewriter,
                                   const Context &context, bool explain) {
  SmallVector<Operation *> ops;
  root->walk([&](Operation *op) {
    if (IntegerLayer::isOne(op))
      ops.push_back(op);
  });
  // Of two layers whose results are added, the later one takes the addition.
  for (Operation *op : llvm::reverse(ops)) {
    IntegerLayer layer = *IntegerLayer::match(op);
    LayerConverter converter(layer, rewriter, context);
    Obstacle obstacle = converter.check();
    if (!obstacle) {
      converter.convert();
      continue;
    }
    if (explain)
      emitRankedRemark(op->getLoc(), {estimateBytes(layer.weights.getType())})
          << getNodeName(op) << " runs dequantised: " << *obstacle;
    rewriter.setInsertionPoint(op);
    Value floats = ConstantOp::create(rewriter, layer.weights.getLoc(),
                                      evaluateDequantize(layer.weights));
    rewriter.modifyOpInPlace(op, [&] { op->setOperand(1, floats); });
  }
}
