//===- DNNLOps.h - The dnnl dialect ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_DNNL_DNNLOPS_H
#define NNOPT_DIALECT_DNNL_DNNLOPS_H

#include "nnopt/Dialect/DNNL/DNNLBase.h"
#include "nnopt/Dialect/Native/NativeOps.h"

#define GET_OP_CLASSES
#include "nnopt/Dialect/DNNL/DNNLOps.h.inc"

namespace mlir::dnnl {
using NativeAttentionOp = native::AttentionOp;
using NativeConvolutionOp = native::ConvolutionOp;
using NativeDepthwiseBlockOp = native::DepthwiseBlockOp;
using NativeLayerNormalizationOp = native::LayerNormalizationOp;
using NativeMapOp = native::MapOp;
using NativePoolingOp = native::PoolingOp;
using NativeRmsNormalizationOp = native::RmsNormalizationOp;

/// Covers the native dialect too.
void registerBufferizableOpInterfaceExternalModels(DialectRegistry &registry);
} // namespace mlir::dnnl

#endif // NNOPT_DIALECT_DNNL_DNNLOPS_H
