//===- NNBuilder.cpp - Replaces a foreign op with nn ops ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/ToNN/NNBuilder.h"

#include "Target/CPU/Steps.h"

#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Iterators.h"
#include "mlir/IR/Matchers.h"
#include "mlir/Interfaces/FunctionInterfaces.h"

using namespace mlir;
using namespace mlir::nn;

/// Returns the constant with which a `linalg.fill` computes `value`, or null.
static TypedAttr matchFill(Value value) {
  auto fill = value.getDefiningOp<linalg::FillOp>();
  TypedAttr element;
  if (fill && matchPattern(fill.value(), m_Constant(&element)) &&
      isa<FloatAttr, IntegerAttr>(element) &&
      element.getType() == getElementTypeOrSelf(value))
    return element;
  return {};
}

std::optional<double> nn::matchUniform(Value value) {
  if (!value)
    return std::nullopt;
  if (auto reshape = value.getDefiningOp<ReshapeOp>())
    value = reshape.getInput();
  if (auto element = dyn_cast_if_present<FloatAttr>(matchFill(value)))
    return element.getValueAsDouble();
  std::optional<ConstantData> data = ConstantData::match(value);
  if (!data || data->size() == 0 || (data->size() > 1 && !data->isSplat()))
    return std::nullopt;
  return isa<FloatType>(data->getType().getElementType())
             ? data->getFloat(0)
             : static_cast<double>(data->getInteger(0));
}

/// Returns the elements of a constant or static fill of another dialect.
static ElementsAttr matchForeignConstant(Value value) {
  if (value.getDefiningOp<ConstantOp>())
    return {};
  RankedTensorType type = getTensorType(value);
  if (Attribute element = matchFill(value); element && type.hasStaticShape())
    return DenseElementsAttr::get(type, element);
  std::optional<ConstantData> data = ConstantData::match(value);
  return data && data->getType() == type ? data->getAttribute() : nullptr;
}

static bool isNNType(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  auto silent = [&] { return emitSilentError(type.getContext()); };
  if (!tensor || failed(nn::detail::verifyLimits(type, silent)))
    return false;
  if (auto integer = dyn_cast<IntegerType>(tensor.getElementType()))
    return integer.isSignlessInteger(1) ||
           (!integer.isSigned() &&
            llvm::is_contained({8U, 16U, 32U, 64U}, integer.getWidth()));
  return isa<Float16Type, BFloat16Type, Float32Type, Float64Type>(
      tensor.getElementType());
}

Value NNBuilder::refuse(const Twine &why) {
  reason = why.str();
  return {};
}

bool NNBuilder::isInSamePlace(Operation *op) const {
  return op->getBlock() == source->getBlock() &&
         op->getDiscardableAttr(kDeviceAttrName) ==
             source->getDiscardableAttr(kDeviceAttrName);
}

Value NNBuilder::finish(StringRef name, Operation *op) {
  if (!op || !isNNType(op->getResult(0).getType()))
    return refuse("'" + name +
                  "' does not take such shapes, types or attributes");
  if (Attribute device = source->getDiscardableAttr(kDeviceAttrName))
    op->setDiscardableAttr(kDeviceAttrName, device);

  OpBuilder before(op);
  for (OpOperand &operand : op->getOpOperands())
    if (ElementsAttr elements = matchForeignConstant(operand.get()))
      operand.set(ConstantOp::create(before, operand.get().getLoc(), elements));
  // A broadcast is not folded, so that a layer can still find its bias in it.
  return isa<BroadcastOp>(op) ? op->getResult(0) : foldNewOp(*this, op);
}

Value NNBuilder::make(StringRef name, ArrayRef<Value> operands) {
  if (llvm::is_contained(operands, Value()))
    return {};
  OperationState state(source->getLoc(), name);
  state.addOperands(operands);
  return finish(name, createChecked(*this, state, IfInvalid::Ignore));
}

Value NNBuilder::scalar(TypedAttr value) {
  if (!isa<FloatAttr, IntegerAttr>(value) ||
      !isNNType(RankedTensorType::get({}, value.getType())))
    return refuse("nn does not have the type of one of its constants");
  return ConstantOp::create(
      *this, source->getLoc(),
      DenseElementsAttr::get(RankedTensorType::get({}, value.getType()),
                             Attribute(value)));
}

Value NNBuilder::reshape(Value value, ArrayRef<int64_t> shape) {
  if (!value)
    return {};
  if (llvm::count_if(shape, ShapedType::isDynamic) >
      (llvm::is_contained(shape, 0) ? 0 : 1))
    return refuse("the number of elements does not fix its dynamic sizes");
  if (auto producer = getProducer<ReshapeOp>(value))
    value = producer.getInput();
  if (getTensorType(value).getShape() == shape)
    return value;
  SmallVector<int64_t> target(shape);
  llvm::replace(target, ShapedType::kDynamic, ReshapeOp::kRest);
  return make<ReshapeOp>(value, ArrayRef(target));
}

Value NNBuilder::transpose(Value value, ArrayRef<int64_t> permutation) {
  return isIdentityPermutation(permutation)
             ? value
             : make<TransposeOp>(value, permutation);
}

OpResult nn::getNeededResult(Operation *op) {
  auto used = llvm::filter_to_vector(
      op->getResults(), [](OpResult result) { return !result.use_empty(); });
  if (used.size() > 1)
    return {};
  return used.empty() ? op->getResult(0) : used.front();
}

/// Returns the value that replaces `result`, which has the same type, or null.
static Value
buildReplacement(NNBuilder &b, Operation *op, OpResult result,
                 function_ref<Value(NNBuilder &, Operation *)> convert) {
  if (!result)
    return b.refuse("more than one of its results is used");
  auto isForeignTensor = [](Type type) {
    return isa<ShapedType>(type) && !isNNType(type);
  };
  if (!isNNType(result.getType()) ||
      llvm::any_of(op->getOperandTypes(), isForeignTensor))
    return b.refuse("nn does not have its types");
  Value value = convert(b, op);
  if (!value || value.getType() == result.getType())
    return value;
  if (!tensor::CastOp::areCastCompatible(value.getType(), result.getType()))
    return b.refuse("its result has another type in nn");
  return tensor::CastOp::create(b, op->getLoc(), result.getType(), value);
}

/// Erases the `replaced` ops, and whatever only they needed.
static void eraseReplaced(Operation *root,
                          const DenseSet<Operation *> &replaced) {
  DenseSet<Operation *> producers;
  root->walk<WalkOrder::PostOrder, ReverseIterator>([&](Operation *op) {
    if (!replaced.contains(op) &&
        !(producers.contains(op) && isOpTriviallyDead(op)))
      return;
    op->walk([&](Operation *nested) {
      for (Value operand : nested->getOperands())
        producers.insert(operand.getDefiningOp());
    });
    op->erase();
  });
}

/// The source op propagates NaN, but some kernels for `built` do not. The
/// attribute that forbids those goes on the function, where no rewrite drops
/// it.
static void requireNaN(Operation *built) {
  auto function = built->getParentOfType<FunctionOpInterface>();
  if (function && primitiveDropsNaN(built))
    function->setDiscardableAttr(kKeepNaNAttrName,
                                 UnitAttr::get(built->getContext()));
}

void nn::convertToNN(Operation *root, bool explain,
                     function_ref<bool(Operation *)> isCandidate,
                     function_ref<Value(NNBuilder &, Operation *)> convert) {
  SmallVector<Operation *> ops;
  root->walk([&](Operation *op) {
    if (op != root && op->getNumResults() > 0 && isCandidate(op))
      ops.push_back(op);
  });
  DenseSet<Operation *> replaced;
  for (Operation *op : ops) {
    Operation *previous = op->getPrevNode();
    NNBuilder b(op);
    OpResult result = getNeededResult(op);
    if (Value value = buildReplacement(b, op, result, convert)) {
      result.replaceAllUsesWith(value);
      replaced.insert(op);
    } else if (explain) {
      emitRemark(op->getLoc())
          << op->getName() << " not converted: " << b.getReason();
    }
    for (Operation *built = op->getPrevNode(); built != previous;)
      if (Operation *last = std::exchange(built, built->getPrevNode());
          last->use_empty())
        last->erase();
      else
        requireNaN(last);
  }
  eraseReplaced(root, replaced);
}
