//===- Piecewise.cpp - Pads and concatenations in one pass ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// As copies, these would visit each cache line of their result several times.
// The body that replaces them chooses a source by comparing its indices, and
// nn-schedule-loops cuts the loop there. It reads element 0 of a source that it
// does not choose, so no source may be empty.
//
//===----------------------------------------------------------------------===//

#include "CodeGen/Loops/Piecewise.h"

#include "CodeGen/Loops/LoopNest.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

using namespace mlir;
using namespace mlir::nn;

namespace {
/// A tensor, and where in the result it starts.
struct Piece {
  Value tensor;
  SmallVector<int64_t> starts;
};
} // namespace

/// Replaces `op`, whose result has `pieces`. Elsewhere it has `filler`, if any.
static void replaceByPieces(Operation *op, ArrayRef<Piece> pieces, Value filler,
                            RewriterBase &rewriter) {
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  auto buildBody = [&](OpBuilder &builder, Location loc, ValueRange) {
    ImplicitLocOpBuilder b(loc, builder);
    auto constant = [&](int64_t value) -> Value {
      return arith::ConstantOp::create(b, b.getIndexAttr(value));
    };
    Value yes = arith::ConstantOp::create(b, b.getBoolAttr(true));
    // Neighbours share the comparison between them.
    DenseMap<std::pair<int64_t, int64_t>, Value> comparisons;
    auto isBelow = [&](int64_t dim, int64_t bound) {
      Value &result = comparisons[{dim, bound}];
      if (!result)
        result = arith::CmpIOp::create(b, arith::CmpIPredicate::slt,
                                       linalg::IndexOp::create(b, dim),
                                       constant(bound));
      return result;
    };
    Value result = filler;
    for (const Piece &piece : pieces) {
      SmallVector<Value> indices;
      Value isChosen = yes;
      for (int64_t dim : llvm::seq(type.getRank())) {
        int64_t begin = piece.starts[dim];
        int64_t end =
            begin + cast<ShapedType>(piece.tensor.getType()).getDimSize(dim);
        Value index = b.createOrFold<arith::SubIOp>(
            linalg::IndexOp::create(b, dim), constant(begin));
        Value isWithin = end < type.getDimSize(dim) ? isBelow(dim, end) : yes;
        if (begin > 0)
          isWithin = b.createOrFold<arith::AndIOp>(
              arith::XOrIOp::create(b, isBelow(dim, begin), yes), isWithin);
        indices.push_back(
            b.createOrFold<arith::SelectOp>(isWithin, index, constant(0)));
        isChosen = b.createOrFold<arith::AndIOp>(isWithin, isChosen);
      }
      Value element = tensor::ExtractOp::create(b, piece.tensor, indices);
      result = result ? arith::SelectOp::create(b, isChosen, element, result)
                      : element;
    }
    linalg::YieldOp::create(b, result);
  };
  rewriter.setInsertionPoint(op);
  Value room =
      tensor::EmptyOp::create(rewriter, op->getLoc(), type, ValueRange());
  rewriter.replaceOpWithNewOp<linalg::GenericOp>(
      op, type, ValueRange(), room,
      rewriter.getMultiDimIdentityMap(type.getRank()),
      SmallVector<utils::IteratorType>(type.getRank(),
                                       utils::IteratorType::parallel),
      buildBody);
}

static bool hasKnownElements(Type type) {
  auto tensor = cast<RankedTensorType>(type);
  return tensor.hasStaticShape() && tensor.getNumElements() > 0;
}

static void generalize(tensor::PadOp op, RewriterBase &rewriter) {
  Value filler = op.getConstantPaddingValue();
  if (filler && filler.getParentBlock() != op.getBody() &&
      op.getLow().empty() && hasKnownElements(op.getSourceType()) &&
      hasKnownElements(op.getType()))
    replaceByPieces(op,
                    Piece{op.getSource(), llvm::to_vector(op.getStaticLow())},
                    filler, rewriter);
}

static void generalize(tensor::ConcatOp op, RewriterBase &rewriter) {
  RankedTensorType type = op.getType();
  if (!hasKnownElements(type) ||
      !llvm::all_of(op->getOperandTypes(), hasKnownElements) ||
      static_cast<int64_t>(op.getDim()) != type.getRank() - 1 ||
      type.getNumElements() == type.getShape().back() ||
      (type.getShape().back() > kMaxUnrolled &&
       op.getInputs().size() > kMaxCuts + 1))
    return;
  SmallVector<Piece> pieces;
  SmallVector<int64_t> starts(type.getRank(), 0);
  for (Value input : op.getInputs()) {
    pieces.push_back({input, starts});
    starts.back() += cast<ShapedType>(input.getType()).getShape().back();
  }
  replaceByPieces(op, pieces, /*filler=*/nullptr, rewriter);
}

void nn::generalizePiecewiseOps(Operation *root, RewriterBase &rewriter) {
  root->walk([&](Operation *op) {
    if (auto pad = dyn_cast<tensor::PadOp>(op))
      generalize(pad, rewriter);
    else if (auto concat = dyn_cast<tensor::ConcatOp>(op))
      generalize(concat, rewriter);
  });
}
