//===- IndexOps.td - Ops that take indices --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_NN_INDEXOPS_TD
#define NNOPT_DIALECT_NN_INDEXOPS_TD

include "nnopt/Dialect/NN/NNOpBase.td"

defvar NN_StaticTuples =
  "`indices` has a last dimension, which is static.";

def NN_GatherOp : NN_Op<"gather",
    [NN_FoldsTransposes<["getPermutedOperands", "canFoldPermutation"]>]> {
  let summary = "Takes the slices that indices name along an axis";
  let description = [{
    `output[i..., j..., k...] = input[i..., indices[j...], k...]`.

    ```mlir
    %0 = nn.gather %table, %ids axis = 0
      : (tensor<100x8xf32>, tensor<2x5xi64>) -> tensor<2x5x8xf32>
    ```
  }] # NN_Constraints<[
    "The result has the type of `input`, with the dimensions of `indices` in "
    "place of `axis`.",
    NN_ValidAxis]>.text;
  let arguments = (ins NN_Tensor:$input, NN_IndexTensor:$indices, I64Attr:$axis);
  let results = (outs NN_Tensor:$output);
  let assemblyFormat = "$input `,` $indices `axis` `=` $axis" # signature;
}

def NN_GatherElementsOp : NN_Op<"gather_elements",
    [NN_FoldsTransposes<["getPermutedOperands"]>]> {
  let summary = "Takes one element for each index";
  let description = [{
    `output[i..., j, k...] = input[i..., indices[i..., j, k...], k...]`, where `j`
    runs along `axis`.

    ```mlir
    %0 = nn.gather_elements %x, %i axis = 1
      : (tensor<2x8xf32>, tensor<2x3xi64>) -> tensor<2x3xf32>
    ```
  }] # NN_Constraints<[
    "The result has the element type of `input` and the shape of `indices`.",
    NN_ValidAxis,
    "`indices` has the rank of `input`.",
    "Except along `axis`, no dimension of `indices` is larger than the "
    "input's."]>.text;
  let arguments = (ins NN_Tensor:$input, NN_IndexTensor:$indices, I64Attr:$axis);
  let results = (outs NN_Tensor:$output);
  let assemblyFormat = "$input `,` $indices `axis` `=` $axis" # signature;
}

def NN_GatherNDOp : NN_Op<"gather_nd"> {
  let summary = "Takes the slices that tuples of indices name";
  let description = [{
    The last dimension of `indices` holds a tuple. With `b...` for the first
    `batch_dims` dimensions,
    `output[b..., j..., k...] = input[b..., indices[b..., j..., :], k...]`.

    ```mlir
    %0 = nn.gather_nd %x, %i batch_dims = 0
      : (tensor<4x5x6xf32>, tensor<3x2xi64>) -> tensor<3x6xf32>
    ```
  }] # NN_Constraints<[
    "The result has the element type of `input` and the shape `[b..., j..., "
    "k...]`.",
    NN_StaticTuples,
    "`batch_dims` plus the length of a tuple is at most `rank(input)`.",
    "`0 <= batch_dims < rank(indices)`.",
    "The operands agree on their first `batch_dims` dimensions."]>.text;
  let arguments = (ins NN_Tensor:$input, NN_IndexTensor:$indices,
                       I64Attr:$batch_dims);
  let results = (outs NN_Tensor:$output);
  let assemblyFormat = "$input `,` $indices `batch_dims` `=` $batch_dims"
                       # signature;
}

def NN_ScatterNDOp : NN_Op<"scatter_nd"> {
  let summary = "Updates the slices that tuples of indices name";
  let description = [{
    The last dimension of `indices` holds a tuple, which names a slice of `input`.
    The slices of `updates` are applied in row-major order. Each replaces the
    named slice or, with a `reduction`, is combined with it.

    ```mlir
    %0 = nn.scatter_nd %x, %i, %u reduction = <sum>
      : (tensor<4x6xf32>, tensor<3x1xi64>, tensor<3x6xf32>) -> tensor<4x6xf32>
    ```
  }] # NN_Constraints<[
    NN_KeepsType,
    NN_StaticTuples,
    "The length of a tuple is at most `rank(input)`.",
    "`reduction` is not `mean`.",
    "For i1, a `reduction` is `max` or `min`.",
    "`updates` has the type that `nn.gather_nd` would give."]>.text;
  let arguments = (ins NN_Tensor:$input, NN_IndexTensor:$indices,
                       NN_Tensor:$updates,
                       OptionalAttr<NN_ReduceKindAttr>:$reduction);
  let results = (outs NN_Tensor:$output);
  let assemblyFormat = "$input `,` $indices `,` $updates"
                       # " (`reduction` `=` $reduction^)?" # signature;
}

#endif // NNOPT_DIALECT_NN_INDEXOPS_TD
