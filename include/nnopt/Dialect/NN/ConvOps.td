//===- ConvOps.td - Convolutions and their gradients ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_NN_CONVOPS_TD
#define NNOPT_DIALECT_NN_CONVOPS_TD

include "nnopt/Dialect/NN/NNOpBase.td"

defvar NN_FilterConstraints = [
  "`filter` has a static shape, and the rank of the data.",
  NN_ValidWindow,
  NN_OneElementType,
  "`groups` is from 1 to 2^20, and divides `dim(filter, 0)`."];

defvar NN_ConvConstraints = !listconcat(
  ["The result has the input's element type and batch size, `dim(filter, 0)` "
   "channels, and one element per window along each spatial dimension."],
  NN_FilterConstraints,
  ["`input` has `dim(filter, 1) * groups` channels.", NN_WindowFits]);

class NN_ConvolutionOp<string mnemonic, dag operands, dag attributes = (ins),
                       list<string> overridden = [], list<Trait> traits = []>
    : NN_Op<mnemonic, !listconcat(traits, [NN_LayoutSensitive<overridden>])>,
      NN_WindowSyntax {
  let arguments = !con(operands, (ins NN_DataFormatAttr:$data_format),
                       NN_WindowAttrs,
                       (ins DefaultValuedAttr<I64Attr, "1">:$groups),
                       attributes);
  let results = (outs NN_FloatTensor:$output);
  string clauses = " oilist(" # windowClauses # " | `groups` `=` $groups)";
}

def NN_ConvOp : NN_ConvolutionOp<"conv",
    (ins NN_FloatTensor:$input, NN_FloatTensor:$filter)> {
  let summary = "Convolution in one to three dimensions";
  let description = [{
    Cross-correlates `input`, padded with zeros, with `filter`, whose shape is
    `[output channels, input channels / groups, kernel...]`.

    ```mlir
    %0 = nn.conv<NCHW> %x, %w strides = [2, 2] pads = [1, 1, 1, 1]
      : (tensor<1x3x8x8xf32>, tensor<16x3x3x3xf32>) -> tensor<1x16x4x4xf32>
    ```
  }] # NN_Constraints<NN_ConvConstraints>.text;
  let assemblyFormat = "`` $data_format $input `,` $filter" # clauses # signature;
}

def NN_FusedConvOp : NN_ConvolutionOp<"fused_conv",
    (ins NN_FloatTensor:$input, NN_FloatTensor:$filter, Optional<NN_Vector>:$bias,
         Variadic<NN_FloatTensor>:$post_operands),
    (ins NN_ScalarFnArrayAttr:$post_ops),
    ["getLayoutDependentOperands"], [AttrSizedOperandSegments]> {
  let summary = "Convolution, bias and a chain of elementwise functions";
  let description = [{
    Computes `nn.conv`, adds `bias` to each channel, and applies `post_ops` in
    order. A binary function takes the value so far as its left operand, and the
    next of `post_operands` as its right one.

    ```mlir
    %0 = nn.fused_conv<NHWC> %x, %w bias(%b) then [add(%r), relu]
      : (tensor<1x8x8x3xf32>, tensor<4x3x1x1xf32>, tensor<4xf32>,
         tensor<1x8x8x4xf32>) -> tensor<1x8x8x4xf32>
    ```
  }] # NN_Constraints<!listconcat(NN_ConvConstraints, [
    "`bias` has one element per channel of the result.",
    NN_ValidPostOperands])>.text;
  let assemblyFormat = "`` $data_format $input `,` $filter"
    # " (`bias` `` `(` $bias^ `)`)? `` custom<PostOps>($post_ops, $post_operands)"
    # clauses # signature;
}

def NN_ConvTransposeOp : NN_ConvolutionOp<"conv_transpose",
    (ins NN_FloatTensor:$input, NN_FloatTensor:$filter),
    (ins OptionalAttr<DenseI64ArrayAttr>:$output_padding)> {
  let summary = "Transposed convolution";
  let description = [{
    Each input element adds a scaled copy of the kernel to the result. `filter` has
    the shape `[input channels, output channels / groups, kernel...]`. `pads` crop
    the result, and `output_padding` extends its end.

    ```mlir
    %0 = nn.conv_transpose<NCHW> %x, %w strides = [2, 2]
      : (tensor<1x4x3x3xf32>, tensor<4x8x2x2xf32>) -> tensor<1x8x6x6xf32>
    ```
  }] # NN_Constraints<!listconcat([
    "The result has the input's element type and batch size, and `dim(filter, "
    "1) * groups` channels. Each spatial size is `(size - 1) * stride + "
    "dilated kernel - pads + output_padding`."],
    NN_FilterConstraints, [
    "`input` has `dim(filter, 0)` channels.",
    "`output_padding` has one entry per spatial dimension, from 0 to 2^20.",
    "Each spatial size of the result is at least 1."])>.text;
  let assemblyFormat = "`` $data_format $input `,` $filter" # clauses
    # " (`output_padding` `=` $output_padding^)?" # signature;
}

def NN_ConvInputGradOp : NN_ConvolutionOp<"conv_input_grad",
    (ins NN_FloatTensor:$grad, NN_FloatTensor:$filter),
    (ins DenseI64ArrayAttr:$input_size)> {
  let summary = "Gradient of a convolution's input";
  let description = [{
    `grad` is the gradient of the convolution's result, and `input_size` the
    spatial size of its input. The other attributes are the convolution's.

    ```mlir
    %0 = nn.conv_input_grad<NCHW> %dy, %w input_size = [8, 8]
      : (tensor<1x16x6x6xf32>, tensor<16x3x3x3xf32>) -> tensor<1x3x8x8xf32>
    ```
  }] # NN_Constraints<!listconcat([
    "The result has the element type and batch size of `grad`, `dim(filter, 1) "
    "* groups` channels, and the spatial size `input_size`."],
    NN_FilterConstraints, [
    NN_ValidInputSize,
    NN_WindowFits,
    NN_GradOfResult])>.text;
  let assemblyFormat = "`` $data_format $grad `,` $filter"
    # " `input_size` `=` $input_size" # clauses # signature;
}

def NN_ConvFilterGradOp : NN_ConvolutionOp<"conv_filter_grad",
    (ins NN_FloatTensor:$input, NN_FloatTensor:$grad),
    (ins DenseI64ArrayAttr:$kernel, UnitAttr:$with_bias),
    ["getLayoutDependentOperands", "getLayoutDependentResults"]> {
  let summary = "Gradient of a convolution's filter";
  let description = [{
    `grad` is the gradient of the convolution's result, and `kernel` the spatial
    size of its filter. `with_bias` adds a second result: `nn.bias_grad` of `grad`.

    ```mlir
    %0 = nn.conv_filter_grad<NCHW> %x, %dy kernel = [3, 3]
      : (tensor<1x3x8x8xf32>, tensor<1x16x6x6xf32>) -> tensor<16x3x3x3xf32>
    ```
  }] # NN_Constraints<[
    "`output` has the input's element type and the shape `[channels of grad, "
    "channels of input / groups, kernel...]`. `bias_grad` is present only "
    "`with_bias`, and has one element per channel of `grad`.",
    NN_ValidWindow,
    "`input` and `grad` have static numbers of channels.",
    "`groups` is from 1 to 2^20, and divides both those numbers.",
    NN_WindowFits,
    NN_GradOfResult]>.text;
  let results = (outs NN_FloatTensor:$output, Optional<NN_Vector>:$bias_grad);
  let assemblyFormat = "`` $data_format $input `,` $grad `kernel` `=` $kernel"
    # clauses # " (`with_bias` $with_bias^)?" # signature;
}

#endif // NNOPT_DIALECT_NN_CONVOPS_TD
