//===- Merging.cpp - What rewrites that merge ops share -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Simplify/Merging.h"

using namespace mlir;
using namespace mlir::nn;

Obstacle nn::checkSamePlace(Operation *lhs, Operation *rhs) {
  if (lhs->getDiscardableAttr(kDeviceAttrName) !=
      rhs->getDiscardableAttr(kDeviceAttrName))
    return "they are on different devices";
  if (lhs->getBlock() != rhs->getBlock())
    return "they are in different blocks";
  return std::nullopt;
}

Obstacle nn::checkMergeable(Operation *producer, Operation *consumer) {
  for (Operation *user : producer->getUsers())
    if (user != consumer)
      return "its result is also used by " + getNodeName(user);
  if (!producer->hasOneUse())
    return "its result is used twice there";
  return checkSamePlace(producer, consumer);
}

std::string nn::describeMiss(Operation *first, StringRef verb,
                             Operation *second, const Twine &reason) {
  return (getNodeName(first) + " not " + verb + " " + getNodeName(second) +
          ": " + reason)
      .str();
}

Location nn::fuseLocations(ArrayRef<Operation *> ops) {
  return FusedLoc::get(
      ops.front()->getContext(),
      llvm::map_to_vector(ops, std::mem_fn(&Operation::getLoc)));
}

void nn::buildInPlaceOf(RewriterBase &rewriter, Operation *anchor,
                        function_ref<void()> build) {
  Operation *previous = anchor->getPrevNode();
  rewriter.setInsertionPoint(anchor);
  build();
  Attribute device = anchor->getDiscardableAttr(kDeviceAttrName);
  if (!device)
    return;
  for (Operation *op = anchor->getPrevNode(); op != previous;
       op = op->getPrevNode())
    if (!isa<ConstantOp>(op) && !isSizeOp(op))
      op->setDiscardableAttr(kDeviceAttrName, device);
}

void nn::replaceChain(RewriterBase &rewriter, ArrayRef<Operation *> chain,
                      function_ref<Value(Location)> build) {
  Value result;
  buildInPlaceOf(rewriter, chain.back(), [&] {
    result = build(fuseLocations(chain));
    // The analysis may know a size that the old type left dynamic.
    if (Type type = chain.back()->getResult(0).getType();
        result.getType() != type)
      result = IdentityOp::create(rewriter, result.getLoc(), type, result);
  });
  // Fusion runs again after layout assignment, whose choice must survive it. So
  // must the bound on a convolution's error.
  if (auto fused = result.getDefiningOp<FusedConvOp>()) {
    copyKernelChoice(chain.front(), fused);
    if (Attribute bound = chain.front()->getAttr(kLocalBoundAttrName))
      fused->setDiscardableAttr(kLocalBoundAttrName, bound);
  }
  rewriter.replaceOp(chain.back(), result);
  for (Operation *op : llvm::reverse(chain.drop_back()))
    rewriter.eraseOp(op);
}

void nn::forwardValue(RewriterBase &rewriter, Value from, Value to) {
  if (from.getType() != to.getType() && !from.use_empty())
    buildInPlaceOf(rewriter, from.getDefiningOp(), [&] {
      to = IdentityOp::create(rewriter, from.getLoc(), from.getType(), to);
    });
  rewriter.replaceAllUsesWith(from, to);
}
