//===- HoistBuffers.cpp - Makes results and weights arguments -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CodeGen/Memory/BufferLayout.h"
#include "Dialect/NN/ConstantData.h"
#include "nnopt/CodeGen/Passes.h"
#include "nnopt/Dialect/DNNL/DNNLOps.h"
#include "nnopt/Dialect/RT/RTOps.h"
#include "nnopt/Transforms/ArgumentRoles.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/MapVector.h"

namespace mlir::nn {
#define GEN_PASS_DEF_HOISTBUFFERSPASS
#include "nnopt/CodeGen/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

static LogicalResult verifySignature(func::FuncOp func) {
  for (Type type : llvm::concat<const Type>(func.getArgumentTypes(),
                                            func.getResultTypes())) {
    if (!isa<RankedTensorType>(type))
      return emitError(func.getLoc())
             << "expected arguments and results to be ranked tensors, but got "
             << type;
  }
  return success();
}

/// Appends an argument for each of `types`, and returns them.
static ValueRange appendArguments(func::FuncOp func, TypeRange types,
                                  ArrayRef<DictionaryAttr> attributes) {
  unsigned first = func.getNumArguments();
  // This fails only for function types that cannot hold arguments.
  (void)func.insertArguments(
      SmallVector<unsigned>(types.size(), first), types, attributes,
      SmallVector<Location>(types.size(), func.getLoc()));
  return func.getArguments().drop_front(first);
}

namespace {
/// A result, and the memref that it goes to.
struct Store {
  Value value, output;
};
} // namespace

/// If `value` is a reshape, its operand is stored in a view of `output`
/// instead, so that the operand's producer can write there.
static Store planStaticStore(Value value, Value output) {
  Location loc = value.getLoc();
  auto atStart = OpBuilder::atBlockBegin(output.getParentBlock());
  while (isa_and_present<tensor::CollapseShapeOp, tensor::ExpandShapeOp>(
      value.getDefiningOp())) {
    Operation *reshape = value.getDefiningOp();
    auto type = cast<RankedTensorType>(reshape->getOperand(0).getType());
    if (!type.hasStaticShape())
      break;
    if (auto collapse = dyn_cast<tensor::CollapseShapeOp>(reshape))
      output =
          memref::ExpandShapeOp::create(atStart, loc, type.getShape(), output,
                                        collapse.getReassociationIndices());
    else
      output = memref::CollapseShapeOp::create(
          atStart, loc, output,
          cast<tensor::ExpandShapeOp>(reshape).getReassociationIndices());
    value = reshape->getOperand(0);
  }
  return {value, output};
}

/// As above, for the output `result`, which this allocates.
/// The allocator is asked only once, so that comes after `lastAssumption`.
static Store planDynamicStore(OpOperand &result, Operation *lastAssumption,
                              SizeAnalysis &sizes) {
  Value value = result.get(), source = value;
  while (isa_and_present<tensor::CastOp, tensor::CollapseShapeOp,
                         tensor::ExpandShapeOp, tensor::ReshapeOp>(
             source.getDefiningOp()) &&
         isa<RankedTensorType>(source.getDefiningOp()->getOperand(0).getType()))
    source = source.getDefiningOp()->getOperand(0);
  SizeVector shape = sizes.getShape(value), viewed = sizes.getShape(source);

  Location loc = value.getLoc();
  OpBuilder builder(result.getOwner());
  if (!dependsOnData(shape) && !dependsOnData(viewed) &&
      builder.getBlock()->isEntryBlock()) {
    sizes.enterPrologue(builder);
    if (lastAssumption && !sizes.isInPrologue(lastAssumption))
      builder.setInsertionPointAfter(lastAssumption);
  }
  MemRefType type = getPlainBufferType(value.getType());
  Value output = rt::AllocateOutputOp::create(
      builder, loc, type, result.getOperandNumber(),
      getDynamicSizes(builder, loc, type, shape, sizes));
  // The view also shows the sizes to analyses, which do not know rt's ops.
  return {source,
          reshapeBuffer(builder, loc, output,
                        getPlainBufferType(source.getType()), viewed, sizes)};
}

static void hoistResults(func::FuncOp func) {
  OpBuilder builder(func);
  SmallVector<Type> types;
  SmallVector<DictionaryAttr> attributes;
  for (auto [number, type] : llvm::enumerate(func.getResultTypes())) {
    types.push_back(getPlainBufferType(type));
    NamedAttrList list(func.getResultAttrDict(number));
    list.set(kOutputAttrName, builder.getUnitAttr());
    attributes.push_back(list.getDictionary(func.getContext()));
  }
  ValueRange outputs = appendArguments(func, types, attributes);
  // An output that extends an input, or comes from a branch, has been written.
  DenseSet<uint64_t> written;
  func.walk([&](rt::AllocateOutputOp op) { written.insert(op.getNumber()); });
  Operation *lastAssumption = findLastAssumption(func.front());

  SizeAnalysis sizes(func);
  for (auto terminator : func.getOps<func::ReturnOp>()) {
    SmallVector<Store> stores;
    for (auto [result, output] :
         llvm::zip(terminator->getOpOperands(), outputs))
      if (cast<MemRefType>(output.getType()).hasStaticShape())
        stores.push_back(planStaticStore(result.get(), output));
      else if (!written.contains(result.getOperandNumber()))
        stores.push_back(planDynamicStore(result, lastAssumption, sizes));
    builder.setInsertionPoint(terminator);
    for (auto [value, output] : stores)
      bufferization::MaterializeInDestinationOp::create(
          builder, value.getLoc(), /*result=*/Type(), value, output,
          /*restrict=*/true, /*writable=*/true);
    terminator->setOperands({});
  }
  (void)func.eraseResults(BitVector(func.getNumResults(), true));
}

static LogicalResult hoistWeights(func::FuncOp func) {
  llvm::MapVector<Attribute, SmallVector<arith::ConstantOp, 1>> weights;
  WalkResult walked = func.walk([&](arith::ConstantOp op) {
    auto type = dyn_cast<RankedTensorType>(op.getType());
    if (!type || !type.getElementType().isIntOrFloat())
      return WalkResult::advance();
    if (!ConstantData::get(op.getValue())) {
      emitError(op.getLoc()) << "the data of a constant " << type
                             << " is missing or has the wrong size";
      return WalkResult::interrupt();
    }
    // An attribute packs an i48 in six bytes, but the code would read eight.
    if (!llvm::isPowerOf2_64(getElementBytes(type)))
      return WalkResult::advance();
    if (getSizeInBytes(type) >= kMinBlobBytes ||
        llvm::any_of(op->getUsers(), llvm::IsaPred<dnnl::PrimitiveOpInterface>))
      weights[op.getValue()].push_back(op);
    return WalkResult::advance();
  });
  if (walked.wasInterrupted())
    return failure();

  Builder builder(func);
  SmallVector<Type> types;
  SmallVector<DictionaryAttr> attributes;
  for (auto &[value, ops] : weights) {
    types.push_back(ops.front().getType());
    attributes.push_back(builder.getDictionaryAttr(
        builder.getNamedAttr(kWeightAttrName, value)));
  }
  for (auto [weight, argument] :
       llvm::zip(weights, appendArguments(func, types, attributes))) {
    for (arith::ConstantOp op : weight.second) {
      op.replaceAllUsesWith(argument);
      op.erase();
    }
  }
  return success();
}

/// Keeps bufferization from overwriting the caller's inputs or the weights.
static void protectTensorArguments(func::FuncOp func) {
  SmallVector<DictionaryAttr> attributes;
  for (BlockArgument argument : func.getArguments()) {
    NamedAttrList list(func.getArgAttrDict(argument.getArgNumber()));
    if (isa<TensorType>(argument.getType()))
      list.set(bufferization::BufferizationDialect::kWritableAttrName,
               BoolAttr::get(func.getContext(), false));
    attributes.push_back(list.getDictionary(func.getContext()));
  }
  func.setAllArgAttrs(attributes);
}

namespace {
struct HoistBuffers : nn::impl::HoistBuffersPassBase<HoistBuffers> {
  void runOnOperation() override {
    func::FuncOp func = getOperation();
    if (!func.isPublic())
      return;
    if (failed(verifySignature(func)))
      return signalPassFailure();
    hoistResults(func);
    if (failed(hoistWeights(func)))
      return signalPassFailure();
    protectTensorArguments(func);
  }
};
} // namespace
