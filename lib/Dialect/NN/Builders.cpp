//===- Builders.cpp - Shorthands for creating nn ops ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Builders.h"

#include "Dialect/NN/Inference.h"

#include "mlir/IR/Verifier.h"

using namespace mlir;
using namespace mlir::nn;

Operation *nn::createChecked(OpBuilder &builder, OperationState &state,
                             IfInvalid ifInvalid) {
  bool reports = ifInvalid == IfInvalid::Report;
  MLIRContext *context = builder.getContext();
  state.types.clear();
  if (failed(state.name.getInterface<InferTypeOpInterface>()->inferReturnTypes(
          context, reports ? std::optional(state.location) : std::nullopt,
          state.operands, state.attributes.getDictionary(context),
          state.getRawProperties(), state.regions, state.types)))
    return nullptr;
  Operation *op = Operation::create(state);
  auto silent = [&] { return emitSilentError(context); };
  if (succeeded(reports ? verify(op)
                        : detail::verifyLimits(state.types, silent)))
    return builder.insert(op);
  op->destroy();
  return nullptr;
}

Value nn::foldNewOp(RewriterBase &rewriter, Operation *op) {
  FailureOr<SmallVector<ElementsAttr>> values = evaluate(op);
  if (failed(values))
    return op->getResult(0);
  Value constant = ConstantOp::create(rewriter, op->getLoc(), values->front());
  rewriter.eraseOp(op);
  return constant;
}

Value nn::createElementwise(OpBuilder &builder, Location loc, Type type,
                            ScalarFnAttr fn, ValueRange operands) {
  OperationState state(loc, ("nn." + stringifyEnum(fn.getKind())).str(),
                       operands, type);
  for (auto [name, parameter] : llvm::zip_equal(
           ScalarFnAttr::getParameterNames(fn.getKind()), fn.getParameters()))
    state.addAttribute(name, parameter);
  return builder.create(state)->getResult(0);
}

Value nn::createFloats(OpBuilder &builder, Location loc, RankedTensorType type,
                       ArrayRef<double> values) {
  if (values.size() == 1) {
    Attribute value = builder.getFloatAttr(type.getElementType(), values[0]);
    return ConstantOp::create(builder, loc,
                              DenseElementsAttr::get(type, value));
  }
  ConstantBuilder constant(type);
  for (int64_t i = 0; i < type.getNumElements(); ++i)
    constant.setFloat(i, values[i]);
  return ConstantOp::create(builder, loc, constant.finish());
}

SmallVector<int64_t> nn::getReshapeTarget(RankedTensorType type,
                                          ArrayRef<int64_t> sources) {
  return llvm::map_to_vector(sources, [&](int64_t dim) -> int64_t {
    if (dim < 0)
      return 1;
    return type.isDynamicDim(dim) ? ReshapeOp::flipCopy(dim)
                                  : type.getDimSize(dim);
  });
}

Value nn::createUnitReshape(RewriterBase &rewriter, Location loc, Value value,
                            ArrayRef<int64_t> sources) {
  RankedTensorType type = getTensorType(value);
  SmallVector<int64_t> target = getReshapeTarget(type, sources);
  if (target ==
      getReshapeTarget(type, llvm::to_vector(llvm::seq(type.getRank()))))
    return value;
  return createOrEvaluate<ReshapeOp>(rewriter, loc, value, target);
}

Value nn::expandRank(RewriterBase &rewriter, Location loc, Value value,
                     int64_t rank) {
  int64_t present = getTensorType(value).getRank();
  return createUnitReshape(rewriter, loc, value,
                           llvm::to_vector(llvm::seq(present - rank, present)));
}

Value nn::alignVector(RewriterBase &rewriter, Location loc, Value vector,
                      int64_t axis, int64_t rank) {
  SmallVector<int64_t> sources(rank, -1);
  sources[axis] = 0;
  return createUnitReshape(rewriter, loc, vector, sources);
}

std::pair<Value, Value> nn::createScaleAndShift(RewriterBase &rewriter,
                                                BatchNormOp op) {
  Location loc = op.getLoc();
  Value epsilon = createFloats(
      rewriter, loc, op.getMean().getType().clone(ArrayRef<int64_t>()),
      op.getEpsilonAttr().getValueAsDouble());
  Value deviation = createOrEvaluate<SqrtOp>(
      rewriter, loc,
      createOrEvaluate<AddOp>(rewriter, loc, op.getVariance(), epsilon));
  Value scale =
      createOrEvaluate<DivOp>(rewriter, loc, op.getScale(), deviation);
  Value shift = createOrEvaluate<SubOp>(
      rewriter, loc, op.getBias(),
      createOrEvaluate<MulOp>(rewriter, loc, op.getMean(), scale));
  return {scale, shift};
}
