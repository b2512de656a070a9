//===- FuseNativeKernels.cpp - Merges neighbouring kernels ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToDNNL/View.h"
#include "Dialect/NN/Sizes/FunctionSizes.h"
#include "Target/CPU/FusionGain.h"
#include "nnopt/CodeGen/Passes.h"
#include "nnopt/Dialect/DNNL/DNNLOps.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/FunctionInterfaces.h"
#include "llvm/ADT/StringMap.h"

namespace mlir::nn {
#define GEN_PASS_DEF_FUSENATIVEKERNELSPASS
#include "nnopt/CodeGen/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using mlir::dnnl::KernelParts;
using mlir::dnnl::PostOpAttr;
using mlir::dnnl::PrimitiveOpInterface;
using mlir::native::ConvolutionOp;
using mlir::native::DepthwiseBlockOp;
using mlir::native::MapOp;
using mlir::nn::SizeAnalysis;
using mlir::nn::View;

/// These are typical sizes, if the op's are open.
static SmallVector<int64_t> getDims(PrimitiveOpInterface op, StringRef role) {
  return dnnl::getTypical(KernelParts(op).find(role)->dims);
}

static ArrayRef<int64_t> getWeights(PrimitiveOpInterface op) {
  return op.getView("weights").getDims();
}

static bool isPointwise(ConvolutionOp op) {
  ArrayRef<int64_t> weights = getWeights(op);
  auto areAll = [](ArrayRef<int64_t> values, int64_t expected) {
    return llvm::all_of(values, [&](int64_t v) { return v == expected; });
  };
  return weights.size() == 4 && areAll(weights.drop_front(2), 1) &&
         areAll(op.getStrides(), 1) && areAll(op.getPadBegin(), 0) &&
         areAll(op.getPadEnd(), 0) &&
         cast<PrimitiveOpInterface>(*op).getView("src").getOrder() == "acdb";
}

static bool isDepthwise(ConvolutionOp op) {
  ArrayRef<int64_t> weights = getWeights(op);
  return getDims(op, "src").size() == 4 && weights.size() == 5 &&
         weights[1] == 1 && weights[2] == 1;
}

/// Returns whether the only use of `producer`'s result is as `consumer`'s
/// `src`, with the same dimensions and order.
static bool feedsOnly(PrimitiveOpInterface producer,
                      PrimitiveOpInterface consumer, SizeAnalysis &sizes) {
  return producer->hasOneUse() && !producer.readsDestination() &&
         producer->getBlock() == consumer->getBlock() &&
         consumer->getOperand(0) == producer->getResult(0) &&
         consumer.getViews().front().getRole() == "src" &&
         View::get(consumer, "src", sizes) == View::get(producer, "dst", sizes);
}

namespace {
/// Collects the inputs and chains of several ops into one, which replaces them.
class Merger {
public:
  /// Adds `op`'s inputs, with `prefix` before the roles of its weights and
  /// bias, and its post-ops as the chain `chain`. Only the first op's source is
  /// kept.
  void add(PrimitiveOpInterface op, StringRef prefix, StringRef chain);
  /// Creates an op with `window`'s geometry and the last op's destination.
  template <typename Op>
  void replace(RewriterBase &rewriter, ConvolutionOp window,
               SizeAnalysis &sizes);

private:
  void keepSource(RewriterBase &rewriter, Location loc, SizeAnalysis &sizes);
  SmallVector<PrimitiveOpInterface> ops;
  KernelParts merged;
};
} // namespace

void Merger::add(PrimitiveOpInterface op, StringRef prefix, StringRef chain) {
  llvm::StringMap<std::string> roles = {{"src", "src"}};
  for (size_t position : llvm::seq(op.getChain("post_ops").size()))
    roles[PostOpAttr::getOperandRole("post_ops", position)] =
        PostOpAttr::getOperandRole(chain, position);
  KernelParts parts(op);
  for (KernelParts::Buffer &input : parts.inputs) {
    if (input.role == "src" && !ops.empty())
      continue;
    input.role = roles.try_emplace(input.role, (prefix + input.role).str())
                     .first->second;
    merged.inputs.push_back(input);
  }
  if (Attribute steps = op->getAttr("post_ops"))
    merged.attributes.set(chain, steps);
  ops.push_back(op);
}

/// A residual block may sum into its own source, which the merged op still
/// reads. Adding it as an operand instead saves bufferization a copy.
void Merger::keepSource(RewriterBase &rewriter, Location loc,
                        SizeAnalysis &sizes) {
  KernelParts::Buffer &dst = merged.outputs.front();
  SmallVector<PostOpAttr> chain = ops.back().getChain("post_ops");
  if (chain.empty() || !chain.front().isSum() ||
      dst.value != merged.inputs.front().value)
    return;
  chain.front() = rewriter.getAttr<PostOpAttr>(dnnl::Algorithm::BinaryAdd,
                                               FloatAttr(), FloatAttr());
  merged.attributes.set(
      "post_ops", rewriter.getArrayAttr(llvm::to_vector_of<Attribute>(chain)));
  merged.inputs.emplace_back(dst).role =
      PostOpAttr::getOperandRole("post_ops", 0);
  dst.value = nn::createDestination(rewriter, loc, sizes, dst.value.getType(),
                                    sizes.getShape(dst.value));
}

template <typename Op>
void Merger::replace(RewriterBase &rewriter, ConvolutionOp window,
                     SizeAnalysis &sizes) {
  PrimitiveOpInterface last = ops.back();
  rewriter.setInsertionPoint(last);
  Location loc = rewriter.getFusedLoc(llvm::map_to_vector(
      ops, [](PrimitiveOpInterface op) { return op.getLoc(); }));
  merged.outputs = KernelParts(last).outputs;
  merged.options = KernelParts(window).options;
  merged.options.erase("tile");
  keepSource(rewriter, loc, sizes);
  rewriter.replaceOp(last,
                     merged.create(rewriter, loc, Op::getOperationName()));
  for (PrimitiveOpInterface op : llvm::drop_begin(llvm::reverse(ops)))
    rewriter.eraseOp(op);
}

static void mergePrologue(RewriterBase &rewriter, ConvolutionOp conv,
                          SizeAnalysis &sizes) {
  auto map = conv.getInputs().front().getDefiningOp<MapOp>();
  if (!map || !isPointwise(conv) || conv.getPreOps() ||
      !feedsOnly(map, conv, sizes))
    return;
  Merger merger;
  merger.add(map, "", "pre_ops");
  merger.add(conv, "", "post_ops");
  merger.replace<ConvolutionOp>(rewriter, conv, sizes);
}

static bool hasCachedWeights(ConvolutionOp op) {
  return nn::areWeightsCached(
      static_cast<double>(ShapedType::getNumElements(getWeights(op))));
}

/// Returns whether two convolutions can pass their tensor row by row, and it is
/// too large to stay in cache if they do not.
static bool isWorthStreaming(ConvolutionOp producer, ConvolutionOp consumer,
                             SizeAnalysis &sizes) {
  if (!feedsOnly(producer, consumer, sizes) || producer.getPreOps() ||
      consumer.getPreOps() || !hasCachedWeights(producer) ||
      !hasCachedWeights(consumer))
    return false;
  double bytes = sizeof(float);
  SmallVector<int64_t> dims = getDims(producer, "dst");
  for (int64_t size : llvm::drop_begin(dims))
    bytes *= static_cast<double>(size);
  return bytes >= nn::kCachedImageBytes;
}

static void mergeDepthwiseBlock(RewriterBase &rewriter, ConvolutionOp depthwise,
                                SizeAnalysis &sizes) {
  auto expand = depthwise.getInputs().front().getDefiningOp<ConvolutionOp>();
  auto project = depthwise->hasOneUse()
                     ? dyn_cast<ConvolutionOp>(*depthwise->user_begin())
                     : nullptr;
  // Each thread also computes the expansion for the rows just outside its band,
  // so the image must be tall enough to make that repeated work negligible.
  constexpr int64_t kRowsPerSharedRow = 6;
  int64_t sharedRows =
      (getWeights(depthwise)[3] - 1) * depthwise.getDilations().front();
  bool isTall = getDims(depthwise, "src")[2] >= kRowsPerSharedRow * sharedRows;
  bool expands = expand && isTall && isPointwise(expand) &&
                 isWorthStreaming(expand, depthwise, sizes);
  bool projects = project && isPointwise(project) &&
                  isWorthStreaming(depthwise, project, sizes);
  if (!expands && !projects)
    return;
  Merger merger;
  if (expands)
    merger.add(expand, "expand_", "expand_ops");
  merger.add(depthwise, "", projects ? "depthwise_ops" : "post_ops");
  if (projects)
    merger.add(project, "project_", "post_ops");
  merger.replace<DepthwiseBlockOp>(rewriter, depthwise, sizes);
}

/// Has the kernel before a dynamic quantisation find the range of its result.
static void mergeRangeSearch(RewriterBase &rewriter,
                             native::DynamicQuantizeOp op) {
  Operation *producer = op.getInputs().front().getDefiningOp();
  if (!isa_and_present<native::LayerNormalizationOp,
                       native::QuantizedConvolutionOp,
                       native::RmsNormalizationOp>(producer) ||
      producer->getNumResults() != 1 || op.getInputs().size() != 1 ||
      producer->getBlock() != op->getBlock())
    return;
  auto recreate = [&](Operation *old, const KernelParts &parts) {
    rewriter.setInsertionPoint(old);
    Operation *made =
        parts.create(rewriter, old->getLoc(), old->getName().getStringRef());
    rewriter.replaceOp(old,
                       made->getResults().take_front(old->getNumResults()));
    return made;
  };
  rewriter.setInsertionPoint(producer);
  KernelParts::Buffer range{tensor::EmptyOp::create(rewriter, op.getLoc(),
                                                    ArrayRef<int64_t>{2},
                                                    rewriter.getF32Type()),
                            "range",
                            {dnnl::Number(2)},
                            "a"};
  KernelParts finder(cast<PrimitiveOpInterface>(producer));
  finder.outputs.push_back(range);
  range.value = recreate(producer, finder)->getResult(1);
  KernelParts rounder(op);
  rounder.inputs.push_back(range);
  recreate(op, rounder);
}

namespace {
struct FuseNativeKernels
    : nn::impl::FuseNativeKernelsPassBase<FuseNativeKernels> {
  using Base::Base;

  static SmallVector<ConvolutionOp> collect(Operation *root, bool depthwise) {
    SmallVector<ConvolutionOp> ops;
    root->walk([&](ConvolutionOp op) {
      if (op->getNumResults() == 1 && isDepthwise(op) == depthwise)
        ops.push_back(op);
    });
    return ops;
  }

  void runOnOperation() override {
    native::replaceFormerOps(getOperation());
    getOperation()->walk([&](FunctionOpInterface function) {
      nn::FunctionSizes sizes;
      IRRewriter rewriter(&getContext(), &sizes);
      if (prologues)
        for (ConvolutionOp op : collect(function, /*depthwise=*/false))
          mergePrologue(rewriter, op, sizes.get(op));
      if (depthwiseBlocks)
        for (ConvolutionOp op : collect(function, /*depthwise=*/true))
          mergeDepthwiseBlock(rewriter, op, sizes.get(op));
      function->walk([&](native::DynamicQuantizeOp op) {
        mergeRangeSearch(rewriter, op);
      });
    });
  }
};
} // namespace
