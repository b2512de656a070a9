//===- Loops.cpp - Where a generated loop beats a kernel ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/Loops.h"

#include "Dialect/NN/Inference.h"
#include "Dialect/NN/Sizes/SizeAnalysis.h"
#include "Target/CPU/NativeKernels.h"
#include "Target/CPU/Rates.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nn;

using Advantage = std::optional<StringRef>;

/// The fewest elements that are worth compiling a loop for.
static constexpr int64_t kManyElements = 1 << 14;
/// A row of up to this many elements leaves most of a kernel's time to
/// overhead.
static constexpr int64_t kShortRow = 15;
/// LLVM unrolls a row of up to this many, and vectorises across the rows.
static constexpr int64_t kNarrow = 8;

FailureOr<Devices> nn::parseCpu(ArrayRef<std::string> names, Location loc) {
  FailureOr<Devices> listed = Devices::parse(names, loc);
  if (succeeded(listed) && listed->hasGPU())
    return Devices::parse(ArrayRef<std::string>(), loc);
  return listed;
}

std::optional<PlanarConv> PlanarConv::get(Operation *op, const Product &product,
                                          Isa vectorIsa) {
  // With more channels than these on both sides, a kernel fills its vectors.
  constexpr int64_t kFewChannels = 8;
  // Loops should not be compiled for a small gain, or on a doubtful estimate.
  constexpr double kStartCost = 7e4, kMargin = 1.2;
  // A pass over an image in the cache, for each byte.
  constexpr double kPassCost = 0.2;
  const Window &window = product.window;
  int64_t step = window.strides.back();
  if (!isa<ConvOp, FusedConvOp>(op) || !hasPlainF32Types(op) ||
      vectorIsa == Isa::Generic || step > kMaxVectorStep ||
      std::min(product.groupInputs, product.groupOutputs) > kFewChannels)
    return std::nullopt;

  auto count = [&](ArrayRef<int64_t> sizes) {
    double elements = product.batch * static_cast<double>(product.groups);
    for (int64_t size : sizes)
      elements *= static_cast<double>(size);
    return elements;
  };
  auto inputs = static_cast<double>(product.groupInputs);
  auto outputs = static_cast<double>(product.groupOutputs);
  double terms = inputs * static_cast<double>(computeProduct(window.kernel));
  if (count(product.outputSizes) * outputs * terms < kManyElements &&
      !hasOpenSizes(op))
    return std::nullopt;
  SmallVector<int64_t, 3> vectors = product.outputSizes;
  vectors.back() =
      llvm::divideCeilSigned(vectors.back(), getVectorWidth(vectorIsa));
  double multiplies = count(vectors) * outputs * terms;
  // A vector takes `step` unaligned loads. A few filters share it, or else the
  // windows of a few rows.
  double sharers = std::min(outputs, step > 2 ? 12.0 : 6.0);
  if (outputs == 1 && window.getRank() > 1 && window.kernel.end()[-2] > 1)
    sharers = 2;
  double loads = 3 * static_cast<double>(step) / sharers;
  double read = count(product.inputSizes) * inputs * sizeof(float);
  double written = count(product.outputSizes) * outputs * sizeof(float);
  // The input is padded first, and post-ops follow.
  double passes = read * (window.isPadded() ? 3 : 1) + written * 3;
  double loops = kMargin * (kStartCost + multiplies * std::max(1.2, loads) +
                            passes * kPassCost);

  auto estimate = [&](DataFormat format) {
    return estimateCost(
        product.getWorkload({format}, getVectorWidth(vectorIsa)), vectorIsa);
  };
  // oneDNN's rates for planes were fitted to many channels. In truth it
  // transposes them, unless the layer is a matmul of more than a few rows.
  constexpr int64_t kLeastRows = 4;
  double primitive = estimate(DataFormat::NCHW);
  if (!product.isPointwise() || product.groups > 1 || window.isPadded() ||
      product.groupInputs < kLeastRows)
    primitive =
        std::max(primitive, estimate(DataFormat::NHWC) + read + written);
  return PlanarConv{loops < primitive, std::min(loops, primitive)};
}

template <typename Op>
static Advantage judgePooling(Op op) {
  constexpr int64_t kFew = 8;
  ImageShape result(op, op.getDataFormat());
  auto isFew = [](int64_t size) {
    return ShapedType::isStatic(size) && size < kFew;
  };
  if (isFew(result.channels))
    return "a kernel would fill few lanes with so few channels";
  int64_t width = result.spatial.back();
  if (op.getDataFormat() == DataFormat::NCHW && (width == 1 || !isFew(width)))
    return "a loop pools planes as they lie, and oneDNN would transpose them";
  return std::nullopt;
}

static Advantage judgeRows(Value value, size_t axis, int64_t longest,
                           SizeAnalysis &sizes) {
  SizeVector shape = sizes.getShape(value);
  if (!Size::product(ArrayRef(shape).drop_front(axis)).isAtMost(longest))
    return std::nullopt;
  return "a loop is faster than a kernel on such short rows";
}

template <typename Op>
static Advantage judgeMatmul(Op op, SizeAnalysis &sizes) {
  SizeVector lhs = sizes.getShape(op.getLhs());
  if (op.getTransposeRhs() || !lhs.back().isAtMost(kNarrow) ||
      !lhs.end()[-2].isAtMost(kNarrow) ||
      op.getType().getShape().back() < kManyElements / kNarrow)
    return std::nullopt;
  return "a loop is faster than a kernel at mixing a few long rows";
}

static Advantage judgeTranspose(TransposeOp op, SizeAnalysis &sizes) {
  SizeVector shape = sizes.getShape(op.getInput());
  auto order = llvm::filter_to_vector(
      op.getPermutation(), [&](int64_t dim) { return shape[dim] != 1; });
  SmallVector<int64_t> sorted(order.begin(), order.end());
  llvm::sort(sorted);
  // Multiplies the last of `dims`, as long as they are neighbours in `other`
  // too.
  auto measureRun = [&](ArrayRef<int64_t> dims, ArrayRef<int64_t> other) {
    Size run = 1;
    for (const int64_t *at = llvm::find(other, dims.back());
         !dims.empty() && *at == dims.back(); --at) {
      run *= shape[dims.consume_back()];
      if (at == other.begin())
        break;
    }
    return run;
  };
  // A native convolution reads the planes of an image by itself.
  if (order.empty() ||
      llvm::any_of(op->getUsers(),
                   [](Operation *user) { return getTile(user) == kDirect; }) ||
      !(measureRun(order, sorted).isAtMost(kNarrow) ||
        measureRun(sorted, order).isAtMost(kNarrow)))
    return std::nullopt;
  return "a loop is faster than oneDNN at interleaving so few elements";
}

static Advantage judgeConcat(ConcatOp op, SizeAnalysis &sizes) {
  constexpr int64_t kShortPiece = 64;
  SizeVector shape = sizes.getShape(op);
  Size row = Size::product(ArrayRef(shape).drop_front(op.getAxis()));
  // Kernels may compute their pieces in place, and then nothing is copied.
  auto isInPlace = [](Value piece) {
    Operation *producer = piece.getDefiningOp();
    return producer && producer->getName().getDialectNamespace() == "native";
  };
  if (!row.isAtMost(kShortPiece *
                    static_cast<int64_t>(op.getInputs().size())) ||
      !(op.getType().hasStaticShape() || row.isAtMost(kShortRow)) ||
      Size::product(ArrayRef(shape).take_front(op.getAxis())) == 1 ||
      (!row.isAtMost(kNarrow - 1) && llvm::any_of(op.getInputs(), isInPlace)))
    return std::nullopt;
  return "a loop is faster than oneDNN at joining such short rows";
}

static Advantage judgeElementwise(Operation *op) {
  RankedTensorType type = getTensorType(op->getResult(0));
  auto staysLoop = [&](Value operand) {
    Operation *producer = operand.getDefiningOp();
    return isa_and_present<BiasAddOp, ElementwiseOpInterface>(producer) &&
           operand.hasOneUse() && operand.getType() == type &&
           producer->getBlock() == op->getBlock();
  };
  if (!type.hasStaticShape())
    return std::nullopt;
  if (llvm::any_of(op->getOperands(), staysLoop))
    return "it joins the loop that computes its operand";
  // A kernel's chain cannot go on into a divisor, as in `x / (1 + abs(x))`.
  constexpr int kMaxLinks = 4;
  for (int link = 0; link < kMaxLinks && op->hasOneUse(); ++link) {
    OpOperand &use = *op->use_begin();
    op = use.getOwner();
    if (!isa<ElementwiseOpInterface>(op) || op->getResult(0).getType() != type)
      break;
    if (isa<DivOp, SubOp>(op) && use.getOperandNumber() == 1)
      return "one loop computes a chain that kernels would need two passes for";
  }
  return std::nullopt;
}

bool nn::loopsBroadcastFaster(ArrayRef<Size> shape, int64_t axis) {
  Size elements = Size::product(shape),
       inner = Size::product(shape.drop_front(axis + 1));
  return elements.isStatic()
             ? elements.getStatic() >= kManyElements
             : (inner == 1 ? shape[axis] : inner).isAtMost(kShortRow);
}

Advantage nn::findLoopAdvantage(Operation *op, SizeAnalysis &sizes) {
  if (op->getNumOperands() == 0 || op->getNumResults() == 0 || getBlock(op))
    return std::nullopt;
  // With open sizes, oneDNN would itself generate code for each new one.
  auto isLarge = [&](Value value) {
    return isa<RankedTensorType>(value.getType()) &&
           !sizes.getNumElements(value).isAtMost(kManyElements - 1);
  };
  if (!isLarge(op->getOperand(0)) && !isLarge(op->getResult(0)))
    return std::nullopt;
  return TypeSwitch<Operation *, Advantage>(op)
      .Case<AvgPoolOp, MaxPoolOp>([](auto pool) { return judgePooling(pool); })
      .Case<LayerNormOp, RmsNormOp>([&](auto norm) {
        return judgeRows(norm.getInput(), norm.getAxis(), kShortRow, sizes);
      })
      .Case([&](SoftmaxOp softmax) -> Advantage {
        Size inner = Size::product(ArrayRef<Size>(sizes.getShape(softmax))
                                       .drop_front(softmax.getAxis() + 1));
        if (inner.isAtMost(kNarrow) && inner != 1)
          return "a kernel would fill few lanes with so few columns";
        // oneDNN's kernel has three passes over a row to start.
        constexpr int64_t kShortSoftmax = 63;
        return judgeRows(softmax.getInput(), softmax.getAxis(),
                         softmax.getType().hasStaticShape() ? kShortSoftmax
                                                            : kShortRow,
                         sizes);
      })
      .Case<MatmulOp, FusedMatmulOp>(
          [&](auto matmul) { return judgeMatmul(matmul, sizes); })
      .Case([&](TransposeOp transpose) {
        return judgeTranspose(transpose, sizes);
      })
      .Case([&](ConcatOp concat) { return judgeConcat(concat, sizes); })
      .Case<BiasAddOp, ElementwiseOpInterface>(
          [&](auto) { return judgeElementwise(op); })
      .Default([](Operation *) { return std::nullopt; });
}
