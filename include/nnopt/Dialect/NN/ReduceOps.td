//===- ReduceOps.td - Reductions, scans and searches ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_NN_REDUCEOPS_TD
#define NNOPT_DIALECT_NN_REDUCEOPS_TD

include "nnopt/Dialect/NN/NNOpBase.td"

def NN_ReduceOp : NN_Op<"reduce", [NN_FoldsTransposes<>]> {
  let summary = "Combines elements along axes";
  let description = [{
    Over no elements, the sum is 0, the product is 1, the maximum is the type's
    lowest value and the minimum its highest. The mean is NaN, or 0 for integers.

    ```mlir
    %0 = nn.reduce<mean> %x axes = [2, 3]
      : (tensor<1x8x7x7xf32>) -> tensor<1x8x1x1xf32>
    ```
  }] # NN_Constraints<[
    "The result has the type of `input`, but with size 1 along `axes`.",
    "For i1, the kind is `max` or `min`.",
    "Each axis is from 0 to `rank(input) - 1`.",
    "`axes` ascend strictly."]>.text;
  let arguments = (ins NN_Tensor:$input, NN_ReduceKindAttr:$kind,
                       DenseI64ArrayAttr:$axes);
  let results = (outs NN_Tensor:$output);
  let assemblyFormat = "`` $kind $input `axes` `=` $axes" # signature;
}

def NN_ArgReduceOp : NN_AxisOp<"arg_reduce"> {
  let summary = "The index of the largest or smallest element along an axis";
  let description = [{
    NaN counts as both the largest and the smallest element. Of equal elements the
    op takes the first, or the last one with `last`.

    ```mlir
    %0 = nn.arg_reduce<max> %x axis = 1 : (tensor<2x10xf32>) -> tensor<2x1xi64>
    ```
  }] # NN_Constraints<[
    "The result has the shape of `input`, but with size 1 along `axis`.",
    NN_ValidAxis,
    "`input` is not empty along `axis`.",
    "The kind is `max` or `min`."]>.text;
  let arguments = (ins NN_NumberTensor:$input, NN_ReduceKindAttr:$kind,
                       I64Attr:$axis, UnitAttr:$last);
  let results = (outs RankedTensorOf<[I64]>:$output);
  let assemblyFormat = "`` $kind $input `axis` `=` $axis (`last` $last^)?"
                       # signature;
}

class NN_ScanOp<string mnemonic, Type tensor> : NN_AxisOp<mnemonic> {
  string constraints = NN_Constraints<[NN_KeepsType, NN_ValidAxis]>.text;
  let arguments = (ins tensor:$input, I64Attr:$axis,
                       UnitAttr:$exclusive, UnitAttr:$reverse);
  let results = (outs tensor:$output);
  let assemblyFormat = "$input `axis` `=` $axis"
    # " oilist(`exclusive` $exclusive | `reverse` $reverse)" # signature;
}

def NN_CumSumOp : NN_ScanOp<"cumsum", NN_NumberTensor> {
  let summary = "Running sums along an axis";
  let description = [{
    Each element becomes the sum of itself and those before it, or those after it
    with `reverse`. `exclusive` leaves out the element itself.

    ```mlir
    %0 = nn.cumsum %x axis = 1 exclusive : tensor<2x5xi64>
    ```
  }] # constraints;
}

def NN_CumProdOp : NN_ScanOp<"cumprod", NN_NumberTensor> {
  let summary = "Running products along an axis";
  let description = [{
    As `nn.cumsum`, with products.

    ```mlir
    %0 = nn.cumprod %x axis = 1 reverse : tensor<2x5xf32>
    ```
  }] # constraints;
}

def NN_LogCumSumExpOp : NN_ScanOp<"log_cumsum_exp", NN_FloatTensor> {
  let summary = "The logarithms of running sums of exponentials";
  let description = [{
    As `nn.exp`, `nn.cumsum` and `nn.log` in a row, but no step overflows or underflows.

    ```mlir
    %0 = nn.log_cumsum_exp %x axis = 1 : tensor<2x5xf32>
    ```
  }] # constraints;
}

def NN_TopKOp : NN_SizedOp<"top_k", ["k"], [NN_FoldsTransposes<>]> {
  let summary = "The largest or smallest elements along an axis, and their indices";
  let description = [{
    Sorts along `axis`, from the largest element or the `smallest`, and keeps the
    first `k`. Equal elements keep their order. NaN is larger than any number.

    ```mlir
    %values, %indices = nn.top_k %x axis = 1 k = 5
      : (tensor<2x10xf32>) -> (tensor<2x5xf32>, tensor<2x5xi64>)
    ```
  }] # NN_Constraints<[
    "Both results have the shape of `input`, but with size `k` along `axis`. "
    "`values` has the input's element type.",
    NN_ValidAxis,
    "`0 <= k <= dim(input, axis)`."]>.text;
  let arguments = (ins NN_NumberTensor:$input, Variadic<Index>:$size_operands,
                       I64Attr:$axis, I64Attr:$k, UnitAttr:$smallest);
  let resultTypes = (ins "::mlir::Type":$values, "::mlir::Type":$indices);
  let stored = (ins "::mlir::IntegerAttr":$axis, "::mlir::IntegerAttr":$k,
                    "::mlir::UnitAttr":$smallest);
  let plain = (ins "uint64_t":$axis, "uint64_t":$k, CArg<"bool", "false">:$smallest);
  let results = (outs NN_NumberTensor:$values, RankedTensorOf<[I64]>:$indices);
  let assemblyFormat = "$input `axis` `=` $axis `k` `=`" # sizes[0]
                       # " (`smallest` $smallest^)?" # signature;
}

#endif // NNOPT_DIALECT_NN_REDUCEOPS_TD
