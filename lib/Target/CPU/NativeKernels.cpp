//===- NativeKernels.cpp - When nnopt's own CPU kernels serve -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/NativeKernels.h"

#include "Dialect/NN/ErrorBound.h"
#include "Dialect/NN/Inference.h"
#include "Dialect/NN/Window.h"
#include "Support/Limits.h"
#include "Support/Winograd.h"
#include "Target/CPU/Steps.h"
#include "Target/CPU/Workload.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nn;

static bool isConstant(Value value) {
  return matchPattern(value, m_Constant());
}

bool nn::isNativeOperand(Value operand, RankedTensorType full,
                         int64_t channelDim) {
  if (isConstant(operand) && getTensorType(operand).getNumElements() == 1)
    return true;
  RankedTensorType type = getTensorType(operand);
  SmallVector<int64_t> own(full.getRank() - type.getRank(), 1);
  llvm::append_range(own, type.getShape());
  // Only a static 1 broadcasts, so any other size is that of `full`.
  auto isRepeated = [&](int64_t dim) {
    return own[dim] == 1 && full.getDimSize(dim) != 1;
  };
  // A matrix is one image, whose rows are its pixels.
  bool hasOnePixel = true, hasAllPixels = true;
  for (int64_t dim : llvm::seq<int64_t>(own.size() > 2, full.getRank())) {
    hasOnePixel &= dim == channelDim || own[dim] == 1;
    hasAllPixels &= dim == channelDim || !isRepeated(dim);
  }
  return !isRepeated(channelDim) && (hasOnePixel || hasAllPixels);
}

bool nn::hasPlainF32Types(Operation *op) {
  auto isPlainF32 = [](Type type) {
    auto tensor = cast<RankedTensorType>(type);
    return tensor.getElementType().isF32() &&
           !llvm::is_contained(tensor.getShape(), 0);
  };
  return llvm::all_of(op->getOperandTypes(), isPlainF32) &&
         llvm::all_of(op->getResultTypes(), isPlainF32);
}

bool nn::hasOpenSizes(Operation *op) {
  auto isOpen = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor && !tensor.hasStaticShape();
  };
  return llvm::any_of(op->getOperandTypes(), isOpen) ||
         llvm::any_of(op->getResultTypes(), isOpen);
}

/// Returns whether native kernels take the types, weights and post-ops of a
/// convolution or matmul.
static bool hasNativeOperands(Operation *op) {
  if (!hasPlainF32Types(op) || !isConstant(op->getOperand(1)))
    return false;
  RankedTensorType type = getTensorType(op->getResult(0));
  int64_t channelDim = type.getRank() - 1;
  if (auto conv = dyn_cast<LayoutSensitiveOpInterface>(op))
    channelDim = getChannelDim(conv.getDataFormat(), type.getRank());
  if (type.isDynamicDim(channelDim))
    return false;
  return TypeSwitch<Operation *, bool>(op)
      .Case<FusedConvOp, FusedMatmulOp>([&](auto fused) {
        return (!fused.getBias() || isConstant(fused.getBias())) &&
               llvm::all_of(
                   fused.getPostOps().template getAsRange<ScalarFnAttr>(),
                   isNativeStep) &&
               llvm::all_of(fused.getPostOperands(), [&](Value operand) {
                 return isNativeOperand(operand, type, channelDim);
               });
      })
      .Default([](auto) { return true; });
}

/// Returns the tile sizes for a dimension of the filter. The more points a
/// transform has, the larger its rounding errors.
static SmallVector<int64_t> getTileSizes(int64_t taps, int64_t maxPoints) {
  if (taps == 1)
    return {1};
  SmallVector<int64_t> sizes;
  for (int64_t size = 2; taps % 2 == 1 && size + taps - 1 <= maxPoints;
       size += 2)
    sizes.push_back(size);
  return sizes;
}

template <typename Op>
static SmallVector<Tile> getTiles(Op op, bool allowsWinograd) {
  Window window = Window::getForConv(op);
  // The kernels write the padding out, even where a stride skips it.
  constexpr int64_t kMaxPad = 256;
  if (window.getRank() > 2 || !hasNativeOperands(op) ||
      llvm::any_of(window.pads, [](int64_t pad) { return pad > kMaxPad; }))
    return {};
  SmallVector<Tile> tiles = {kDirect};
  auto isOne = [](int64_t value) { return value == 1; };
  if (!allowsWinograd || llvm::all_of(window.kernel, isOne) ||
      !llvm::all_of(window.strides, isOne) ||
      op.getFilter().getType().getDimSize(1) == 1)
    return tiles;
  int64_t height = window.getRank() == 2 ? window.kernel.front() : 1;
  int64_t width = window.kernel.back();
  // The errors of two dimensions multiply.
  int64_t maxPoints =
      height == 1 || width == 1 ? ::nnopt::kMaxWinogradPoints : 8;
  for (int64_t rows : getTileSizes(height, maxPoints))
    for (int64_t columns : getTileSizes(width, maxPoints))
      tiles.push_back({rows, columns});
  return tiles;
}

/// A product with a constant matrix is a pointwise convolution of the rows.
template <typename Op>
static bool isPointwiseProduct(Op op) {
  ArrayRef<int64_t> batch = op.getRhs().getType().getShape().drop_back(2);
  return !op.getTransposeLhs() && hasNativeOperands(op) &&
         op.getLhs().getType().getRank() == op.getType().getRank() &&
         ShapedType::getNumElements(batch) == 1;
}

SmallVector<Tile> nn::getNativeTiles(Operation *op, bool allowsWinograd) {
  return TypeSwitch<Operation *, SmallVector<Tile>>(op)
      .Case<ConvOp, FusedConvOp>(
          [&](auto conv) { return getTiles(conv, allowsWinograd); })
      .Case<MatmulOp, FusedMatmulOp>([](auto matmul) {
        return SmallVector<Tile>(isPointwiseProduct(matmul) ? 1 : 0, kDirect);
      })
      .Default([](auto) { return SmallVector<Tile>(); });
}

bool nn::suitsStrassen(Operation *op) {
  // With fewer, the sums around the products cost what the eighth would.
  constexpr int64_t kMinRows = 96, kMinChannels = 384;
  // The zeros that fill up the channels must leave some of the gain.
  constexpr double kMaxFilling = 1.08;
  auto getFilling = [](int64_t channels) {
    return static_cast<double>(
               llvm::alignTo(channels, ::nnopt::kStrassenStep)) /
           static_cast<double>(channels);
  };
  if (hasOpenSizes(op))
    return false;
  std::optional<Product> product = Product::get(op);
  return product->isPointwise() && product->groups == 1 &&
         llvm::all_of(product->window.pads,
                      [](int64_t pad) { return pad == 0; }) &&
         std::min(product->groupInputs, product->groupOutputs) >=
             kMinChannels &&
         getFilling(product->groupInputs) * getFilling(product->groupOutputs) <=
             kMaxFilling &&
         getTensorType(op->getResult(0)).getNumElements() >=
             kMinRows * product->groupOutputs &&
         !needsLocalBound(op);
}
