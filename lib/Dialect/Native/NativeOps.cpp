//===- NativeOps.cpp - The native dialect ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/Dialect/Native/NativeOps.h"

#include "Dialect/DNNL/KernelOps.h"

#include "mlir/Dialect/Bufferization/IR/BufferizableOpInterface.h"
#include "mlir/IR/Builders.h"

using namespace mlir;

#include "nnopt/Dialect/Native/NativeDialect.cpp.inc"

#define GET_OP_CLASSES
#include "nnopt/Dialect/Native/NativeOps.cpp.inc"

void native::NativeDialect::initialize() {
  addOperations<
#define GET_OP_LIST
#include "nnopt/Dialect/Native/NativeOps.cpp.inc"
      >();
  declarePromisedInterfaces<bufferization::BufferizableOpInterface,
#define GET_OP_LIST
#include "nnopt/Dialect/Native/NativeOps.cpp.inc"
                            >();
}
