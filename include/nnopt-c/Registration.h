//===- Registration.h - nnopt for MLIR's C API --------------------*- C -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Once registered, passes and pipelines are added by name and with their
// options, through mlirParsePassPipeline or mlirOpPassManagerAddPipeline.
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_C_REGISTRATION_H
#define NNOPT_C_REGISTRATION_H

#include "mlir-c/IR.h"

#ifdef __cplusplus
extern "C" {
#endif

MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(NN, nn);
MLIR_DECLARE_CAPI_DIALECT_REGISTRATION(DNNL, dnnl);

/// Adds nnopt's dialects, and all that its pipelines need of MLIR's.
MLIR_CAPI_EXPORTED void nnoptRegisterDialects(MlirDialectRegistry registry);

/// Makes nnopt's passes and pipelines available by name. Later calls do
/// nothing.
MLIR_CAPI_EXPORTED void nnoptRegisterPasses(void);

#ifdef __cplusplus
}
#endif

#endif // NNOPT_C_REGISTRATION_H
