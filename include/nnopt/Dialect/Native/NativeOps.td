//===- NativeOps.td - Calls of nnopt's own kernels ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_NATIVE_NATIVEOPS_TD
#define NNOPT_DIALECT_NATIVE_NATIVEOPS_TD

include "nnopt/Dialect/DNNL/DNNLOpBase.td"

def Native_Dialect : Dialect {
  let name = "native";
  let cppNamespace = "::mlir::native";
  let summary = "Calls of nnopt's own kernels";
  let description = [{
    These ops call nnopt's own vectorised kernels, which take f32 with channels last.
    They have the syntax, the views and the post-ops of [`dnnl`](dnnl.md), and
    [Kernels](kernels.md) lists their roles. Except for attention and recurrence, their memrefs
    may be slices of the last dimension of a larger one.

    IR that spells `native.NAME` as `dnnl.native_NAME` is read too.
  }];
  let dependentDialects = ["::mlir::dnnl::DNNLDialect"];
}

class Native_Op<string mnemonic, string summaryText, dag options = (ins),
                list<Trait> traits = [DNNL_Pitched]>
    : DNNL_KernelOp<Native_Dialect, mnemonic, summaryText, options, traits>;

def Native_ConvolutionOp : Native_Op<"convolution",
    "2D convolution or matrix product with constant weights",
    !con(DNNL_Window, (ins OptionalAttr<DenseI64ArrayAttr>:$tile,
                           OptionalAttr<DNNL_PostOpArrayAttr>:$pre_ops),
         DNNL_PostOps)> {
  let description = [{
    With `tile`, Winograd's algorithm computes that many rows and columns of `dst` at
    once. A pointwise convolution takes any `tile` as leave to use Strassen's, and
    applies `pre_ops` to `src` as it reads it.
  }];
}

def Native_DepthwiseBlockOp : Native_Op<"depthwise_block",
    "Depthwise convolution between pointwise ones",
    !con(DNNL_Window, (ins OptionalAttr<DNNL_PostOpArrayAttr>:$expand_ops,
                           OptionalAttr<DNNL_PostOpArrayAttr>:$depthwise_ops),
         DNNL_PostOps)> {
  let description = [{
    Runs the expansion, the depthwise convolution and the projection, each with its
    chain, and holds only a few rows of the tensors between them. The last of them has
    `post_ops`.
  }];
}

def Native_DequantizingMatmulOp : Native_Op<"dequantizing_matmul",
    "Product of floats and constant weights of 2, 4 or 8 bits",
    !con((ins I64Attr:$bits, I64Attr:$block, OptionalAttr<I64Attr>:$zero_point,
              OptionalAttr<I64Attr>:$src_bits), DNNL_PostOps)> {
  let description = [{
    `weights` has a row of unsigned integers for each channel of `dst`, packed as for
    `nn.unpack`. `scales` and `zero_points` have an element for each `block` of them,
    unless one `zero_point` serves all. If `src_bits` is 8, the kernel may round `src`
    to bytes, with a scale for each block.
  }];
}

def Native_QuantizedConvolutionOp : Native_Op<"quantized_convolution",
  "As `dnnl.quantized_convolution`",
  !con(DNNL_Window, DNNL_Requantization, DNNL_PostOps), /*traits=*/[]>;
def Native_DynamicQuantizeOp : Native_Op<"dynamic_quantize",
  "Quantises to the range that the elements have", (ins), /*traits=*/[]>;
def Native_PoolingOp
    : Native_Op<"pooling", "2D pooling", DNNL_Pooling>;

def Native_MapOp : Native_Op<"map",
  "Copy that applies a chain of elementwise functions",
  DNNL_PostOps>;

def Native_LayerNormalizationOp : Native_Op<"layer_normalization",
  "Gives each row of `src + addend` mean 0 and variance 1",
  (ins F32Attr:$epsilon)>;

def Native_RmsNormalizationOp : Native_Op<"rms_normalization",
  "Divides each row of `src + addend` by its root mean square",
  (ins F32Attr:$epsilon)>;

def Native_RecurrenceOp : Native_Op<"recurrence",
    "The steps of a recurrent layer, whose input is projected already",
    (ins DNNL_AlgorithmAttr:$algorithm, UnitAttr:$reverse, UnitAttr:$coupled,
         OptionalAttr<F32Attr>:$clip, DNNL_PostOpArrayAttr:$activation_ops),
    /*traits=*/[]> {
  let description = [{
    Computes `nn.recurrent` without `input_weights`, on operands of the same shapes.
    `activation_ops` is not a chain, but lists that op's `activations`.
  }];
}

def Native_AttentionOp : Native_Op<"attention",
    "Scaled dot-product attention",
    (ins DenseI64ArrayAttr:$scores, I64Attr:$key_depth, I64Attr:$value_depth,
         F32Attr:$scale, DenseI64ArrayAttr:$query_at, DenseI64ArrayAttr:$key_at,
         DenseI64ArrayAttr:$value_at, OptionalAttr<DenseI64ArrayAttr>:$mask_at,
         DenseI64ArrayAttr:$dst_at), /*traits=*/[]> {
  let description = [{
    `scores` is the shape of the product of the queries and keys. Each `_at` attribute
    finds a tensor within its operand, by an offset and then a stride per dimension. So
    heads are split and merged without a copy.
  }];
}

#endif // NNOPT_DIALECT_NATIVE_NATIVEOPS_TD
