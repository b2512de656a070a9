//===- Elementwise.cpp - Arithmetic, casts and dropout --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Formula.h"
#include "Import/ONNX/Handlers.h"
#include "Import/ONNX/Random.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

/// The operands' types may differ. The power is computed in the base's type if
/// the exponent converts exactly to that, and else in i64 or f64.
static LogicalResult importPow(Node &node) {
  Value exponent = getAlignedRhs(node);
  if (!exponent)
    return failure();
  Type result = node.getType(0).getElementType(), common = result;
  Type other = getElementTypeOrSelf(exponent);
  auto asFloat = dyn_cast<FloatType>(result);
  if (other != result && result.isInteger() && other.isInteger())
    common = node.getBuilder().getI64Type();
  else if (other != result &&
           !(asFloat && getExactScalar(node, exponent, asFloat)))
    common = node.getBuilder().getF64Type();
  Value base = node.convert(node.getInput(0), common);
  Value power = node.create<PowOp>(base, node.convert(exponent, common));
  return node.setOutputs(node.convert(power, result));
}

/// With `fmod` the result has the sign of the dividend, and else that of the
/// divisor.
static LogicalResult importMod(Node &node) {
  Value divisor = node.getInput(1);
  Value rest = node.create<RemOp>(node.getInput(0), divisor);
  if (node.getFlag("fmod") ||
      node.getType(0).getElementType().isUnsignedInteger())
    return node.setOutputs(rest);
  Value isNegative = createCompare(node, Predicate::Lt, rest, 0);
  Value isPositive = createCompare(node, Predicate::Gt, rest, 0);
  Value hasWrongSign = node.create<SelectOp>(
      createCompare(node, Predicate::Lt, divisor, 0), isPositive, isNegative);
  rest = node.create<SelectOp>(hasWrongSign, node.create<AddOp>(rest, divisor),
                               rest);
  if (node.getType(0).getElementType().isInteger())
    return node.setOutputs(rest);
  // Even a zero has the sign of the divisor.
  Value zero = node.create<SelectOp>(
      createCompare(node, Predicate::Lt, divisor, 0),
      createScalarLike(node, rest, -0.0), createScalarLike(node, rest, 0));
  return node.setOutputs(node.create<SelectOp>(
      createCompare(node, Predicate::Eq, rest, 0), zero, rest));
}

/// Zero and NaN stay as they are.
static LogicalResult importSign(Node &node) {
  Value input = node.getInput(0), sign = input;
  auto replace = [&](Predicate predicate, double value) {
    Value matches = createCompare(node, predicate, input, 0);
    sign = node.create<SelectOp>(matches, createScalarLike(node, input, value),
                                 sign);
  };
  replace(Predicate::Gt, 1);
  if (!getElementTypeOrSelf(input).isUnsignedInteger())
    replace(Predicate::Lt, -1);
  return node.setOutputs(sign);
}

/// Before opset 13, it takes integers too.
static LogicalResult importErf(Node &node) {
  Type element = node.getType(0).getElementType();
  if (!element.isInteger())
    return importUnary<ErfOp>(node);
  Value input = node.convert(node.getInput(0), node.getBuilder().getF64Type());
  return node.setOutputs(node.convert(node.create<ErfOp>(input), element));
}

template <typename Op>
static LogicalResult importVariadic(Node &node) {
  Value result = node.getInput(0);
  if (node.getInputs().size() == 1)
    return importUnary<IdentityOp>(node);
  for (Value input : node.getInputs().drop_front())
    result = node.create<Op>(result, input);
  return node.setOutputs(result);
}

static LogicalResult importMean(Node &node) {
  Value sum = widen(node, node.getInput(0));
  for (Value input : node.getInputs().drop_front())
    sum = node.create<AddOp>(sum, widen(node, input));
  Value count =
      createScalarLike(node, sum, static_cast<double>(node.getInputs().size()));
  return node.setOutputs(node.convert(node.create<DivOp>(sum, count),
                                      node.getType(0).getElementType()));
}

//===----------------------------------------------------------------------===//
// Casts and dropout
//===----------------------------------------------------------------------===//

static LogicalResult importCastTo(Node &node, Type element) {
  // These concern only floats of 8 bits.
  node.ignore("saturate");
  node.ignore("round_mode");
  return node.setOutputs(node.create<CastOp>(node.getInput(0), element));
}

static LogicalResult importCast(Node &node) {
  FailureOr<Type> element = getTypeAttribute(node, "to", {});
  return failed(element) ? failure() : importCastTo(node, *element);
}

static LogicalResult importCastLike(Node &node) {
  return importCastTo(node, node.getType(1).getElementType());
}

static FailureOr<bool> isTrainingDropout(Node &node) {
  if (!node.getInput(2))
    return node.getOpset() < 7 && !node.getFlag("is_test");
  FailureOr<TypedAttr> value = node.getScalar(2, "training_mode");
  if (failed(value))
    return failure();
  if (auto flag = dyn_cast<BoolAttr>(*value))
    return flag.getValue();
  return node.emitError() << "expects 'training_mode' to be a bool";
}

static FailureOr<FloatAttr> getDropoutRatio(Node &node, bool isTraining) {
  Value input = node.getInput(1);
  // In inference the ratio has no effect, so it need not be known.
  if (!input || (!isTraining && !node.getKnown(input)))
    return node.getFloatAttr("ratio", 0.5F);
  FailureOr<TypedAttr> value = node.getScalar(1, "ratio");
  if (failed(value))
    return failure();
  if (auto ratio = dyn_cast<FloatAttr>(*value))
    return node.getBuilder().getF32FloatAttr(
        static_cast<float>(ratio.getValueAsDouble()));
  return node.emitError() << "expects 'ratio' to be a float";
}

/// For a mode or a ratio that `nn.dropout` cannot hold as an attribute.
static LogicalResult importOpenDropout(Node &node, int64_t seed) {
  Type element = node.getType(0).getElementType(), wide = getWideType(element);
  Formula ratio(node, node.getInput(1) ? getScalarInput(node, 1, "ratio")
                                       : node.createScalar(wide, 0.5));
  ratio =
      ratio.to(wide).where({node, getScalarInput(node, 2, "training_mode")}, 0);
  Formula isValid =
      ratio.is(Predicate::Ge, 0).apply<MinOp>(ratio.is(Predicate::Lt, 1));
  if (failed(requireAll(node, isValid.getValue(),
                        "expects a ratio of at least 0 and below 1")))
    return failure();
  Formula mask = drawUniform(node, createRandomKey(node, seed),
                             node.getInputShape(0), wide)
                     .is(Predicate::Ge, ratio);
  Formula scaled = Formula(node, node.getInput(0)).to(wide) *
                   (ratio * -1 + 1).apply<ReciprocalOp>();
  return node.setOutputs(
      {scaled.where(mask, 0).to(element).getValue(), mask.getValue()});
}

static LogicalResult importDropout(Node &node) {
  // Dropouts with the same seed would drop the same elements.
  int64_t number = node.getInt("seed", node.getPosition());
  if (node.getInput(2) && !node.computeKnown(node.getInput(2)))
    return importOpenDropout(node, number);
  FailureOr<bool> isTraining = isTrainingDropout(node);
  if (failed(isTraining))
    return failure();
  if (*isTraining && node.getInput(1) && !node.computeKnown(node.getInput(1)))
    return importOpenDropout(node, number);
  FailureOr<FloatAttr> ratio = getDropoutRatio(node, *isTraining);
  if (failed(ratio))
    return failure();

  Builder &builder = node.getBuilder();
  Value seed = *isTraining ? createRandomKey(node, number) : Value();
  auto op = node.createOp<DropoutOp>(
      Type(), Type(), node.getInput(0), seed, *ratio,
      builder.getAttr<ModeAttr>(*isTraining ? Mode::Training
                                            : Mode::Inference));
  if (!op)
    return failure();
  Value mask = op.getMask();
  // Before opset 10, the mask has the data's type.
  if (node.getOpset() < 10 && node.getOutputs().size() > 1)
    mask = node.convert(mask, node.getType(0).getElementType());
  return node.setOutputs({op.getOutput(), mask});
}

void nnopt::addElementwiseHandlers(HandlerTable &table) {
  table["Abs"] = {1, importUnary<AbsOp>};
  table["Acos"] = {7, importUnary<AcosOp>};
  table["Acosh"] = {9, importUnary<AcoshOp>};
  table["Add"] = {1, importBinary<AddOp>};
  table["Asin"] = {7, importUnary<AsinOp>};
  table["Asinh"] = {9, importUnary<AsinhOp>};
  table["Atan"] = {7, importUnary<AtanOp>};
  table["Atanh"] = {9, importUnary<AtanhOp>};
  table["Cast"] = {6, importCast,
                   "A float beyond an integer type's range saturates."};
  table["CastLike"] = {15, importCastLike};
  table["Ceil"] = {1, importUnary<CeilOp>};
  table["Cos"] = {7, importUnary<CosOp>};
  table["Cosh"] = {9, importUnary<CoshOp>};
  table["Div"] = {1, importBinary<DivOp>, "An integer divided by 0 gives 0."};
  table["Dropout"] = {1, importDropout,
                      "The seed is the `seed` attribute or the node's "
                      "position, so every run draws the same mask."};
  table["Erf"] = {9, importErf};
  table["Exp"] = {1, importUnary<ExpOp>};
  table["Expm1"] = {29, importUnary<Expm1Op>, "", "input"};
  table["Floor"] = {1, importUnary<FloorOp>};
  table["Identity"] = {1, importUnary<IdentityOp>};
  table["Log"] = {1, importUnary<LogOp>};
  table["Log1p"] = {29, importUnary<Log1pOp>, "", "input"};
  table["Max"] = {1, importVariadic<MaxOp>};
  table["Mean"] = {1, importMean};
  table["Min"] = {1, importVariadic<MinOp>};
  table["Mod"] = {10, importMod};
  table["Mul"] = {1, importBinary<MulOp>};
  table["Neg"] = {1, importUnary<NegOp>};
  table["Pow"] = {1, importPow};
  table["Reciprocal"] = {1, importUnary<ReciprocalOp>};
  table["Round"] = {11, importUnary<RoundOp>};
  table["Sign"] = {9, importSign};
  table["Sin"] = {7, importUnary<SinOp>};
  table["Sinh"] = {9, importUnary<SinhOp>};
  table["Sqrt"] = {1, importUnary<SqrtOp>};
  table["Sub"] = {1, importBinary<SubOp>};
  table["Sum"] = {1, importVariadic<AddOp>};
  table["Tan"] = {7, importUnary<TanOp>};
}
