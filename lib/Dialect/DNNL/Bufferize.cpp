//===- Bufferize.cpp - Bufferization of dnnl and native ops ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/DNNL/FormerOps.h"
#include "nnopt/Dialect/DNNL/DNNLOps.h"

#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/Bufferization/IR/DstBufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"

using namespace mlir;
using namespace mlir::bufferization;
using namespace mlir::dnnl;

static bool isRead(PrimitiveOpInterface op, OpOperand &operand) {
  return operand.getOperandNumber() < op.getInputs().size() ||
         op.readsDestination();
}

static FailureOr<Value>
allocateContiguous(OpBuilder &builder, Location loc, Value like,
                   const BufferizationOptions &options) {
  auto type = cast<MemRefType>(like.getType());
  SmallVector<Value> sizes;
  for (int64_t dim : llvm::seq(type.getRank()))
    if (type.isDynamicDim(dim))
      sizes.push_back(memref::DimOp::create(builder, loc, like, dim));
  return options.createAlloc(
      builder, loc, MemRefType::get(type.getShape(), type.getElementType()),
      sizes);
}

static LogicalResult bufferizePrimitive(PrimitiveOpInterface op,
                                        RewriterBase &rewriter,
                                        const BufferizationOptions &options,
                                        BufferizationState &state) {
  Location loc = op.getLoc();
  SmallVector<Value> buffers, operands;
  for (OpOperand &operand :
       op->getOpOperands().drop_back(op.getSizes().size())) {
    FailureOr<Value> buffer =
        getBuffer(rewriter, operand.get(), options, state);
    if (failed(buffer))
      return failure();
    buffers.push_back(*buffer);
    // A slice of a larger buffer passes through a contiguous copy.
    if (!isContiguous(cast<MemRefType>(buffer->getType()))) {
      buffer = allocateContiguous(rewriter, loc, *buffer, options);
      if (failed(buffer) ||
          (isRead(op, operand) && failed(options.createMemCpy(
                                      rewriter, loc, buffers.back(), *buffer))))
        return failure();
    }
    operands.push_back(*buffer);
  }
  llvm::append_range(operands, op.getSizes());

  rewriter.create(loc, op->getName().getIdentifier(), operands, /*types=*/{},
                  op->getAttrDictionary().getValue());
  size_t numInputs = op.getInputs().size();
  for (size_t i = numInputs; i < buffers.size(); ++i)
    if (operands[i] != buffers[i] &&
        failed(options.createMemCpy(rewriter, loc, operands[i], buffers[i])))
      return failure();
  replaceOpWithBufferizedValues(rewriter, op,
                                ArrayRef(buffers).drop_front(numInputs));
  return success();
}

namespace {
template <typename Op>
struct PrimitiveModel
    : DstBufferizableOpInterfaceExternalModel<PrimitiveModel<Op>, Op> {
  bool bufferizesToMemoryRead(Operation *op, OpOperand &operand,
                              const AnalysisState &) const {
    return isRead(cast<PrimitiveOpInterface>(op), operand);
  }

  LogicalResult bufferize(Operation *op, RewriterBase &rewriter,
                          const BufferizationOptions &options,
                          BufferizationState &state) const {
    return bufferizePrimitive(cast<PrimitiveOpInterface>(op), rewriter, options,
                              state);
  }
};
} // namespace

template <typename... Ops>
static void attachModels(MLIRContext *context) {
  (Ops::template attachInterface<PrimitiveModel<Ops>>(*context), ...);
}

void dnnl::registerBufferizableOpInterfaceExternalModels(
    DialectRegistry &registry) {
  registry.addExtension(+[](MLIRContext *context, DNNLDialect *) {
    attachModels<
#define GET_OP_LIST
#include "nnopt/Dialect/DNNL/DNNLOps.cpp.inc"
        ,
#define GET_OP_LIST
#include "nnopt/Dialect/DNNL/FormerOps.cpp.inc"
        >(context);
  });
  registry.addExtension(+[](MLIRContext *context, native::NativeDialect *) {
    attachModels<
#define GET_OP_LIST
#include "nnopt/Dialect/Native/NativeOps.cpp.inc"
        >(context);
  });
}
