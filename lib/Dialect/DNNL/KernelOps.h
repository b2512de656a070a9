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

/// Parses `(<view> %operand : type, ...)`.
ParseResult
parseViewed(OpAsmParser &parser,
            SmallVectorImpl<OpAsmParser::UnresolvedOperand> &operands,
            SmallVectorImpl<Type> &types, ArrayAttr &views);
void printViewed(OpAsmPrinter &printer, Operation *, OperandRange operands,
                 TypeRange, ArrayAttr views);

} // namespace mlir::dnnl

#endif // NNOPT_LIB_DIALECT_DNNL_KERNELOPS_H
