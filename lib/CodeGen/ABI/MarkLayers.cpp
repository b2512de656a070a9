//===- MarkLayers.cpp - Layers for the profiler ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CodeGen/ABI/LayerSizes.h"
#include "CodeGen/Loops/LoopNest.h"
#include "Conversion/DNNLToRuntime/RuntimeCalls.h"
#include "Dialect/DNNL/KernelParts.h"
#include "Support/Orders.h"
#include "nnopt/CodeGen/Passes.h"
#include "nnopt/Dialect/DNNL/DNNLOps.h"
#include "nnopt/Transforms/ArgumentRoles.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Interfaces/DataLayoutInterfaces.h"
#include "mlir/Interfaces/LoopLikeInterface.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSwitch.h"

namespace mlir::nn {
#define GEN_PASS_DEF_MARKLAYERSPASS
#include "nnopt/CodeGen/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

namespace {
struct Layer {
  explicit Layer(LayerSizes &sizes) : sizes(&sizes) {}

  /// A dynamic size is given by its typical value, as in `1x~64x384`.
  void addTensor(ArrayRef<Size> shape, bool isOutput) {
    llvm::raw_string_ostream os((isOutput ? outputs : inputs).emplace_back());
    llvm::ListSeparator separator("x");
    for (const Size &size : shape) {
      os << separator << (size.isStatic() ? "" : "~")
         << sizes->analysis.getTypical(size);
      if (!size.isStatic())
        (isOutput ? outputSizes : inputSizes).push_back(sizes->getNumber(size));
    }
    if (shape.empty())
      os << "scalar";
  }

  /// The amounts are for typical sizes, and proportional to each of `factors`.
  void addWork(int64_t moreFlops, int64_t moreBytes, ArrayRef<Size> factors) {
    flops += moreFlops;
    bytes += moreBytes;
    SmallVector<int64_t> &part = work.emplace_back();
    part = {moreFlops, moreBytes};
    for (const Size &factor : factors)
      if (!factor.isStatic())
        part.push_back(sizes->getNumber(factor));
  }

  int64_t count(ArrayRef<Size> shape) const {
    return sizes->analysis.getTypical(Size::product(shape));
  }

  /// Counts so many elements of `buffer` as read or written.
  void addBytes(Value buffer, ArrayRef<Size> shape) {
    uint64_t size = DataLayout().getTypeSize(getElementTypeOrSelf(buffer));
    addWork(0, count(shape) * static_cast<int64_t>(size), shape);
  }

  LayerSizes *sizes;
  std::string format;
  SmallVector<std::string> inputs, outputs;
  SmallVector<int64_t> inputSizes, outputSizes;
  SmallVector<SmallVector<int64_t>> work;
  int64_t flops = 0, bytes = 0;
};
} // namespace

static std::string getFormatName(Attribute attribute) {
  auto view = cast<dnnl::ViewAttr>(attribute);
  StringRef order = view.getOrder();
  if (view.getBlock() && view.getDims().size() == 4)
    return ::nnopt::getBlockedFormatName(view.getBlock());
  if (order == "acdb")
    return "NHWC";
  return llvm::is_sorted(order) ? "plain" : order.str();
}

/// Returns the sizes to which `op`'s arithmetic is proportional, each as often
/// as it is a factor.
static SizeVector findFlopFactors(dnnl::PrimitiveOpInterface op,
                                  SizeAnalysis &sizes) {
  SizeVector factors;
  if (op.getSizes().empty())
    return factors;
  dnnl::KernelParts parts(op);
  double flops = dnnl::countFlops(op, parts);
  for (Value size : SetVector<Value>(llvm::from_range, op.getSizes())) {
    dnnl::KernelParts doubled = parts;
    auto scale = [&](dnnl::Numbers &numbers) {
      for (dnnl::Number &number : numbers)
        number.typical *= number.value == size ? 2 : 1;
    };
    for (auto &buffer : llvm::concat<dnnl::KernelParts::Buffer>(
             doubled.inputs, doubled.outputs))
      scale(buffer.dims);
    for (auto &option : doubled.options)
      scale(option.second.numbers);
    if (flops > 0)
      factors.append(
          std::lround(std::log2(dnnl::countFlops(op, doubled) / flops)),
          sizes.get(size));
  }
  return factors;
}

static Layer describePrimitive(dnnl::PrimitiveOpInterface op,
                               LayerSizes &noted) {
  SizeAnalysis &sizes = noted.analysis;
  Layer layer(noted);
  dnnl::KernelParts parts(op);
  for (const auto *buffers : {&parts.inputs, &parts.outputs}) {
    for (const dnnl::KernelParts::Buffer &buffer : *buffers) {
      SizeVector shape;
      for (const dnnl::Number &dim : buffer.dims)
        shape.push_back(dim.value ? sizes.get(dim.value) : Size(dim.typical));
      layer.addTensor(shape, buffers == &parts.outputs);
      layer.addBytes(buffer.value, sizes.getShape(buffer.value));
    }
  }
  std::string from = getFormatName(op.getInputViews()[0]);
  std::string to = getFormatName(op.getOutputViews()[0]);
  layer.format = from == to ? to : from + ">" + to;
  layer.addWork(op.getFlops(), 0, findFlopFactors(op, sizes));
  return layer;
}

static bool isFloatArithmetic(Operation &op) {
  return op.getNumOperands() > 0 && op.getNumResults() == 1 &&
         isa<FloatType>(op.getOperand(0).getType()) &&
         !isa<CastOpInterface>(op);
}

static Layer describeLoop(Operation *op, LayerSizes &noted) {
  SizeAnalysis &sizes = noted.analysis;
  Layer layer(noted);
  layer.format = "plain";
  std::optional<SizeVector> loops;
  if (auto structured = dyn_cast<linalg::LinalgOp>(op)) {
    for (OpOperand &operand : op->getOpOperands()) {
      bool isBuffer = isa<MemRefType>(operand.get().getType());
      SizeVector shape =
          isBuffer ? sizes.getShape(operand.get()) : SizeVector();
      layer.addTensor(shape, structured.isDpsInit(&operand));
      if (isBuffer)
        layer.addBytes(operand.get(), shape);
    }
    loops = getLoopSizes(structured, sizes);
    layer.addWork(layer.count(*loops) *
                      llvm::count_if(*structured.getBlock(), isFloatArithmetic),
                  0, *loops);
  }
  SetVector<Value> captures;
  getUsedValuesDefinedAbove(op->getRegions(), captures);
  for (Value capture : captures) {
    if (!isa<MemRefType>(capture.getType()))
      continue;
    SizeVector shape = sizes.getShape(capture);
    layer.addTensor(shape, /*isOutput=*/false);
    // A gather reads only part of its table.
    layer.addBytes(capture, loops && layer.count(*loops) < layer.count(shape)
                                ? *loops
                                : shape);
  }
  return layer;
}

static bool isLayer(Operation &op) {
  return isa<dnnl::PrimitiveOpInterface, linalg::LinalgOp, LoopLikeOpInterface>(
             op) &&
         !isGraphFlow(&op) && !findFilledReduction(&op);
}

/// Returns the entry of `nn.layers` for `op`. `number` counts only if that is a
/// kernel.
static DictionaryAttr describeLayer(Operation *op, int64_t number,
                                    LayerSizes &sizes) {
  Builder builder(op);
  auto kernel = dyn_cast<dnnl::PrimitiveOpInterface>(op);
  Layer layer =
      kernel ? describePrimitive(kernel, sizes) : describeLoop(op, sizes);
  std::string shapes = llvm::join(layer.inputs, ", ");
  if (!layer.outputs.empty())
    shapes += " -> " + llvm::join(layer.outputs, ", ");

  NamedAttrList entry;
  entry.set(kLayerNodesKey, builder.getArrayAttr(getNodeNames(op)));
  entry.set(kLayerOpKey, op->getName().getIdentifier());
  entry.set(kLayerFormatKey, builder.getStringAttr(layer.format));
  entry.set(kLayerShapesKey, builder.getStringAttr(StringRef(shapes).trim()));
  entry.set(kLayerFlopsKey, builder.getI64IntegerAttr(layer.flops));
  entry.set(kLayerBytesKey, builder.getI64IntegerAttr(layer.bytes));
  if (kernel)
    entry.set(kLayerKernelKey, builder.getI64IntegerAttr(number));
  layer.inputSizes.append(layer.outputSizes);
  if (!layer.inputSizes.empty()) {
    entry.set(kLayerSizesKey, builder.getDenseI64ArrayAttr(layer.inputSizes));
    SmallVector<Attribute> work;
    for (ArrayRef<int64_t> part : layer.work)
      work.push_back(builder.getDenseI64ArrayAttr(part));
    entry.set(kLayerWorkKey, builder.getArrayAttr(work));
  }
  return entry.getDictionary(op->getContext());
}

static void markLayers(func::FuncOp func, SymbolTable &symbols) {
  ImplicitLocOpBuilder builder(func.getLoc(), func);
  Value context = getOrAddContext(func);
  DenseMap<Operation *, int64_t> kernelNumbers;
  func.walk([&](dnnl::PrimitiveOpInterface op) {
    kernelNumbers.try_emplace(op, kernelNumbers.size());
  });
  DenseMap<Operation *, int64_t> layerNumbers;
  func.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isLayer(*op))
      return op == func || isGraphFlow(op) ? WalkResult::advance()
                                           : WalkResult::skip();
    layerNumbers.try_emplace(op, layerNumbers.size());
    return WalkResult::skip();
  });

  SmallVector<Attribute> layers(layerNumbers.size());
  SmallVector<int64_t> typicalSizes;
  forEachScope(func, [&](Block &scope) {
    LayerSizes sizes(scope, typicalSizes.size());
    for (Operation &op :
         llvm::make_early_inc_range(scope.getParent()->getOps())) {
      auto number = layerNumbers.find(&op);
      if (number == layerNumbers.end())
        continue;
      layers[number->second] =
          describeLayer(&op, kernelNumbers.lookup(&op), sizes);
      builder.setInsertionPointAfter(&op);
      callRuntime(builder, symbols, "nnoptRtEndLayer",
                  {context, createI64(builder, number->second)});
    }
    typicalSizes.append(sizes.finish(context, layers.size(), symbols));
  });
  if (!typicalSizes.empty())
    func->setAttr(kNotedSizesAttrName,
                  builder.getDenseI64ArrayAttr(typicalSizes));
  func->setAttr(kLayersAttrName, builder.getArrayAttr(layers));
}

namespace {
struct MarkLayers : nn::impl::MarkLayersPassBase<MarkLayers> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    for (auto func : llvm::to_vector(getOperation().getOps<func::FuncOp>()))
      if (func.isPublic())
        markLayers(func, symbols);
  }
};
} // namespace
