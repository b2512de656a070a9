//===- Pieces.cpp - What all raisings share -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Raise/Pieces.h"

#include "Dialect/NN/Evaluate.h"
#include "Dialect/NN/Inference.h"

#include "mlir/IR/TypeUtilities.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;

static std::optional<ConstantData>
evaluateToDepth(Value value, int64_t maxElements, int depth) {
  if (std::optional<ConstantData> data = ConstantData::match(value))
    return data;
  Operation *op = value.getDefiningOp();
  if (depth == 0 ||
      !isa_and_present<CastOp, CompareOp, ElementwiseOpInterface, ReshapeOp>(
          op))
    return std::nullopt;
  RankedTensorType type = getTensorType(value);
  if (!type.hasStaticShape() || type.getNumElements() > maxElements)
    return std::nullopt;
  SmallVector<ConstantData, 2> operands;
  for (Value operand : op->getOperands()) {
    std::optional<ConstantData> data =
        evaluateToDepth(operand, maxElements, depth - 1);
    if (!data)
      return std::nullopt;
    operands.push_back(std::move(*data));
  }
  FailureOr<SmallVector<ElementsAttr>> results = evaluate(op, operands);
  return succeeded(results) ? ConstantData::get(results->front())
                            : std::nullopt;
}

std::optional<ConstantData> nn::evaluateExpression(Value value,
                                                   int64_t maxElements) {
  constexpr int kMaxDepth = 6;
  return evaluateToDepth(value, maxElements, kMaxDepth);
}

std::optional<double> nn::matchUniformConstant(Value value) {
  constexpr int64_t kMaxScalarElements = 16;
  while (isa_and_present<BroadcastOp, ReshapeOp>(value.getDefiningOp()))
    value = value.getDefiningOp()->getOperand(0);
  if (!isa<FloatType>(getElementTypeOrSelf(value)))
    return std::nullopt;
  std::optional<ConstantData> data =
      evaluateExpression(value, kMaxScalarElements);
  if (!data || data->size() == 0)
    return std::nullopt;
  double first = data->getFloat(0);
  for (int64_t i = 1; !data->isSplat() && i < data->size(); ++i)
    if (data->getFloat(i) != first)
      return std::nullopt;
  return first;
}

double nn::getRoundingTolerance(Value value) {
  auto type = dyn_cast<FloatType>(getElementTypeOrSelf(value));
  // Each rounding errs by up to 2^-precision. This allows for four.
  return type ? std::ldexp(4.0, -static_cast<int>(type.getFPMantissaWidth()))
              : 0;
}

bool nn::fitsF32Attribute(double constant, Value data) {
  return std::abs(static_cast<float>(constant) - constant) <=
         std::abs(constant) * getRoundingTolerance(data);
}

Obstacle nn::checkPieces(ArrayRef<Operation *> pieces) {
  for (Operation *piece : pieces.drop_back()) {
    if (checkSamePlace(piece, pieces.back()))
      return "its pieces are on different devices or in different blocks";
    for (Operation *user : piece->getUsers())
      if (!llvm::is_contained(pieces, user))
        return "the result of " + getNodeName(piece) + " is also used by " +
               getNodeName(user);
  }
  return std::nullopt;
}

void nn::replacePieces(RewriterBase &rewriter, ArrayRef<Operation *> pieces,
                       function_ref<Value(Location)> build) {
  replaceChain(rewriter, pieces.back(),
               [&](Location) { return build(fuseLocations(pieces)); });
}

LogicalResult nn::declineRaising(Explainer &explainer, Operation *op,
                                 StringRef what, const Twine &reason) {
  return explainer.decline(op, getNodeName(op) + " not raised to " + what +
                                   ": " + reason);
}
