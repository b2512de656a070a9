//===- NativeOps.td - Calls of nnopt's own kernels ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_DNNL_NATIVEOPS_TD
#define NNOPT_DIALECT_DNNL_NATIVEOPS_TD

include "nnopt/Dialect/DNNL/DNNLOpBase.td"

class DNNL_NativeOp<string mnemonic, string summaryText, list<string> roles,
                    dag options, string optional = "">
    : DNNL_Op<"native_" # mnemonic, summaryText, roles, options, optional,
              [DNNL_Pitched]>;

def DNNL_NativeConvolutionOp : DNNL_NativeOp<"convolution",
    "2D convolution or matrix product with constant weights",
    ["src", "weights", "dst"],
    !con(DNNL_Window, (ins OptionalAttr<DenseI64ArrayAttr>:$tile,
                           OptionalAttr<DNNL_PostOpArrayAttr>:$pre_ops),
         DNNL_PostOps)> {
  let description = [{
    Roles: `src`, `weights`, `dst`; optionally `bias`.

    With `tile`, Winograd's algorithm computes that many rows and columns of `dst` at
    once. A pointwise convolution applies `pre_ops` to `src` as it reads it.
  }];
}

def DNNL_NativeDepthwiseBlockOp : DNNL_NativeOp<"depthwise_block",
    "Depthwise convolution between pointwise ones", ["src", "weights", "dst"],
    !con(DNNL_Window, (ins OptionalAttr<DNNL_PostOpArrayAttr>:$expand_ops,
                           OptionalAttr<DNNL_PostOpArrayAttr>:$depthwise_ops),
         DNNL_PostOps)> {
  let description = [{
    Roles: `src`, `weights`, `dst`; optionally `bias`, `expand_weights`, `expand_bias`,
    `project_weights` and `project_bias`.

    Runs the expansion, the depthwise convolution and the projection, each with its
    chain, and holds only a few rows of the tensors between them. The last of them has
    `post_ops`.
  }];
}

def DNNL_NativePoolingOp
    : DNNL_NativeOp<"pooling", "2D pooling", ["src", "dst"], DNNL_Pooling>;

def DNNL_NativeMapOp : DNNL_NativeOp<"map",
  "Copy that applies a chain of elementwise functions", ["src", "dst"],
  DNNL_PostOps>;

def DNNL_NativeLayerNormalizationOp : DNNL_NativeOp<"layer_normalization",
  "Gives each row of `src + addend` mean 0 and variance 1", ["src", "dst"],
  (ins F32Attr:$epsilon), "`addend`, `scale` and `shift`">;

def DNNL_NativeRmsNormalizationOp : DNNL_NativeOp<"rms_normalization",
  "Divides each row of `src + addend` by its root mean square", ["src", "dst"],
  (ins F32Attr:$epsilon), "`addend`, `scale` and `shift`">;

def DNNL_NativeAttentionOp : DNNL_Op<"native_attention",
    "Scaled dot-product attention", ["query", "key", "value", "dst"],
    (ins DenseI64ArrayAttr:$scores, I64Attr:$key_depth, I64Attr:$value_depth,
         F32Attr:$scale, DenseI64ArrayAttr:$query_at, DenseI64ArrayAttr:$key_at,
         DenseI64ArrayAttr:$value_at, OptionalAttr<DenseI64ArrayAttr>:$mask_at,
         DenseI64ArrayAttr:$dst_at)> {
  let description = [{
    Roles: `query`, `key`, `value`, `dst`; optionally `mask`.

    `scores` is the shape of the product of the queries and keys. Each `_at` attribute
    finds a tensor within its operand, by an offset and then a stride per dimension. So
    heads are split and merged without a copy.
  }];
}

#endif // NNOPT_DIALECT_DNNL_NATIVEOPS_TD
