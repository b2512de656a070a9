//===- FormerOps.h - Native ops under their released names ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_DIALECT_DNNL_FORMEROPS_H
#define NNOPT_LIB_DIALECT_DNNL_FORMEROPS_H

#include "nnopt/Dialect/DNNL/DNNLBase.h"

#define GET_OP_CLASSES
#include "nnopt/Dialect/DNNL/FormerOps.h.inc"

#endif // NNOPT_LIB_DIALECT_DNNL_FORMEROPS_H
