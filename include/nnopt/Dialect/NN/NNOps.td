//===- NNOps.td - All nn ops ----------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_NN_NNOPS_TD
#define NNOPT_DIALECT_NN_NNOPS_TD

include "nnopt/Dialect/NN/AlgorithmOps.td"
include "nnopt/Dialect/NN/ConvOps.td"
include "nnopt/Dialect/NN/ElementwiseOps.td"
include "nnopt/Dialect/NN/IndexOps.td"
include "nnopt/Dialect/NN/MatmulOps.td"
include "nnopt/Dialect/NN/NormOps.td"
include "nnopt/Dialect/NN/PoolOps.td"
include "nnopt/Dialect/NN/QuantOps.td"
include "nnopt/Dialect/NN/RecurrentOps.td"
include "nnopt/Dialect/NN/ReduceOps.td"
include "nnopt/Dialect/NN/SelectionOps.td"
include "nnopt/Dialect/NN/ShapeOps.td"

#endif // NNOPT_DIALECT_NN_NNOPS_TD
