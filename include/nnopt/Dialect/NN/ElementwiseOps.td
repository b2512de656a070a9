//===- ElementwiseOps.td - Ops that map elements --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_NN_ELEMENTWISEOPS_TD
#define NNOPT_DIALECT_NN_ELEMENTWISEOPS_TD

include "nnopt/Dialect/NN/NNOpBase.td"

// `parameters` is a list of C++ expressions for the op's FloatAttrs.
class NN_ElementwiseOp<string mnemonic, string kind, string parameters>
    : NN_Op<mnemonic, [LayoutAgnostic,
                       DeclareOpInterfaceMethods<ElementwiseOpInterface>]> {
  let extraClassDefinition = [{
    ScalarFnAttr $cppClass::getScalarFn() {
      return ScalarFnAttr::get(getContext(), ScalarKind::}] # kind # [{,
                               {}] # parameters # [{});
    }
    ::llvm::LogicalResult $cppClass::inferTypes(
        Adaptor op, EmitError emitError,
        ::llvm::SmallVectorImpl<::mlir::Type> &types) {
      return detail::inferBroadcast(op.getOperands(), emitError, types);
    }
  }];
}

class NN_BinaryOp<string mnemonic, string kind, string formula,
                  Type type = NN_NumberTensor>
    : NN_ElementwiseOp<mnemonic, kind, ""> {
  let summary = "Elementwise " # formula;
  let description = "The operands broadcast.\n\n```mlir\n%0 = nn." # mnemonic
    # " %a, %b : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>\n```";
  let arguments = (ins type:$lhs, type:$rhs);
  let results = (outs type:$output);
  let assemblyFormat = "$lhs `,` $rhs" # signature;
}

class NN_UnaryOp<string mnemonic, string kind, string formula,
                 Type type = NN_FloatTensor, dag attributes = (ins),
                 string parameters = "", string example = "">
    : NN_ElementwiseOp<mnemonic, kind, parameters> {
  let summary = "Elementwise " # formula;
  let description = "```mlir\n%0 = nn." # mnemonic # " %x" # example
    # " : (tensor<4xf32>) -> tensor<4xf32>\n```";
  let arguments = !con((ins type:$input), attributes);
  let results = (outs type:$output);
  let assemblyFormat = "$input" # signature;
}

def NN_AddOp : NN_BinaryOp<"add", "Add", "`lhs + rhs`">;
def NN_SubOp : NN_BinaryOp<"sub", "Sub", "`lhs - rhs`">;
def NN_MulOp : NN_BinaryOp<"mul", "Mul", "`lhs * rhs`">;
def NN_DivOp : NN_BinaryOp<"div", "Div",
  "`lhs / rhs`; for integers it rounds to zero, and is 0 if `rhs` is">;
def NN_RemOp : NN_BinaryOp<"rem", "Rem",
  "remainder with the sign of `lhs`; for integers it is 0 if `rhs` is">;
def NN_PowOp : NN_BinaryOp<"pow", "Pow",
  "`lhs` to the power `rhs`; for integers it rounds as `nn.div` does">;
def NN_MaxOp : NN_BinaryOp<"max", "Max", "maximum, which for i1 is `or`",
  NN_Tensor>;
def NN_MinOp : NN_BinaryOp<"min", "Min", "minimum, which for i1 is `and`",
  NN_Tensor>;
def NN_ReluGradOp : NN_BinaryOp<"relu_grad", "ReluGrad",
  "`lhs > 0 ? rhs : 0`, from a ReLU's input and its result's gradient",
  NN_FloatTensor>;

def NN_AbsOp : NN_UnaryOp<"abs", "Abs", "absolute value", NN_NumberTensor>;
def NN_NegOp : NN_UnaryOp<"neg", "Neg", "`-x`", NN_NumberTensor>;
def NN_ReciprocalOp : NN_UnaryOp<"reciprocal", "Reciprocal", "`1 / x`">;
def NN_SqrtOp : NN_UnaryOp<"sqrt", "Sqrt", "square root">;
def NN_RsqrtOp : NN_UnaryOp<"rsqrt", "Rsqrt", "`1 / sqrt(x)`">;
def NN_ExpOp : NN_UnaryOp<"exp", "Exp", "exponential">;
def NN_LogOp : NN_UnaryOp<"log", "Log", "natural logarithm">;
def NN_FloorOp : NN_UnaryOp<"floor", "Floor", "rounding down">;
def NN_CeilOp : NN_UnaryOp<"ceil", "Ceil", "rounding up">;
def NN_RoundOp : NN_UnaryOp<"round", "Round",
  "rounding to the nearest integer, and of halves to the even one">;
def NN_SinOp : NN_UnaryOp<"sin", "Sin", "sine">;
def NN_CosOp : NN_UnaryOp<"cos", "Cos", "cosine">;
def NN_ErfOp : NN_UnaryOp<"erf", "Erf", "error function">;
def NN_TanhOp : NN_UnaryOp<"tanh", "Tanh", "hyperbolic tangent">;
def NN_SigmoidOp : NN_UnaryOp<"sigmoid", "Sigmoid", "`1 / (1 + exp(-x))`">;
def NN_SiluOp : NN_UnaryOp<"silu", "Silu", "`x / (1 + exp(-x))`">;
def NN_SoftplusOp : NN_UnaryOp<"softplus", "Softplus", "`log(1 + exp(x))`">;
def NN_ReluOp : NN_UnaryOp<"relu", "Relu", "`max(x, 0)`", NN_NumberTensor>;
def NN_HardSwishOp : NN_UnaryOp<"hard_swish", "HardSwish",
  "`x * min(max(x / 6 + 0.5, 0), 1)`">;
def NN_GeluOp : NN_UnaryOp<"gelu", "Gelu", "`x / 2 * (1 + erf(x / sqrt(2)))`">;
def NN_GeluTanhOp : NN_UnaryOp<"gelu_tanh", "GeluTanh",
  "`x / 2 * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x^3)))`">;

def NN_LeakyReluOp : NN_UnaryOp<"leaky_relu", "LeakyRelu",
    "`x > 0 ? x : alpha * x`", NN_FloatTensor, (ins F32Attr:$alpha),
    "getAlphaAttr()", " alpha = 0.1"> {
  let assemblyFormat = "$input `alpha` `=` $alpha" # signature;
}

def NN_EluOp : NN_UnaryOp<"elu", "Elu", "`x > 0 ? x : alpha * (exp(x) - 1)`",
    NN_FloatTensor, (ins F32Attr:$alpha), "getAlphaAttr()", " alpha = 1.0"> {
  let assemblyFormat = "$input `alpha` `=` $alpha" # signature;
}

def NN_ClipOp : NN_UnaryOp<"clip", "Clip", "`min(max(x, low), high)`",
    NN_FloatTensor, (ins F32Attr:$low, F32Attr:$high),
    "getLowAttr(), getHighAttr()", " low = 0.0 high = 6.0"> {
  let assemblyFormat = "$input `low` `=` $low `high` `=` $high" # signature;
}

def NN_HardSigmoidOp : NN_UnaryOp<"hard_sigmoid", "HardSigmoid",
    "`min(max(alpha * x + beta, 0), 1)`", NN_FloatTensor,
    (ins F32Attr:$alpha, F32Attr:$beta), "getAlphaAttr(), getBetaAttr()",
    " alpha = 0.2 beta = 0.5"> {
  let assemblyFormat = "$input `alpha` `=` $alpha `beta` `=` $beta" # signature;
}

def NN_CompareOp : NN_Op<"compare", [LayoutAgnostic]> {
  let summary = "Compares elements";
  let description = [{
    The operands broadcast. Only `ne` holds for NaN.

    ```mlir
    %0 = nn.compare<lt> %a, %b : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xi1>
    ```
  }];
  let arguments = (ins NN_Tensor:$lhs, NN_Tensor:$rhs,
                       NN_PredicateAttr:$predicate);
  let results = (outs NN_BoolTensor:$output);
  let assemblyFormat = "`` $predicate $lhs `,` $rhs" # signature;
}

def NN_SelectOp : NN_Op<"select", [LayoutAgnostic]> {
  let summary = "Elementwise `condition ? if_true : if_false`";
  let description = [{
    All three operands broadcast.

    ```mlir
    %0 = nn.select %c, %a, %b
      : (tensor<3xi1>, tensor<2x3xf32>, tensor<f32>) -> tensor<2x3xf32>
    ```
  }];
  let arguments = (ins NN_BoolTensor:$condition, NN_Tensor:$if_true,
                       NN_Tensor:$if_false);
  let results = (outs NN_Tensor:$output);
  let assemblyFormat = "$condition `,` $if_true `,` $if_false" # signature;
}

def NN_CastOp : NN_Op<"cast", [LayoutAgnostic]> {
  let summary = "Changes the element type";
  let description = [{
    A float becomes an integer by rounding to zero and saturating, with 0 for
    NaN. A narrower integer keeps the low bits. Only zero becomes false.

    ```mlir
    %0 = nn.cast %x to f32 : (tensor<4xf16>) -> tensor<4xf32>
    ```
  }];
  let arguments = (ins NN_Tensor:$input, TypeAttrOf<NN_Element>:$to);
  let results = (outs NN_Tensor:$output);
  let assemblyFormat = "$input `to` $to" # signature;
}

def NN_DropoutOp : NN_Op<"dropout"> {
  let summary = "Zeroes elements at random";
  let description = [{
    An active dropout drops each element with probability `ratio`, and scales the
    others by `1 / (1 - ratio)`. `mask` is true where an element was kept. The
    mask depends only on `seed` and the shape, so pass a new seed for a new mask.

    In mode `inference` the op is inactive and keeps everything. In `training` it
    is active until `nn-set-inference-mode` runs; in `always` it stays active.

    ```mlir
    %y, %mask = nn.dropout %x, %seed ratio = 0.5 mode = <training>
      : (tensor<8xf32>, tensor<i64>) -> (tensor<8xf32>, tensor<8xi1>)
    ```
  }];
  let arguments = (ins NN_FloatTensor:$input, Optional<0DTensorOf<[I64]>>:$seed,
                       F32Attr:$ratio, NN_DefaultModeAttr:$mode);
  let results = (outs NN_FloatTensor:$output, NN_BoolTensor:$mask);
  let assemblyFormat = "$input (`,` $seed^)? `ratio` `=` $ratio"
                       # " (`mode` `=` $mode^)?" # signature;
  let extraClassDeclaration = [{
    bool isActive() {
      return getMode() != Mode::Inference && !getRatio().isZero();
    }
  }];
}

#endif // NNOPT_DIALECT_NN_ELEMENTWISEOPS_TD
