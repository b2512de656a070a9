//===- SpareCapacity.cpp - Reading a tensor within a longer one -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CodeGen/Kernels/SpareCapacity.h"

#include "Conversion/NNToDNNL/View.h"

using namespace mlir;
using namespace mlir::nn;

/// Returns the number of elements that one index before `axis` spans.
static Size getSlabSize(Value shaped, int64_t axis, SizeAnalysis &sizes) {
  return Size::product(ArrayRef(sizes.getShape(shaped)).drop_front(axis));
}

/// Returns the offset and the strides with which attention would read `use`, if
/// the operand's slabs lay `pitch` elements apart.
static std::optional<SizeVector> spreadSlabs(OpOperand &use, int64_t axis,
                                             const Size &pitch,
                                             SizeAnalysis &sizes) {
  auto op = dyn_cast<native::AttentionOp>(use.getOwner());
  if (!op || use.getOperandNumber() >= op.getInputs().size())
    return std::nullopt;
  dnnl::KernelParts parts(op);
  auto get = [&](const Twine &name) {
    return fromNumbers(sizes, parts.options[name.str()].numbers);
  };
  StringRef role = parts.inputs[use.getOperandNumber()].role;
  SizeVector steps = get(role + "_at"), extents = get("scores");
  if (extents.size() < 2 || steps.size() != extents.size() + 1)
    return std::nullopt;
  if (role == "key" || role == "value")
    extents.end()[-2] = extents.back();
  if (role != "mask")
    extents.back() = get(role == "value" ? "value_depth" : "key_depth").front();
  // The offset is like a step that is taken once.
  extents.insert(extents.begin(), 2);

  // The steps that are not of whole slabs must together stay within one.
  Size slab = getSlabSize(use.get(), axis, sizes), reach;
  for (auto [step, extent] : llvm::zip(steps, extents)) {
    if (std::optional<Size> slabs = step.divideExactly(slab))
      step = *slabs * pitch;
    else
      reach += (extent - 1) * step;
  }
  return reach.isAtMost(slab - 1) ? std::optional(steps) : std::nullopt;
}

bool nn::canReadWithin(OpOperand &use, int64_t axis, SizeAnalysis &sizes) {
  return spreadSlabs(use, axis, /*pitch=*/0, sizes).has_value();
}

Operation *nn::readWithin(RewriterBase &rewriter, OpOperand &use, Value whole,
                          int64_t axis, SizeAnalysis &sizes) {
  auto op = cast<dnnl::PrimitiveOpInterface>(use.getOwner());
  Location loc = op.getLoc();
  rewriter.setInsertionPoint(op);
  SizeVector steps =
      *spreadSlabs(use, axis, getSlabSize(whole, axis, sizes), sizes);
  dnnl::KernelParts parts(op);
  dnnl::KernelParts::Buffer &input = parts.inputs[use.getOperandNumber()];
  input = View::getPlain(sizes.getNumElements(whole))
              .bind(rewriter, loc, sizes, input.role, whole);
  parts.options[input.role + "_at"] = {toNumbers(rewriter, loc, sizes, steps)};
  Operation *reader = parts.create(rewriter, loc, op->getName().getStringRef());
  rewriter.replaceOp(op, reader);
  return reader;
}
