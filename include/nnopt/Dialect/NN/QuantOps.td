//===- QuantOps.td - Quantisation -----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_NN_QUANTOPS_TD
#define NNOPT_DIALECT_NN_QUANTOPS_TD

include "nnopt/Dialect/NN/NNOpBase.td"

def NN_Quantized : AnyTypeOf<[I8, UI8, I16, UI16, I32], "quantised integer">;
def NN_QuantizedTensor : RankedTensorOf<[NN_Quantized]>;
def NN_ByteTensor : RankedTensorOf<[I8, UI8]>;

defvar NN_GranularityConstraints = [
  "If there is an `axis`, `0 <= axis < rank(input)`.",
  "A `block` is from 1 to 2^40, and needs an `axis`.",
  "`scale` and `zero_point` each have rank 0, or the shape that `axis` and `block` "
  "call for."];

// An op between floats and integers, with a scale and a zero point.
class NN_ScalingOp<string mnemonic, Type inputType, Type outputType,
                   dag attributes = (ins)>
    : NN_Op<mnemonic, [NN_FoldsTransposes<["getPermutedOperands"]>]> {
  let arguments = !con((ins inputType:$input, NN_FloatTensor:$scale,
                            Optional<NN_QuantizedTensor>:$zero_point,
                            OptionalAttr<I64Attr>:$axis,
                            OptionalAttr<I64Attr>:$block), attributes);
  let results = (outs outputType:$output);
  let extraClassDefinition = [{
    ::llvm::SmallVector<unsigned> $cppClass::getPermutedOperands() {
      ::llvm::SmallVector<unsigned> numbers;
      for (::mlir::OpOperand &operand : (*this)->getOpOperands())
        if (operand.getOperandNumber() == 0 ||
            (getBlock() && getTensorType(operand.get()).getRank() > 0))
          numbers.push_back(operand.getOperandNumber());
      return numbers;
    }
    void $cppClass::foldPermutation(::llvm::ArrayRef<int64_t> permutation) {
      if (getAxis())
        setAxis(llvm::find(permutation, getAxisAttr().getInt()) - permutation.begin());
    }
  }];
  string operandSyntax = "$input `,` $scale (`,` $zero_point^)?";
  string granularity = " (`axis` `=` $axis^)? (`block` `=` $block^)?";
}

def NN_QuantizeOp : NN_ScalingOp<"quantize", NN_FloatTensor, NN_QuantizedTensor,
    (ins TypeAttrOf<NN_Quantized>:$to, OptionalAttr<I64Attr>:$bits)> {
  let summary = "Rounds floats to integers, by a scale and a zero point";
  let description = [{
    Computes `round(input / scale) + zero_point`, with halves rounded to the even
    integer, and saturates to the range of `to`. With `bits`, the range is that of so
    many bits, though each element still takes a whole `to`. NaN becomes the least
    value. The parameters apply as in `nn.dequantize`.

    ```mlir
    %0 = nn.quantize %x, %scale, %zero to ui8
      : (tensor<2x3xf32>, tensor<f32>, tensor<ui8>) -> tensor<2x3xui8>
    ```
  }] # NN_Constraints<!listconcat([
    "The result has the shape of `input` and the element type `to`."],
    NN_GranularityConstraints, [
    "`scale` has the element type of `input`, and `zero_point` has `to`.",
    "`bits` is at least 2, and less than the width of `to`."])>.text;
  let assemblyFormat = operandSyntax # " `to` $to (`bits` `=` $bits^)?"
    # granularity # signature;
}

def NN_DequantizeOp
    : NN_ScalingOp<"dequantize", NN_QuantizedTensor, NN_FloatTensor> {
  let summary = "Gives the floats that integers stand for";
  let description = [{
    Computes `(input - zero_point) * scale`. The difference is exact, and an absent
    zero point is 0. A parameter of rank 0 serves all the elements. Any other is a
    vector along `axis`. With `block`, it instead has the input's shape, but one
    element for each `block` elements along `axis`; the last block may be short.

    Constant folding leaves weights as they are, so that a kernel can read the
    integers.

    ```mlir
    %0 = nn.dequantize %w, %scale axis = 1 block = 32
      : (tensor<4x70xi8>, tensor<4x3xf32>) -> tensor<4x70xf32>
    ```
  }] # NN_Constraints<!listconcat([
    "The result has the shape of `input` and the element type of `scale`."],
    NN_GranularityConstraints, [
    "`zero_point` has the element type of `input`."])>.text;
  let assemblyFormat = operandSyntax # granularity # signature;
}

def NN_DynamicQuantizeOp : NN_Op<"dynamic_quantize", [NN_FoldsTransposes<>]> {
  let summary = "Quantises to the range that the elements have";
  let description = [{
    Let `low` and `high` be the least and the greatest of 0 and the elements other than
    NaN. `scale` is `(high - low) / 255`, or 1 if those are equal. `zero_point` is
    `-low / scale`, rounded and saturated. `output` is what `nn.quantize` makes of
    `input` with these two.

    ```mlir
    %q, %scale, %zero = nn.dynamic_quantize %x
      : (tensor<2x3xf32>) -> (tensor<2x3xui8>, tensor<f32>, tensor<ui8>)
    ```
  }] # NN_Constraints<[
    "`output` has the shape of `input`, and the other results have rank 0."]>.text;
  let arguments = (ins RankedTensorOf<[F32]>:$input);
  let results = (outs RankedTensorOf<[UI8]>:$output, RankedTensorOf<[F32]>:$scale,
                      RankedTensorOf<[UI8]>:$zero_point);
  let assemblyFormat = "$input" # signature;
  let extraClassDefinition = [{
    void $cppClass::foldPermutation(::llvm::ArrayRef<int64_t>) {}
  }];
}

def NN_UnpackOp : NN_Op<"unpack"> {
  let summary = "Gives each of the integers that share a byte a byte of its own";
  let description = [{
    Each row of `input` holds `size` integers of `bits` bits, the first in the lowest
    bits of the first byte. They have a sign if the element type does. The op is never
    folded, so that weights stay packed.

    ```mlir
    %0 = nn.unpack %w bits = 4 size = 7 : (tensor<3x4xui8>) -> tensor<3x7xui8>
    ```
  }] # NN_Constraints<[
    "The result has the type of `input`, but `size` elements in its last dimension.",
    "`bits` is 2 or 4.",
    "The last dimension of `input` is static, and has just the bytes that `size` "
    "integers need."]>.text;
  let arguments = (ins NN_ByteTensor:$input, I64Attr:$bits, I64Attr:$size);
  let results = (outs NN_ByteTensor:$output);
  let assemblyFormat = "$input `bits` `=` $bits `size` `=` $size" # signature;
}

#endif // NNOPT_DIALECT_NN_QUANTOPS_TD
