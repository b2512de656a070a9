//===- RTOps.cpp - The rt dialect -----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/Dialect/RT/RTOps.h"

using namespace mlir;
using namespace mlir::rt;

#include "nnopt/Dialect/RT/RTDialect.cpp.inc"

#define GET_OP_CLASSES
#include "nnopt/Dialect/RT/RTOps.cpp.inc"

void RTDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "nnopt/Dialect/RT/RTOps.cpp.inc"
      >();
}

static LogicalResult verifyRequest(Operation *op, MemRefType type,
                                   ValueRange sizes) {
  if (!type.getLayout().isIdentity() || type.getMemorySpace())
    return op->emitOpError("expects a memref with no layout or memory space");
  if (sizes.size() != type.getNumDynamicDims())
    return op->emitOpError("expects a size for each dynamic dimension");
  return success();
}

LogicalResult ReserveOp::verify() {
  return verifyRequest(*this, getHeld(), getSizes());
}

LogicalResult AllocateOutputOp::verify() {
  return verifyRequest(*this, getType(), getSizes());
}
