//===- FuseNativeKernels.cpp - Merges neighbouring kernels ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/FusionGain.h"
#include "nnopt/CodeGen/Passes.h"
#include "nnopt/Dialect/DNNL/DNNLOps.h"

#include "mlir/IR/PatternMatch.h"
#include "llvm/ADT/StringMap.h"

namespace mlir::nn {
#define GEN_PASS_DEF_FUSENATIVEKERNELSPASS
#include "nnopt/CodeGen/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using mlir::dnnl::PostOpAttr;
using mlir::dnnl::PrimitiveOpInterface;
using mlir::dnnl::ViewAttr;
using mlir::native::ConvolutionOp;
using mlir::native::DepthwiseBlockOp;
using mlir::native::MapOp;

static ArrayRef<int64_t> getDims(PrimitiveOpInterface op, StringRef role) {
  return op.getView(role).getDims();
}

static bool isPointwise(ConvolutionOp op) {
  ArrayRef<int64_t> weights = getDims(op, "weights");
  auto areAll = [](ArrayRef<int64_t> values, int64_t expected) {
    return llvm::all_of(values, [&](int64_t v) { return v == expected; });
  };
  return weights.size() == 4 && areAll(weights.drop_front(2), 1) &&
         areAll(op.getStrides(), 1) && areAll(op.getPadBegin(), 0) &&
         areAll(op.getPadEnd(), 0) &&
         cast<PrimitiveOpInterface>(*op).getView("src").getOrder() == "acdb";
}

static bool isDepthwise(ConvolutionOp op) {
  ArrayRef<int64_t> weights = getDims(op, "weights");
  return getDims(op, "src").size() == 4 && weights.size() == 5 &&
         weights[1] == 1 && weights[2] == 1;
}

/// Returns whether the only use of `producer`'s result is as `consumer`'s
/// `src`, with the same dimensions and order.
static bool feedsOnly(PrimitiveOpInterface producer,
                      PrimitiveOpInterface consumer) {
  ViewAttr written = producer.getView("dst");
  ViewAttr read = consumer.getViews().front();
  return producer->hasOneUse() && !producer.readsDestination() &&
         producer->getBlock() == consumer->getBlock() &&
         consumer->getOperand(0) == producer->getResult(0) &&
         read.getRole() == "src" && read.getOrder() == written.getOrder() &&
         read.getDims() == written.getDims();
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
  void replace(RewriterBase &rewriter, ConvolutionOp window);

private:
  SmallVector<PrimitiveOpInterface> ops;
  SmallVector<Value> inputs;
  SmallVector<Attribute> views;
  NamedAttrList chains;
};
} // namespace

void Merger::add(PrimitiveOpInterface op, StringRef prefix, StringRef chain) {
  llvm::StringMap<std::string> roles = {{"src", "src"}};
  for (size_t position : llvm::seq(op.getChain("post_ops").size()))
    roles[PostOpAttr::getOperandRole("post_ops", position)] =
        PostOpAttr::getOperandRole(chain, position);
  for (auto [input, view] : llvm::zip(op.getInputs(), op.getViews())) {
    if (view.getRole() == "src" && !ops.empty())
      continue;
    inputs.push_back(input);
    views.push_back(ViewAttr::get(
        op.getContext(),
        roles.try_emplace(view.getRole(), (prefix + view.getRole()).str())
            .first->second,
        view.getDims(), view.getOrder()));
  }
  if (Attribute steps = op->getAttr("post_ops"))
    chains.set(chain, steps);
  ops.push_back(op);
}

template <typename Op>
void Merger::replace(RewriterBase &rewriter, ConvolutionOp window) {
  PrimitiveOpInterface last = ops.back();
  rewriter.setInsertionPoint(last);
  Location loc = rewriter.getFusedLoc(llvm::map_to_vector(
      ops, [](PrimitiveOpInterface op) { return op.getLoc(); }));
  Operation *merged =
      Op::create(rewriter, loc, last->getResultTypes(), inputs,
                 last.getOutputs(), rewriter.getArrayAttr(views),
                 last.getOutputViews(), window.getStridesAttr(),
                 window.getDilationsAttr(), window.getPadBeginAttr(),
                 window.getPadEndAttr(), nullptr, nullptr, nullptr);
  for (NamedAttribute chain : chains)
    merged->setAttr(chain.getName(), chain.getValue());
  rewriter.replaceOp(last, merged);
  for (PrimitiveOpInterface op : llvm::drop_begin(llvm::reverse(ops)))
    rewriter.eraseOp(op);
}

static void mergePrologue(RewriterBase &rewriter, ConvolutionOp conv) {
  auto map = conv.getInputs().front().getDefiningOp<MapOp>();
  if (!map || !isPointwise(conv) || conv.getPreOps() || !feedsOnly(map, conv))
    return;
  Merger merger;
  merger.add(map, "", "pre_ops");
  merger.add(conv, "", "post_ops");
  merger.replace<ConvolutionOp>(rewriter, conv);
}

/// Returns whether two convolutions can pass their tensor row by row, and it is
/// too large to stay in cache if they do not.
static bool isWorthStreaming(ConvolutionOp producer, ConvolutionOp consumer) {
  if (!feedsOnly(producer, consumer) || producer.getPreOps() ||
      consumer.getPreOps())
    return false;
  int64_t elements =
      ShapedType::getNumElements(getDims(producer, "dst").drop_front());
  return elements * static_cast<int64_t>(sizeof(float)) >=
         nn::kCachedImageBytes;
}

static void mergeDepthwiseBlock(RewriterBase &rewriter,
                                ConvolutionOp depthwise) {
  auto expand = depthwise.getInputs().front().getDefiningOp<ConvolutionOp>();
  auto project = depthwise->hasOneUse()
                     ? dyn_cast<ConvolutionOp>(*depthwise->user_begin())
                     : nullptr;
  // Each thread also computes the expansion for the rows just outside its band,
  // so the image must be tall enough to make that repeated work negligible.
  constexpr int64_t kRowsPerSharedRow = 6;
  bool isTall = getDims(depthwise, "src")[2] >=
                kRowsPerSharedRow * (getDims(depthwise, "weights")[3] - 1);
  bool expands = expand && isTall && isPointwise(expand) &&
                 isWorthStreaming(expand, depthwise);
  bool projects =
      project && isPointwise(project) && isWorthStreaming(depthwise, project);
  if (!expands && !projects)
    return;
  Merger merger;
  if (expands)
    merger.add(expand, "expand_", "expand_ops");
  merger.add(depthwise, "", projects ? "depthwise_ops" : "post_ops");
  if (projects)
    merger.add(project, "project_", "post_ops");
  merger.replace<DepthwiseBlockOp>(rewriter, depthwise);
}

namespace {
struct FuseNativeKernels
    : nn::impl::FuseNativeKernelsPassBase<FuseNativeKernels> {
  using Base::Base;

  SmallVector<ConvolutionOp> collect(bool depthwise) {
    SmallVector<ConvolutionOp> ops;
    getOperation()->walk([&](ConvolutionOp op) {
      if (op->getNumResults() == 1 && isDepthwise(op) == depthwise)
        ops.push_back(op);
    });
    return ops;
  }

  void runOnOperation() override {
    native::replaceFormerOps(getOperation());
    IRRewriter rewriter(&getContext());
    if (prologues)
      for (ConvolutionOp op : collect(/*depthwise=*/false))
        mergePrologue(rewriter, op);
    if (depthwiseBlocks)
      for (ConvolutionOp op : collect(/*depthwise=*/true))
        mergeDepthwiseBlock(rewriter, op);
  }
};
} // namespace
