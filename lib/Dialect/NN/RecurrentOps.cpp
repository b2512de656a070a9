//===- RecurrentOps.cpp - Recurrent layers --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Builders.h"
#include "Dialect/NN/Inference.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::detail;

ScalarFnAttr GateFnAttr::getScalarFn() const {
  std::optional<ScalarKind> kind =
      symbolizeScalarKind(stringifyEnum(getKind()));
  if (!kind)
    return {};
  SmallVector<FloatAttr> parameters;
  for (unsigned index :
       llvm::seq<unsigned>(ScalarFnAttr::getParameterNames(*kind).size()))
    parameters.push_back(
        FloatAttr::get(Float32Type::get(getContext()), getParameter(index)));
  return ScalarFnAttr::get(getContext(), *kind, parameters);
}

ArrayRef<GateKind> RecurrentOp::getDefaultFunctions(Cell cell) {
  static constexpr GateKind kKinds[] = {GateKind::Sigmoid, GateKind::Tanh,
                                        GateKind::Tanh};
  return cell == Cell::Rnn ? ArrayRef(kKinds).take_back()
                           : ArrayRef(kKinds).take_front(countGates(cell) - 1);
}

SmallVector<GateFnAttr, 3> RecurrentOp::getFunctions(int64_t direction) {
  ArrayRef<GateKind> defaults = getDefaultFunctions(getCell());
  ArrayAttr given = getActivationsAttr();
  SmallVector<GateFnAttr, 3> functions;
  for (auto [index, kind] : llvm::enumerate(defaults))
    functions.push_back(
        given ? cast<GateFnAttr>(given[direction * defaults.size() + index])
              : GateFnAttr::get(getContext(), kind, FloatAttr(), FloatAttr()));
  return functions;
}

Value RecurrentOp::createProjection(RewriterBase &rewriter) {
  if (!getInputWeights())
    return getInput();
  auto mergeDirections = [&](Value value) -> Value {
    if (!value)
      return {};
    SmallVector<int64_t> shape = {getDirections() * countGates(getCell()) *
                                  getHiddenSize()};
    if (RankedTensorType type = getTensorType(value); type.getRank() == 3)
      shape.push_back(getReshapeTarget(type, 2).front());
    return createOrEvaluate<ReshapeOp>(rewriter, getLoc(), value, shape);
  };
  Value matrix = mergeDirections(getInputWeights());
  return FusedMatmulOp::create(
      rewriter, getLoc(), getInput(), matrix, mergeDirections(getBias()),
      /*post_operands=*/ValueRange(), /*transpose_lhs=*/false,
      /*transpose_rhs=*/true, /*post_ops=*/rewriter.getArrayAttr({}));
}

static LogicalResult verifyCellOptions(RecurrentOp::Adaptor op,
                                       int64_t directions,
                                       EmitError emitError) {
  Cell cell = op.getCell();
  if (op.getBias() && !op.getInputWeights())
    return emitError() << "has a bias, but no input weights" << C5;
  if ((op.getResetBias() && cell != Cell::LinearGru) ||
      ((op.getPeepholes() || op.getInitialCell()) &&
       !RecurrentOp::isLstm(cell)))
    return emitError() << "has an operand that '" << stringifyEnum(cell)
                       << "' does not take" << C5;
  size_t functions = directions * RecurrentOp::getDefaultFunctions(cell).size();
  if (ArrayAttr given = op.getActivationsAttr();
      given && given.size() != functions)
    return emitError() << "expects " << functions << " activations, but got "
                       << given.size() << C6;
  if (FloatAttr clip = op.getClipAttr(); clip && !(clip.getValueAsDouble() > 0))
    return emitError() << "expects a positive clip" << C7;
  return success();
}

LogicalResult RecurrentOp::inferTypes(Adaptor op, EmitError emitError,
                                      SmallVectorImpl<Type> &types) {
  RankedTensorType input = getTensorType(op.getInput());
  RankedTensorType weights = getTensorType(op.getWeights());
  if (input.getRank() != 3 || weights.getRank() != 3 ||
      !weights.hasStaticShape())
    return emitError() << "expects an input and static weights of rank 3" << C2;
  int64_t steps = input.getDimSize(0), batch = input.getDimSize(1);
  int64_t directions = weights.getDimSize(0), rows = weights.getDimSize(1),
          hidden = weights.getDimSize(2), gates = countGates(op.getCell());
  if (hidden == 0 || rows != gates * hidden)
    return emitError() << "expects weights with " << gates
                       << " rows for each hidden unit, but got " << weights
                       << C2;
  if (directions != 1 && (directions != 2 || op.getReverse()))
    return emitError() << "cannot have " << directions << " directions" << C2;
  if (failed(verifySameElementType(op.getOperands(), emitError, C4)) ||
      failed(verifyCellOptions(op, directions, emitError)))
    return failure();

  auto fits = [&](Value value, StringRef name, ArrayRef<int64_t> shape) {
    return !value || succeeded(verifyType(value, name, input.clone(shape),
                                          emitError, C3));
  };
  SmallVector<int64_t> state = {directions, batch, hidden};
  if (!fits(op.getInputWeights() ? Value() : op.getInput(), "input",
            {steps, batch, directions * rows}) ||
      !fits(op.getInputWeights(), "input_weights",
            {directions, rows, input.getDimSize(2)}) ||
      !fits(op.getBias(), "bias", {directions, rows}) ||
      !fits(op.getResetBias(), "reset_bias", {directions, hidden}) ||
      !fits(op.getPeepholes(), "peepholes", {directions, 3 * hidden}) ||
      !fits(op.getInitialHidden(), "initial_hidden", state) ||
      !fits(op.getInitialCell(), "initial_cell", state) ||
      !fits(op.getMask(), "mask", {steps, batch}) ||
      failed(verifyLimits(input.clone({steps, batch, directions * rows}),
                          emitError)))
    return failure();
  types.push_back(input.clone({steps, batch, directions, hidden}));
  types.append(isLstm(op.getCell()) ? 2 : 1, input.clone(state));
  return success();
}
