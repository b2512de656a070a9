//===- MarkLayers.cpp - Layers for the profiler ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/DNNLToRuntime/RuntimeCalls.h"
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
  void addTensor(ArrayRef<int64_t> shape, bool isOutput) {
    llvm::raw_string_ostream os((isOutput ? outputs : inputs).emplace_back());
    llvm::interleave(shape, os, "x");
    if (shape.empty())
      os << "scalar";
  }

  std::string format;
  SmallVector<std::string> inputs, outputs;
  int64_t flops = 0, bytes = 0;
};
} // namespace

static int64_t getBytes(Value value, int64_t maxElements = INT64_MAX) {
  auto type = dyn_cast<MemRefType>(value.getType());
  if (!type || !type.hasStaticShape())
    return 0;
  uint64_t size = DataLayout().getTypeSize(type.getElementType());
  return std::min(type.getNumElements(), maxElements) *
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

static Layer describePrimitive(dnnl::PrimitiveOpInterface op) {
  Layer layer;
  for (auto [view, operand] : llvm::zip(op.getViews(), op->getOpOperands())) {
    layer.addTensor(view.getDims(),
                    operand.getOperandNumber() >= op.getInputs().size());
    layer.bytes += getBytes(operand.get());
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

static Layer describeLoop(Operation *op) {
  Layer layer;
  layer.format = "plain";
  int64_t iterations = INT64_MAX;
  if (auto structured = dyn_cast<linalg::LinalgOp>(op)) {
    for (OpOperand &operand : op->getOpOperands()) {
      layer.addTensor(structured.getShape(&operand),
                      structured.isDpsInit(&operand));
      layer.bytes += getBytes(operand.get());
    }
    if (!structured.hasDynamicShape()) {
      iterations = ShapedType::getNumElements(structured.getStaticLoopRanges());
      layer.flops = iterations *
                    llvm::count_if(*structured.getBlock(), isFloatArithmetic);
    }
  }
  SetVector<Value> captures;
  getUsedValuesDefinedAbove(op->getRegions(), captures);
  for (Value capture : captures) {
    if (auto type = dyn_cast<MemRefType>(capture.getType()))
      layer.addTensor(type.getShape(), /*isOutput=*/false);
    // A gather reads only part of its table.
    layer.bytes += getBytes(capture, iterations);
  }
  return layer;
}

static void markLayers(func::FuncOp func, SymbolTable &symbols) {
  ImplicitLocOpBuilder builder(func.getLoc(), func);
  Value context = getOrAddContext(func);
  SmallVector<Attribute> layers;
  int64_t numKernels = 0;
  for (Operation &op : llvm::make_early_inc_range(func.getOps())) {
    auto kernel = dyn_cast<dnnl::PrimitiveOpInterface>(op);
    int64_t number = numKernels;
    op.walk([&](dnnl::PrimitiveOpInterface) { ++numKernels; });
    if (!kernel && !isa<linalg::LinalgOp, LoopLikeOpInterface>(op))
      continue;
    Layer layer = kernel ? describePrimitive(kernel) : describeLoop(&op);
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
