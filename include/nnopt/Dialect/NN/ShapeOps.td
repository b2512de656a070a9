//===- ShapeOps.td - Ops that only move data ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_NN_SHAPEOPS_TD
#define NNOPT_DIALECT_NN_SHAPEOPS_TD

include "nnopt/Dialect/NN/NNOpBase.td"

defvar NN_OnePerDimension =
  "Each list has one entry per dimension of `input`, from -2^40 to 2^40.";

def NN_ConstantOp : Op<NN_Dialect, "constant", [
    ConstantLike, Pure, AllTypesMatch<["value", "output"]>]> {
  let summary = "A constant tensor";
  let description = [{
    Holds `dense<>` elements or, from 1 KiB on, usually a `dense_resource` blob.

    ```mlir
    %0 = nn.constant dense<[1.0, 2.0]> : tensor<2xf32>
    ```
  }] # NN_Constraints<[
    "`value` is `dense<>` or a `dense_resource` of a static shape, and has the "
    "result's type.",
    "A blob has exactly as many bytes as that type needs."]>.text;
  let arguments = (ins ElementsAttr:$value);
  let results = (outs NN_Tensor:$output);
  let assemblyFormat = "attr-dict $value";
  let hasFolder = 1;
  let hasVerifier = 1;
}

def NN_IotaOp : NN_SizedOp<"iota", ["size"]> {
  let summary = "The numbers from 0 to `size - 1`";
  let description = [{
    ```mlir
    %0 = nn.iota size = 5 : tensor<5xi64>
    ```
  }] # NN_Constraints<[
    "The result has the shape `[size]`.",
    "`size` is from 0 to 2^40."]>.text;
  let arguments = (ins Variadic<Index>:$size_operands, I64Attr:$size);
  let tensors = (ins);
  let stored = (ins "::mlir::IntegerAttr":$size);
  let plain = (ins "uint64_t":$size);
  let results = (outs RankedTensorOf<[I64]>:$output);
  let assemblyFormat = "`size` `=`" # sizes[0] # signature;
}

def NN_IdentityOp : NN_Op<"identity", [LayoutAgnostic]> {
  let summary = "Returns its operand";
  let description = [{
    Stands for a framework's identity or copy.

    ```mlir
    %0 = nn.identity %x : tensor<4xf32>
    ```
  }] # NN_Constraints<[
    NN_KeepsType]>.text;
  let arguments = (ins NN_Tensor:$input);
  let results = (outs NN_Tensor:$output);
  let assemblyFormat = "$input" # signature;
}

def NN_ReshapeOp : NN_SizedOp<"reshape", ["shape"]> {
  let summary = "Gives the same elements another shape";
  let description = [{
    An entry of `shape` is a size, `dK` for the size of the input's dimension K
    (stored as `-2 - K`), or `-1` for whatever remains.

    ```mlir
    %0 = nn.reshape %x to [d0, -1] : (tensor<?x4x5xf32>) -> tensor<?x20xf32>
    ```
  }] # NN_Constraints<[
    "The result has the element type of `input` and the shape `shape`.",
    "At most one entry of `shape` is -1.",
    "Each `dK` names a dimension of `input`.",
    "`shape` has as many elements as `input`. With a -1, the other sizes are "
    "not 0, and their product divides that number."]>.text;
  let arguments = !con(NN_SizedInput, (ins DenseI64ArrayAttr:$shape));
  let results = (outs NN_Tensor:$output);
  let assemblyFormat = "$input `to`" # sizes[0] # signature;
  let extraClassDeclaration = listDeclaration # [{
    /// The entry that stands for whatever remains.
    static constexpr int64_t kRest = -1;
    /// Converts a dimension's number to the entry that copies it, and back.
    static int64_t flipCopy(int64_t entry) { return -2 - entry; }
    static bool isCopy(int64_t entry) {
      return entry < kRest && ::mlir::ShapedType::isStatic(entry);
    }
  }];
  let hasCanonicalizeMethod = 1;
}

def NN_TransposeOp : NN_Op<"transpose"> {
  let summary = "Permutes dimensions";
  let description = [{
    Dimension `i` of the result is dimension `permutation[i]` of the input.

    ```mlir
    %0 = nn.transpose %x by [0, 2, 3, 1]
      : (tensor<1x3x8x9xf32>) -> tensor<1x8x9x3xf32>
    ```
  }] # NN_Constraints<[
    "The result has the type of `input`, with its dimensions permuted.",
    "`permutation` lists each number from 0 to `rank(input) - 1` once."]>.text;
  let arguments = (ins NN_Tensor:$input, DenseI64ArrayAttr:$permutation);
  let results = (outs NN_Tensor:$output);
  let assemblyFormat = "$input `by` $permutation" # signature;
  let hasCanonicalizeMethod = 1;
}

def NN_BroadcastOp : NN_SizedOp<"broadcast", ["shape"],
    [NN_FoldsTransposes<["canFoldPermutation"]>]> {
  let summary = "Repeats a tensor";
  let description = [{
    The input broadcasts to `shape`, in which -1 keeps the size that the input has.
    Any other entry repeats a dynamic dimension if that is 1 at run time.

    ```mlir
    %0 = nn.broadcast %x to [2, -1, 4] : (tensor<?x1xf32>) -> tensor<2x?x4xf32>
    ```
  }] # NN_Constraints<[
    "The result has the element type of `input` and the shape `shape`.",
    "`input` broadcasts to `shape`. Each entry is a size, or -1 for a "
    "dimension that `input` has."]>.text;
  let arguments = !con(NN_SizedInput, (ins DenseI64ArrayAttr:$shape));
  let results = (outs NN_Tensor:$output);
  let assemblyFormat = "$input `to`" # sizes[0] # signature;
  let extraClassDeclaration = listDeclaration # [{
    /// The size that leaves a dimension as it is.
    static constexpr int64_t kUnchanged = -1;
  }];
}

def NN_PadOp : NN_SizedOp<"pad", ["low", "high"], [NN_FoldsTransposes<>]> {
  let summary = "Surrounds a tensor with one value, or with its own elements";
  let description = [{
    Adds `low[i]` elements before dimension `i` and `high[i]` after it. Mode
    `constant`, the default, fills them with `value`. The other modes repeat the
    input's own elements as often as needed:

    | Mode | `a b c` with three elements before it |
    |---|---|
    | `reflect` | `b c b a b c` |
    | `edge` | `a a a a b c` |
    | `wrap` | `a b c a b c` |

    ```mlir
    %0 = nn.pad %x low = [0, 1] high = [0, 2] value(0.0 : f32)
      : (tensor<2x3xf32>) -> tensor<2x6xf32>
    ```
  }] # NN_Constraints<[
    "The result has the type of `input`, with each size grown by `low` and "
    "`high`.",
    NN_OnePerDimension,
    "In mode `constant` there is a `value` of the input's element type. In "
    "other modes there is none.",
    "`low` and `high` are not negative.",
    "Only mode `constant` pads an empty dimension."]>.text;
  let arguments = !con(NN_SizedInput, (ins
      DenseI64ArrayAttr:$low, DenseI64ArrayAttr:$high,
      OptionalAttr<TypedAttrInterface>:$value,
      DefaultValuedAttr<NN_PadModeAttr, "::mlir::nn::PadMode::Constant">:$mode));
  let stored = (ins "::mlir::DenseI64ArrayAttr":$low,
                    "::mlir::DenseI64ArrayAttr":$high,
                    "::mlir::TypedAttr":$value, "::mlir::nn::PadModeAttr":$mode);
  let plain = (ins "::llvm::ArrayRef<int64_t>":$low,
                   "::llvm::ArrayRef<int64_t>":$high, "::mlir::TypedAttr":$value,
                   CArg<"::mlir::nn::PadMode", "::mlir::nn::PadMode::Constant">:$mode);
  let results = (outs NN_Tensor:$output);
  let assemblyFormat = "$input `low` `=`" # sizes[0] # " `high` `=`" # sizes[1]
                       # " (`value` `` `(` $value^ `)`)? (`mode` `=` $mode^)?"
                       # signature;
}

def NN_SliceOp : NN_SizedOp<"slice", ["starts", "sizes", "steps"],
    [NN_FoldsTransposes<>]> {
  let summary = "Takes evenly spaced elements";
  let description = [{
    Along dimension `i`, takes `sizes[i]` elements from `starts[i]` on, `steps[i]`
    apart. A step may be negative. Size -1, with start 0 and step 1, takes the
    whole dimension.

    ```mlir
    %0 = nn.slice %x starts = [0, 4] sizes = [-1, 3] steps = [1, -2]
      : (tensor<?x5xf32>) -> tensor<?x3xf32>
    ```
  }] # NN_Constraints<[
    "The result has the element type of `input` and the shape `sizes`.",
    NN_OnePerDimension,
    "No step is 0, no size is negative unless it takes a whole dimension, and "
    "every element that is taken lies within `input`."]>.text;
  let arguments = !con(NN_SizedInput, (ins
      DenseI64ArrayAttr:$starts, DenseI64ArrayAttr:$sizes, DenseI64ArrayAttr:$steps));
  let results = (outs NN_Tensor:$output);
  let assemblyFormat = "$input `starts` `=`" # sizes[0] # " `sizes` `=`" # sizes[1]
    # " `steps` `=`" # sizes[2] # signature;
  let extraClassDeclaration = listDeclaration # [{
    /// The size that takes a whole dimension.
    static constexpr int64_t kWhole = -1;
  }];
}

def NN_ResizeOp : NN_SizedOp<"resize", ["sizes", "steps", "offsets", "divisors"],
    [NN_FoldsTransposes<>]> {
  let summary = "Resamples a tensor";
  let description = [{
    Along dimension `d`, the result has `sizes[d]` elements, and element `i` samples
    the input at `(i * steps[d] + offsets[d]) / divisors[d]`, clamped to the input.
    `linear` interpolates there, and the other kinds round to an index. The position
    is a ratio of integers, so it is rounded exactly. Size -1, with step and
    divisor 1 and offset 0, leaves a dimension as it is.

    ```mlir
    %0 = nn.resize<linear> %x sizes = [-1, 8] steps = [1, 2] offsets = [0, -1]
           divisors = [1, 4] : (tensor<?x4xf32>) -> tensor<?x8xf32>
    ```
  }] # NN_Constraints<[
    "The result has the element type of `input` and the shape `sizes`.",
    NN_OnePerDimension,
    "`linear` takes only floats.",
    "In a dimension that is resampled, `size >= 0`, `step >= 0`, `divisor >= "
    "1` and `size * step < 2^61`. An empty dimension stays empty."]>.text;
  let arguments = !con(NN_SizedInput, (ins NN_InterpolationAttr:$interpolation,
      DenseI64ArrayAttr:$sizes, DenseI64ArrayAttr:$steps,
      DenseI64ArrayAttr:$offsets, DenseI64ArrayAttr:$divisors));
  let builders = !listconcat(
    NN_StaticBuilders<tensors, !con((ins "::mlir::nn::InterpolationAttr":$kind), stored),
                      resultTypes>.all,
    NN_StaticBuilders<tensors, !con((ins "::mlir::nn::Interpolation":$kind), plain),
                      resultTypes>.all);
  let results = (outs NN_Tensor:$output);
  let assemblyFormat = "`` $interpolation $input `sizes` `=`" # sizes[0]
    # " `steps` `=`" # sizes[1] # " `offsets` `=`" # sizes[2]
    # " `divisors` `=`" # sizes[3] # signature;
  let extraClassDeclaration = listDeclaration # [{
    /// The size that leaves a dimension as it is.
    static constexpr int64_t kUnchanged = -1;
  }];
}

def NN_ConcatOp : NN_Op<"concat",
    [NN_FoldsTransposes<["getPermutedOperands"]>]> {
  let summary = "Joins tensors along an axis";
  let description = [{
    ```mlir
    %0 = nn.concat %a, %b axis = 1
      : (tensor<2x3xf32>, tensor<2x4xf32>) -> tensor<2x7xf32>
    ```
  }] # NN_Constraints<[
    "The result has the type of the inputs, with the sum of their sizes along "
    "`axis`.",
    "There is at least one input.",
    "`0 <= axis < rank(inputs[0])`.",
    NN_OneElementType,
    "The inputs have one rank, and agree on all dimensions but `axis`."]>.text;
  let arguments = (ins Variadic<NN_Tensor>:$inputs, I64Attr:$axis);
  let results = (outs NN_Tensor:$output);
  let assemblyFormat = "$inputs `axis` `=` $axis" # signature;
}

def NN_SplitOp : NN_AxisOp<"split"> {
  let summary = "Cuts a tensor along an axis";
  let description = [{
    ```mlir
    %0:2 = nn.split %x axis = 1 sizes = [3, 4]
      : (tensor<2x7xf32>) -> (tensor<2x3xf32>, tensor<2x4xf32>)
    ```
  }] # NN_Constraints<[
    "There is one result per entry of `sizes`. Each has the type of `input`, "
    "but with that size along `axis`.",
    NN_ValidAxis,
    "`sizes` is not empty, has no negative entry, and adds up to `dim(input, "
    "axis)`."]>.text;
  let arguments = (ins NN_Tensor:$input, I64Attr:$axis,
                       DenseI64ArrayAttr:$sizes);
  let results = (outs Variadic<NN_Tensor>:$outputs);
  let assemblyFormat = "$input `axis` `=` $axis `sizes` `=` $sizes" # signature;
}

#endif // NNOPT_DIALECT_NN_SHAPEOPS_TD
