//===- AlgorithmOps.td - Arithmetic whose steps depend on each other ------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_NN_ALGORITHMOPS_TD
#define NNOPT_DIALECT_NN_ALGORITHMOPS_TD

include "nnopt/Dialect/NN/NNOpBase.td"

def NN_DftOp : NN_Op<"dft"> {
  let summary = "The discrete Fourier transform";
  let description = [{
    The last dimension holds the real and the imaginary part of a number, and the one before it a
    signal of length `n`. Element `k` of the result is the sum of `x[j] * exp(-2 pi i j k / n)`.
    The `inverse` has the other sign in the exponent, and divides by `n`. Any length takes
    O(n log n) steps.

    ```mlir
    %0 = nn.dft %x inverse : tensor<3x400x2xf32>
    ```
  }] # NN_Constraints<[
    NN_KeepsType,
    "`input` has the shape `[..., n, 2]`."]>.text;
  let arguments = (ins NN_FloatTensor:$input, UnitAttr:$inverse);
  let results = (outs NN_FloatTensor:$output);
  let assemblyFormat = "$input (`inverse` $inverse^)?" # signature;
}

def NN_DetOp : NN_Op<"det"> {
  let summary = "The determinants of square matrices";
  let description = [{
    ```mlir
    %0 = nn.det %x : (tensor<5x3x3xf32>) -> tensor<5xf32>
    ```
  }] # NN_Constraints<[
    "The result has the type of `input`, without its last two dimensions.",
    "`input` has the shape `[..., n, n]`."]>.text;
  let arguments = (ins NN_FloatTensor:$input);
  let results = (outs NN_FloatTensor:$output);
  let assemblyFormat = "$input" # signature;
}

def NN_LinearAttentionOp : NN_Op<"linear_attention"> {
  let summary = "Attention through a matrix that each token updates";
  let description = [{
    Each of `h` heads has a `k` x `v` matrix `S`, which starts as `state`, and `g` queries per token.
    For each of the `t` tokens in turn:

    1. Each row of `S` is multiplied by its element of `decay`.
    2. `u` is `value` or, with a `rate`, `rate * (value - key S)`.
    3. The outer product of `key` and `u` is added to `S`.
    4. The output is `query S`.

    `last` is the final `S`. With `trajectory`, a third result has `S` after each token.

    ```mlir
    %y, %last = nn.linear_attention %q, %k, %v, %state, %decay, %rate
      : (tensor<1x9x2x1x4xf32>, tensor<1x9x2x4xf32>, tensor<1x9x2x6xf32>,
         tensor<1x2x4x6xf32>, tensor<1x9x2x4xf32>, tensor<1x9x2xf32>)
      -> (tensor<1x9x2x1x6xf32>, tensor<1x2x4x6xf32>)
    ```
  }] # NN_Constraints<[
    "The results have the operands' element type, and the shapes `[b, t, h, g, v]`, "
    "`[b, h, k, v]` and `[b, t, h, k, v]`.",
    NN_OneElementType,
    "The operands have the shapes `[b, t, h, g, k]`, `[b, t, h, k]`, `[b, t, h, v]`, "
    "`[b, h, k, v]`, `[b, t, h, k]` and `[b, t, h]`."]>.text;
  let arguments = (ins NN_FloatTensor:$query, NN_FloatTensor:$key,
                       NN_FloatTensor:$value, NN_FloatTensor:$state,
                       NN_FloatTensor:$decay, Optional<NN_FloatTensor>:$rate,
                       UnitAttr:$trajectory);
  let results = (outs NN_FloatTensor:$output, NN_FloatTensor:$last,
                      Variadic<NN_FloatTensor>:$states);
  let assemblyFormat = "$query `,` $key `,` $value `,` $state `,` $decay"
    # " (`,` $rate^)? (`trajectory` $trajectory^)?" # signature;
}

#endif // NNOPT_DIALECT_NN_ALGORITHMOPS_TD
