//===- QuantizedLayers.cpp - Operators on quantised tensors ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// Each of these operators is imported as its float counterpart, between a
// dequantisation and a quantisation. So all the forms that quantisers write
// reach the passes as one.

#include "Import/ONNX/Quantization.h"
#include "Import/ONNX/Shorthands.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

/// Imports the node as the standard operator `name` of `operands`, of which the
/// first `required` must have been created.
static Value importCounterpart(Node &node, StringRef name,
                               ArrayRef<Value> operands, size_t required = 1) {
  static const HandlerTable kHandlers = createHandlerTable();
  if (llvm::is_contained(operands.take_front(required), Value()))
    return {};
  return node.importWith(kHandlers.at(name).import, operands);
}

/// Dequantises the input `first` by the two that follow it.
static Value dequantizeInput(Node &node, size_t first,
                             std::optional<int64_t> axis = {}) {
  return createDequantize(node, node.getInput(first),
                          widen(node, node.getInput(first + 1)),
                          node.getInput(first + 2), axis);
}

/// Sets the output to `value`, quantised by the input `scale` and the next one.
static LogicalResult setQuantizedOutput(Node &node, Value value, size_t scale) {
  return node.setOutputs(createQuantize(
      node, value, widen(node, node.getInput(scale)), node.getInput(scale + 1),
      node.getType(0).getElementType()));
}

/// Calls `import` on `image` with its channels first, wherever the attribute
/// `channels_last` says that they are.
static Value withChannelsFirst(Node &node, Value image,
                               function_ref<Value(Value)> import) {
  if (!node.getFlag("channels_last") || !image ||
      getTensorType(image).getRank() < 3)
    return import(image);
  int64_t rank = getTensorType(image).getRank();
  Value result = import(
      transposeBy(node, image, getSwitchPermutation(DataFormat::NHWC, rank)));
  return transposeBy(node, result,
                     getSwitchPermutation(DataFormat::NCHW, rank));
}

//===----------------------------------------------------------------------===//
// Products
//===----------------------------------------------------------------------===//

/// Dequantises an operand of a matmul. Its parameters may vary along the rows
/// on the left, or the columns on the right, and along the batch as well.
static Value dequantizeFactor(Node &node, Value value, Value scale,
                              Value zeroPoint, bool isLeft) {
  scale = dropUnitDims(node, scale);
  zeroPoint = dropUnitDims(node, zeroPoint);
  if (!value || !scale)
    return {};
  int64_t rank = getTensorType(value).getRank();
  auto isVector = [](Value parameter) {
    return !parameter || getTensorType(parameter).getRank() < 2;
  };
  if (isVector(scale) && isVector(zeroPoint))
    return createDequantize(node, value, scale, zeroPoint,
                            std::max<int64_t>(rank - (isLeft ? 2 : 1), 0));

  Type element = getElementTypeOrSelf(scale);
  SizeVector shape = node.getShape(value);
  auto align = [&](Value parameter, StringRef name) {
    if (isLeft && getTensorType(parameter).getRank() == 1)
      parameter = node.selectDims(parameter, {0, -1});
    return node.fitTo(node.convert(parameter, element), name, shape);
  };
  value = node.convert(value, element);
  if (zeroPoint)
    value = node.create<SubOp>(value, align(zeroPoint, "zero_point"));
  return node.create<MulOp>(value, align(scale, "scale"));
}

static Value multiplyFactors(Node &node, Value lhs, Value rhs) {
  return importCounterpart(node, "MatMul", {lhs, rhs}, /*required=*/2);
}

/// Dequantises a bias of i32, whose scale is the product of two inputs.
static Value dequantizeBias(Node &node, Value bias, size_t lhsScale,
                            size_t rhsScale) {
  if (!bias)
    return {};
  auto get = [&](size_t index) {
    return dropUnitDims(node, widen(node, node.getInput(index)));
  };
  Value scale = node.create<MulOp>(get(lhsScale), get(rhsScale));
  if (!scale)
    return {};
  return node.create<MulOp>(node.convert(bias, getElementTypeOrSelf(scale)),
                            scale);
}

static LogicalResult importQLinearConv(Node &node) {
  Value input = dequantizeInput(node, 0);
  Value filter = dequantizeInput(node, 3, /*axis=*/0);
  Value bias = dequantizeBias(node, node.getInput(8), 1, 4);
  Value result = withChannelsFirst(node, input, [&](Value image) {
    return importCounterpart(node, "Conv", {image, filter, bias}, 2);
  });
  return setQuantizedOutput(node, result, 6);
}

static LogicalResult importQLinearMatMul(Node &node) {
  auto dequantize = [&](size_t first) {
    return dequantizeFactor(node, node.getInput(first),
                            widen(node, node.getInput(first + 1)),
                            node.getInput(first + 2), /*isLeft=*/first == 0);
  };
  Value lhs = dequantize(0);
  return setQuantizedOutput(node, multiplyFactors(node, lhs, dequantize(3)), 6);
}

static LogicalResult importQGemm(Node &node) {
  Value lhs = dequantizeInput(node, 0);
  Value rhs = dequantizeInput(node, 3, node.getFlag("transB") ? 0 : 1);
  Value bias = dequantizeBias(node, node.getInput(6), 1, 4);
  if (float alpha = node.getFloat("alpha", 1); bias && alpha != 1)
    bias = node.create<MulOp>(bias, createScalarLike(node, bias, alpha));
  Value result = importCounterpart(node, "Gemm", {lhs, rhs, bias}, 2);
  return node.getInput(7) ? setQuantizedOutput(node, result, 7)
                          : node.setOutputs(result);
}

/// In f64, sums of products of bytes are exact. The step through i64 makes them
/// wrap around as sums in i32 would.
static LogicalResult setIntegerSums(Node &node, Value sums) {
  Builder &builder = node.getBuilder();
  return node.setOutputs(node.convert(node.convert(sums, builder.getI64Type()),
                                      builder.getI32Type()));
}

static Value createUnitScale(Node &node) {
  return node.createScalar(node.getBuilder().getF64Type(), 1);
}

static LogicalResult importConvInteger(Node &node) {
  Value one = createUnitScale(node);
  Value input = createDequantize(node, node.getInput(0), one, node.getInput(2));
  Value filter = createDequantize(node, node.getInput(1), one, node.getInput(3),
                                  /*axis=*/0);
  return setIntegerSums(node,
                        importCounterpart(node, "Conv", {input, filter}, 2));
}

static LogicalResult importMatMulInteger(Node &node) {
  Value one = createUnitScale(node);
  Value lhs = dequantizeFactor(node, node.getInput(0), one, node.getInput(2),
                               /*isLeft=*/true);
  Value rhs = dequantizeFactor(node, node.getInput(1), one, node.getInput(3),
                               /*isLeft=*/false);
  return setIntegerSums(node, multiplyFactors(node, lhs, rhs));
}

static LogicalResult setBiasedOutput(Node &node, Value product, Value bias) {
  if (product && bias)
    product = node.create<AddOp>(
        product, node.fitTo(bias, "bias", node.getShape(product)));
  return node.setOutputs(product);
}

static LogicalResult importMatMulIntegerToFloat(Node &node) {
  Value lhs = dequantizeFactor(node, node.getInput(0), node.getInput(2),
                               node.getInput(4), /*isLeft=*/true);
  Value rhs = dequantizeFactor(node, node.getInput(1), node.getInput(3),
                               node.getInput(5), /*isLeft=*/false);
  return setBiasedOutput(node, multiplyFactors(node, lhs, rhs),
                         node.getInput(6));
}

static LogicalResult importDynamicQuantizeMatMul(Node &node) {
  auto rounded = node.createOp<DynamicQuantizeOp>(Type(), Type(), Type(),
                                                  node.getInput(0));
  if (!rounded)
    return failure();
  Value lhs = createDequantize(node, rounded.getOutput(), rounded.getScale(),
                               rounded.getZeroPoint());
  Value rhs = dequantizeFactor(node, node.getInput(1), node.getInput(2),
                               node.getInput(3), /*isLeft=*/false);
  return setBiasedOutput(node, multiplyFactors(node, lhs, rhs),
                         node.getInput(4));
}

//===----------------------------------------------------------------------===//
// Other layers
//===----------------------------------------------------------------------===//

static LogicalResult importQAttention(Node &node) {
  Value input = createDequantize(node, node.getInput(0), node.getInput(3),
                                 node.getInput(6));
  Value weights = dequantizeFactor(node, node.getInput(1), node.getInput(4),
                                   node.getInput(7), /*isLeft=*/false);
  Value result = importCounterpart(
      node, "com.microsoft.Attention",
      {input, weights, node.getInput(2), node.getInput(5), node.getInput(8)},
      /*required=*/2);
  return success(result != nullptr);
}

/// Five tables follow the two kinds of ids. After the mask come the tables'
/// scales, and then their zero points.
static LogicalResult importQEmbedLayerNorm(Node &node) {
  constexpr size_t kFirstTable = 2, kMask = 7, kScales = 6, kZeroPoints = 11;
  SmallVector<Value> operands(node.getInputs().take_front(kMask + 1));
  for (size_t table : llvm::seq(kFirstTable, kMask)) {
    if (!operands[table])
      continue;
    if (!node.getInput(table + kScales))
      return node.emitError() << "expects a scale for each table";
    operands[table] =
        createDequantize(node, operands[table], node.getInput(table + kScales),
                         node.getInput(table + kZeroPoints));
    if (!operands[table])
      return failure();
  }
  return success(importCounterpart(node,
                                   "com.microsoft.EmbedLayerNormalization",
                                   operands) != nullptr);
}

/// For an operator whose inputs are `X x_scale x_zero y_scale y_zero`.
static LogicalResult importRequantized(Node &node, StringRef counterpart) {
  return setQuantizedOutput(
      node, importCounterpart(node, counterpart, dequantizeInput(node, 0)), 3);
}

static LogicalResult importQuantizedPool(Node &node, StringRef counterpart) {
  Value result =
      withChannelsFirst(node, dequantizeInput(node, 0), [&](Value image) {
        return importCounterpart(node, counterpart, image);
      });
  return setQuantizedOutput(node, result, 3);
}

template <typename Op>
static LogicalResult importQuantizedBinary(Node &node) {
  Value lhs = dequantizeInput(node, 0);
  return setQuantizedOutput(node,
                            node.create<Op>(lhs, dequantizeInput(node, 3)), 6);
}

static LogicalResult importQLinearWhere(Node &node) {
  Value ifTrue = dequantizeInput(node, 1), ifFalse = dequantizeInput(node, 4);
  return setQuantizedOutput(
      node, node.create<SelectOp>(node.getInput(0), ifTrue, ifFalse), 7);
}

static LogicalResult importQLinearConcat(Node &node) {
  size_t count = node.getInputs().size();
  if (count % 3 != 2 || !node.hasAttribute("axis"))
    return node.emitError()
           << "expects an axis, and a scale and a zero point for each tensor";
  SmallVector<Value> parts;
  for (size_t first = 2; first < count; first += 3)
    parts.push_back(dequantizeInput(node, first));
  return setQuantizedOutput(
      node, importCounterpart(node, "Concat", parts, parts.size()), 0);
}

/// Before opset 13, a softmax covers all the dimensions from its axis on.
static LogicalResult importQLinearSoftmax(Node &node) {
  FailureOr<int64_t> axis =
      node.resolveAxis(node.getInt("axis", -1), node.getType(0).getRank());
  if (failed(axis))
    return failure();
  Value input = dequantizeInput(node, 0);
  if (node.getInt("opset") < 13)
    input = node.flattenFrom(input, *axis);
  Value result = node.create<SoftmaxOp>(input, *axis);
  return setQuantizedOutput(node,
                            reshapeTo(node, result, node.getInputShape(0)), 3);
}

void nnopt::addQuantizedLayerHandlers(HandlerTable &table) {
  constexpr StringRef kAsConv = "As for Conv.";
  table["ConvInteger"] = {10, importConvInteger, kAsConv};
  table["MatMulInteger"] = {10, importMatMulInteger};
  table["QLinearConv"] = {10, importQLinearConv, kAsConv};
  table["QLinearMatMul"] = {10, importQLinearMatMul, "Integers only."};

  auto add = [&](StringRef name, StringRef inputs,
                 LogicalResult (*import)(Node &), StringRef limits = "") {
    table[("com.microsoft." + name).str()] =
        withoutSchema(inputs, import, limits);
  };
  constexpr StringRef kUnary = "X x_scale x_zero_point? y_scale y_zero_point?";
  constexpr StringRef kBinary =
      "A A_scale A_zero_point? B B_scale B_zero_point? C_scale C_zero_point?";
  add("DynamicQuantizeMatMul", "A B b_scale b_zero_point? bias?",
      importDynamicQuantizeMatMul);
  add("MatMulIntegerToFloat",
      "A B a_scale b_scale a_zero_point? b_zero_point? bias?",
      importMatMulIntegerToFloat);
  add("QAttention",
      "input weight bias input_scale weight_scale mask_index? "
      "input_zero_point? weight_zero_point? past?",
      importQAttention, "As for Attention.");
  add("QEmbedLayerNormalization",
      "input_ids segment_ids? words positions segments? gamma beta mask? "
      "words_scale positions_scale segments_scale? gamma_scale beta_scale "
      "words_zero_point positions_zero_point segments_zero_point? "
      "gamma_zero_point beta_zero_point",
      importQEmbedLayerNorm);
  add("QGemm",
      "A a_scale a_zero_point B b_scale b_zero_point C? y_scale? y_zero_point?",
      importQGemm);
  add("QLinearAdd", kBinary, importQuantizedBinary<AddOp>);
  add(
      "QLinearAveragePool", kUnary,
      [](Node &node) { return importQuantizedPool(node, "AveragePool"); },
      "As for AveragePool.");
  add("QLinearConcat", "Y_scale Y_zero_point inputs...", importQLinearConcat);
  add("QLinearConv",
      "x x_scale x_zero_point w w_scale w_zero_point y_scale y_zero_point B?",
      importQLinearConv, kAsConv);
  add("QLinearGlobalAveragePool", kUnary, [](Node &node) {
    return importQuantizedPool(node, "GlobalAveragePool");
  });
  add("QLinearLeakyRelu", kUnary,
      [](Node &node) { return importRequantized(node, "LeakyRelu"); });
  add("QLinearMul", kBinary, importQuantizedBinary<MulOp>);
  add("QLinearSigmoid", kUnary,
      [](Node &node) { return importRequantized(node, "Sigmoid"); });
  add("QLinearSoftmax", kUnary, importQLinearSoftmax);
  add("QLinearWhere",
      "condition X x_scale x_zero_point Y y_scale y_zero_point z_scale "
      "z_zero_point",
      importQLinearWhere);
}
