//===- RTOps.h - The rt dialect -------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_RT_RTOPS_H
#define NNOPT_DIALECT_RT_RTOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "mlir/IR/OpImplementation.h"

#include "nnopt/Dialect/RT/RTDialect.h.inc"

#define GET_OP_CLASSES
#include "nnopt/Dialect/RT/RTOps.h.inc"

#endif // NNOPT_DIALECT_RT_RTOPS_H
