//===- MarkLayers.cpp - Layers for the profiler ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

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
  /// A dynamic size is given by its typical value, as in `1x~64x384`.
  void addTensor(ArrayRef<int64_t> shape, ArrayRef<int64_t> typical,
                 bool isOutput) {
    llvm::raw_string_ostream os((isOutput ? outputs : inputs).emplace_back());
    llvm::ListSeparator separator("x");
    for (auto [size, likely] : llvm::zip_equal(shape, typical))
      os << separator << (ShapedType::isDynamic(size) ? "~" : "") << likely;
    if (shape.empty())
      os << "scalar";
  }

  void addTensor(Value value, bool isOutput, SizeAnalysis &sizes) {
    if (auto type = dyn_cast<MemRefType>(value.getType()))
      addTensor(type.getShape(), sizes.getTypicalShape(value), isOutput);
    else
      addTensor({}, {}, isOutput);
  }

  std::string format;
  SmallVector<std::string> inputs, outputs;
  int64_t flops = 0, bytes = 0;
};
} // namespace

static int64_t getBytes(Value value, SizeAnalysis &sizes,
                        int64_t maxElements = INT64_MAX) {
  auto type = dyn_cast<MemRefType>(value.getType());
  if (!type)
    return 0;
  uint64_t size = DataLayout().getTypeSize(type.getElementType());
  return std::min(sizes.getTypical(sizes.getNumElements(value)), maxElements) *
         static_cast<int64_t>(size);
}

static std::string getFormatName(Attribute attribute) {
  auto view = cast<dnnl::ViewAttr>(attribute);
  StringRef order = view.getOrder();
  if (view.getBlock() && view.getDims().size() == 4)
    return ::nnopt::getBlockedFormatName(view.getBlock());
  if (order == "acdb")
    return "NHWC";
  return llvm::is_sorted(order) ? "plain" : order.str();
}

static Layer describePrimitive(dnnl::PrimitiveOpInterface op,
                               SizeAnalysis &sizes) {
  Layer layer;
  dnnl::KernelParts parts(op);
  for (const auto *buffers : {&parts.inputs, &parts.outputs}) {
    for (const dnnl::KernelParts::Buffer &buffer : *buffers) {
      layer.addTensor(llvm::map_to_vector(
                          buffer.dims, std::mem_fn(&dnnl::Number::getStatic)),
                      dnnl::getTypical(buffer.dims), buffers == &parts.outputs);
      layer.bytes += getBytes(buffer.value, sizes);
    }
  }
  std::string from = getFormatName(op.getInputViews()[0]);
  std::string to = getFormatName(op.getOutputViews()[0]);
  layer.format = from == to ? to : from + ">" + to;
  layer.flops = op.getFlops();
  return layer;
}

static bool isFloatArithmetic(Operation &op) {
  return op.getNumOperands() > 0 && op.getNumResults() == 1 &&
         isa<FloatType>(op.getOperand(0).getType()) &&
         !isa<CastOpInterface>(op);
}

static Layer describeLoop(Operation *op, SizeAnalysis &sizes) {
  Layer layer;
  layer.format = "plain";
  int64_t iterations = INT64_MAX;
  if (auto structured = dyn_cast<linalg::LinalgOp>(op)) {
    for (OpOperand &operand : op->getOpOperands()) {
      layer.addTensor(operand.get(), structured.isDpsInit(&operand), sizes);
      layer.bytes += getBytes(operand.get(), sizes);
    }
    iterations =
        sizes.getTypical(Size::product(getLoopSizes(structured, sizes)));
    layer.flops =
        iterations * llvm::count_if(*structured.getBlock(), isFloatArithmetic);
  }
  SetVector<Value> captures;
  getUsedValuesDefinedAbove(op->getRegions(), captures);
  for (Value capture : captures) {
    if (isa<MemRefType>(capture.getType()))
      layer.addTensor(capture, /*isOutput=*/false, sizes);
    // A gather reads only part of its table.
    layer.bytes += getBytes(capture, sizes, iterations);
  }
  return layer;
}

static void markLayers(func::FuncOp func, SymbolTable &symbols) {
  ImplicitLocOpBuilder builder(func.getLoc(), func);
  Value context = getOrAddContext(func);
  SizeAnalysis sizes(func);
  SmallVector<Attribute> layers;
  int64_t numKernels = 0;
  for (Operation &op : llvm::make_early_inc_range(func.getOps())) {
    auto kernel = dyn_cast<dnnl::PrimitiveOpInterface>(op);
    int64_t number = numKernels;
    op.walk([&](dnnl::PrimitiveOpInterface) { ++numKernels; });
    if (!kernel && !isa<linalg::LinalgOp, LoopLikeOpInterface>(op))
      continue;
    Layer layer =
        kernel ? describePrimitive(kernel, sizes) : describeLoop(&op, sizes);
    std::string shapes = llvm::join(layer.inputs, ", ");
    if (!layer.outputs.empty())
      shapes += " -> " + llvm::join(layer.outputs, ", ");

    NamedAttrList entry;
    entry.set(kLayerNodesKey, builder.getArrayAttr(getNodeNames(&op)));
    entry.set(kLayerOpKey, op.getName().getIdentifier());
    entry.set(kLayerFormatKey, builder.getStringAttr(layer.format));
    entry.set(kLayerShapesKey, builder.getStringAttr(StringRef(shapes).trim()));
    entry.set(kLayerFlopsKey, builder.getI64IntegerAttr(layer.flops));
    entry.set(kLayerBytesKey, builder.getI64IntegerAttr(layer.bytes));
    if (kernel)
      entry.set(kLayerKernelKey, builder.getI64IntegerAttr(number));

    builder.setInsertionPointAfter(&op);
    callRuntime(
        builder, symbols, "nnoptRtEndLayer",
        {context, createI64(builder, static_cast<int64_t>(layers.size()))});
    layers.push_back(entry.getDictionary(func.getContext()));
  }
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
