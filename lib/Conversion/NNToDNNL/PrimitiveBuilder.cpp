//===- PrimitiveBuilder.cpp - Assembles a dnnl op -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToDNNL/PrimitiveBuilder.h"

#include "Target/CPU/Steps.h"
#include "Target/Kernel.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nn;
using dnnl::Algorithm;

dnnl::PostOpAttr nn::getPostOp(ScalarFnAttr fn) {
  std::optional<Step> step = Step::get(fn);
  if (!step)
    return {};
  Builder builder(fn.getContext());
  auto getParameter = [&](double value) {
    return fn.isBinary() ? FloatAttr()
                         : builder.getF32FloatAttr(static_cast<float>(value));
  };
  return builder.getAttr<dnnl::PostOpAttr>(
      *dnnl::symbolizeAlgorithm(step->algorithm), getParameter(step->alpha),
      getParameter(step->beta));
}

Obstacle nn::checkTypes(Operation *op) {
  for (ValueRange values :
       {ValueRange(op->getOperands()), ValueRange(op->getResults())})
    for (Type type : values.getTypes()) {
      auto tensor = dyn_cast<RankedTensorType>(type);
      if (!tensor ||
          !isa<Float32Type, Float16Type, BFloat16Type>(tensor.getElementType()))
        return "the kernels take only f32, f16 and bf16";
      if (!tensor.hasStaticShape() || tensor.getNumElements() == 0)
        return "a tensor is empty, or of unknown size";
      if (tensor.getShape().size() > dnnl::ViewAttr::kMaxRank)
        return "a tensor has more dimensions than oneDNN allows";
    }
  return std::nullopt;
}

bool nn::hasF32Types(Operation *op) {
  return !checkTypes(op) && getElementTypeOrSelf(op->getResult(0)).isF32();
}

PrimitiveBuilder::PrimitiveBuilder(PatternRewriter &rewriter, Operation *source)
    : loc(source->getLoc()), rewriter(rewriter), source(source),
      block(getBlock(source)) {
  rewriter.setInsertionPoint(source);
}

PrimitiveBuilder::PrimitiveBuilder(PatternRewriter &rewriter,
                                   ArrayRef<Operation *> chain)
    : PrimitiveBuilder(rewriter, chain.back()) {
  loc = rewriter.getFusedLoc(
      llvm::map_to_vector(chain, std::mem_fn(&Operation::getLoc)));
  llvm::append_range(absorbed, chain.drop_back());
}

PrimitiveBuilder &PrimitiveBuilder::addInput(StringRef role, Value value,
                                             const View &view) {
  View actual = isBlocked(view) ? view.getBlocked(block) : view;
  inputs.push_back(createReorder(rewriter, loc, value, view, actual,
                                 actual.getStorageType(value.getType())));
  inputViews.push_back(actual.getAttr(rewriter.getContext(), role));
  return *this;
}

PrimitiveBuilder &PrimitiveBuilder::addOutput(StringRef role, Value like,
                                              const View &view) {
  View actual = isBlocked(view) ? view.getBlocked(block) : view;
  Type type = actual.getStorageType(like.getType());
  outputs.push_back(
      addend ? createReorder(rewriter, loc, addend, view, actual, type)
             : tensor::EmptyOp::create(rewriter, loc, type, ValueRange()));
  outputViews.push_back(actual.getAttr(rewriter.getContext(), role));
  expected.emplace_back(view, like.getType());
  return *this;
}

PrimitiveBuilder &PrimitiveBuilder::addWorkspace(int64_t elements) {
  outputs.push_back(tensor::EmptyOp::create(rewriter, loc, ArrayRef(elements),
                                            rewriter.getF32Type()));
  View view = View::getPlain(outputs.back());
  outputViews.push_back(view.getAttr(rewriter.getContext(), "workspace"));
  expected.emplace_back(view, outputs.back().getType());
  return *this;
}

PrimitiveBuilder &PrimitiveBuilder::set(StringRef name, Attribute value) {
  attributes.set(name, value);
  return *this;
}

PrimitiveBuilder &PrimitiveBuilder::setAlgorithm(Algorithm algorithm) {
  return set("algorithm", rewriter.getAttr<dnnl::AlgorithmAttr>(algorithm));
}

PrimitiveBuilder &PrimitiveBuilder::setWindow(const Window &window) {
  return set("strides", rewriter.getDenseI64ArrayAttr(window.strides))
      .set("dilations", rewriter.getDenseI64ArrayAttr(window.dilations))
      .set("pad_begin", rewriter.getDenseI64ArrayAttr(window.getPadBegin()))
      .set("pad_end", rewriter.getDenseI64ArrayAttr(window.getPadEnd()));
}

void PrimitiveBuilder::addPostOp(dnnl::PostOpAttr postOp, Value operand,
                                 const View &view) {
  if (postOp.isBinary())
    addInput(dnnl::PostOpAttr::getOperandRole("post_ops", postOps.size()),
             operand, view);
  postOps.push_back(postOp);
}

/// Returns whether `user` lies between `producer` and `op`, rather than after
/// `op`. It searches outwards from both, since `user` is usually near one of
/// them, and `isBeforeInBlock` would renumber the whole block.
static bool liesBetween(Operation *user, Operation *producer, Operation *op) {
  for (Operation *back = op, *late = op; late; late = late->getNextNode()) {
    if (user == producer || user == back)
      return true;
    if (user == late || producer == op)
      return false;
    producer = producer->getNextNode();
    back = back->getPrevNode();
  }
  return true;
}

/// Returns whether `op` may add its result into `addend`'s memory, saving a
/// buffer. Overlooking a later reader is safe, as bufferization then copies.
static bool canOverwrite(Operation *op, Value addend) {
  // Each user scans all the others, which takes quadratic time. With many users
  // that is not worth the one buffer that it saves.
  constexpr unsigned kManyUses = 64;
  Operation *producer = addend.getDefiningOp();
  if (!producer || addend.hasNUsesOrMore(kManyUses) ||
      producer->getBlock() != op->getBlock() ||
      producer->hasTrait<OpTrait::ConstantLike>() ||
      addend.getType() != op->getResult(0).getType() ||
      llvm::count(op->getOperands(), addend) != 1)
    return false;
  return llvm::all_of(addend.getUsers(), [&](Operation *user) {
    return user == op || (user->getBlock() == op->getBlock() &&
                          liesBetween(user, producer, op));
  });
}

void PrimitiveBuilder::addEpilogue(const View &biasView,
                                   function_ref<View(Value)> getView,
                                   size_t summable) {
  TypeSwitch<Operation *>(source).Case<FusedConvOp, FusedMatmulOp>(
      [&](auto op) {
        if (op.getBias())
          addInput("bias", op.getBias(), biasView);
        auto operands = op.getPostOperands().begin();
        for (auto fn : op.getPostOps().template getAsRange<ScalarFnAttr>()) {
          Value operand = fn.isBinary() ? *operands++ : Value();
          if (fn.getKind() == ScalarKind::Add && !addend &&
              postOps.size() < summable && canOverwrite(op, operand)) {
            addend = operand;
            postOps.push_back(rewriter.getAttr<dnnl::PostOpAttr>(
                Algorithm::Sum, FloatAttr(), FloatAttr()));
          } else {
            addPostOp(getPostOp(fn), operand,
                      operand ? getView(operand) : View());
          }
        }
      });
  addOutput("dst", source->getResult(0), getView(source->getResult(0)));
}

SmallVector<Value> PrimitiveBuilder::create(StringRef name) {
  set("input_views", rewriter.getArrayAttr(inputViews));
  set("output_views", rewriter.getArrayAttr(outputViews));
  set("operandSegmentSizes",
      rewriter.getDenseI32ArrayAttr({static_cast<int32_t>(inputs.size()),
                                     static_cast<int32_t>(outputs.size())}));
  if (!postOps.empty())
    set("post_ops", rewriter.getArrayAttr(postOps));
  OperationState state(loc, name, inputs, ValueRange(outputs).getTypes(),
                       attributes);
  state.addOperands(outputs);
  SmallVector<Value> results = rewriter.create(state)->getResults();
  for (auto [result, plain] : llvm::zip(results, expected))
    if (const auto &[view, type] = plain; isBlocked(view))
      result = createReorder(rewriter, loc, result, view.getBlocked(block),
                             view, type);
  return results;
}
