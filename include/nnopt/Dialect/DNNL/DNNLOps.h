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
using NativeAttentionOpAdaptor = native::AttentionOpAdaptor;
using NativeConvolutionOp = native::ConvolutionOp;
using NativeConvolutionOpAdaptor = native::ConvolutionOpAdaptor;
using NativeDepthwiseBlockOp = native::DepthwiseBlockOp;
using NativeDepthwiseBlockOpAdaptor = native::DepthwiseBlockOpAdaptor;
using NativeLayerNormalizationOp = native::LayerNormalizationOp;
using NativeLayerNormalizationOpAdaptor = native::LayerNormalizationOpAdaptor;
using NativeMapOp = native::MapOp;
using NativeMapOpAdaptor = native::MapOpAdaptor;
using NativePoolingOp = native::PoolingOp;
using NativePoolingOpAdaptor = native::PoolingOpAdaptor;
using NativeRmsNormalizationOp = native::RmsNormalizationOp;
using NativeRmsNormalizationOpAdaptor = native::RmsNormalizationOpAdaptor;

/// Covers the native dialect too.
void registerBufferizableOpInterfaceExternalModels(DialectRegistry &registry);
} // namespace mlir::dnnl

#endif // NNOPT_DIALECT_DNNL_DNNLOPS_H
