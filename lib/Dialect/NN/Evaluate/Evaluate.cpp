//===- Evaluate.cpp - Decides what is worth evaluating --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Evaluate.h"

#include "Dialect/NN/Evaluate/Evaluator.h"

#include "mlir/IR/DialectResourceBlobManager.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::evaluator;

/// A result may be this much larger than the operands that it replaces.
static constexpr size_t kGrowthFactor = 2;
/// Enough for the positions in any sequence that a model is likely to take.
static constexpr size_t kMaxIotaBytes = 1 << 20;

/// A splat is cheap to store, but not to read element by element.
static constexpr int64_t kMaxSplatElements = 1 << 18;

/// Returns how many bytes a result of `op` may take.
static size_t getBudget(Operation *op, ArrayRef<ConstantData> operands) {
  if (isa<IotaOp>(op))
    return kMaxIotaBytes;
  size_t storedBytes = 0;
  for (const ConstantData &operand : operands)
    storedBytes += operand.getBytes().size();
  // Widening the elements of a weight or a mask does not count as blowing it
  // up.
  size_t growth = isa<CastOp, DequantizeOp, NonZeroOp, SelectOp>(op)
                      ? sizeof(double)
                      : kGrowthFactor;
  return std::max(kMinBlobBytes, growth * storedBytes);
}

static ElementsAttr evaluateElements(const Request &request) {
  for (auto *family : {evaluateElementwise, evaluateMovement, evaluateIndexing,
                       evaluateQuantization, evaluateReduction})
    if (ElementsAttr value = family(request))
      return value;
  return {};
}

static ElementsAttr reshape(RankedTensorType type, const ConstantData &input) {
  if (auto blob = dyn_cast<DenseResourceElementsAttr>(input.getAttribute()))
    return DenseResourceElementsAttr::get(type, blob.getRawHandle());
  return cast<DenseElementsAttr>(input.getAttribute()).reshape(type);
}

/// Returns the result of an op that keeps a splat a splat, or null.
static ElementsAttr evaluateSplat(Request request) {
  RankedTensorType type = request.type;
  if (!isa<ElementwiseOpInterface, CompareOp, SelectOp, CastOp, BroadcastOp,
           TransposeOp, SliceOp, SplitOp>(request.op) ||
      type.getNumElements() == 0 ||
      !llvm::all_of(request.operands, std::mem_fn(&ConstantData::isSplat)))
    return {};
  request.type = type.clone(SmallVector<int64_t>(type.getRank(), 1));
  return cast<DenseElementsAttr>(evaluateElements(request)).resizeSplat(type);
}

FailureOr<SmallVector<ElementsAttr>>
nn::evaluate(Operation *op, ArrayRef<ConstantData> operands) {
  if (!isa_and_present<NNDialect>(op->getDialect()) ||
      isa<ConstantOp, RandomKeyOp>(op))
    return failure();
  size_t budget = getBudget(op, operands);
  bool isReadable = llvm::all_of(operands, [&](const ConstantData &operand) {
    return !operand.isSplat() ||
           operand.size() <= std::max<int64_t>(kMaxSplatElements, budget);
  });

  SmallVector<ElementsAttr> results;
  for (OpResult result : op->getResults()) {
    RankedTensorType type = getTensorType(result);
    if (!type.hasStaticShape())
      return failure();
    Request request{op, result.getResultNumber(), type, operands};
    ElementsAttr value = isa<ReshapeOp, IdentityOp>(op)
                             ? reshape(type, operands.front())
                             : evaluateSplat(request);
    if (!value && isReadable && getSizeInBytes(type) <= budget)
      value = evaluateElements(request);
    if (!value)
      return failure();
    results.push_back(value);
  }
  return results;
}

FailureOr<SmallVector<ElementsAttr>> nn::evaluate(Operation *op) {
  SmallVector<ConstantData, 2> operands;
  for (Value operand : op->getOperands()) {
    std::optional<ConstantData> data = ConstantData::match(operand);
    if (!data)
      return failure();
    operands.push_back(*data);
  }
  return evaluate(op, operands);
}
