//===- Bufferize.cpp - Bufferization of dnnl and native ops ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/DNNL/FormerOps.h"
#include "nnopt/Dialect/DNNL/DNNLOps.h"

#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/Dialect/Bufferization/IR/DstBufferizableOpInterfaceImpl.h"
#include "mlir/Dialect/MemRef/Utils/MemRefUtils.h"

using namespace mlir;
using namespace mlir::bufferization;
using namespace mlir::dnnl;

static bool isRead(PrimitiveOpInterface op, OpOperand &operand) {
  return operand.getOperandNumber() < op.getInputs().size() ||
         op.readsDestination();
}

static LogicalResult bufferizePrimitive(PrimitiveOpInterface op,
                                        RewriterBase &rewriter,
                                        const BufferizationOptions &options,
                                        BufferizationState &state) {
  Location loc = op.getLoc();
  SmallVector<Value> buffers, operands;
  for (OpOperand &operand : op->getOpOperands()) {
    FailureOr<Value> buffer =
        getBuffer(rewriter, operand.get(), options, state);
    if (failed(buffer))
      return failure();
    buffers.push_back(*buffer);
    // A slice of a larger buffer passes through a contiguous copy.
    auto type = cast<MemRefType>(buffer->getType());
    if (!memref::isStaticShapeAndContiguousRowMajor(type)) {
      buffer = options.createAlloc(
          rewriter, loc,
          MemRefType::get(type.getShape(), type.getElementType()), {});
      if (failed(buffer) ||
          (isRead(op, operand) && failed(options.createMemCpy(
                                      rewriter, loc, buffers.back(), *buffer))))
        return failure();
    }
    operands.push_back(*buffer);
  }

  rewriter.create(loc, op->getName().getIdentifier(), operands, /*types=*/{},
                  op->getAttrDictionary().getValue());
  size_t numInputs = op.getInputs().size();
  for (size_t i = numInputs; i < operands.size(); ++i)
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
