//===- Elementwise.cpp - Arithmetic and activations -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Handlers.h"
#include "Import/ONNX/Tensors.h"

#include "mlir/IR/TypeUtilities.h"

#include <limits>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

/// Returns the only element of `value`, if it is known and `type` holds it
/// exactly.
static std::optional<double> getExactScalar(Node &node, Value value,
                                            FloatType type) {
  std::optional<ConstantData> data = node.getKnown(value);
  if (!data || data->size() != 1)
    return std::nullopt;
  APFloat number(type.getFloatSemantics());
  APFloat::opStatus status = APFloat::opOK;
  if (isa<FloatType>(getElementTypeOrSelf(value))) {
    bool losesInfo = false;
    number = APFloat(data->getFloat(0));
    status = number.convert(type.getFloatSemantics(),
                            APFloat::rmNearestTiesToEven, &losesInfo);
  } else {
    status = number.convertFromAPInt(
        APInt(64, data->getInteger(0), /*isSigned=*/true), /*IsSigned=*/true,
        APFloat::rmNearestTiesToEven);
  }
  if (status != APFloat::opOK || number.isNaN())
    return std::nullopt;
  return number.convertToDouble();
}

//===----------------------------------------------------------------------===//
// Arithmetic
//===----------------------------------------------------------------------===//

template <typename Op>
static LogicalResult importUnary(Node &node) {
  return node.setOutputs(node.create<Op>(node.getInput(0)));
}

/// Before opset 7, `axis` says where the second operand's dimensions start.
static Value getAlignedRhs(Node &node) {
  if (!node.getFlag("broadcast") || !node.hasAttribute("axis")) {
    node.ignore("axis");
    return node.getInput(1);
  }
  int64_t rank = node.getType(0).getRank();
  FailureOr<int64_t> axis = node.resolveAxis(node.getInt("axis"), rank);
  if (failed(axis))
    return {};
  Node::List sources = llvm::to_vector(llvm::seq(node.getType(1).getRank()));
  if (*axis + node.getType(1).getRank() > rank) {
    node.emitError() << "cannot align " << node.getType(1) << " with axis "
                     << *axis << " of " << node.getType(0);
    return {};
  }
  sources.resize(rank - *axis, -1);
  return node.selectDims(node.getInput(1), sources);
}

template <typename Op>
static LogicalResult importBinary(Node &node) {
  return node.setOutputs(
      node.create<Op>(node.getInput(0), getAlignedRhs(node)));
}

/// The operands' types may differ, and be integers. Those cases go through f64,
/// unless the exponent converts exactly to the base's type.
static LogicalResult importPow(Node &node) {
  Value exponent = getAlignedRhs(node);
  if (!exponent)
    return failure();
  Type result = node.getType(0).getElementType();
  auto common = dyn_cast<FloatType>(result);
  if (!common || (getElementTypeOrSelf(exponent) != common &&
                  !getExactScalar(node, exponent, common)))
    common = node.getBuilder().getF64Type();
  Value base = node.convert(node.getInput(0), common);
  Value power = node.create<PowOp>(base, node.convert(exponent, common));
  return node.setOutputs(node.convert(power, result));
}

template <typename Op>
static Value combineInputs(Node &node) {
  Value result = node.getInput(0);
  if (node.getInputs().size() == 1)
    return node.create<IdentityOp>(result);
  for (Value input : node.getInputs().drop_front())
    result = node.create<Op>(result, input);
  return result;
}

template <typename Op>
static LogicalResult importVariadic(Node &node) {
  return node.setOutputs(combineInputs<Op>(node));
}

static LogicalResult importMean(Node &node) {
  Value sum = combineInputs<AddOp>(node);
  Value count = node.createScalar(node.getType(0).getElementType(),
                                  static_cast<double>(node.getInputs().size()));
  return node.setOutputs(node.create<DivOp>(sum, count));
}

//===----------------------------------------------------------------------===//
// Activations
//===----------------------------------------------------------------------===//

static LogicalResult importLeakyRelu(Node &node) {
  return node.setOutputs(node.create<LeakyReluOp>(
      node.getInput(0), node.getFloatAttr("alpha", 0.01F)));
}

static LogicalResult importElu(Node &node) {
  return node.setOutputs(
      node.create<EluOp>(node.getInput(0), node.getFloatAttr("alpha", 1)));
}

static LogicalResult importHardSigmoid(Node &node) {
  return node.setOutputs(node.create<HardSigmoidOp>(
      node.getInput(0), node.getFloatAttr("alpha", 0.2F),
      node.getFloatAttr("beta", 0.5F)));
}

static LogicalResult importGelu(Node &node) {
  StringRef approximation = node.getString("approximate", "none");
  if (approximation == "none")
    return importUnary<GeluOp>(node);
  if (approximation == "tanh")
    return importUnary<GeluTanhOp>(node);
  return node.emitError() << "has the unknown approximation '" << approximation
                          << "'";
}

static LogicalResult importPRelu(Node &node) {
  Value input = node.getInput(0);
  if (failed(node.verifyBroadcastsTo(node.getInput(1), "slope", input)))
    return failure();
  Value zero = node.createScalar(node.getType(0).getElementType(), 0);
  Value positive = node.create<ReluOp>(input);
  Value negative = node.create<MinOp>(input, zero);
  Value scaled = node.create<MulOp>(negative, node.getInput(1));
  return node.setOutputs(node.create<AddOp>(positive, scaled));
}

/// Returns the bound that input `index` or the attribute `name` gives, if
/// `nn.clip` can hold it. Returns null if not.
static FloatAttr getClipBound(Node &node, size_t index, StringRef name,
                              float absent) {
  Value bound = node.getInput(index);
  if (!bound)
    return node.getFloatAttr(name, absent);
  Builder &builder = node.getBuilder();
  std::optional<double> value =
      getExactScalar(node, bound, builder.getF32Type());
  if (!value || getElementTypeOrSelf(bound) != node.getType(0).getElementType())
    return {};
  return builder.getF32FloatAttr(static_cast<float>(*value));
}

static LogicalResult importClip(Node &node) {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  Value result = node.getInput(0);
  if (isa<FloatType>(getElementTypeOrSelf(result))) {
    FloatAttr low = getClipBound(node, 1, "min", -kInfinity);
    FloatAttr high = getClipBound(node, 2, "max", kInfinity);
    if (low && high)
      return node.setOutputs(node.create<ClipOp>(result, low, high));
  }
  auto asScalar = [&](Value bound) {
    return getTensorType(bound).getRank() == 0 ? bound
                                               : node.reshape(bound, {});
  };
  if (Value low = node.getInput(1))
    result = node.create<MaxOp>(result, asScalar(low));
  if (Value high = node.getInput(2))
    result = node.create<MinOp>(result, asScalar(high));
  return node.setOutputs(result);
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
  FailureOr<Type> element =
      importElementType(node.getInt("to"), node.getBuilder().getContext(),
                        [&] { return node.emitError(); });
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

static LogicalResult importDropout(Node &node) {
  FailureOr<bool> isTraining = isTrainingDropout(node);
  if (failed(isTraining))
    return failure();
  FailureOr<FloatAttr> ratio = getDropoutRatio(node, *isTraining);
  if (failed(ratio))
    return failure();

  Builder &builder = node.getBuilder();
  // Dropouts with the same seed would drop the same elements.
  int64_t number = node.getInt("seed", node.getPosition());
  Value seed;
  if (*isTraining)
    seed = node.createConstant(DenseElementsAttr::get(
        RankedTensorType::get({}, builder.getI64Type()), number));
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
  table["Add"] = {1, importBinary<AddOp>};
  table["Cast"] = {6, importCast};
  table["CastLike"] = {15, importCastLike};
  table["Clip"] = {1, importClip};
  table["Div"] = {1, importBinary<DivOp>};
  table["Dropout"] = {1, importDropout};
  table["Elu"] = {1, importElu};
  table["Erf"] = {9, importUnary<ErfOp>};
  table["Exp"] = {1, importUnary<ExpOp>};
  table["Gelu"] = {20, importGelu};
  table["HardSigmoid"] = {1, importHardSigmoid};
  table["HardSwish"] = {14, importUnary<HardSwishOp>};
  table["Identity"] = {1, importUnary<IdentityOp>};
  table["LeakyRelu"] = {1, importLeakyRelu};
  table["Log"] = {1, importUnary<LogOp>};
  table["Max"] = {1, importVariadic<MaxOp>};
  table["Mean"] = {1, importMean};
  table["Min"] = {1, importVariadic<MinOp>};
  table["Mul"] = {1, importBinary<MulOp>};
  table["Neg"] = {1, importUnary<NegOp>};
  table["PRelu"] = {7, importPRelu};
  table["Pow"] = {1, importPow};
  table["Reciprocal"] = {1, importUnary<ReciprocalOp>};
  table["Relu"] = {1, importUnary<ReluOp>};
  table["Sigmoid"] = {1, importUnary<SigmoidOp>};
  table["Sqrt"] = {1, importUnary<SqrtOp>};
  table["Sub"] = {1, importBinary<SubOp>};
  table["Sum"] = {1, importVariadic<AddOp>};
  table["Tanh"] = {1, importUnary<TanhOp>};
}
