//===- NNBase.td - The nn dialect and its attributes ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_NN_NNBASE_TD
#define NNOPT_DIALECT_NN_NNBASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def NN_Dialect : Dialect {
  let name = "nn";
  let cppNamespace = "::mlir::nn";
  let summary = "Neural-network operations on tensors";
  let description = [{
    `nn` says what a network computes, and leaves open how. It has an op wherever
    a rewrite or a kernel needs to see one; importers express the rest in these.

    - Tensors are ranked, and dimensions may be dynamic. A tensor has at most 32
      dimensions and 2^40 elements.
    - `i8` to `i64` are signed and `ui8` to `ui64` unsigned, and both wrap around.
      `i1` is a truth value, with false below true.
    - A negative element of `indices` counts from the end of its dimension. One
      that is still out of range is an error at run time.
    - `NCHW` means channels first and `NHWC` channels last, at any rank. Filters
      and window attributes do not depend on the format.
    - Window attributes have one entry per spatial dimension, up to 2^20. `pads`
      lists all the leading amounts and then all the trailing ones. Strides and
      dilations default to 1, and pads to 0.
    - Broadcasting aligns trailing dimensions, and repeats those of static size 1.
      A dynamic dimension is never repeated.
    - A module may list its devices in `nn.devices`, as in `["cpu", "gpu:sm_70"]`.
      Any op may carry a `device` string. Rewrites merge only ops that agree on it.
    - The `nn.name` attribute of a function's argument or result is its name.
  }];
  let hasConstantMaterializer = 1;
  let hasOperationAttrVerify = 1;
  let useDefaultAttributePrinterParser = 1;
}

class NN_Enum<string name, string summary, list<I32EnumAttrCase> cases>
    : I32EnumAttr<name, summary, cases> {
  let cppNamespace = "::mlir::nn";
  let genSpecializedAttr = 0;
}

class NN_EnumAttr<EnumInfo info, string mnemonic>
    : EnumAttr<NN_Dialect, info, mnemonic> {
  let assemblyFormat = "`<` $value `>`";
}

def NN_DataFormat : NN_Enum<"DataFormat", "position of the channels", [
  I32EnumAttrCase<"NCHW", 0>,
  I32EnumAttrCase<"NHWC", 1>,
]>;
def NN_DataFormatAttr : NN_EnumAttr<NN_DataFormat, "format">;

def NN_Mode : NN_Enum<"Mode", "whether an op behaves as in training", [
  I32EnumAttrCase<"Inference", 0, "inference">,
  I32EnumAttrCase<"Training", 1, "training">,
  I32EnumAttrCase<"Always", 2, "always">,
]>;
def NN_ModeAttr : NN_EnumAttr<NN_Mode, "mode">;
defvar NN_DefaultModeAttr =
    DefaultValuedAttr<NN_ModeAttr, "::mlir::nn::Mode::Inference">;

def NN_ReduceKind : NN_Enum<"ReduceKind", "how elements are combined", [
  I32EnumAttrCase<"Sum", 0, "sum">,
  I32EnumAttrCase<"Mean", 1, "mean">,
  I32EnumAttrCase<"Max", 2, "max">,
  I32EnumAttrCase<"Min", 3, "min">,
  I32EnumAttrCase<"Prod", 4, "prod">,
]>;
def NN_ReduceKindAttr : NN_EnumAttr<NN_ReduceKind, "reduction">;

def NN_Predicate : NN_Enum<"Predicate", "how two elements are compared", [
  I32EnumAttrCase<"Eq", 0, "eq">,
  I32EnumAttrCase<"Ne", 1, "ne">,
  I32EnumAttrCase<"Lt", 2, "lt">,
  I32EnumAttrCase<"Le", 3, "le">,
  I32EnumAttrCase<"Gt", 4, "gt">,
  I32EnumAttrCase<"Ge", 5, "ge">,
]>;
def NN_PredicateAttr : NN_EnumAttr<NN_Predicate, "predicate">;

def NN_PadMode : NN_Enum<"PadMode", "where a pad's elements come from", [
  I32EnumAttrCase<"Constant", 0, "constant">,
  I32EnumAttrCase<"Reflect", 1, "reflect">,
  I32EnumAttrCase<"Edge", 2, "edge">,
  I32EnumAttrCase<"Wrap", 3, "wrap">,
]>;
def NN_PadModeAttr : NN_EnumAttr<NN_PadMode, "padding">;

def NN_Interpolation : NN_Enum<"Interpolation", "how a resize samples", [
  I32EnumAttrCase<"Floor", 0, "floor">,
  I32EnumAttrCase<"Ceil", 1, "ceil">,
  I32EnumAttrCase<"RoundHalfDown", 2, "round_half_down">,
  I32EnumAttrCase<"RoundHalfUp", 3, "round_half_up">,
  I32EnumAttrCase<"Linear", 4, "linear">,
]>;
def NN_InterpolationAttr : NN_EnumAttr<NN_Interpolation, "interpolation">;

// The binary functions come first: ScalarFnAttr::isBinary relies on it.
def NN_ScalarKind : NN_Enum<"ScalarKind", "function of one or two scalars", [
  I32EnumAttrCase<"Add", 0, "add">,
  I32EnumAttrCase<"Sub", 1, "sub">,
  I32EnumAttrCase<"Mul", 2, "mul">,
  I32EnumAttrCase<"Div", 3, "div">,
  I32EnumAttrCase<"Pow", 4, "pow">,
  I32EnumAttrCase<"Max", 5, "max">,
  I32EnumAttrCase<"Min", 6, "min">,
  I32EnumAttrCase<"ReluGrad", 7, "relu_grad">,
  I32EnumAttrCase<"Rem", 8, "rem">,
  I32EnumAttrCase<"Abs", 100, "abs">,
  I32EnumAttrCase<"Neg", 101, "neg">,
  I32EnumAttrCase<"Reciprocal", 102, "reciprocal">,
  I32EnumAttrCase<"Sqrt", 103, "sqrt">,
  I32EnumAttrCase<"Rsqrt", 104, "rsqrt">,
  I32EnumAttrCase<"Exp", 105, "exp">,
  I32EnumAttrCase<"Log", 106, "log">,
  I32EnumAttrCase<"Erf", 107, "erf">,
  I32EnumAttrCase<"Tanh", 108, "tanh">,
  I32EnumAttrCase<"Sigmoid", 109, "sigmoid">,
  I32EnumAttrCase<"Relu", 110, "relu">,
  I32EnumAttrCase<"LeakyRelu", 111, "leaky_relu">,
  I32EnumAttrCase<"Elu", 112, "elu">,
  I32EnumAttrCase<"Clip", 113, "clip">,
  I32EnumAttrCase<"HardSigmoid", 114, "hard_sigmoid">,
  I32EnumAttrCase<"HardSwish", 115, "hard_swish">,
  I32EnumAttrCase<"Gelu", 116, "gelu">,
  I32EnumAttrCase<"GeluTanh", 117, "gelu_tanh">,
  I32EnumAttrCase<"Floor", 118, "floor">,
  I32EnumAttrCase<"Ceil", 119, "ceil">,
  I32EnumAttrCase<"Round", 120, "round">,
  I32EnumAttrCase<"Sin", 121, "sin">,
  I32EnumAttrCase<"Cos", 122, "cos">,
  I32EnumAttrCase<"Softplus", 123, "softplus">,
  I32EnumAttrCase<"Silu", 124, "silu">,
]>;

def NN_ScalarFnAttr : AttrDef<NN_Dialect, "ScalarFn"> {
  let mnemonic = "fn";
  let summary = "What an elementwise op computes";
  let description = [{
    Names an elementwise op and gives its attributes in order, as in
    `#nn.fn<clip(0.0, 6.0)>`. Fused ops hold a chain of these.
  }];
  let parameters = (ins EnumParameter<NN_ScalarKind>:$kind,
                        ArrayRefParameter<"::mlir::FloatAttr">:$parameters);
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    bool isBinary() const { return getKind() < ScalarKind::Abs; }
    double getParameter(unsigned index) const {
      return getParameters()[index].getValueAsDouble();
    }
  }];
}

def NN_ScalarFnArrayAttr
    : TypedArrayAttrBase<NN_ScalarFnAttr, "chain of elementwise functions">;

def NN_Float : AnyTypeOf<[F16, BF16, F32, F64], "float">;
def NN_Number : AnyTypeOf<[NN_Float, I8, I16, I32, I64, UI8, UI16, UI32, UI64],
                          "float or integer">;
def NN_Element : AnyTypeOf<[NN_Number, I1], "float, integer or i1">;

def NN_FloatTensor : RankedTensorOf<[NN_Float]>;
def NN_NumberTensor : RankedTensorOf<[NN_Number]>;
def NN_Tensor : RankedTensorOf<[NN_Element]>;
def NN_BoolTensor : RankedTensorOf<[I1]>;
def NN_IndexTensor : RankedTensorOf<[I32, I64]>;
def NN_Vector : RankedTensorOf<[NN_Float], [HasAnyRankOfPred<[1]>],
                               "1D tensor">;

#endif // NNOPT_DIALECT_NN_NNBASE_TD
