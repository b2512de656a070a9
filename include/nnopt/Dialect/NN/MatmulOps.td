//===- MatmulOps.td - Matrix products -------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_NN_MATMULOPS_TD
#define NNOPT_DIALECT_NN_MATMULOPS_TD

include "nnopt/Dialect/NN/NNOpBase.td"

defvar NN_MatmulConstraints = [
  "The result has the operands' element type, their broadcast batch "
  "dimensions, the rows of `lhs` and the columns of `rhs`.",
  "`lhs` and `rhs` have rank 2 or more.",
  "`lhs` has as many columns as `rhs` has rows.",
  NN_OneElementType,
  "The batch dimensions of `lhs` and `rhs` broadcast to common ones."];

defvar NN_MatmulAttrs = (ins UnitAttr:$transpose_lhs, UnitAttr:$transpose_rhs);

// A matmul absorbs transposes one operand at a time, into its flags.
class NN_MatmulOpBase<string mnemonic, list<Trait> traits = []>
    : NN_Op<mnemonic, !listconcat(traits, [NN_FoldsTransposes<[
        "getPermutedOperands", "canFoldPermutation", "foldOperandTranspose"]>])> {
  let extraClassDefinition = [{
    ::llvm::SmallVector<unsigned> $cppClass::getPermutedOperands() { return {}; }
    bool $cppClass::canFoldPermutation(::llvm::ArrayRef<int64_t>) { return false; }
    void $cppClass::foldPermutation(::llvm::ArrayRef<int64_t>) {}
    ::llvm::LogicalResult $cppClass::foldOperandTranspose(
        unsigned number, ::llvm::ArrayRef<int64_t> permutation) {
      if (number > 1 || !detail::isMatrixTranspose(permutation))
        return failure();
      if (number == 0)
        setTransposeLhs(!getTransposeLhs());
      else
        setTransposeRhs(!getTransposeRhs());
      return success();
    }
  }];
  string clauses =
    " oilist(`transpose_lhs` $transpose_lhs | `transpose_rhs` $transpose_rhs)";
}

def NN_MatmulOp : NN_MatmulOpBase<"matmul"> {
  let summary = "Batched matrix product";
  let description = [{
    The last two dimensions of each operand are a matrix, which the flags
    transpose. The dimensions before them are its batch dimensions.

    ```mlir
    %0 = nn.matmul %x, %w transpose_rhs
      : (tensor<5x2x3xf32>, tensor<4x3xf32>) -> tensor<5x2x4xf32>
    ```
  }] # NN_Constraints<NN_MatmulConstraints>.text;
  let arguments = !con((ins NN_NumberTensor:$lhs, NN_NumberTensor:$rhs),
                       NN_MatmulAttrs);
  let results = (outs NN_NumberTensor:$output);
  let assemblyFormat = "$lhs `,` $rhs" # clauses # signature;
}

def NN_FusedMatmulOp : NN_MatmulOpBase<"fused_matmul", [AttrSizedOperandSegments]> {
  let summary = "Matrix product, bias and a chain of elementwise functions";
  let description = [{
    Computes `nn.matmul`, adds `bias` along the last dimension, and applies
    `post_ops` as `nn.fused_conv` does.

    ```mlir
    %0 = nn.fused_matmul %x, %w bias(%b) then [clip(0.0, 6.0)]
      : (tensor<2x3xf32>, tensor<3x4xf32>, tensor<4xf32>) -> tensor<2x4xf32>
    ```
  }] # NN_Constraints<!listconcat(NN_MatmulConstraints, [
    "`bias` has one element per column of the result.",
    NN_ValidPostOperands])>.text;
  let arguments = !con(
    (ins NN_FloatTensor:$lhs, NN_FloatTensor:$rhs, Optional<NN_Vector>:$bias,
         Variadic<NN_FloatTensor>:$post_operands),
    NN_MatmulAttrs, (ins NN_ScalarFnArrayAttr:$post_ops));
  let results = (outs NN_FloatTensor:$output);
  let assemblyFormat = "$lhs `,` $rhs (`bias` `` `(` $bias^ `)`)?"
    # " `` custom<PostOps>($post_ops, $post_operands)" # clauses
    # signature;
}

def NN_AttentionOp : NN_Op<"attention",
    [NN_FoldsTransposes<["getPermutedOperands", "canFoldPermutation"]>]> {
  let summary = "Scaled dot-product attention";
  let description = [{
    Computes `softmax(query * transpose(key) * scale + mask) * value`, with the
    softmax along the last axis. The shapes are `[..., Sq, D]`, `[..., Sk, D]` and
    `[..., Sk, Dv]`.

    ```mlir
    %0 = nn.attention %q, %k, %v mask(%m) scale = 0.125
      : (tensor<12x5x64xf32>, tensor<12x7x64xf32>, tensor<12x7x32xf32>,
         tensor<5x7xf32>) -> tensor<12x5x32xf32>
    ```
  }] # NN_Constraints<[
    "The result has the operands' element type and the shape `[..., Sq, Dv]`.",
    "`query`, `key` and `value` have rank 2 or more.",
    "`query` and `key` agree on `D`.",
    "`key` and `value` agree on `Sk`.",
    NN_OneElementType,
    "The leading dimensions of `query`, `key` and `value` broadcast to common "
    "ones, which the result has too.",
    "`mask` broadcasts to `[..., Sq, Sk]`."]>.text;
  let arguments = (ins NN_FloatTensor:$query, NN_FloatTensor:$key,
                       NN_FloatTensor:$value, Optional<NN_FloatTensor>:$mask,
                       F32Attr:$scale);
  let results = (outs NN_FloatTensor:$output);
  let assemblyFormat = "$query `,` $key `,` $value (`mask` `` `(` $mask^ `)`)?"
                       # " `scale` `=` $scale" # signature;
}

#endif // NNOPT_DIALECT_NN_MATMULOPS_TD
