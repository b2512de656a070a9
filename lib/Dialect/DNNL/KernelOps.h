//===- KernelOps.h - What the ops that call kernels are made of -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_DIALECT_DNNL_KERNELOPS_H
#define NNOPT_LIB_DIALECT_DNNL_KERNELOPS_H

#include "nnopt/Dialect/DNNL/DNNLBase.h"

namespace mlir::dnnl {

LogicalResult verifyPrimitive(PrimitiveOpInterface op);
void getPrimitiveEffects(
    PrimitiveOpInterface op,
    SmallVectorImpl<MemoryEffects::EffectInstance> &effects);

ParseResult parsePrimitive(OpAsmParser &parser, OperationState &state);
void printPrimitive(OpAsmPrinter &printer, PrimitiveOpInterface op);

} // namespace mlir::dnnl

#endif // NNOPT_LIB_DIALECT_DNNL_KERNELOPS_H
