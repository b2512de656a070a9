//===- EarlySlicing.cpp - Compute only the rows that are read -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A classifier reads one token of its last layer, and a strided pointwise
// convolution one pixel in four. Such a selection moves to the operands of each
// op that can compute those elements without the others.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Builders.h"
#include "Dialect/NN/Inference.h"
#include "Dialect/NN/Window.h"
#include "Target/Kernel.h"
#include "Transforms/Fusion/Patterns.h"
#include "Transforms/Simplify/Merging.h"
#include "Transforms/Simplify/Reshapes.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nn;

namespace {
/// Evenly spaced elements along one dimension.
struct Cut {
  bool operator==(const Cut &other) const {
    return start == other.start && count == other.count && step == other.step;
  }

  Size start;
  int64_t count, step;
};

/// Has an entry for each dimension, which is empty if all of it is read.
using Cuts = SmallVector<std::optional<Cut>, 4>;

/// What an op reads of each operand. An operand with no entries is left alone.
using OperandCuts = SmallVector<Cuts, 4>;
} // namespace

static bool hasCut(ArrayRef<std::optional<Cut>> cuts) {
  return llvm::any_of(cuts, std::mem_fn(&std::optional<Cut>::has_value));
}

static std::optional<Window> getConvWindow(Operation *op) {
  return TypeSwitch<Operation *, std::optional<Window>>(op)
      .Case<ConvOp, FusedConvOp>(
          [](auto conv) { return Window::getForConv(conv); })
      .Default([](Operation *) { return std::nullopt; });
}

static bool readsSinglePixels(const Window &window) {
  return !window.isPadded() &&
         llvm::all_of(window.kernel, [](int64_t taps) { return taps == 1; });
}

static int64_t getFirstSpatialDimOf(Operation *conv) {
  return getFirstSpatialDim(
      cast<LayoutSensitiveOpInterface>(conv).getDataFormat());
}

static void setConvStrides(Operation *op, ArrayRef<int64_t> strides) {
  TypeSwitch<Operation *>(op).Case<ConvOp, FusedConvOp>(
      [&](auto conv) { conv.setStrides(strides); });
  forgetKernelChoice(op);
}

//===----------------------------------------------------------------------===//
// What users read
//===----------------------------------------------------------------------===//

static std::optional<Cuts> getSlicedPart(SliceOp op, SizeAnalysis &sizes) {
  auto lists = cast<SizedOpInterface>(*op);
  Cuts cuts;
  for (auto [full, start, count, step] : llvm::zip(
           sizes.getShape(op.getInput()), sizes.get(lists.getList("starts")),
           sizes.getShape(op), op.getSteps())) {
    if (count == full && step == 1)
      cuts.emplace_back();
    else if (count.getStatic() > 0 && step > 0 && !start.dependsOnData())
      cuts.push_back(Cut{start, count.getStatic(), step});
    else
      return std::nullopt;
  }
  return cuts;
}

/// Returns what a user reads, if it is a slice or a pointwise convolution.
static std::optional<Cuts> getPartRead(OpOperand &use, SizeAnalysis &sizes) {
  Operation *user = use.getOwner();
  if (auto slice = dyn_cast<SliceOp>(user))
    return getSlicedPart(slice, sizes);
  std::optional<Window> window = getConvWindow(user);
  if (!window || use.getOperandNumber() != 0 || !readsSinglePixels(*window) ||
      getBlock(user))
    return std::nullopt;
  ArrayRef<int64_t> shape = getTensorType(user->getResult(0)).getShape();
  Cuts cuts(shape.size());
  int64_t dim = getFirstSpatialDimOf(user);
  for (int64_t stride : window->strides) {
    if (shape[dim] < 1 && stride > 1)
      return std::nullopt;
    if (stride > 1)
      cuts[dim] = Cut{0, shape[dim], stride};
    ++dim;
  }
  return cuts;
}

/// Returns the share of the elements of `value` that `cuts` typically keep.
static double getKeptShare(Value value, const Cuts &cuts, SizeAnalysis &sizes) {
  double share = 1;
  for (auto [cut, full] : llvm::zip(cuts, sizes.getTypicalShape(value)))
    if (cut)
      share *= static_cast<double>(cut->count) / static_cast<double>(full);
  return share;
}

//===----------------------------------------------------------------------===//
// What producers need
//===----------------------------------------------------------------------===//

/// Returns the cuts of an operand that broadcasts to the result. Its last
/// `summed` dimensions are not the result's, and stay whole.
static Cuts broadcastCuts(Value operand, const Cuts &cuts, size_t summed = 0) {
  ArrayRef<int64_t> shape = getTensorType(operand).getShape();
  Cuts own(cuts.end() - shape.size(), cuts.end());
  for (size_t dim : llvm::seq(shape.size()))
    if (shape[dim] == 1 || dim + summed >= shape.size())
      own[dim].reset();
  return own;
}

/// The first operand has a row for each of the result's, and the next
/// `matrices` are read whole for each row. Any others broadcast.
static std::optional<OperandCuts> cutRows(Operation *op, const Cuts &cuts,
                                          unsigned matrices) {
  if (cuts.back())
    return std::nullopt;
  return llvm::map_to_vector<4>(op->getOpOperands(), [&](OpOperand &operand) {
    unsigned number = operand.getOperandNumber();
    return broadcastCuts(operand.get(), cuts,
                         number > 0 && number <= matrices ? 2 : 1);
  });
}

/// A convolution takes a selection into its strides, and keeps its input.
template <typename Op>
static std::optional<OperandCuts> cutPixels(Op op, const Cuts &cuts) {
  Window window = Window::getForConv(op);
  int64_t first = getFirstSpatialDimOf(op), spacing = 1;
  for (auto [dim, cut] : llvm::enumerate(cuts)) {
    if (!cut)
      continue;
    size_t axis = dim - first;
    int64_t full = op.getType().getDimSize(dim);
    if (axis >= window.getRank() || cut->start != 0 || full < 1 ||
        cut->count != llvm::divideCeilSigned(full, cut->step) ||
        cut->step > Window::kMaxValue / window.strides[axis])
      return std::nullopt;
    spacing *= cut->step;
  }
  // A stride rules out Winograd's algorithm, which saves about this factor.
  constexpr int64_t kWinogradGain = 4;
  if (getBlock(op) || (spacing < kWinogradGain && !readsSinglePixels(window)))
    return std::nullopt;
  OperandCuts operands(op->getNumOperands());
  if constexpr (std::is_same_v<Op, FusedConvOp>)
    for (OpOperand &operand : op.getPostOperandsMutable())
      operands[operand.getOperandNumber()] = broadcastCuts(operand.get(), cuts);
  return operands;
}

/// Each dimension with a cut must come through the reshape as it is.
static std::optional<OperandCuts> cutReshaped(ReshapeOp op, const Cuts &cuts,
                                              SizeAnalysis &sizes) {
  SizeVector from = sizes.getShape(op.getInput()), to = sizes.getShape(op);
  Cuts own(from.size());
  for (size_t dim : llvm::seq(to.size())) {
    if (!cuts[dim])
      continue;
    auto candidates = llvm::seq(from.size());
    auto source = llvm::find_if(candidates, [&](size_t candidate) {
      return !own[candidate] && from[candidate] == to[dim] &&
             Size::product(ArrayRef(from).take_front(candidate)) ==
                 Size::product(ArrayRef(to).take_front(dim));
    });
    if (source == candidates.end())
      return std::nullopt;
    own[*source] = cuts[dim];
  }
  return OperandCuts{own};
}

/// Returns nothing if `op` cannot compute just that part of its result.
static std::optional<OperandCuts>
getOperandCuts(Operation *op, const Cuts &cuts, SizeAnalysis &sizes) {
  using Result = std::optional<OperandCuts>;
  return TypeSwitch<Operation *, Result>(op)
      .Case<ElementwiseOpInterface, SelectOp>([&](auto) {
        return llvm::map_to_vector<4>(op->getOperands(), [&](Value operand) {
          return broadcastCuts(operand, cuts);
        });
      })
      .Case<LayerNormOp, RmsNormOp>([&](auto norm) -> Result {
        if (hasCut(ArrayRef(cuts).drop_front(norm.getAxis())))
          return std::nullopt;
        OperandCuts operands(op->getNumOperands());
        operands.front() = cuts;
        return operands;
      })
      .Case<MatmulOp, FusedMatmulOp>([&](auto matmul) {
        return matmul.getTransposeLhs() ? std::nullopt
                                        : cutRows(op, cuts, /*matrices=*/1);
      })
      .Case([&](AttentionOp) { return cutRows(op, cuts, /*matrices=*/2); })
      .Case<ConvOp, FusedConvOp>(
          [&](auto conv) { return cutPixels(conv, cuts); })
      .Case(
          [&](ReshapeOp reshape) { return cutReshaped(reshape, cuts, sizes); })
      .Case([&](TransposeOp transpose) {
        Cuts own(cuts.size());
        for (auto [cut, source] : llvm::zip(cuts, transpose.getPermutation()))
          own[source] = cut;
        return OperandCuts{own};
      })
      .Default([](Operation *) { return std::nullopt; });
}

/// Returns whether the cuts would reach an op that computes. To move them past
/// reshapes and transposes alone gains nothing.
static bool savesWork(Operation *op, Cuts cuts, SizeAnalysis &sizes) {
  while (op) {
    std::optional<OperandCuts> operands = getOperandCuts(op, cuts, sizes);
    // An integer kernel must see the dequantisation of its input.
    if (!operands || op->getOperand(0).getDefiningOp<DequantizeOp>())
      return false;
    if (!isa<ReshapeOp, TransposeOp>(op))
      return true;
    cuts = operands->front();
    op = op->getOperand(0).getDefiningOp();
  }
  return false;
}

//===----------------------------------------------------------------------===//
// Rewriting
//===----------------------------------------------------------------------===//

static Value createCut(RewriterBase &rewriter, SizeAnalysis &sizes,
                       Location loc, Value value, const Cuts &cuts) {
  if (!hasCut(cuts))
    return value;
  SizeVector starts;
  SmallVector<int64_t> counts, steps;
  for (const std::optional<Cut> &cut : cuts) {
    starts.push_back(cut ? cut->start : 0);
    counts.push_back(cut ? cut->count : SliceOp::kWhole);
    steps.push_back(cut ? cut->step : 1);
  }
  MixedSizes mixed = sizes.split(rewriter, loc, starts);
  return createOrEvaluate<SliceOp>(rewriter, loc, value, mixed.values,
                                   mixed.entries, counts, steps);
}

/// Creates the op that computes only `cuts` of `op`'s result.
static Value createNarrowed(RewriterBase &rewriter, SizeAnalysis &sizes,
                            Location loc, Operation *op, const Cuts &cuts) {
  SmallVector<Value, 4> operands;
  if (std::optional<OperandCuts> parts = getOperandCuts(op, cuts, sizes))
    for (auto [operand, part] : llvm::zip(op->getOperands(), *parts))
      operands.push_back(createCut(rewriter, sizes, loc, operand, part));
  RankedTensorType type = getTensorType(op->getResult(0));
  SizeVector shape = sizes.getShape(op->getResult(0));
  SmallVector<int64_t> dims(type.getShape());
  for (auto [cut, size, dim] : llvm::zip(cuts, shape, dims))
    if (cut)
      size = dim = cut->count;
  if (isa<ReshapeOp>(op))
    return createReshape(rewriter, sizes, op->getLoc(), operands.front(),
                         shape);

  Operation *narrowed = op->clone();
  narrowed->setOperands(operands);
  narrowed->getResult(0).setType(type.clone(dims));
  if (std::optional<Window> window = getConvWindow(op)) {
    for (auto [stride, cut] : llvm::zip(
             window->strides, llvm::drop_begin(cuts, getFirstSpatialDimOf(op))))
      stride *= cut ? cut->step : 1;
    setConvStrides(narrowed, window->strides);
  }
  return rewriter.insert(narrowed)->getResult(0);
}

namespace {
template <typename Op>
struct SliceFirst : SizedPattern<Op> {
  using SizedPattern<Op>::SizedPattern;

  LogicalResult rewriteSized(Op anchor, PatternRewriter &rewriter,
                             SizeAnalysis &sizes) const override {
    Value whole = anchor.getInput();
    Operation *producer = whole.getDefiningOp();
    if (!producer || !isa<FloatType>(getElementTypeOrSelf(whole)))
      return failure();
    // Each operand gets a slice of its own, which must be repaid.
    constexpr double kMaxShare = 0.5;
    std::optional<Cuts> cuts = getPartRead(anchor.getInputMutable(), sizes);
    if (!cuts || getKeptShare(whole, *cuts, sizes) > kMaxShare ||
        !savesWork(producer, *cuts, sizes))
      return failure();
    for (OpOperand &use : whole.getUses())
      if (checkSamePlace(producer, use.getOwner()) ||
          getPartRead(use, sizes) != cuts)
        return failure();

    Value part;
    buildInPlaceOf(rewriter, producer, [&] {
      part = createNarrowed(rewriter, sizes, anchor.getLoc(), producer, *cuts);
    });
    for (Operation *user : llvm::to_vector(whole.getUsers())) {
      if (isa<SliceOp>(user)) {
        forwardValue(rewriter, user->getResult(0), part);
        rewriter.eraseOp(user);
        continue;
      }
      rewriter.modifyOpInPlace(user, [&] {
        user->setOperand(0, part);
        setConvStrides(user, SmallVector<int64_t>(cuts->size() - 2, 1));
      });
    }
    rewriter.eraseOp(producer);
    this->explainer.count("ops narrowed to the part that is read");
    return success();
  }
};
} // namespace

void nn::populateEarlySlicingPatterns(RewritePatternSet &patterns,
                                      Explainer &explainer) {
  patterns
      .add<SliceFirst<SliceOp>, SliceFirst<ConvOp>, SliceFirst<FusedConvOp>>(
          patterns.getContext(), explainer);
}
