//===- Registration.cpp - nnopt for MLIR's C API --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt-c/Registration.h"

#include "nnopt/Compiler/Pipelines.h"
#include "nnopt/Dialect/DNNL/DNNLOps.h"
#include "nnopt/Dialect/NN/NNDialect.h"

#include "mlir/CAPI/Registration.h"

MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(NN, nn, mlir::nn::NNDialect)
MLIR_DEFINE_CAPI_DIALECT_REGISTRATION(DNNL, dnnl, mlir::dnnl::DNNLDialect)

void nnoptRegisterDialects(MlirDialectRegistry registry) {
  mlir::nnopt::registerDialects(*unwrap(registry));
}

void nnoptRegisterPasses() { mlir::nnopt::registerPasses(); }
