//===- Camera.h - The camera dialect --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_EXAMPLES_COMPILER_CAMERA_H
#define NNOPT_EXAMPLES_COMPILER_CAMERA_H

#include "nnopt/Dialect/NN/NNInterfaces.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "CameraDialect.h.inc"

#define GET_OP_CLASSES
#include "CameraOps.h.inc"

namespace camera {

/// Replaces the dialect's ops with linalg.
void lowerToLinalg(mlir::ModuleOp module);

} // namespace camera

#endif // NNOPT_EXAMPLES_COMPILER_CAMERA_H
