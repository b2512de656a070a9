//===- Elementwise.cpp - Ops that map elements ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Export/ONNX/Writer.h"

#include "mlir/IR/Matchers.h"
#include "llvm/Support/MathExtras.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt::exporter;

/// Returns the operator that computes `kind` in any opset that has it.
static StringRef getDirectOperator(ScalarKind kind) {
  using Kind = ScalarKind;
  static constexpr std::pair<Kind, StringLiteral> kOperators[] = {
      {Kind::Abs, "Abs"},
      {Kind::Acos, "Acos"},
      {Kind::Acosh, "Acosh"},
      {Kind::Add, "Add"},
      {Kind::Asin, "Asin"},
      {Kind::Asinh, "Asinh"},
      {Kind::Atan, "Atan"},
      {Kind::Atanh, "Atanh"},
      {Kind::BitwiseAnd, "BitwiseAnd"},
      {Kind::BitwiseOr, "BitwiseOr"},
      {Kind::BitwiseXor, "BitwiseXor"},
      {Kind::Ceil, "Ceil"},
      {Kind::Cos, "Cos"},
      {Kind::Cosh, "Cosh"},
      {Kind::Div, "Div"},
      {Kind::Elu, "Elu"},
      {Kind::Erf, "Erf"},
      {Kind::Exp, "Exp"},
      {Kind::Floor, "Floor"},
      {Kind::HardSigmoid, "HardSigmoid"},
      {Kind::LeakyRelu, "LeakyRelu"},
      {Kind::Log, "Log"},
      {Kind::Mul, "Mul"},
      {Kind::Neg, "Neg"},
      {Kind::Pow, "Pow"},
      {Kind::Reciprocal, "Reciprocal"},
      {Kind::Relu, "Relu"},
      {Kind::Round, "Round"},
      {Kind::Sigmoid, "Sigmoid"},
      {Kind::Sin, "Sin"},
      {Kind::Sinh, "Sinh"},
      {Kind::Softplus, "Softplus"},
      {Kind::Sqrt, "Sqrt"},
      {Kind::Sub, "Sub"},
      {Kind::Tan, "Tan"},
      {Kind::Tanh, "Tanh"}};
  for (auto [each, type] : kOperators)
    if (each == kind)
      return type;
  return "";
}

static Tensor *applyClip(Graph &graph, Tensor *input, Type element, double low,
                         double high) {
  if (graph.has(11))
    return graph.add(
        "Clip", {input, low == -HUGE_VAL ? nullptr : graph.fill(element, low),
                 high == HUGE_VAL ? nullptr : graph.fill(element, high)});
  Settings bounds;
  if (low != -HUGE_VAL)
    bounds.emplace_back("min", float(low));
  if (high != HUGE_VAL)
    bounds.emplace_back("max", float(high));
  return graph.add("Clip", input, bounds);
}

/// ONNX Runtime lacks HardSigmoid in f64, and before opset 12 also Clip.
static Tensor *expandHardSigmoid(Graph &graph, Tensor *input, Type element,
                                 double alpha, double beta) {
  auto with = [&](StringRef type, Tensor *value, double number) {
    return graph.add(type, {value, graph.fill(element, number)});
  };
  auto clip = [&](Tensor *value, double high) {
    return graph.has(12) ? applyClip(graph, value, element, 0, high)
                         : with("Min", with("Max", value, 0), high);
  };
  // The usual slope is a sixth, which a parameter holds only roughly.
  if (float(alpha) == 1.F / 6)
    return with("Div", clip(with("Add", input, 6 * beta), 6), 6);
  return clip(with("Add", with("Mul", input, alpha), beta), 1);
}

/// The pieces are in the order in which runtimes recognise them.
static Tensor *applyGelu(Graph &graph, Tensor *input, Type element,
                         bool usesTanh) {
  if (graph.has(20))
    return graph.add("Gelu", input,
                     {{"approximate", StringRef(usesTanh ? "tanh" : "none")}});
  auto with = [&](StringRef type, Tensor *value, double number) {
    return graph.add(type, {value, graph.fill(element, number)});
  };
  if (!usesTanh) {
    Tensor *erf = graph.add("Erf", with("Div", input, llvm::numbers::sqrt2));
    return with("Mul", graph.add("Mul", {input, with("Add", erf, 1)}), 0.5);
  }
  Tensor *sum =
      graph.add("Add", {input, with("Mul", with("Pow", input, 3), 0.044715)});
  Tensor *tanh =
      graph.add("Tanh", with("Mul", sum, std::sqrt(2 / llvm::numbers::pi)));
  return graph.add("Mul", {with("Mul", input, 0.5), with("Add", tanh, 1)});
}

Tensor *nnopt::exporter::applyFunction(Writer &writer, Operation *op,
                                       ScalarFnAttr fn, Type element,
                                       ArrayRef<Tensor *> operands) {
  Graph &graph = writer.graph;
  Tensor *input = operands.front();
  auto number = [&](double value) { return graph.fill(element, value); };
  auto gate = [&](Tensor *factor) { return graph.add("Mul", {input, factor}); };
  if (element.isF64() && fn.getKind() == ScalarKind::HardSigmoid)
    return expandHardSigmoid(graph, input, element, fn.getParameter(0),
                             fn.getParameter(1));
  if (StringRef type = getDirectOperator(fn.getKind()); !type.empty()) {
    Settings settings;
    for (auto [name, value] : llvm::zip(
             ScalarFnAttr::getParameterNames(fn.getKind()), fn.getParameters()))
      settings.emplace_back(name, value);
    return graph.add(type, operands, settings);
  }

  switch (fn.getKind()) {
  case ScalarKind::Max:
  case ScalarKind::Min: {
    bool isMax = fn.getKind() == ScalarKind::Max;
    if (element.isInteger(1))
      return graph.add(isMax ? "Or" : "And", operands);
    return element.isInteger() ? graph.extremum(isMax, input, operands[1])
                               : graph.add(isMax ? "Max" : "Min", operands);
  }
  case ScalarKind::ReluGrad:
    return graph.add("Where", {graph.add("Greater", {input, number(0)}),
                               operands[1], number(0)});
  case ScalarKind::Rem:
    return graph.add("Mod", operands, {{"fmod", !element.isUnsignedInteger()}});
  case ScalarKind::ShiftLeft:
  case ScalarKind::ShiftRight:
    return graph.add(
        "BitShift", operands,
        {{"direction",
          StringRef(fn.getKind() == ScalarKind::ShiftLeft ? "LEFT"
                                                          : "RIGHT")}});
  case ScalarKind::Rsqrt:
    return graph.add("Reciprocal", graph.add("Sqrt", input));
  case ScalarKind::Clip:
    return applyClip(graph, input, element, fn.getParameter(0),
                     fn.getParameter(1));
  case ScalarKind::HardSwish:
    if (element.isF64())
      return gate(expandHardSigmoid(graph, input, element, 1.0 / 6, 0.5));
    return graph.has(14)
               ? graph.add("HardSwish", input)
               : gate(graph.add("HardSigmoid", input,
                                {{"alpha", 1.F / 6}, {"beta", 0.5F}}));
  case ScalarKind::Gelu:
  case ScalarKind::GeluTanh:
    return applyGelu(graph, input, element,
                     fn.getKind() == ScalarKind::GeluTanh);
  case ScalarKind::Silu:
    return graph.has(24) ? graph.add("Swish", input)
                         : gate(graph.add("Sigmoid", input));
  case ScalarKind::Mish:
    return graph.has(18)
               ? graph.add("Mish", input)
               : gate(graph.add("Tanh", graph.add("Softplus", input)));
  case ScalarKind::Expm1: {
    // Unlike a difference, this product does not cancel near 0.
    Tensor *tanh = graph.add("Tanh", gate(number(0.5)));
    return graph.add(
        "Mul", {tanh, graph.add("Add", {graph.add("Exp", input), number(1)})});
  }
  case ScalarKind::Log1p: {
    // Near 0, the sum would lose the input's digits.
    Tensor *ratio =
        graph.add("Div", {input, graph.add("Add", {input, number(2)})});
    Tensor *near = graph.add("Mul", {graph.add("Atanh", ratio), number(2)});
    Tensor *far = graph.add("Log", graph.add("Add", {input, number(1)}));
    Tensor *isNear = graph.add("Less", {graph.add("Abs", input), number(0.5)});
    return graph.add("Where", {isNear, near, far});
  }
  default:
    writer.refuse(op) << "no operator computes it";
    return input;
  }
}

Tensor *nnopt::exporter::applyPostOps(Writer &writer, Operation *op,
                                      Tensor *value, ArrayAttr postOps,
                                      ValueRange operands) {
  for (ScalarFnAttr fn : postOps.getAsRange<ScalarFnAttr>()) {
    SmallVector<Tensor *, 2> inputs = {value};
    if (fn.isBinary())
      inputs.push_back(
          writer.get(std::exchange(operands, operands.drop_front()).front()));
    value = applyFunction(writer, op, fn,
                          getElementTypeOrSelf(op->getResult(0)), inputs);
  }
  return value;
}

static Tensor *compareOrdered(Graph &graph, Predicate predicate,
                              ArrayRef<Tensor *> operands, bool hasNaN) {
  bool isBelow = predicate == Predicate::Lt || predicate == Predicate::Le;
  StringRef strict = isBelow ? "Less" : "Greater";
  if (predicate == Predicate::Lt || predicate == Predicate::Gt)
    return graph.add(strict, operands);
  if (graph.has(12))
    return graph.add(isBelow ? "LessOrEqual" : "GreaterOrEqual", operands);
  if (!hasNaN)
    return graph.add("Not", graph.add(isBelow ? "Greater" : "Less", operands));
  return graph.add("Or",
                   {graph.add(strict, operands), graph.add("Equal", operands)});
}

static void writeCompare(Writer &writer, CompareOp op) {
  Graph &graph = writer.graph;
  SmallVector<Tensor *> operands = writer.getBroadcasting(op);
  Type element = getElementTypeOrSelf(op.getLhs());
  bool isBool = element.isInteger(1), isFloat = isa<FloatType>(element);
  if (op.getPredicate() == Predicate::Eq) {
    if (isBool && op.getRhs().getType().getRank() == 0 &&
        matchPattern(op.getRhs(), m_Zero()))
      return writer.emit(op, "Not", operands.front());
    return writer.emit(op, "Equal", operands);
  }
  if (op.getPredicate() == Predicate::Ne) {
    if (isFloat && operands[0] == operands[1])
      return writer.emit(op, "IsNaN", operands.front());
    return isBool ? writer.emit(op, "Xor", operands)
                  : writer.emit(op, "Not", graph.add("Equal", operands));
  }
  if (isBool)
    for (Tensor *&operand : operands)
      operand = graph.cast(operand, graph.model.builder.getI32Type());
  writer.define(op,
                compareOrdered(graph, op.getPredicate(), operands, isFloat));
}

static void writeSelect(Writer &writer, SelectOp op) {
  Graph &graph = writer.graph;
  SmallVector<Tensor *> inputs = writer.getBroadcasting(op);
  // Not every runtime has Where for bools.
  if (!op.getType().getElementType().isInteger(1))
    return writer.emit(op, "Where", inputs);
  writer.emit(op, "Or",
              {graph.add("And", {inputs[0], inputs[1]}),
               graph.add("And", {graph.add("Not", inputs[0]), inputs[2]})});
}

static void writeCast(Writer &writer, CastOp op) {
  Tensor *input = writer.get(op.getInput());
  Type from = getElementTypeOrSelf(op.getInput());
  if (from == op.getTo())
    writer.define(op, input);
  else if (op->hasAttr(kImplicitAttrName) && from.isF32() &&
           isNarrowFloat(op.getTo()))
    writer.define(op, writer.graph.narrow(input, op.getTo()));
  else
    writer.define(op, writer.graph.cast(input, op.getTo()));
}

static void writeBitcast(Writer &writer, BitcastOp op) {
  // Between integers of one width, a cast keeps the bits too.
  bool isPlain =
      op.getTo().isInteger() && getElementTypeOrSelf(op.getInput()).isInteger();
  writer.emit(op, isPlain ? "Cast" : "BitCast", writer.get(op.getInput()),
              {{"to", getONNXType(op.getTo())}});
}

static void writeDropout(Writer &writer, DropoutOp op) {
  if (op.isActive()) {
    writer.refuse(op) << "it is active, and Dropout would draw another mask; "
                         "run nn-set-inference-mode";
    return;
  }
  Graph &graph = writer.graph;
  writer.define(op.getOutput(), writer.get(op.getInput()));
  if (!op.getMask().use_empty())
    writer.define(
        op.getMask(),
        graph.add("Expand",
                  {graph.fill(graph.model.builder.getI1Type(), 1),
                   writer.sizes.getList(writer.getShape(op.getMask()))}));
}

void nnopt::exporter::addElementwiseWriters(OpTable &table) {
  table.add(writeBitcast);
  table.add(writeCast);
  table.add(writeCompare);
  table.add(writeDropout);
  table.add(writeSelect);
}
