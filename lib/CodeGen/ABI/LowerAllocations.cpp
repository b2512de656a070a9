//===- LowerAllocations.cpp - From rt ops to calls ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CodeGen/ABI/Addresses.h"
#include "CodeGen/Memory/Slots.h"
#include "Conversion/DNNLToRuntime/RuntimeCalls.h"
#include "nnopt/CodeGen/Passes.h"
#include "nnopt/Dialect/RT/RTOps.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/ADT/TypeSwitch.h"

namespace mlir::nn {
#define GEN_PASS_DEF_LOWERALLOCATIONSPASS
#include "nnopt/CodeGen/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

namespace {
class AllocationLowering {
public:
  AllocationLowering(func::FuncOp func, SymbolTable &symbols,
                     const LLVMTypeConverter &converter)
      : func(func), symbols(symbols), converter(converter),
        builder(func.getLoc(), func) {}

  void run();

private:
  SmallVector<Value> getShape(MemRefType type, ValueRange dynamicSizes);
  /// Calls the runtime with the context, `arguments`, `shape` and the name of
  /// `op`'s node. Returns the address that it gives.
  Value request(Operation *op, StringRef name, ValueRange arguments,
                ArrayRef<Value> shape);
  void lower(rt::ReserveOp op);
  void lower(rt::AllocateOutputOp op);
  void lower(rt::CapacityOp op);
  void lower(rt::PollOp op);
  void lower(rt::DrawKeyOp op);

  func::FuncOp func;
  SymbolTable &symbols;
  const LLVMTypeConverter &converter;
  ImplicitLocOpBuilder builder;
  /// The stack's array for shapes of each rank.
  DenseMap<size_t, Value> arrays;
};
} // namespace

SmallVector<Value> AllocationLowering::getShape(MemRefType type,
                                                ValueRange dynamicSizes) {
  auto next = dynamicSizes.begin();
  return llvm::map_to_vector(type.getShape(), [&](int64_t size) -> Value {
    if (ShapedType::isStatic(size))
      return createI64(builder, size);
    return arith::IndexCastOp::create(builder, builder.getI64Type(), *next++);
  });
}

Value AllocationLowering::request(Operation *op, StringRef name,
                                  ValueRange arguments, ArrayRef<Value> shape) {
  Value &array = arrays[shape.size()];
  if (!array)
    array = createStackSlot(func, builder.getI64Type(),
                            static_cast<int64_t>(shape.size()));
  for (auto [dim, size] : llvm::enumerate(shape))
    LLVM::StoreOp::create(
        builder, size,
        LLVM::GEPOp::create(builder, array.getType(), size.getType(), array,
                            LLVM::GEPArg(static_cast<int32_t>(dim))));
  SmallVector<Value> operands = {getOrAddContext(func)};
  llvm::append_range(operands, arguments);
  operands.append({array, createMessage(builder, symbols, op, "")});
  return callRuntime(builder, symbols, name, operands, array.getType())
      .getResult(0);
}

void AllocationLowering::lower(rt::ReserveOp op) {
  MemRefType held = op.getHeld();
  SmallVector<Value> shape = getShape(held, op.getSizes());
  int64_t pitch = getElementPitch(held);
  Value slot = createI64(builder, op.getSlotAttr().getInt());
  if (op.getShift())
    slot = arith::AddIOp::create(
        builder, slot,
        arith::IndexCastOp::create(builder, slot.getType(), op.getShift()));
  Value address = request(
      op, "nnoptRtReserve",
      {slot, createI64(builder, pitch), createI64(builder, held.getRank())},
      shape);
  replaceWithAddress(builder, converter, op, address, [&](int64_t) {
    Value bytes = createI64(builder, pitch);
    for (Value size : shape)
      bytes = arith::MulIOp::create(builder, bytes, size);
    return bytes;
  });
}

void AllocationLowering::lower(rt::AllocateOutputOp op) {
  SmallVector<Value> shape = getShape(op.getType(), op.getSizes());
  Value address =
      request(op, "nnoptRtAllocateOutput",
              createI64(builder, op.getNumberAttr().getInt()), shape);
  replaceWithAddress(builder, converter, op, address,
                     [&](int64_t dim) { return shape[dim]; });
}

void AllocationLowering::lower(rt::CapacityOp op) {
  func::CallOp call = callRuntime(
      builder, symbols, "nnoptRtGetCapacity",
      {getOrAddContext(func), createI64(builder, op.getNumberAttr().getInt())},
      builder.getI64Type());
  op.replaceAllUsesWith(
      arith::IndexCastOp::create(builder, op.getType(), call.getResult(0))
          .getResult());
}

void AllocationLowering::lower(rt::PollOp) {
  callRuntime(builder, symbols, "nnoptRtPoll", getOrAddContext(func));
}

void AllocationLowering::lower(rt::DrawKeyOp op) {
  op.replaceAllUsesWith(
      callRuntime(builder, symbols, "nnoptRtDrawKey", {}, op.getType())
          .getResult(0));
}

void AllocationLowering::run() {
  eraseDeadOps(func.front());
  SmallVector<Operation *> ops;
  func.walk([&](Operation *op) {
    if (isa_and_present<rt::RTDialect>(op->getDialect()))
      ops.push_back(op);
  });
  for (Operation *op : ops) {
    builder.setInsertionPoint(op);
    builder.setLoc(op->getLoc());
    TypeSwitch<Operation *>(op)
        .Case<rt::AllocateOutputOp, rt::CapacityOp, rt::DrawKeyOp, rt::PollOp,
              rt::ReserveOp>([&](auto request) { lower(request); });
    op->erase();
  }
}

namespace {
struct LowerAllocations : nn::impl::LowerAllocationsPassBase<LowerAllocations> {
  void runOnOperation() override {
    SymbolTable symbols(getOperation());
    LLVMTypeConverter converter(&getContext());
    for (auto func : llvm::to_vector(getOperation().getOps<func::FuncOp>()))
      if (func.isPublic())
        AllocationLowering(func, symbols, converter).run();
  }
};
} // namespace
