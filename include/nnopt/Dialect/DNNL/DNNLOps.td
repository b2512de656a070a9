//===- DNNLOps.td - The oneDNN primitives ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_DNNL_DNNLOPS_TD
#define NNOPT_DIALECT_DNNL_DNNLOPS_TD

include "nnopt/Dialect/DNNL/PrimitiveOps.td"

#endif // NNOPT_DIALECT_DNNL_DNNLOPS_TD
