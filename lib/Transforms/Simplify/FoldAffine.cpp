//===- FoldAffine.cpp - Folds scales and shifts away ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A chain of per-channel ops goes into the layer before it if it can, else into
// the layer after it, and else becomes as short as it can be.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Inference.h"
#include "Dialect/NN/Window.h"
#include "Transforms/Layout/MoveTransposes.h"
#include "Transforms/Simplify/AffineChain.h"
#include "Transforms/Simplify/Broadcast.h"
#include "Transforms/Simplify/LinearLayer.h"
#include "Transforms/Simplify/Patterns.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"

namespace mlir::nn {
#define GEN_PASS_DEF_FOLDAFFINEPASS
#include "nnopt/Transforms/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

using Side = LinearLayer::Side;

static constexpr StringLiteral kOutOfRange =
    "a scale, shift or weight would be out of range";
static constexpr StringLiteral kOtherAxis =
    "it varies along another axis than the channels";
static constexpr StringLiteral kLargeShiftRounds =
    "rounding their large shift would lose precision";

namespace {
/// A layer, and perhaps the op that adds a bias to its result.
struct Producer {
  LinearLayer layer;
  Operation *biasOp = nullptr;
  Value bias = {};
};
} // namespace

static std::optional<Producer> matchProducer(Value value) {
  Operation *op = value.getDefiningOp();
  if (std::optional<LinearLayer> layer = LinearLayer::match(op))
    return Producer{*layer};
  if (!isa_and_present<AddOp, BiasAddOp>(op))
    return std::nullopt;
  for (Value operand : op->getOperands())
    if (auto layer = LinearLayer::match(operand.getDefiningOp()))
      if (Value bias =
              matchBias(op, operand, layer->getChannelAxis(Side::Output)))
        return Producer{*layer, op, bias};
  return std::nullopt;
}

static bool liesAlongChannels(const ChannelAffine &affine,
                              const LinearLayer &layer, Side side) {
  return affine.liesAlong(layer.getChannelAxis(side),
                          layer.getNumChannels(side));
}

/// Returns why `op`, which reads a layer's result, is no affine step, unless it
/// does not even resemble one.
static Obstacle explainMismatch(Operation *op, Value data) {
  if (auto batchNorm = dyn_cast<BatchNormOp>(op))
    return batchNorm.isTraining() ? "it is in training mode"
                                  : "its parameters are not constant";
  if (!isa<AddOp, DivOp, MulOp, SubOp>(op))
    return std::nullopt;
  Value operand = getOtherOperand(op, data);
  if (!ConstantData::match(operand) ||
      (isa<DivOp>(op) && operand == op->getOperand(0)))
    return std::nullopt;
  if (!isa<FloatType>(getElementTypeOrSelf(data)))
    return "integer arithmetic rounds at each step";
  if (broadcastsUp(data, operand))
    return "its constant broadcasts the result to a larger shape";
  return "its constant varies along more than one axis";
}

/// Creates the bias that takes the place of the producer's and of `affine`.
static Value createBias(RewriterBase &rewriter, Location loc,
                        const Producer &producer, const ChannelAffine &affine,
                        int64_t channels) {
  Type element = getElementTypeOrSelf(producer.layer.getInput());
  if (!producer.bias)
    return affine.shift.createVector(rewriter, loc, element, channels);
  Value bias = createVector(rewriter, loc, producer.bias);
  if (affine.hasScale())
    bias = MulOp::create(rewriter, loc, bias,
                         affine.scale.createAligned(rewriter, loc, bias, 0));
  if (affine.hasShift())
    bias = AddOp::create(rewriter, loc, bias,
                         affine.shift.createAligned(rewriter, loc, bias, 0));
  return bias;
}

static Obstacle checkMergeable(const Producer &producer, Operation *consumer) {
  Operation *layerOp = producer.layer.getOp();
  SmallVector<Operation *, 3> ops = {layerOp, consumer};
  if (producer.biasOp)
    ops.insert(ops.begin() + 1, producer.biasOp);
  for (auto [op, next] : llvm::zip(ops, llvm::drop_begin(ops))) {
    if (Obstacle obstacle = checkSamePlace(op, next))
      return obstacle;
    for (Operation *user : op->getUsers())
      if (user != next)
        return "the result of " + getNodeName(op) + " is also used by " +
               getNodeName(user);
  }
  return std::nullopt;
}

/// Replaces `producer` and `chain` by a layer and a bias, or says why not.
static Obstacle foldIntoProducer(RewriterBase &rewriter,
                                 const Producer &producer,
                                 const AffineChain &chain) {
  const LinearLayer &layer = producer.layer;
  int64_t channels = layer.getNumChannels(Side::Output);
  if (ShapedType::isDynamic(channels) && !chain.total.isUniform())
    channels = chain.total.channels;
  ElementsAttr weights;
  if (chain.total.hasScale() || ShapedType::isDynamic(channels)) {
    if (Obstacle obstacle = layer.checkConstantWeights())
      return obstacle;
    weights = layer.scaleWeights(Side::Output, chain.total.scale);
    if (!weights)
      return kOutOfRange.str();
  }

  SmallVector<Operation *> ops = {layer.getOp()};
  if (producer.biasOp)
    ops.push_back(producer.biasOp);
  llvm::append_range(ops, chain.ops);
  bool needsBias =
      llvm::any_of(ops, llvm::IsaPred<AddOp, BatchNormOp, BiasAddOp, SubOp>);
  Type type = chain.getResult().getType();
  replaceChain(rewriter, ops, [&](Location loc) -> Value {
    if (!needsBias)
      return layer.rebuild(rewriter, loc, type, layer.getInput(), weights);
    Value bias = createBias(rewriter, loc, producer, chain.total, channels);
    Value product = layer.rebuild(rewriter, layer.getOp()->getLoc(), type,
                                  layer.getInput(), weights);
    return BiasAddOp::create(rewriter, loc, type, product, bias,
                             layer.getFormat());
  });
  return std::nullopt;
}

/// Replaces `chain` and `layer` by a layer and perhaps a bias, or says why not.
static Obstacle foldIntoConsumer(RewriterBase &rewriter,
                                 const AffineChain &chain,
                                 const LinearLayer &layer) {
  if (Obstacle obstacle = checkMergeable(chain.ops.back(), layer.getOp()))
    return obstacle;
  if (!liesAlongChannels(chain.total, layer, Side::Input))
    return kOtherAxis.str();
  if (Obstacle obstacle = layer.checkConstantWeights())
    return obstacle;
  Type element = getElementTypeOrSelf(chain.input);
  std::optional<ChannelValues> bias;
  if (chain.total.hasShift()) {
    if (Obstacle obstacle = layer.checkInputShift())
      return obstacle;
    // The input would be summed before the shift had cancelled it.
    if (chain.total.losesPrecisionBefore(ChannelAffine()))
      return kLargeShiftRounds.str();
    bias = layer.propagateShift(chain.total.shift);
    if (!bias->isFiniteIn(element))
      return kOutOfRange.str();
  }
  ElementsAttr weights;
  if (chain.total.hasScale()) {
    weights = layer.scaleWeights(Side::Input, chain.total.scale);
    if (!weights)
      return kOutOfRange.str();
  }

  SmallVector<Operation *> ops(chain.ops);
  ops.push_back(layer.getOp());
  Type type = layer.getOp()->getResult(0).getType();
  int64_t channels = layer.getNumChannels(Side::Output);
  replaceChain(rewriter, ops, [&](Location loc) -> Value {
    Value product = layer.rebuild(rewriter, loc, type, chain.input, weights);
    if (!bias)
      return product;
    return BiasAddOp::create(
        rewriter, loc, type, product,
        bias->createVector(rewriter, loc, element, channels),
        layer.getFormat());
  });
  return std::nullopt;
}

namespace {
/// Rewrites the chain that starts at an op. Of several near misses it gives the
/// one with the op before, since that is where the chain would best have gone.
class FoldChain : public ExplainedPattern<Operation *> {
public:
  using ExplainedPattern::ExplainedPattern;

private:
  enum class Outcome { Folded, AlreadyBias, NotFolded };

  LogicalResult rewrite(Operation *op,
                        PatternRewriter &rewriter) const override {
    if (!AffineStep::isCandidate(op))
      return failure();
    explainer.forget(op);
    std::optional<AffineStep> step = AffineStep::match(op);
    if (!step)
      return declineMismatch(op);
    if (!step->affine.fitsIn(getElementTypeOrSelf(step->input)))
      return explainer.decline(op,
                               getNodeName(op) + " not folded: " + kOutOfRange);

    std::string miss;
    Outcome outcome = tryProducer(op, *step, rewriter, miss);
    if (outcome != Outcome::NotFolded)
      return success(outcome == Outcome::Folded);
    AffineChain chain =
        AffineChain::collect(op, *step, [](const auto &) { return true; });
    if (succeeded(tryConsumer(chain, rewriter, miss)))
      return success();
    if (succeeded(chain.collapse(rewriter))) {
      explainer.count("per-channel chains collapsed");
      return success();
    }
    return miss.empty() ? failure() : explainer.decline(op, miss);
  }

  LogicalResult declineMismatch(Operation *op) const {
    for (Value operand : op->getOperands())
      if (std::optional<Producer> producer = matchProducer(operand))
        if (Obstacle obstacle = explainMismatch(op, operand))
          return explainer.decline(op, describeMiss(op, "folded into",
                                                    producer->layer.getOp(),
                                                    *obstacle));
    return failure();
  }

  /// Returns why the chain that `previous` is in has not taken in `op`.
  static Obstacle explainBreak(Operation *previous, const AffineStep &before,
                               Operation *op, const AffineStep &step) {
    std::optional<ChannelAffine> total = before.affine.then(step.affine);
    if (!total)
      return "they vary along different axes";
    if (!total->fitsIn(getElementTypeOrSelf(step.input)))
      return kOutOfRange.str();
    if (before.affine.losesPrecisionBefore(step.affine))
      return kLargeShiftRounds.str();
    return checkMergeable(previous, op);
  }

  Outcome tryProducer(Operation *op, const AffineStep &step,
                      RewriterBase &rewriter, std::string &miss) const {
    Operation *previous = step.input.getDefiningOp();
    if (std::optional<AffineStep> before = AffineStep::match(previous)) {
      if (Obstacle obstacle = explainBreak(previous, *before, op, step))
        miss = describeMiss(previous, "merged with", op, *obstacle);
      return Outcome::NotFolded;
    }
    std::optional<Producer> producer = matchProducer(step.input);
    if (!producer)
      return Outcome::NotFolded;

    auto fits = [&](const ChannelAffine &affine) {
      return liesAlongChannels(affine, producer->layer, Side::Output);
    };
    Obstacle obstacle =
        fits(step.affine) ? checkMergeable(*producer, op) : kOtherAxis.str();
    if (!obstacle) {
      AffineChain chain = AffineChain::collect(op, step, fits);
      if (!producer->bias && chain.ops.size() == 1 && isa<BiasAddOp>(op) &&
          matchBias(op, step.input,
                    producer->layer.getChannelAxis(Side::Output)))
        return Outcome::AlreadyBias;
      obstacle = foldIntoProducer(rewriter, *producer, chain);
    }
    if (!obstacle) {
      explainer.count("per-channel chains folded into the op before");
      return Outcome::Folded;
    }
    miss = describeMiss(op, "folded into", producer->layer.getOp(), *obstacle);
    return Outcome::NotFolded;
  }

  LogicalResult tryConsumer(const AffineChain &chain, RewriterBase &rewriter,
                            std::string &miss) const {
    for (Operation *user : chain.getResult().getUsers()) {
      std::optional<LinearLayer> layer = LinearLayer::match(user);
      if (!layer || layer->getInput() != chain.getResult())
        continue;
      Obstacle obstacle = foldIntoConsumer(rewriter, chain, *layer);
      if (!obstacle) {
        explainer.count("per-channel chains folded into the op after");
        return success();
      }
      if (miss.empty())
        miss = describeMiss(chain.ops.front(), "folded into", user, *obstacle);
      break;
    }
    return failure();
  }
};

struct FoldPad : SizedPattern<ConvOp> {
  using SizedPattern::SizedPattern;

  LogicalResult rewriteSized(ConvOp conv, PatternRewriter &rewriter,
                             SizeAnalysis &sizes) const override {
    explainer.forget(conv);
    auto pad = conv.getInput().getDefiningOp<PadOp>();
    if (!pad)
      return failure();
    auto decline = [&](const Twine &reason) {
      return explainer.decline(conv,
                               describeMiss(pad, "folded into", conv, reason));
    };
    if (Obstacle obstacle = checkSamePlace(pad, conv))
      return decline(*obstacle);
    if (pad.getMode() != PadMode::Constant ||
        !matchPattern(pad.getValueAttr(), m_AnyZeroFloat()))
      return decline("it does not pad with zeros");

    if (!pad.getSizeOperands().empty())
      return decline("its amounts are known only at run time");

    Window window = Window::getForConv(conv);
    SmallVector<int64_t> added;
    for (ArrayRef<int64_t> amounts : {pad.getLow(), pad.getHigh()}) {
      auto rank = static_cast<int64_t>(amounts.size());
      if (amounts[0] != 0 ||
          amounts[getChannelDim(conv.getDataFormat(), rank)] != 0)
        return decline("it pads the batch or the channels");
      llvm::append_range(added,
                         amounts.slice(getFirstSpatialDim(conv.getDataFormat()),
                                       window.getRank()));
    }
    for (auto [amount, extra] : llvm::zip_equal(window.pads, added))
      amount += extra;
    if (*llvm::max_element(window.pads) > Window::kMaxValue)
      return decline("it pads more than a convolution can");

    // A convolution takes no empty image, however much it pads it.
    for (size_t dim : llvm::seq(window.getRank())) {
      Size size = sizes.getSize(pad.getInput(),
                                getFirstSpatialDim(conv.getDataFormat()) + dim);
      if (!size.cannotBe(0) &&
          window.pads[dim] + window.getPadEnd()[dim] >= window.getExtent(dim))
        return decline("its input may be empty");
    }

    rewriter.modifyOpInPlace(conv, [&] {
      conv->setLoc(fuseLocations({pad, conv}));
      conv.getInputMutable().assign(pad.getInput());
      conv.setPads(window.pads);
    });
    if (pad->use_empty())
      rewriter.eraseOp(pad);
    explainer.count("pads folded into convolutions");
    return success();
  }
};

struct FoldAffinePass : nn::impl::FoldAffinePassBase<FoldAffinePass> {
  using Base::Base;

  void runOnOperation() override {
    Explainer explainer(explain);
    moveTransposes(getOperation(), MoveDirection::End, /*foldInOps=*/true,
                   explainer);
    RewritePatternSet patterns(&getContext());
    populateFoldAffinePatterns(patterns, explainer);
    if (failed(applyAndExplain(getOperation(), std::move(patterns), explainer)))
      signalPassFailure();
  }
};
} // namespace

void nn::populateFoldAffinePatterns(RewritePatternSet &patterns,
                                    Explainer &explainer) {
  patterns.add<FoldChain, FoldPad>(patterns.getContext(), explainer);
}
