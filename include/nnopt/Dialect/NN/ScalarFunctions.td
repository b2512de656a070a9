//===- ScalarFunctions.td - The table of elementwise functions ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Each row defines an op, such as `nn.relu`, and the case of ScalarKind that
// stands for it in a fused op. Numbers are part of the C++ API, so a new row
// takes the next free one.
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_NN_SCALARFUNCTIONS_TD
#define NNOPT_DIALECT_NN_SCALARFUNCTIONS_TD

include "mlir/IR/EnumAttr.td"
include "nnopt/Dialect/NN/NNTypes.td"

// An f32 attribute of a function's op, and its value in the op's example.
class NN_Parameter<string attributeName, string exampleValue> {
  string name = attributeName;
  string example = exampleValue;
}

class NN_ScalarFunction<string name, int number, string mnemonic, Type tensor,
                        string meaning, bit binary,
                        list<NN_Parameter> attributes>
    : I32EnumAttrCase<name, number, mnemonic> {
  assert !eq(binary, !lt(number, 100)),
         "ScalarFnAttr::isBinary expects only binary functions below 100";
  Type type = tensor;
  string formula = meaning;
  bit isBinary = binary;
  list<NN_Parameter> parameters = attributes;
  string exampleElement = "f32";
}

class NN_BinaryFunction<string name, int number, string mnemonic, Type tensor,
                        string meaning>
    : NN_ScalarFunction<name, number, mnemonic, tensor, meaning, true, []>;

class NN_BitFunction<string name, int number, string mnemonic, Type tensor,
                     string meaning>
    : NN_BinaryFunction<name, number, mnemonic, tensor, meaning> {
  let exampleElement = "i64";
}

class NN_UnaryFunction<string name, int number, string mnemonic, Type tensor,
                       string meaning, list<NN_Parameter> attributes = []>
    : NN_ScalarFunction<name, number, mnemonic, tensor, meaning, false,
                        attributes>;

defset list<NN_ScalarFunction> NN_ScalarFunctions = {
  def : NN_BinaryFunction<"Add", 0, "add", NN_NumberTensor, "`lhs + rhs`">;
  def : NN_BinaryFunction<"Sub", 1, "sub", NN_NumberTensor, "`lhs - rhs`">;
  def : NN_BinaryFunction<"Mul", 2, "mul", NN_NumberTensor, "`lhs * rhs`">;
  def : NN_BinaryFunction<"Div", 3, "div", NN_NumberTensor,
    "`lhs / rhs`; for integers it rounds to zero, and is 0 if `rhs` is 0">;
  def : NN_BinaryFunction<"Pow", 4, "pow", NN_NumberTensor,
    "`lhs` to the power `rhs`; for integers it rounds as `nn.div` does">;
  def : NN_BinaryFunction<"Max", 5, "max", NN_Tensor,
    "maximum, which for i1 is `or`">;
  def : NN_BinaryFunction<"Min", 6, "min", NN_Tensor,
    "minimum, which for i1 is `and`">;
  def : NN_BinaryFunction<"ReluGrad", 7, "relu_grad", NN_FloatTensor,
    "`lhs > 0 ? rhs : 0`, from a ReLU's input and its result's gradient">;
  def : NN_BinaryFunction<"Rem", 8, "rem", NN_NumberTensor,
    "remainder with the sign of `lhs`; for integers it is 0 if `rhs` is 0">;
  def : NN_BitFunction<"BitwiseAnd", 9, "bitwise_and", NN_IntegerTensor,
    "`lhs & rhs`">;
  def : NN_BitFunction<"BitwiseOr", 10, "bitwise_or", NN_IntegerTensor,
    "`or` of the bits">;
  def : NN_BitFunction<"BitwiseXor", 11, "bitwise_xor", NN_IntegerTensor,
    "`lhs ^ rhs`">;
  def : NN_BitFunction<"ShiftLeft", 12, "shift_left", NN_IntegerTensor,
    "`lhs << rhs`; a negative or too large `rhs` shifts every bit out">;
  def : NN_BitFunction<"ShiftRight", 13, "shift_right", NN_IntegerTensor,
    "`lhs >> rhs`, which keeps the sign; a negative or too large `rhs` shifts "
    "every bit out">;
  def : NN_BitFunction<"SplitMix", 14, "split_mix", RankedTensorOf<[I64]>,
    "random bits: number `rhs` of the SplitMix64 sequence with the seed `lhs`">;

  def : NN_UnaryFunction<"Abs", 100, "abs", NN_NumberTensor, "absolute value">;
  def : NN_UnaryFunction<"Neg", 101, "neg", NN_NumberTensor, "`-x`">;
  def : NN_UnaryFunction<"Reciprocal", 102, "reciprocal", NN_FloatTensor,
    "`1 / x`">;
  def : NN_UnaryFunction<"Sqrt", 103, "sqrt", NN_FloatTensor, "square root">;
  def : NN_UnaryFunction<"Rsqrt", 104, "rsqrt", NN_FloatTensor,
    "`1 / sqrt(x)`">;
  def : NN_UnaryFunction<"Exp", 105, "exp", NN_FloatTensor, "exponential">;
  def : NN_UnaryFunction<"Log", 106, "log", NN_FloatTensor,
    "natural logarithm">;
  def : NN_UnaryFunction<"Erf", 107, "erf", NN_FloatTensor, "error function">;
  def : NN_UnaryFunction<"Tanh", 108, "tanh", NN_FloatTensor,
    "hyperbolic tangent">;
  def : NN_UnaryFunction<"Sigmoid", 109, "sigmoid", NN_FloatTensor,
    "`1 / (1 + exp(-x))`">;
  def : NN_UnaryFunction<"Relu", 110, "relu", NN_NumberTensor, "`max(x, 0)`">;
  def : NN_UnaryFunction<"LeakyRelu", 111, "leaky_relu", NN_FloatTensor,
    "`x > 0 ? x : alpha * x`",
    [NN_Parameter<"alpha", "0.1">]>;
  def : NN_UnaryFunction<"Elu", 112, "elu", NN_FloatTensor,
    "`x > 0 ? x : alpha * (exp(x) - 1)`",
    [NN_Parameter<"alpha", "1.0">]>;
  def : NN_UnaryFunction<"Clip", 113, "clip", NN_FloatTensor,
    "`min(max(x, low), high)`",
    [NN_Parameter<"low", "0.0">, NN_Parameter<"high", "6.0">]>;
  def : NN_UnaryFunction<"HardSigmoid", 114, "hard_sigmoid", NN_FloatTensor,
    "`min(max(alpha * x + beta, 0), 1)`",
    [NN_Parameter<"alpha", "0.2">, NN_Parameter<"beta", "0.5">]>;
  def : NN_UnaryFunction<"HardSwish", 115, "hard_swish", NN_FloatTensor,
    "`x * min(max(x / 6 + 0.5, 0), 1)`">;
  def : NN_UnaryFunction<"Gelu", 116, "gelu", NN_FloatTensor,
    "`x / 2 * (1 + erf(x / sqrt(2)))`">;
  def : NN_UnaryFunction<"GeluTanh", 117, "gelu_tanh", NN_FloatTensor,
    "`x / 2 * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x^3)))`">;
  def : NN_UnaryFunction<"Floor", 118, "floor", NN_FloatTensor,
    "rounding down">;
  def : NN_UnaryFunction<"Ceil", 119, "ceil", NN_FloatTensor, "rounding up">;
  def : NN_UnaryFunction<"Round", 120, "round", NN_FloatTensor,
    "rounding to the nearest integer, and of halves to the even one">;
  def : NN_UnaryFunction<"Sin", 121, "sin", NN_FloatTensor, "sine">;
  def : NN_UnaryFunction<"Cos", 122, "cos", NN_FloatTensor, "cosine">;
  def : NN_UnaryFunction<"Softplus", 123, "softplus", NN_FloatTensor,
    "`log(1 + exp(x))`">;
  def : NN_UnaryFunction<"Silu", 124, "silu", NN_FloatTensor,
    "`x / (1 + exp(-x))`">;
  def : NN_UnaryFunction<"Mish", 125, "mish", NN_FloatTensor,
    "`x * tanh(log(1 + exp(x)))`">;
  def : NN_UnaryFunction<"Tan", 126, "tan", NN_FloatTensor,
    "tangent">;
  def : NN_UnaryFunction<"Asin", 127, "asin", NN_FloatTensor,
    "inverse sine">;
  def : NN_UnaryFunction<"Acos", 128, "acos", NN_FloatTensor,
    "inverse cosine">;
  def : NN_UnaryFunction<"Atan", 129, "atan", NN_FloatTensor,
    "inverse tangent">;
  def : NN_UnaryFunction<"Sinh", 130, "sinh", NN_FloatTensor,
    "hyperbolic sine">;
  def : NN_UnaryFunction<"Cosh", 131, "cosh", NN_FloatTensor,
    "hyperbolic cosine">;
  def : NN_UnaryFunction<"Asinh", 132, "asinh", NN_FloatTensor,
    "inverse hyperbolic sine">;
  def : NN_UnaryFunction<"Acosh", 133, "acosh", NN_FloatTensor,
    "inverse hyperbolic cosine">;
  def : NN_UnaryFunction<"Atanh", 134, "atanh", NN_FloatTensor,
    "inverse hyperbolic tangent">;
  def : NN_UnaryFunction<"Expm1", 135, "expm1", NN_FloatTensor,
    "`exp(x) - 1`, accurate near 0">;
  def : NN_UnaryFunction<"Log1p", 136, "log1p", NN_FloatTensor,
    "`log(1 + x)`, accurate near 0">;
}

#endif // NNOPT_DIALECT_NN_SCALARFUNCTIONS_TD
