//===- Unsigned.cpp - Makes activations unsigned --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

// x86 multiplies unsigned bytes by signed ones. Adding 128 to both an integer
// and its zero point leaves the float that it stands for as it is.

#include "Dialect/NN/Builders.h"
#include "Dialect/NN/Inference.h"
#include "Dialect/NN/Quantization.h"
#include "Transforms/Quantization/Patterns.h"

using namespace mlir;
using namespace mlir::nn;

namespace {
/// The ops that a tensor of signed bytes passes through, from the quantisations
/// that make it to the dequantisations that read it.
struct SignedRegion {
  /// Returns false if anything else makes or reads those bytes.
  bool collect(Value seed);

  SetVector<Value> values;
  SetVector<Operation *> ends;
};
} // namespace

/// Returns the operands whose elements `op` passes on.
static OperandRange getPassedOperands(Operation *op) {
  return op->getOperands().take_front(isa<ConcatOp>(op) ? op->getNumOperands()
                                      : onlySelects(op) ? 1
                                                        : 0);
}

bool SignedRegion::collect(Value seed) {
  // Each quantisation in a region that fails tries it anew.
  constexpr size_t kMaxValues = 256;
  auto enter = [&](Operation *op) {
    if (isa_and_present<DequantizeOp, QuantizeOp>(op)) {
      ends.insert(op);
      return UniformScale::match(op).has_value();
    }
    if (!op || getPassedOperands(op).empty())
      return false;
    values.insert_range(getPassedOperands(op));
    values.insert_range(op->getResults());
    return true;
  };
  values.insert(seed);
  for (size_t next = 0; next < values.size(); ++next) {
    Value value = values[next];
    if (next == kMaxValues || !enter(value.getDefiningOp()) ||
        !llvm::all_of(value.getUsers(), enter))
      return false;
  }
  return true;
}

static Type getUnsignedByte(Builder &builder) {
  return builder.getIntegerType(8, /*isSigned=*/false);
}

namespace {
struct MakeRegionUnsigned : ExplainedPattern<QuantizeOp> {
  using ExplainedPattern::ExplainedPattern;

  LogicalResult rewrite(QuantizeOp op,
                        PatternRewriter &rewriter) const override {
    SignedRegion region;
    if (!op.getTo().isSignlessInteger(8) || !region.collect(op))
      return failure();
    Type byte = getUnsignedByte(rewriter);
    for (Operation *end : region.ends) {
      rewriter.setInsertionPoint(end);
      Value zeroPoint =
          createInteger(rewriter, end->getLoc(), byte,
                        UniformScale::match(end)->zeroPoint - INT8_MIN);
      rewriter.modifyOpInPlace(end, [&] {
        end->setOperands({end->getOperand(0), end->getOperand(1), zeroPoint});
        if (auto quantize = dyn_cast<QuantizeOp>(end))
          quantize.setTo(byte);
      });
    }
    for (Value value : region.values)
      rewriter.modifyOpInPlace(value.getDefiningOp(), [&] {
        value.setType(getTensorType(value).clone(byte));
      });
    explainer.count("tensors of signed bytes made unsigned");
    return success();
  }
};
} // namespace

void nn::populateUnsignedPatterns(RewritePatternSet &patterns,
                                  Explainer &explainer) {
  patterns.add<MakeRegionUnsigned>(patterns.getContext(), explainer);
}
