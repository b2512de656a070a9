//===- Elementwise.cpp - Chains of elementwise ops ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The first op of a chain becomes a primitive, and the others its post-ops, so
// that a batch norm and its activation make one pass over memory. oneDNN is
// fast if each further operand is full, a scalar, or a vector along one axis
// that the whole chain shares. Narrower floats are left to linalg, which widens
// them in registers.
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToDNNL/Patterns.h"
#include "Dialect/NN/Inference.h"
#include "Target/Kernel.h"

using namespace mlir;
using namespace mlir::nn;
using to_dnnl::Context;

namespace {
struct Link {
  Operation *op;
  dnnl::PostOpAttr function;
  /// The second operand of a binary function.
  Value operand = {};
  /// Set if `operand` is a vector along this axis.
  std::optional<int64_t> axis = std::nullopt;
};
} // namespace

/// Describes `op` as a function of `value`, whose shape it must keep.
static std::optional<Link> matchLink(Operation *op, Value value,
                                     SizeAnalysis &sizes) {
  if (!isa<ElementwiseOpInterface, BiasAddOp>(op) || !hasF32Types(op) ||
      to_dnnl::wouldLoseNaN(op) || to_dnnl::isBetweenIntegers(op) ||
      op->getResult(0).getType() != value.getType())
    return std::nullopt;
  RankedTensorType type = getTensorType(value);
  if (auto biasAdd = dyn_cast<BiasAddOp>(op))
    return Link{
        op, getPostOp(ScalarFnAttr::get(op->getContext(), ScalarKind::Add, {})),
        biasAdd.getBias(),
        getChannelDim(biasAdd.getDataFormat(), type.getRank())};

  Link link{op, getPostOp(cast<ElementwiseOpInterface>(op).getScalarFn())};
  bool isFirst = op->getOperand(0) == value;
  if (!link.function || (!isFirst && !isa<AddOp, MulOp>(op)))
    return std::nullopt;
  if (!link.function.isBinary())
    return link;
  link.operand = op->getOperand(isFirst ? 1 : 0);
  SizeVector full = sizes.getShape(value);
  SizeVector other = getShapeWithin(link.operand, full);
  Size elements = Size::product(other);
  if (elements == 1 || elements == Size::product(full))
    return link;
  const Size *size = llvm::find(other, elements);
  if (size == other.end())
    return std::nullopt;
  link.axis = type.getRank() - (other.end() - size);
  return link;
}

static bool isFasterInLoop(const Link &link, SizeAnalysis &sizes) {
  return link.axis && !getBlock(link.op) &&
         loopsBroadcastFaster(sizes.getShape(link.op->getResult(0)),
                              *link.axis);
}

/// Returns the reason why matchLink fails on `op` for each of its operands.
static std::string explainNoLink(Operation *op) {
  if (!hasF32Types(op))
    return checkTypes(op).value_or("only f32 is given to oneDNN's chains");
  if (to_dnnl::wouldLoseNaN(op))
    return to_dnnl::kLosesNaN.str();
  if (to_dnnl::isBetweenIntegers(op))
    return "one loop also converts its quantised integers";
  auto elementwise = dyn_cast<ElementwiseOpInterface>(op);
  if (elementwise && !getPostOp(elementwise.getScalarFn()))
    return "no kernel computes this function as it is defined";
  return "oneDNN has only a reference kernel for such a broadcast";
}

/// Sees a tensor of `elements` as [outer, channels, inner] around `axis` of
/// `full`, or as a vector if there is no axis.
static View getView(const Size &elements, ArrayRef<Size> full,
                    std::optional<int64_t> axis) {
  if (!axis)
    return View::getPlain(elements);
  SizeVector dims = {Size::product(full.take_front(*axis)), full[*axis],
                     Size::product(full.drop_front(*axis + 1))};
  bool isChannelsLast = dims.back() == 1;
  if (elements != Size::product(full))
    dims = {1, elements, 1};
  else if (isChannelsLast)
    std::swap(dims.front(), dims.back());
  View view = View::getPlain(dims);
  if (isChannelsLast)
    view.order = "acb";
  return view;
}

/// Sees a tensor as an image like `full`, or as a vector along its channels.
static View getImageView(ArrayRef<Size> shape, ArrayRef<Size> full) {
  if (shape == full)
    return View::getImage(full, DataFormat::NCHW);
  SizeVector dims(full.size(), 1);
  dims[1] = Size::product(shape);
  View view = View::getPlain(dims);
  // Beside blocked tensors, oneDNN has only a reference kernel for a plain
  // vector.
  view.isImage = dims[1] != 1;
  return view;
}

namespace {
class ConvertChain : public RewritePattern {
public:
  ConvertChain(MLIRContext *mlirContext, const Context &context,
               size_t maxPostOps)
      : RewritePattern(MatchAnyOpTypeTag(), /*benefit=*/1, mlirContext),
        context(context), maxPostOps(maxPostOps) {}

  LogicalResult matchAndRewrite(Operation *op,
                                PatternRewriter &rewriter) const override {
    if (!isa_and_present<NNDialect>(op->getDialect()))
      return failure();
    SizeAnalysis &sizes = context.at(op).sizes;
    if (!isa<ElementwiseOpInterface, BiasAddOp>(op) || isa<ReluGradOp>(op))
      return failure();
    if (std::optional<StringRef> reason = findLoopAdvantage(op, sizes))
      return rewriter.notifyMatchFailure(op, *reason);
    for (Value input : op->getOperands()) {
      std::optional<Link> head = matchLink(op, input, sizes);
      if (head && isFasterInLoop(*head, sizes))
        return rewriter.notifyMatchFailure(
            op, "a loop is faster than oneDNN at this broadcast");
      if (head)
        return convert(input, *head, rewriter, sizes);
    }
    return rewriter.notifyMatchFailure(op, explainNoLink(op));
  }

private:
  LogicalResult convert(Value input, const Link &head,
                        PatternRewriter &rewriter, SizeAnalysis &sizes) const {
    SmallVector<Link> chain = {head};
    std::optional<int64_t> axis = head.axis;
    while (chain.size() <= maxPostOps && chain.back().op->hasOneUse()) {
      Operation *user = *chain.back().op->user_begin();
      std::optional<Link> link =
          matchLink(user, chain.back().op->getResult(0), sizes);
      if (!link || isFasterInLoop(*link, sizes) ||
          user->getBlock() != head.op->getBlock() ||
          getBlock(user) != getBlock(head.op) ||
          (axis && link->axis && axis != link->axis))
        break;
      axis = axis ? axis : link->axis;
      chain.push_back(*link);
    }

    SizeVector full = sizes.getShape(input);
    // A bias is a vector along the channels, wherever those are.
    auto getShape = [&](const Link &link) {
      return isa<BiasAddOp>(link.op) ? SizeVector{full[*link.axis]}
                                     : getShapeWithin(link.operand, full);
    };
    bool isBlocked =
        getBlock(head.op) && full.size() >= 3 && axis.value_or(1) == 1 &&
        llvm::all_of(chain, [&](const Link &link) {
          return !link.operand || link.axis || getShape(link) == full ||
                 Size::product(getShape(link)) == 1;
        });
    auto view = [&](ArrayRef<Size> shape) {
      return isBlocked ? getImageView(shape, full)
                       : getView(Size::product(shape), full, axis);
    };
    PrimitiveBuilder builder(
        rewriter, sizes, llvm::map_to_vector(chain, std::mem_fn(&Link::op)));
    if (head.operand)
      builder.addInput("src0", input, view(full))
          .addInput("src1", head.operand, view(getShape(head)));
    else
      builder.addInput("src", input, view(full))
          .set("alpha", head.function.getAlpha())
          .set("beta", head.function.getBeta());
    for (const Link &link : llvm::drop_begin(chain))
      builder.addPostOp(link.function, link.operand,
                        link.operand ? view(getShape(link)) : View());
    builder.setAlgorithm(head.function.getAlgorithm())
        .addOutput("dst", input, view(full));
    return head.operand ? builder.replace<dnnl::BinaryOp>()
                        : builder.replace<dnnl::EltwiseOp>();
  }

  const Context &context;
  size_t maxPostOps;
};
} // namespace

static LogicalResult convertReluGrad(ReluGradOp op, PatternRewriter &rewriter,
                                     const Context &context) {
  if (op.getLhs().getType() != op.getRhs().getType())
    return rewriter.notifyMatchFailure(op, "an operand broadcasts");
  if (to_dnnl::wouldLoseNaN(op))
    return rewriter.notifyMatchFailure(op, to_dnnl::kLosesNaN);
  View view = View::getPlain(context.sizes.getNumElements(op));
  return PrimitiveBuilder(rewriter, context.sizes, op)
      .addInput("src", op.getLhs(), view)
      .addInput("diff_dst", op.getRhs(), view)
      .addOutput("diff_src", op, view)
      .replace<dnnl::ReluBackwardOp>();
}

void nn::to_dnnl::populateElementwisePatterns(RewritePatternSet &patterns,
                                              const Context &context,
                                              bool chain) {
  patterns.add<ConvertChain>(patterns.getContext(), context,
                             chain ? kMaxPostOps : 0);
  addConversion<ReluGradOp>(patterns, context, convertReluGrad);
}
