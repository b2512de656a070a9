//===- PrimitiveBuilder.cpp - Assembles a dnnl op -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToDNNL/PrimitiveBuilder.h"

#include "Target/CPU/Steps.h"
#include "Target/Kernel.h"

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
      if (!tensor || !(isa<Float32Type, Float16Type, BFloat16Type>(
                           tensor.getElementType()) ||
                       (tensor.getElementType().isUnsignedInteger(8) &&
                        isa<DynamicQuantizeOp, MaxPoolOp, TransposeOp>(op))))
        return "the kernels take only f32, f16 and bf16";
      if (llvm::is_contained(tensor.getShape(), 0))
        return "a tensor is empty";
      if (tensor.getShape().size() > dnnl::ViewAttr::kMaxRank)
        return "a tensor has more dimensions than oneDNN allows";
    }
  return std::nullopt;
}

bool nn::hasF32Types(Operation *op) {
  return !checkTypes(op) && getElementTypeOrSelf(op->getResult(0)).isF32();
}

SizeVector nn::getShapeWithin(Value operand, ArrayRef<Size> full) {
  ArrayRef<int64_t> declared = cast<ShapedType>(operand.getType()).getShape();
  SizeVector shape(full.take_back(declared.size()));
  for (auto [size, own] : llvm::zip(shape, declared))
    if (own == 1)
      size = 1;
  return shape;
}

PrimitiveBuilder::PrimitiveBuilder(PatternRewriter &rewriter,
                                   SizeAnalysis &sizes, Operation *source)
    : loc(source->getLoc()), rewriter(rewriter), sizes(sizes), source(source),
      block(getBlock(source)) {
  rewriter.setInsertionPoint(source);
}

PrimitiveBuilder::PrimitiveBuilder(PatternRewriter &rewriter,
                                   SizeAnalysis &sizes,
                                   ArrayRef<Operation *> chain)
    : PrimitiveBuilder(rewriter, sizes, chain.back()) {
  loc = rewriter.getFusedLoc(
      llvm::map_to_vector(chain, std::mem_fn(&Operation::getLoc)));
  llvm::append_range(absorbed, chain.drop_back());
}

PrimitiveBuilder &PrimitiveBuilder::addInput(StringRef role, Value value,
                                             const View &view) {
  View actual = isBlocked(view) ? view.getBlocked(block) : view;
  value = createReorder(rewriter, loc, sizes, value, view, actual,
                        actual.getStorageType(value.getType()));
  parts.inputs.push_back(actual.bind(rewriter, loc, sizes, role, value));
  return *this;
}

PrimitiveBuilder &PrimitiveBuilder::addOutput(StringRef role, Value like,
                                              const View &view) {
  View actual = isBlocked(view) ? view.getBlocked(block) : view;
  Type type = actual.getStorageType(like.getType());
  Value value =
      addend
          ? createReorder(rewriter, loc, sizes, addend, view, actual, type)
          : createDestination(rewriter, loc, sizes, type,
                              actual.hasRealBlocks() ? actual.getStorageShape()
                                                     : sizes.getShape(like));
  parts.outputs.push_back(actual.bind(rewriter, loc, sizes, role, value));
  expected.emplace_back(view, like.getType());
  return *this;
}

PrimitiveBuilder &PrimitiveBuilder::addWorkspace(const Size &elements) {
  Type type =
      RankedTensorType::get(elements.getStatic(), rewriter.getF32Type());
  View view = View::getPlain(elements);
  parts.outputs.push_back(
      view.bind(rewriter, loc, sizes, "workspace",
                createDestination(rewriter, loc, sizes, type, elements)));
  expected.emplace_back(view, type);
  return *this;
}

PrimitiveBuilder &PrimitiveBuilder::set(StringRef name, Attribute value) {
  parts.attributes.set(name, value);
  return *this;
}

PrimitiveBuilder &PrimitiveBuilder::setSize(StringRef name, const Size &size) {
  parts.options[name] = {toNumbers(rewriter, loc, sizes, size),
                         /*isList=*/false};
  return *this;
}

PrimitiveBuilder &PrimitiveBuilder::setSizes(StringRef name,
                                             ArrayRef<Size> list) {
  parts.options[name] = {toNumbers(rewriter, loc, sizes, list)};
  return *this;
}

PrimitiveBuilder &PrimitiveBuilder::setAlgorithm(Algorithm algorithm) {
  return set("algorithm", rewriter.getAttr<dnnl::AlgorithmAttr>(algorithm));
}

PrimitiveBuilder &PrimitiveBuilder::setWindow(const Window &window) {
  return setWindow(window, toSizes(window.pads));
}

PrimitiveBuilder &PrimitiveBuilder::setWindow(const Window &window,
                                              ArrayRef<Size> pads) {
  return setSizes("strides", toSizes(window.strides))
      .setSizes("dilations", toSizes(window.dilations))
      .setSizes("pad_begin", pads.take_front(window.getRank()))
      .setSizes("pad_end", pads.take_back(window.getRank()));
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
                                   function_ref<View(ArrayRef<Size>)> getView,
                                   size_t summable) {
  SizeVector shape = sizes.getShape(source->getResult(0));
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
                      operand ? getView(getShapeWithin(operand, shape))
                              : View());
          }
        }
      });
  addOutput("dst", source->getResult(0), getView(shape));
}

/// Typical sizes are raised to 1, after which a convolution's may not fit its
/// window. oneDNN would then not say how it wants the weights packed.
static void fitTypicalSource(dnnl::KernelParts &parts) {
  const dnnl::Numbers &dst = parts.find("dst")->dims;
  dnnl::Numbers &src = parts.find("src")->dims;
  size_t rank = src.size() - 2;
  for (size_t dim : llvm::seq(rank)) {
    auto get = [&](StringRef name) {
      return parts.options[name].numbers[dim].typical;
    };
    int64_t taps =
        ArrayRef(parts.find("weights")->dims).take_back(rank)[dim].typical;
    int64_t least = (dst[dim + 2].typical - 1) * get("strides") +
                    (taps - 1) * get("dilations") + 1 - get("pad_begin") -
                    get("pad_end");
    if (dnnl::Number &size = src[dim + 2]; size.value)
      size.typical = std::max<int64_t>(
          1, std::clamp(size.typical, least, least + get("strides") - 1));
  }
}

SmallVector<Value> PrimitiveBuilder::create(StringRef name) {
  if (!postOps.empty())
    set("post_ops", rewriter.getArrayAttr(postOps));
  if (name == dnnl::ConvolutionOp::getOperationName() ||
      name == dnnl::QuantizedConvolutionOp::getOperationName())
    fitTypicalSource(parts);
  SmallVector<Value> results = parts.create(rewriter, loc, name)->getResults();
  for (auto [result, plain] : llvm::zip(results, expected))
    if (const auto &[view, type] = plain; isBlocked(view))
      result = createReorder(rewriter, loc, sizes, result,
                             view.getBlocked(block), view, type);
  return results;
}
