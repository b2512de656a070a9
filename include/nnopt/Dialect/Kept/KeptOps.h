//===- KeptOps.h - ONNX nodes that stay whole -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_KEPT_KEPTOPS_H
#define NNOPT_DIALECT_KEPT_KEPTOPS_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "nnopt/Dialect/Kept/KeptDialect.h.inc"

#define GET_TYPEDEF_CLASSES
#include "nnopt/Dialect/Kept/KeptTypes.h.inc"

#define GET_OP_CLASSES
#include "nnopt/Dialect/Kept/KeptOps.h.inc"

#endif // NNOPT_DIALECT_KEPT_KEPTOPS_H
