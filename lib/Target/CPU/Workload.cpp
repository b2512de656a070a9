//===- Workload.cpp - The work that a kernel does on a layer --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/Workload.h"

#include "Dialect/NN/Inference.h"
#include "Dialect/NN/Sizes/SizeAnalysis.h"
#include "Support/Winograd.h"
#include "Target/CPU/Steps.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;

/// Returns the shape of `value`, with no size unknown or 0.
static SmallVector<int64_t> getTypicalShape(Value value, SizeAnalysis *sizes) {
  return llvm::map_to_vector(
      getTypicalType(value, sizes).getShape(), [](int64_t size) {
        return ShapedType::isDynamic(size) ? kTypicalSize
                                           : std::max<int64_t>(size, 1);
      });
}

static double multiplyOut(ArrayRef<int64_t> sizes) {
  double product = 1;
  for (int64_t size : sizes)
    product *= static_cast<double>(size);
  return product;
}

template <typename Op>
static Product describeConv(Op op, SizeAnalysis *sizes, Value input,
                            Value filter, Value output) {
  SmallVector<int64_t> weights = getTypicalShape(filter, sizes);
  Product product{Window::get(op, ArrayRef(weights).drop_front(2))};
  product.groups = static_cast<int64_t>(op.getGroups());
  product.groupInputs = weights[1];
  product.groupOutputs = llvm::divideCeilSigned(weights[0], product.groups);
  auto getSpatial = [&](Value image) {
    return llvm::to_vector<3>(
        ArrayRef<int64_t>(getTypicalShape(image, sizes))
            .slice(getFirstSpatialDim(op.getDataFormat()), weights.size() - 2));
  };
  product.batch = static_cast<double>(getTypicalShape(input, sizes).front());
  product.inputSizes = getSpatial(input);
  product.outputSizes = getSpatial(output);
  product.elementBytes = getTensorType(filter).getElementTypeBitWidth() / 8.0;
  return product;
}

template <typename Op>
static Product describeMatmul(Op op, SizeAnalysis *sizes) {
  SmallVector<int64_t> lhs = getTypicalShape(op.getLhs(), sizes);
  SmallVector<int64_t> result = getTypicalShape(op, sizes);
  Product product{Window({1}, std::nullopt, std::nullopt, std::nullopt)};
  product.isMatmul = true;
  product.groupInputs = lhs[lhs.size() - (op.getTransposeLhs() ? 2 : 1)];
  product.groupOutputs = result.pop_back_val();
  product.inputSizes = product.outputSizes = {static_cast<int64_t>(
      std::min<double>(multiplyOut(result), kMaxElements))};
  return product;
}

std::optional<Product> Product::get(Operation *op, SizeAnalysis *sizes) {
  auto product = TypeSwitch<Operation *, std::optional<Product>>(op)
                     .Case<ConvOp, FusedConvOp>([&](auto conv) {
                       return describeConv(conv, sizes, conv.getInput(),
                                           conv.getFilter(), conv);
                     })
                     .Case([&](ConvTransposeOp conv) {
                       return describeConv(conv, sizes, conv, conv.getFilter(),
                                           conv.getInput());
                     })
                     .Case([&](ConvInputGradOp grad) {
                       return describeConv(grad, sizes, grad, grad.getFilter(),
                                           grad.getGrad());
                     })
                     .Case([&](ConvFilterGradOp grad) {
                       return describeConv(grad, sizes, grad.getInput(),
                                           grad.getOutput(), grad.getGrad());
                     })
                     .Case<MatmulOp, FusedMatmulOp>([&](auto matmul) {
                       return describeMatmul(matmul, sizes);
                     })
                     .Default([](auto) { return std::nullopt; });
  TypeSwitch<Operation *>(op).Case<FusedConvOp, FusedMatmulOp>(
      [&](auto fused) { product->postOps = fused.getPostOps(); });
  return product;
}

bool Product::isPointwise() const { return multiplyOut(window.kernel) == 1; }

bool Product::sharesVectors(const Kernel &kernel, int64_t width) const {
  return isDepthwise() || (kernel.tile == kDirect && hasNarrowGroups(width));
}

/// Weights arrive while the arithmetic goes on, so the longer mostly decides.
static double getExposedWait(double multiplies, double weightBytes) {
  // Fetching a byte from memory takes about as long as half a multiply-add.
  return std::hypot(multiplies, weightBytes / 2) - multiplies;
}

/// Returns the share of a window's taps that fall on the image, on average.
static double getShareOnImage(const Product &product) {
  const Window &window = product.window;
  double share = 1;
  for (size_t dim : llvm::seq(window.getRank())) {
    // The windows that overhang do so by a triangle of taps.
    auto countLost = [&](int64_t pad) {
      double taps = static_cast<double>(pad) / window.dilations[dim];
      return taps * (static_cast<double>(pad) / window.strides[dim] + 1) / 2;
    };
    double lost = countLost(window.getPadBegin()[dim]) +
                  countLost(window.getPadEnd()[dim]);
    double all = static_cast<double>(window.kernel[dim]) *
                 static_cast<double>(product.outputSizes[dim]);
    share *= std::max(1 - lost / all, 1.0 / window.kernel[dim]);
  }
  return share;
}

void Product::addDirect(Workload &load, const Kernel &kernel,
                        int64_t width) const {
  double pixels = multiplyOut(outputSizes), taps = multiplyOut(window.kernel);
  double inputs = kernel.block && !readsPlanes(width) && !isDepthwise()
                      ? llvm::alignTo(groupInputs, width)
                      : groupInputs;
  double multiplies = load[Work::Store] * taps * inputs;
  load[Work::Multiply] = multiplies * getShareOnImage(*this);
  load[Work::MultiplyPadding] = multiplies - load[Work::Multiply];
  int64_t channels = groupOutputs * (sharesVectors(kernel, width) ? groups : 1);
  load[Work::LoadInputs] = multiplies / llvm::divideCeilSigned(channels, width);
  load[Work::LoadWeights] =
      multiplies / (isPointwise() ? pixels : outputSizes.back());
  load[Work::InnerLoops] = load[Work::Store] * taps;
  load[Work::Products] = groups;
  load[Work::FetchWeights] = getExposedWait(
      multiplies, elementBytes * taps * groups * groupInputs * groupOutputs);
}

void Product::addWinograd(Workload &load, Tile tile, int64_t width) const {
  double tiles = batch, points = 1;
  for (auto [size, taps, dilation, outputs] :
       llvm::zip(outputSizes, window.kernel, window.dilations,
                 ArrayRef(tile).take_back(outputSizes.size()))) {
    tiles *= ::nnopt::countWinogradTiles(size, outputs, dilation);
    points *= outputs + taps - 1;
  }
  double vectors = llvm::divideCeilSigned(groupOutputs, width);
  double weightVectors = points * groups * groupInputs * vectors;
  load[Work::Multiply] = tiles * weightVectors;
  if (tile == Tile{4, 4} && llvm::count(window.kernel, 3) == 2 && groups == 1 &&
      ::nnopt::areFewWinogradTiles(tiles, width)) {
    // Every four tiles sample the filters again, in as many steps as two more
    // would take, and the filters are a quarter of their samples.
    load[Work::Multiply] = std::ceil(tiles / 4) * 6 * weightVectors;
    weightVectors /= 4;
  }
  load[Work::LoadInputs] = load[Work::Multiply] / vectors;
  load[Work::LoadWeights] = weightVectors;
  load[Work::InnerLoops] = tiles * points * groups * vectors;
  load[Work::TransformInputs] =
      tiles * points * llvm::divideCeilSigned(groups * groupInputs, width);
  load[Work::Products] = points * groups;
  load[Work::FetchWeights] = getExposedWait(
      load[Work::Multiply], elementBytes * weightVectors * width);
}

std::string Product::getRow(const Kernel &kernel, int64_t width) const {
  // The transforms of the smallest tile are much the simplest.
  if (kernel.tile == Tile{2, 2})
    return "winograd-2x2/native";
  if (Tile tile = kernel.tile.value_or(kDirect); tile != kDirect)
    return llvm::is_contained(tile, 1) ? "winograd-1d/native"
                                       : "winograd-2d/native";
  StringRef layer = isMatmul                       ? "matmul"
                    : sharesVectors(kernel, width) ? "depthwise"
                    : groups > 1                   ? "grouped"
                    : isPointwise()                ? "pointwise"
                                                   : "spatial";
  StringRef family = kernel.tile    ? "native"
                     : kernel.block ? "blocked"
                                    : stringifyDataFormat(kernel.format);
  return (layer + "/" + family).str();
}

Workload Product::getWorkload(const Kernel &kernel, int64_t width) const {
  Workload load{getRow(kernel, width)};
  load[Work::Start] = 1;
  // Vectors run along the output channels, so a part-filled one is wasted. In
  // plain NCHW they run along the pixels.
  double vectors = static_cast<double>(groups) * groupOutputs / width;
  if (kernel.format == DataFormat::NHWC || kernel.block)
    vectors = sharesVectors(kernel, width)
                  ? llvm::divideCeilSigned(groups * groupOutputs, width)
                  : groups * llvm::divideCeilSigned(groupOutputs, width);
  load[Work::Store] = batch * multiplyOut(outputSizes) * vectors;
  if (postOps)
    for (auto fn : postOps.getAsRange<ScalarFnAttr>()) {
      std::optional<Step> step = Step::get(fn);
      load[!step || step->isCostly ? Work::CostlySteps : Work::CheapSteps] +=
          load[Work::Store];
    }

  constexpr double kCacheBytes = 1 << 20;
  load[Work::ReadInput] =
      batch * multiplyOut(inputSizes) * groups * groupInputs * elementBytes;
  load[Work::Spill] =
      std::max(0.0, load[Work::ReadInput] +
                        load[Work::Store] * width * elementBytes - kCacheBytes);
  if (Tile tile = kernel.tile.value_or(kDirect); tile != kDirect)
    addWinograd(load, tile, width);
  else
    addDirect(load, kernel, width);
  return load;
}

std::string nn::getLayerKey(Operation *op, SizeAnalysis *sizes) {
  Product product = *Product::get(op);
  std::string key;
  llvm::raw_string_ostream os(key);
  auto print = [&](StringRef prefix, ArrayRef<int64_t> list,
                   const char *separator) {
    llvm::interleave(list, os << prefix, separator);
  };
  Value input = op->getOperand(0);
  RankedTensorType type = getTypicalType(input, sizes);
  os << type.getElementType();
  if (auto conv = dyn_cast<LayoutSensitiveOpInterface>(op)) {
    SmallVector<int64_t> dims(type.getShape());
    if (conv.getDataFormat() == DataFormat::NHWC)
      applyPermutationToVector(
          dims, getSwitchPermutation(DataFormat::NHWC, dims.size()));
    print(" ", dims, "x");
    print(" * ", getTensorType(op->getOperand(1)).getShape(), "x");
    print(" strides=", product.window.strides, ",");
    print(" dilations=", product.window.dilations, ",");
    print(" pads=", product.window.pads, ",");
  } else {
    print(" ", type.getShape(), "x");
    print(" @ ", {product.groupInputs, product.groupOutputs}, "x");
  }
  if (product.postOps)
    for (auto fn : product.postOps.getAsRange<ScalarFnAttr>())
      os << ' ' << stringifyScalarKind(fn.getKind());
  return key;
}
