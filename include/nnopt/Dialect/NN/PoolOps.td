//===- PoolOps.td - Pooling -----------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_NN_POOLOPS_TD
#define NNOPT_DIALECT_NN_POOLOPS_TD

include "nnopt/Dialect/NN/NNOpBase.td"

defvar NN_PooledResult =
  "The result has the type of `input`, but with one element per window along "
  "each spatial dimension.";
defvar NN_PoolConstraints = [
  NN_ValidWindow,
  "Each pad is smaller than the dilated kernel.",
  NN_WindowFits];

defvar NN_PoolAttrs = !con(
  (ins NN_DataFormatAttr:$data_format, DenseI64ArrayAttr:$kernel),
  NN_WindowAttrs, (ins UnitAttr:$ceil_mode));

class NN_PoolSyntax : NN_WindowSyntax {
  string clauses = " `kernel` `=` $kernel oilist(" # windowClauses
                   # " | `ceil_mode` $ceil_mode)";
  string countPads = " (`count_pads` $count_pads^)?";
}

def NN_MaxPoolOp : NN_FormatFoldingOp<"max_pool">,
    NN_PoolSyntax {
  let summary = "The largest element of each window";
  let description = [{
    Padding is never taken as the largest element. With `ceil_mode`, the last
    window may reach past the trailing padding, provided that it starts before
    that padding.

    ```mlir
    %0 = nn.max_pool<NCHW> %x kernel = [2, 2] strides = [2, 2] ceil_mode
      : (tensor<1x3x5x5xf32>) -> tensor<1x3x3x3xf32>
    ```
  }] # NN_Constraints<!listconcat([
    NN_PooledResult],
    NN_PoolConstraints)>.text;
  let arguments = !con((ins NN_NumberTensor:$input), NN_PoolAttrs);
  let results = (outs NN_NumberTensor:$output);
  let assemblyFormat = "`` $data_format $input" # clauses # signature;
}

def NN_MaxPoolIndicesOp : NN_FormatFoldingOp<"max_pool_indices">, NN_PoolSyntax {
  let summary = "The position of the first largest element of each window";
  let description = [{
    Windows are as in `nn.max_pool`. In either format, a position counts the
    input's elements in NCHW order. With `column_major`, the spatial dimensions are
    reversed in that order.

    ```mlir
    %0 = nn.max_pool_indices<NCHW> %x kernel = [2, 2] strides = [2, 2]
      : (tensor<1x3x4x4xf32>) -> tensor<1x3x2x2xi64>
    ```
  }] # NN_Constraints<!listconcat([
    "The result has the shape that `nn.max_pool` would give."],
    NN_PoolConstraints)>.text;
  let arguments = !con((ins NN_NumberTensor:$input), NN_PoolAttrs,
                       (ins UnitAttr:$column_major));
  let results = (outs RankedTensorOf<[I64]>:$output);
  let assemblyFormat = "`` $data_format $input" # clauses
                       # " (`column_major` $column_major^)?" # signature;
}

def NN_AvgPoolOp : NN_FormatFoldingOp<"avg_pool">,
    NN_PoolSyntax {
  let summary = "The mean of each window";
  let description = [{
    Windows are as in `nn.max_pool`. Padding counts in the divisor only with
    `count_pads`, and the part of a window that `ceil_mode` lets reach past the
    padding never does.

    ```mlir
    %0 = nn.avg_pool<NHWC> %x kernel = [3] pads = [1, 1] count_pads : tensor<1x5x3xf32>
    ```
  }] # NN_Constraints<!listconcat([
    NN_PooledResult],
    NN_PoolConstraints)>.text;
  let arguments = !con((ins NN_FloatTensor:$input), NN_PoolAttrs,
                       (ins UnitAttr:$count_pads));
  let results = (outs NN_FloatTensor:$output);
  let assemblyFormat = "`` $data_format $input" # clauses
                       # countPads # signature;
}

def NN_MaxPoolGradOp : NN_Op<"max_pool_grad",
    [NN_LayoutSensitive<["getLayoutDependentOperands"]>]>,
    NN_PoolSyntax {
  let summary = "Gradient of a max pooling's input";
  let description = [{
    Each element of `grad` goes to the first largest element of its window.

    ```mlir
    %0 = nn.max_pool_grad<NCHW> %x, %dy kernel = [2] strides = [2]
      : (tensor<1x3x4xf32>, tensor<1x3x2xf32>) -> tensor<1x3x4xf32>
    ```
  }] # NN_Constraints<!listconcat([
    NN_KeepsType],
    NN_PoolConstraints, [
    NN_GradOfResult])>.text;
  let arguments = !con((ins NN_FloatTensor:$input, NN_FloatTensor:$grad),
                       NN_PoolAttrs);
  let results = (outs NN_FloatTensor:$output);
  let assemblyFormat = "`` $data_format $input `,` $grad" # clauses
                       # signature;
}

def NN_AvgPoolGradOp : NN_Op<"avg_pool_grad", [NN_LayoutSensitive<>]>,
    NN_PoolSyntax {
  let summary = "Gradient of an average pooling's input";
  let description = [{
    `input_size` is the spatial size of the pooling's input.

    ```mlir
    %0 = nn.avg_pool_grad<NCHW> %dy input_size = [4] kernel = [2] strides = [2]
      : (tensor<1x3x2xf32>) -> tensor<1x3x4xf32>
    ```
  }] # NN_Constraints<!listconcat([
    "The result has the type of `grad`, but with the spatial size "
    "`input_size`."],
    NN_PoolConstraints, [
    NN_GradOfResult,
    NN_ValidInputSize])>.text;
  let arguments = !con((ins NN_FloatTensor:$grad), NN_PoolAttrs,
                       (ins UnitAttr:$count_pads, DenseI64ArrayAttr:$input_size));
  let results = (outs NN_FloatTensor:$output);
  let assemblyFormat = "`` $data_format $grad `input_size` `=` $input_size"
                       # clauses # countPads # signature;
}

#endif // NNOPT_DIALECT_NN_POOLOPS_TD
