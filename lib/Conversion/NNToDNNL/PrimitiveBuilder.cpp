//===- PrimitiveBuilder.cpp - Assembles a dnnl op -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToDNNL/PrimitiveBuilder.h"

#include "Dialect/NN/Blocking.h"
#include "Dialect/NN/NativeKernels.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nn;
using dnnl::Algorithm;

dnnl::PostOpAttr nn::getPostOp(ScalarFnAttr fn) {
  if (!isPrimitiveStep(fn))
    return {};
  Builder builder(fn.getContext());
  auto binary = [&](Algorithm algorithm) {
    return builder.getAttr<dnnl::PostOpAttr>(algorithm, FloatAttr(),
                                             FloatAttr());
  };
  auto eltwise = [&](Algorithm algorithm, double alpha = 0, double beta = 0) {
    return builder.getAttr<dnnl::PostOpAttr>(
        algorithm, builder.getF32FloatAttr(static_cast<float>(alpha)),
        builder.getF32FloatAttr(static_cast<float>(beta)));
  };
  switch (fn.getKind()) {
  case ScalarKind::Add:
    return binary(Algorithm::BinaryAdd);
  case ScalarKind::Sub:
    return binary(Algorithm::BinarySub);
  case ScalarKind::Mul:
    return binary(Algorithm::BinaryMul);
  case ScalarKind::Div:
    return binary(Algorithm::BinaryDiv);
  case ScalarKind::Abs:
    return eltwise(Algorithm::EltwiseAbs);
  case ScalarKind::Neg:
    return eltwise(Algorithm::EltwiseLinear, -1, -0.0);
  case ScalarKind::Sqrt:
    return eltwise(Algorithm::EltwiseSqrt);
  case ScalarKind::Tanh:
    return eltwise(Algorithm::EltwiseTanh);
  case ScalarKind::Sigmoid:
    return eltwise(Algorithm::EltwiseLogistic);
  case ScalarKind::Silu:
    return eltwise(Algorithm::EltwiseSwish, 1);
  case ScalarKind::Relu:
    return eltwise(Algorithm::EltwiseRelu);
  case ScalarKind::LeakyRelu:
    return eltwise(Algorithm::EltwiseRelu, fn.getParameter(0));
  case ScalarKind::Elu:
    return eltwise(Algorithm::EltwiseElu, fn.getParameter(0));
  case ScalarKind::Clip:
    return eltwise(Algorithm::EltwiseClip, fn.getParameter(0),
                   fn.getParameter(1));
  case ScalarKind::HardSigmoid:
    return eltwise(Algorithm::EltwiseHardSigmoid, fn.getParameter(0),
                   fn.getParameter(1));
  case ScalarKind::HardSwish:
    return eltwise(Algorithm::EltwiseHardSwish, 1.0 / 6, 0.5);
  case ScalarKind::Gelu:
    return eltwise(Algorithm::EltwiseGeluErf);
  case ScalarKind::GeluTanh:
    return eltwise(Algorithm::EltwiseGeluTanh);
  default:
    return {};
  }
}

bool nn::hasSupportedTypes(Operation *op) {
  auto isSupported = [](Type type) {
    auto tensor = dyn_cast<RankedTensorType>(type);
    return tensor &&
           isa<Float32Type, Float16Type, BFloat16Type>(
               tensor.getElementType()) &&
           tensor.hasStaticShape() && tensor.getNumElements() > 0 &&
           tensor.getShape().size() <= dnnl::ViewAttr::kMaxRank;
  };
  return llvm::all_of(op->getOperandTypes(), isSupported) &&
         llvm::all_of(op->getResultTypes(), isSupported);
}

bool nn::hasF32Types(Operation *op) {
  return hasSupportedTypes(op) &&
         getElementTypeOrSelf(op->getResult(0)).isF32();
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

/// Returns whether `user` lies between `producer` and `op`, and not after both.
/// It is usually near one; `isBeforeInBlock` would renumber the whole block.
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
/// buffer. Bufferization would copy, were there a reader that this overlooks.
static bool canOverwrite(Operation *op, Value addend) {
  // Each of many readers would look at all the others, to save one buffer.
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
