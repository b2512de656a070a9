//===- PrimitiveOps.td - Calls of oneDNN primitives -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_DNNL_PRIMITIVEOPS_TD
#define NNOPT_DIALECT_DNNL_PRIMITIVEOPS_TD

include "nnopt/Dialect/DNNL/DNNLOpBase.td"

defvar DNNL_Lrn = (ins DNNL_AlgorithmAttr:$algorithm, I64Attr:$size,
                       F32Attr:$alpha, F32Attr:$beta, F32Attr:$k);

def DNNL_ConvolutionOp : DNNL_Op<"convolution", "Convolution",
  ["src", "weights", "dst"], !con(DNNL_Window, DNNL_PostOps), "`bias`">;

def DNNL_DeconvolutionOp : DNNL_Op<"deconvolution", "Transposed convolution",
  ["src", "weights", "dst"], !con(DNNL_Window, DNNL_PostOps), "`bias`">;

def DNNL_MatmulOp : DNNL_Op<"matmul", "Batched matrix product",
  ["src", "weights", "dst"], DNNL_PostOps, "`bias`">;

def DNNL_PoolingOp : DNNL_Op<"pooling", "Pooling", ["src", "dst"], DNNL_Pooling>;

def DNNL_ReductionOp : DNNL_Op<"reduction",
  "Reduces the dimensions that have size 1 in `dst`", ["src", "dst"],
  (ins DNNL_AlgorithmAttr:$algorithm)>;

def DNNL_SoftmaxOp : DNNL_Op<"softmax", "Softmax", ["src", "dst"],
  (ins I64Attr:$axis)>;

def DNNL_LrnOp : DNNL_Op<"lrn", "Local response normalisation of odd size",
  ["src", "dst"], DNNL_Lrn, "a `workspace` output, for training">;

def DNNL_EltwiseOp : DNNL_Op<"eltwise", "Unary elementwise function",
  ["src", "dst"], !con((ins DNNL_AlgorithmAttr:$algorithm, F32Attr:$alpha,
                            F32Attr:$beta), DNNL_PostOps)>;

def DNNL_BinaryOp : DNNL_Op<"binary", "Binary elementwise function",
  ["src0", "src1", "dst"],
  !con((ins DNNL_AlgorithmAttr:$algorithm), DNNL_PostOps)>;

def DNNL_ReorderOp : DNNL_Op<"reorder", "Copy into another layout",
  ["src", "dst"]>;

def DNNL_ConcatOp : DNNL_Op<"concat", "Concatenation", ["src0", "dst"],
  (ins I64Attr:$axis), "`src1`, `src2` and so on">;

def DNNL_BatchNormalizationOp : DNNL_Op<"batch_normalization",
  "Training batch norm, which also writes the batch's statistics",
  ["src", "scale", "shift", "dst", "mean", "variance"], (ins F32Attr:$epsilon)>;

def DNNL_ConvolutionBackwardDataOp : DNNL_Op<"convolution_backward_data",
  "Gradient of a convolution's input", ["diff_dst", "weights", "diff_src"],
  DNNL_Window>;

def DNNL_ConvolutionBackwardWeightsOp : DNNL_Op<"convolution_backward_weights",
  "Gradient of a convolution's filter", ["src", "diff_dst", "diff_weights"],
  DNNL_Window, "a `diff_bias` output">;

def DNNL_PoolingBackwardOp : DNNL_Op<"pooling_backward",
  "Gradient of a pooling", ["diff_dst", "diff_src"], DNNL_Pooling,
  "`src`, which max pooling needs">;

def DNNL_BatchNormalizationBackwardOp : DNNL_Op<"batch_normalization_backward",
  "Gradients of a training batch norm",
  ["src", "diff_dst", "scale", "mean", "variance", "diff_src", "diff_scale",
   "diff_shift"], (ins F32Attr:$epsilon)>;

def DNNL_LrnBackwardOp : DNNL_Op<"lrn_backward",
  "Gradient of a local response normalisation", ["src", "diff_dst", "diff_src"],
  DNNL_Lrn, "the forward op's `workspace`">;

def DNNL_ReluBackwardOp : DNNL_Op<"relu_backward", "Gradient of a ReLU",
  ["src", "diff_dst", "diff_src"]>;

#endif // NNOPT_DIALECT_DNNL_PRIMITIVEOPS_TD
