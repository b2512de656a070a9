//===- Epilogue.cpp - Merges ops into a conv or matmul --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Ops are merged one at a time. Each step creates the fused op where its new
// last op was, so that every operand is already defined.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Builders.h"
#include "Dialect/NN/Inference.h"
#include "Transforms/Fusion/Patterns.h"
#include "Transforms/Simplify/Broadcast.h"
#include "Transforms/Simplify/ChannelAffine.h"
#include "Transforms/Simplify/Merging.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nn;

static bool isProducer(Operation *op) {
  return isa_and_present<ConvOp, FusedConvOp, FusedMatmulOp, MatmulOp>(op);
}

namespace {
/// A conv or matmul with what it does to its result.
class FusedOp {
public:
  FusedOp(Operation *producer, const Target &target);

  Obstacle checkConsumer(Operation *consumer) const;
  /// Returns whether all that `consumer` does can be the bias.
  bool takesAsBias(Operation *consumer) const;
  /// Takes in a consumer that passed the check, and creates its operands.
  void append(RewriterBase &rewriter, Location loc, Operation *consumer);
  Value create(OpBuilder &builder, Location loc, Type type) const;

private:
  Obstacle checkElementwise(ElementwiseOpInterface consumer) const;
  Obstacle checkOperand(Value operand) const;
  Obstacle checkBatchNorm(BatchNormOp consumer) const;
  std::optional<ConstantData> matchScalarAddend(Operation *consumer) const;
  void appendPerChannel(RewriterBase &rewriter, Location loc, ScalarKind kind,
                        Value vector);

  const Target &target;
  Operation *producer;
  Value result;
  RankedTensorType type;
  int64_t channelAxis;
  Value bias;
  SmallVector<Attribute> postOps;
  SmallVector<Value> postOperands;
};
} // namespace

FusedOp::FusedOp(Operation *producer, const Target &target)
    : target(target), producer(producer), result(producer->getResult(0)),
      type(getTensorType(result)), channelAxis(type.getRank() - 1) {
  if (auto conv = dyn_cast<LayoutSensitiveOpInterface>(producer))
    channelAxis = getChannelDim(conv.getDataFormat(), type.getRank());
  TypeSwitch<Operation *>(producer).Case<FusedConvOp, FusedMatmulOp>(
      [&](auto fused) {
        bias = fused.getBias();
        llvm::append_range(postOps, fused.getPostOps());
        llvm::append_range(postOperands, fused.getPostOperands());
      });
}

Obstacle FusedOp::checkOperand(Value operand) const {
  if (broadcastsUp(result, operand))
    return "the other operand broadcasts its result to a larger shape";
  SmallVector<int64_t> axes = getVaryingAxes(operand, type.getRank());
  Variation variation = Variation::Other;
  if (axes.empty())
    variation = Variation::None;
  else if (isPerChannel(result, operand, channelAxis))
    variation = Variation::PerChannel;
  else if (axes == getVaryingAxes(result, type.getRank()))
    variation = Variation::Full;
  return target.checkPostOperand(variation);
}

Obstacle FusedOp::checkElementwise(ElementwiseOpInterface consumer) const {
  ScalarFnAttr fn = consumer.getScalarFn();
  if (Obstacle obstacle = target.checkPostOp(fn))
    return obstacle;
  if (!fn.isBinary())
    return std::nullopt;
  if (consumer->getOperand(0) != result && !isa<AddOp, MulOp>(consumer))
    return "its result is the right operand";
  return checkOperand(getOtherOperand(consumer, result));
}

Obstacle FusedOp::checkBatchNorm(BatchNormOp consumer) const {
  if (consumer.isTraining())
    return "the batch norm is in training mode";
  if (getElementTypeOrSelf(consumer.getScale()) != type.getElementType())
    return "their element types differ";
  std::optional<AffineStep> step = AffineStep::match(consumer);
  if (step && !step->affine.fitsIn(type.getElementType()))
    return "a scale or shift would be out of range";
  return std::nullopt;
}

Obstacle FusedOp::checkConsumer(Operation *consumer) const {
  if (!isa<FloatType>(type.getElementType()))
    return "only floats are fused";
  if (Obstacle obstacle = checkMergeable(producer, consumer))
    return obstacle;
  if (Obstacle tooLong = target.checkPostOpCount(
          postOps.size() + (isa<BatchNormOp>(consumer) ? 2 : 1)))
    return tooLong;
  if (auto elementwise = dyn_cast<ElementwiseOpInterface>(consumer))
    return checkElementwise(elementwise);
  DataFormat format =
      cast<LayoutSensitiveOpInterface>(consumer).getDataFormat();
  if (getChannelDim(format, type.getRank()) != channelAxis)
    return "their data formats differ";
  auto batchNorm = dyn_cast<BatchNormOp>(consumer);
  return batchNorm ? checkBatchNorm(batchNorm) : std::nullopt;
}

std::optional<ConstantData>
FusedOp::matchScalarAddend(Operation *consumer) const {
  if (!isa<AddOp>(consumer) || type.isDynamicDim(channelAxis))
    return std::nullopt;
  std::optional<ConstantData> addend =
      ConstantData::match(getOtherOperand(consumer, result));
  return addend && addend->size() == 1 ? addend : std::nullopt;
}

bool FusedOp::takesAsBias(Operation *consumer) const {
  return !bias && postOps.empty() &&
         (matchBias(consumer, result, channelAxis) ||
          matchScalarAddend(consumer));
}

void FusedOp::appendPerChannel(RewriterBase &rewriter, Location loc,
                               ScalarKind kind, Value vector) {
  postOps.push_back(ScalarFnAttr::get(rewriter.getContext(), kind, {}));
  postOperands.push_back(
      alignVector(rewriter, loc, vector, channelAxis, type.getRank()));
}

void FusedOp::append(RewriterBase &rewriter, Location loc,
                     Operation *consumer) {
  if (takesAsBias(consumer)) {
    if (std::optional<ConstantData> scalar = matchScalarAddend(consumer))
      bias =
          createFloats(rewriter, loc, type.clone(type.getDimSize(channelAxis)),
                       scalar->getFloat(0));
    else
      bias =
          createVector(rewriter, loc, matchBias(consumer, result, channelAxis));
  } else if (auto biasAdd = dyn_cast<BiasAddOp>(consumer)) {
    appendPerChannel(rewriter, loc, ScalarKind::Add, biasAdd.getBias());
  } else if (auto batchNorm = dyn_cast<BatchNormOp>(consumer)) {
    auto [scale, shift] = createScaleAndShift(rewriter, batchNorm);
    appendPerChannel(rewriter, loc, ScalarKind::Mul, scale);
    appendPerChannel(rewriter, loc, ScalarKind::Add, shift);
  } else {
    ScalarFnAttr fn = cast<ElementwiseOpInterface>(consumer).getScalarFn();
    postOps.push_back(fn);
    if (fn.isBinary())
      postOperands.push_back(expandRank(
          rewriter, loc, getOtherOperand(consumer, result), type.getRank()));
  }
}

Value FusedOp::create(OpBuilder &builder, Location loc, Type resultType) const {
  ArrayAttr chain = builder.getArrayAttr(postOps);
  return TypeSwitch<Operation *, Value>(producer)
      .Case<ConvOp, FusedConvOp>([&](auto conv) {
        return FusedConvOp::create(
            builder, loc, resultType, conv.getInput(), conv.getFilter(), bias,
            postOperands, conv.getDataFormatAttr(), conv.getStridesAttr(),
            conv.getDilationsAttr(), conv.getPadsAttr(), conv.getGroupsAttr(),
            chain);
      })
      .Case<MatmulOp, FusedMatmulOp>([&](auto matmul) {
        return FusedMatmulOp::create(builder, loc, resultType, matmul.getLhs(),
                                     matmul.getRhs(), bias, postOperands,
                                     matmul.getTransposeLhsAttr(),
                                     matmul.getTransposeRhsAttr(), chain);
      });
}

namespace {
class MergeIntoProducer : public ExplainedPattern<Operation *> {
public:
  MergeIntoProducer(Operation *root, const Target &target, Explainer &explainer)
      : ExplainedPattern(root->getContext(), explainer), target(target) {
    root->walk(
        [&](Operation *op) { positions.try_emplace(op, positions.size()); });
  }

private:
  LogicalResult rewrite(Operation *op,
                        PatternRewriter &rewriter) const override {
    if (!isa<BatchNormOp, BiasAddOp, ElementwiseOpInterface>(op))
      return failure();
    explainer.forget(op);
    SmallVector<Operation *, 2> producers;
    for (Value operand : op->getOperands())
      if (isProducer(operand.getDefiningOp()))
        producers.push_back(operand.getDefiningOp());
    // Merging into the later one keeps the ops in their order.
    llvm::sort(producers, [&](Operation *lhs, Operation *rhs) {
      return positions.lookup(lhs) > positions.lookup(rhs);
    });

    std::string miss;
    for (Operation *producer : producers) {
      FusedOp fused(producer, target);
      Obstacle obstacle = fused.checkConsumer(op);
      if (!obstacle) {
        merge(rewriter, fused, producer, op);
        return success();
      }
      if (miss.empty())
        miss = describeMiss(producer, "merged with", op, *obstacle);
    }
    return miss.empty() ? failure() : explainer.decline(op, miss);
  }

  void merge(RewriterBase &rewriter, FusedOp &fused, Operation *producer,
             Operation *consumer) const {
    if (fused.takesAsBias(consumer))
      explainer.count("biases merged");
    else
      explainer.count("ops merged as post-ops");
    size_t position = positions.lookup(consumer);
    replaceChain(rewriter, {producer, consumer}, [&](Location loc) {
      fused.append(rewriter, consumer->getLoc(), consumer);
      Value result =
          fused.create(rewriter, loc, consumer->getResult(0).getType());
      positions[result.getDefiningOp()] = position;
      return result;
    });
  }

  const Target &target;
  /// The order of the ops. `isBeforeInBlock` would number a whole block anew
  /// after every few insertions.
  mutable DenseMap<Operation *, size_t> positions;
};
} // namespace

void nn::populateEpiloguePatterns(RewritePatternSet &patterns, Operation *root,
                                  const Target &target, Explainer &explainer) {
  patterns.add<MergeIntoProducer>(root, target, explainer);
}
