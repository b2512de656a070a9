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
  !con(DNNL_Window, DNNL_PostOps)>;

def DNNL_DeconvolutionOp : DNNL_Op<"deconvolution", "Transposed convolution",
  !con(DNNL_Window, DNNL_PostOps)>;

def DNNL_QuantizedConvolutionOp : DNNL_Op<"quantized_convolution",
    "2D convolution or matrix product of bytes, with exact sums",
    !con(DNNL_Window, DNNL_Requantization, DNNL_PostOps)> {
  let description = [{
    The bytes of `weights` are signed, and all others unsigned. The products of `src` and
    `weights`, less their zero points, are summed in 32 bits. A `dst` of i32 receives those
    sums. Otherwise they are multiplied by both scales, and get the bias and `post_ops`.

    A `dst` of bytes takes up to three more steps. With `product_scale`, the value is
    quantised and dequantised again. Then `addend` is dequantised and added. Last, the
    value is quantised by `dst_scale`, and kept from `dst_min` to `dst_max`.
  }];
}
def DNNL_MatmulOp : DNNL_Op<"matmul", "Batched matrix product", DNNL_PostOps>;

def DNNL_PoolingOp : DNNL_Op<"pooling", "Pooling", DNNL_Pooling>;

def DNNL_ReductionOp : DNNL_Op<"reduction",
  "Reduces the dimensions that have size 1 in `dst`",
  (ins DNNL_AlgorithmAttr:$algorithm)>;

def DNNL_SoftmaxOp : DNNL_Op<"softmax", "Softmax", (ins I64Attr:$axis)>;

def DNNL_LayerNormalizationOp : DNNL_Op<"layer_normalization",
    "Gives each row mean 0 and variance 1", (ins F32Attr:$epsilon, UnitAttr:$rms)> {
  let description = "With `rms`, only divides each row by its root mean square.";
}

def DNNL_RnnOp : DNNL_Op<"rnn", "One recurrent layer, in one direction or both",
    (ins DNNL_AlgorithmAttr:$algorithm, UnitAttr:$reverse,
         OptionalAttr<DNNL_PostOpArrayAttr>:$activation_ops)> {
  let description = [{
    The gates are in oneDNN's order. Only `vanilla_rnn` has `activation_ops`, with one step.
  }];
}
def DNNL_LrnOp : DNNL_Op<"lrn", "Local response normalisation of odd size",
  DNNL_Lrn>;

def DNNL_EltwiseOp : DNNL_Op<"eltwise", "Unary elementwise function",
  !con((ins DNNL_AlgorithmAttr:$algorithm, F32Attr:$alpha, F32Attr:$beta),
       DNNL_PostOps)>;

def DNNL_BinaryOp : DNNL_Op<"binary", "Binary elementwise function",
  !con((ins DNNL_AlgorithmAttr:$algorithm), DNNL_PostOps)>;

def DNNL_ReorderOp : DNNL_Op<"reorder", "Copy into another layout">;

def DNNL_ConcatOp : DNNL_Op<"concat", "Concatenation", (ins I64Attr:$axis)>;

def DNNL_BatchNormalizationOp : DNNL_Op<"batch_normalization",
  "Training batch norm, which also writes the batch's statistics",
  (ins F32Attr:$epsilon)>;

def DNNL_ConvolutionBackwardDataOp : DNNL_Op<"convolution_backward_data",
  "Gradient of a convolution's input", DNNL_Window>;

def DNNL_ConvolutionBackwardWeightsOp : DNNL_Op<"convolution_backward_weights",
  "Gradient of a convolution's filter", DNNL_Window>;

def DNNL_PoolingBackwardOp : DNNL_Op<"pooling_backward",
  "Gradient of a pooling", DNNL_Pooling>;

def DNNL_BatchNormalizationBackwardOp : DNNL_Op<"batch_normalization_backward",
  "Gradients of a training batch norm", (ins F32Attr:$epsilon)>;

def DNNL_LrnBackwardOp : DNNL_Op<"lrn_backward",
  "Gradient of a local response normalisation", DNNL_Lrn>;

def DNNL_ReluBackwardOp : DNNL_Op<"relu_backward", "Gradient of a ReLU">;

#endif // NNOPT_DIALECT_DNNL_PRIMITIVEOPS_TD
