//===- DNNLOps.h - The dnnl dialect ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_DNNL_DNNLOPS_H
#define NNOPT_DIALECT_DNNL_DNNLOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "nnopt/Dialect/DNNL/DNNLDialect.h.inc"
#include "nnopt/Dialect/DNNL/DNNLEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "nnopt/Dialect/DNNL/DNNLAttributes.h.inc"

#include "nnopt/Dialect/DNNL/DNNLInterfaces.h.inc"

#define GET_OP_CLASSES
#include "nnopt/Dialect/DNNL/DNNLOps.h.inc"

namespace mlir::dnnl {
void registerBufferizableOpInterfaceExternalModels(DialectRegistry &registry);
} // namespace mlir::dnnl

#endif // NNOPT_DIALECT_DNNL_DNNLOPS_H
