//===- SelectionOps.td - Ops that choose elements by their values ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_NN_SELECTIONOPS_TD
#define NNOPT_DIALECT_NN_SELECTIONOPS_TD

include "nnopt/Dialect/NN/NNOpBase.td"

def NN_NonZeroOp : NN_Op<"nonzero"> {
  let summary = "The positions of the true elements, and their number";
  let description = [{
    The first `count` elements of `positions` ascend, and the others are 0. So no shape
    depends on the data until an `nn.slice` takes `count` as its size.

    ```mlir
    %positions, %count = nn.nonzero %mask
      : (tensor<8xi1>) -> (tensor<8xi64>, tensor<i64>)
    ```
  }] # NN_Constraints<[
    "`positions` has the shape of `mask`, and `count` has rank 0.",
    "`mask` has rank 1."]>.text;
  let arguments = (ins NN_BoolTensor:$mask);
  let results = (outs RankedTensorOf<[I64]>:$positions, RankedTensorOf<[I64]>:$count);
  let assemblyFormat = "$mask" # signature;
}

def NN_SortRowsOp : NN_Op<"sort_rows"> {
  let summary = "The numbers of a matrix's rows, in lexicographic order";
  let description = [{
    The least row comes first. Equal rows keep their order. NaN is larger than any number.

    ```mlir
    %order = nn.sort_rows %x : (tensor<8x3xf32>) -> tensor<8xi64>
    ```
  }] # NN_Constraints<[
    "The result has one element per row.",
    "`input` has rank 2."]>.text;
  let arguments = (ins NN_Tensor:$input);
  let results = (outs RankedTensorOf<[I64]>:$order);
  let assemblyFormat = "$input" # signature;
}

def NN_SuppressOverlapsOp : NN_Op<"suppress_overlaps"> {
  let summary = "Says which boxes overlap no earlier one that was kept";
  let description = [{
    This is non-maximum suppression, for boxes that are sorted by score. A box is its two least
    coordinates and then its two greatest. Each run of equal elements in `groups` is treated
    on its own, and keeps at most `limit` boxes. Two boxes overlap if their intersection is
    not empty, and its area is more than `threshold` times that of their union.

    ```mlir
    %kept = nn.suppress_overlaps %boxes, %groups, %limit, %threshold
      : (tensor<9x4xf32>, tensor<9xi64>, tensor<i64>, tensor<f32>) -> tensor<9xi1>
    ```
  }] # NN_Constraints<[
    "The result has one element per box.",
    "`boxes` has the shape `[n, 4]`, and `groups` the shape `[n]`.",
    "`threshold` has the element type of `boxes`."]>.text;
  let arguments = (ins NN_FloatTensor:$boxes, RankedTensorOf<[I64]>:$groups,
                       0DTensorOf<[I64]>:$limit, 0DTensorOf<[NN_Float]>:$threshold);
  let results = (outs NN_BoolTensor:$kept);
  let assemblyFormat = "$boxes `,` $groups `,` $limit `,` $threshold" # signature;
}

def NN_RoiPoolOp : NN_Op<"roi_pool"> {
  let summary = "Pools each box of an image into a grid of bins";
  let description = [{
    `images` is NHWC. A box is its top, left, height and width in pixels, and `batch` says which
    image it lies in. An image that does not exist is an error at run time.

    | Kind | A bin gives |
    |---|---|
    | `max` | The largest of the pixels that it touches, or 0 if there is none |
    | `align_mean` | The mean of `samples` x `samples` bilinear samples |
    | `align_max` | The largest of those samples' weighted pixels |

    If `samples` is 0, each side of a bin has as many as its length, rounded up. More than
    2^14 are an error at run time. A sample over a pixel away from the image is 0.

    ```mlir
    %0 = nn.roi_pool<align_mean> %images, %boxes, %batch bins = [7, 7] samples = 2
      : (tensor<1x32x32x8xf32>, tensor<5x4xf32>, tensor<5xi64>) -> tensor<5x7x7x8xf32>
    ```
  }] # NN_Constraints<[
    "The result has the element type of `images`, and the shape `[n, bins..., channels]`.",
    "`images` has rank 4.",
    "`boxes` has the shape `[n, 4]`, and `batch` the shape `[n]`.",
    "`boxes` has the element type of `images`.",
    "`bins` has two entries from 1 to 2^14, and `samples` is from 0 to 2^14."]>.text;
  let arguments = (ins NN_FloatTensor:$images, NN_FloatTensor:$boxes,
                       RankedTensorOf<[I64]>:$batch, NN_RoiPoolKindAttr:$kind,
                       DenseI64ArrayAttr:$bins, I64Attr:$samples);
  let results = (outs NN_FloatTensor:$output);
  let assemblyFormat = "`` $kind $images `,` $boxes `,` $batch `bins` `=` $bins"
                       # " `samples` `=` $samples" # signature;
  let extraClassDeclaration = [{
    /// The most bins along a side of a box, and samples along a side of a bin.
    static constexpr int64_t kMaxCount = 1 << 14;
  }];
}

#endif // NNOPT_DIALECT_NN_SELECTIONOPS_TD
