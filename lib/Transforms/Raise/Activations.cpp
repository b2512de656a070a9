//===- Activations.cpp - Raises gated activations -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each of these activations is x times a gate, and each gate is built around
// one op that is not arithmetic: its core. The match starts there.
//
//===----------------------------------------------------------------------===//

#include "Transforms/Raise/Formula.h"
#include "Transforms/Raise/Patterns.h"

#include "llvm/ADT/TypeSwitch.h"
#include "llvm/Support/MathExtras.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;

/// The core's result. For a clip or a hard sigmoid it is scaled to [0, 1].
static constexpr Symbol kCore = Symbol::A;

namespace {
/// An activation as `x * gate`, where the core is applied to `argument`.
struct Activation {
  StringLiteral name;
  StringLiteral counter;
  StringLiteral opName;
  Polynomial argument;
  Polynomial gate;
  /// Whether negating the core's argument negates its result.
  bool isOdd;
};

/// How a core departs from the plain form that `kCore` stands for.
struct Core {
  Polynomial argument;
  Polynomial result = kCore;
};
} // namespace

static std::optional<Activation> getActivationAround(Operation *op) {
  using llvm::numbers::inv_sqrt2, llvm::numbers::pi;
  Polynomial x = Symbol::Input, core = kCore;
  if (isa<ErfOp>(op))
    return Activation{
        "a GELU",      "GELUs raised",   GeluOp::getOperationName(),
        x * inv_sqrt2, 0.5 + 0.5 * core, /*isOdd=*/true};
  if (isa<TanhOp>(op))
    return Activation{"a GELU",
                      "GELUs raised",
                      GeluTanhOp::getOperationName(),
                      std::sqrt(2 / pi) * (x + 0.044715 * x.pow(3)),
                      0.5 + 0.5 * core,
                      /*isOdd=*/true};
  if (isa<SigmoidOp>(op))
    return Activation{"a SiLU", "SiLUs raised", SiluOp::getOperationName(),
                      x,        core,           /*isOdd=*/false};
  if (isa<ClipOp, HardSigmoidOp>(op))
    return Activation{"a hard swish",
                      "hard swishes raised",
                      HardSwishOp::getOperationName(),
                      x / 6.0 + 0.5,
                      core,
                      /*isOdd=*/false};
  return std::nullopt;
}

static Core normalizeCore(Operation *core, const Polynomial &operand) {
  return TypeSwitch<Operation *, Core>(core)
      .Case([&](ClipOp clip) {
        double low = clip.getLowAttr().getValueAsDouble();
        double width =
            std::max(clip.getHighAttr().getValueAsDouble() - low, 0.0);
        return Core{(operand - low) / width, low + width * Polynomial(kCore)};
      })
      .Case([&](HardSigmoidOp op) {
        return Core{op.getAlphaAttr().getValueAsDouble() * operand +
                    op.getBetaAttr().getValueAsDouble()};
      })
      .Default([&](Operation *) { return Core{operand}; });
}

/// Looks for the op that completes `activation` of the formula's input. If
/// there is none, sets `resembles` if some op at least multiplies the input by
/// the core.
static Operation *findRoot(Formula &formula, const Activation &activation,
                           Operation *coreOp, bool &resembles) {
  Core core = normalizeCore(coreOp, formula.expand(coreOp->getOperand(0)));
  if (activation.isOdd &&
      formula.areClose(0.0 - core.argument, activation.argument))
    core = {activation.argument, 0.0 - core.result};
  bool argumentFits = formula.areClose(core.argument, activation.argument);
  formula.define(coreOp->getResult(0), core.result);

  Polynomial x = Symbol::Input;
  for (Operation *root : getArithmeticAfter(coreOp)) {
    Polynomial result = formula.expand(root->getResult(0));
    if (argumentFits && formula.areClose(result, x * activation.gate))
      return root;
    // A squeeze-and-excite has a gate too, but not one of the same tensor.
    resembles |= core.argument.isKnown() &&
                 result.getFactorOf(x * kCore).getNumber().value_or(0) != 0;
  }
  return nullptr;
}

namespace {
struct RaiseActivation : SizedPattern<Operation *> {
  using SizedPattern::SizedPattern;

  LogicalResult rewriteSized(Operation *core, PatternRewriter &rewriter,
                             SizeAnalysis &sizes) const override {
    std::optional<Activation> activation = getActivationAround(core);
    if (!activation)
      return failure();
    bool resembles = false;
    for (Value input : getArithmeticBefore(core->getOperand(0))) {
      Formula formula(input, sizes);
      Operation *root = findRoot(formula, *activation, core, resembles);
      if (!root)
        continue;
      if (Obstacle obstacle = formula.checkReplaceable(root))
        return declineRaising(explainer, core, activation->name, *obstacle);
      replacePieces(rewriter, formula.getPieces(root), [&](Location loc) {
        return rewriter
            .create(loc, rewriter.getStringAttr(activation->opName), input,
                    input.getType())
            ->getResult(0);
      });
      explainer.count(activation->counter);
      return success();
    }
    if (!resembles)
      return failure();
    return declineRaising(explainer, core, activation->name,
                          "its constants or terms are not those of one");
  }
};
} // namespace

void nn::populateActivationPatterns(RewritePatternSet &patterns,
                                    Explainer &explainer) {
  patterns.add<RaiseActivation>(patterns.getContext(), explainer);
}
