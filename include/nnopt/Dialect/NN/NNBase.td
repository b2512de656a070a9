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
include "nnopt/Dialect/NN/NNTypes.td"
include "nnopt/Dialect/NN/ScalarFunctions.td"

def NN_Dialect : Dialect {
  let name = "nn";
  let cppNamespace = "::mlir::nn";
  let summary = "Neural-network operations on tensors";
  let description = [{
    `nn` says what a network computes, and leaves open how. It has an op for each
    operation that a rewrite or a kernel must recognise. Importers express all
    others in terms of these.

    These rules hold for every op:

    - Tensors are ranked, and dimensions may be dynamic. A tensor has at most 32
      dimensions and 2^40 elements.
    - `i8` to `i64` are signed and `ui8` to `ui64` unsigned, and both wrap around.
      `i1` is a truth value, with false below true.
    - A negative element of `indices` counts from the end of its dimension. One
      that is still out of range is an error at run time.
    - `NCHW` means channels first and `NHWC` channels last, at any rank. Filters
      and window attributes do not depend on the format.
    - `pads` lists all the leading amounts and then all the trailing ones. Strides
      and dilations default to 1, and pads to 0.
    - Broadcasting aligns trailing dimensions, and repeats those of static size 1.
      Only `nn.broadcast` repeats a dynamic dimension that turns out to be 1.
    - Where an op has `size_operands`, any entry of its lists may be an `index`
      value, as in `nn.reshape %x to [%n, 4]`. The list then holds
      `ShapedType::kDynamic`. Such a value is a plain number: -1 has no special meaning.
    - An op is undefined if dynamic sizes break its constraints.
      `nn-resolve-sizes` adds the assertions that rule this out.

    Each op lists its other constraints as (C1), (C2) and so on, and an error of
    the verifier ends in the number of the one that failed. Where a constraint
    compares two sizes or types, a dynamic size matches any other.

    An op ends in one type if all its operands and results have that type, as in
    `nn.add %a, %b : tensor<2xf32>`, and otherwise in a function type. The parser
    accepts the function type in both cases.

    | Attribute | On | Meaning |
    |---|---|---|
    | `nn.devices` | a module | The devices that it runs on, as in `["cpu", "gpu:sm_70"]`. |
    | `device` | any op | The op's device. Rewrites merge only ops that agree on it. |
    | `nn.name` | a function's argument or result | Its name. |
    | `nn.symbols` | a function's argument or result | The names of its dimensions, for display. A shared name proves nothing. |
    | `nn.typical_shape` | a function's argument | The shape for which formats and kernels are chosen. |
    | `nn.assumption` | `cf.assert` | Valid inputs may break it. They need a variant of the function without it. |
    | `nn.likely` | `nn.select` | Its scalar condition nearly always holds, so `nn-assume-sizes` may assume that. |
    | `nn.keep_nan` | a function | Its ops must not run on kernels that turn NaN into a number. |
    | `nn.local_bound` | a convolution | The rounding error of each result element may depend only on the inputs in its own window. |
    | `nn.allow_rounding` | `nn.dequantize` | A matmul by these weights may round its other operand to 8 bits, with a scale for each block. |
    | `nn.implicit` | `nn.cast` | An importer added the cast, so it need not round to f16 or bf16. |
  }];
  let dependentDialects = ["::mlir::arith::ArithDialect",
                           "::mlir::cf::ControlFlowDialect",
                           "::mlir::tensor::TensorDialect"];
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

def NN_Cell : NN_Enum<"Cell", "the step of a recurrent layer", [
  I32EnumAttrCase<"Rnn", 0, "rnn">,
  I32EnumAttrCase<"Gru", 1, "gru">,
  I32EnumAttrCase<"LinearGru", 2, "linear_gru">,
  I32EnumAttrCase<"Lstm", 3, "lstm">,
  I32EnumAttrCase<"CoupledLstm", 4, "coupled_lstm">,
]>;
def NN_CellAttr : NN_EnumAttr<NN_Cell, "cell">;

def NN_RoiPoolKind : NN_Enum<"RoiPoolKind", "how a bin of a box is pooled", [
  I32EnumAttrCase<"Max", 0, "max">,
  I32EnumAttrCase<"AlignMean", 1, "align_mean">,
  I32EnumAttrCase<"AlignMax", 2, "align_max">,
]>;
def NN_RoiPoolKindAttr : NN_EnumAttr<NN_RoiPoolKind, "roi_pooling">;

def NN_ScalarKind : NN_Enum<"ScalarKind", "function of one or two scalars",
                            NN_ScalarFunctions>;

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
    /// Returns the names of the op's attributes that hold the parameters.
    static ::llvm::SmallVector<::llvm::StringRef, 2>
    getParameterNames(ScalarKind kind);
  }];
  let extraClassDefinition = [{
    ::llvm::SmallVector<::llvm::StringRef, 2>
    $cppClass::getParameterNames(ScalarKind kind) {
      switch (kind) {
  }] # !interleave(!foreach(fn, NN_ScalarFunctions,
         "case ScalarKind::" # fn.symbol # ": return {"
         # !interleave(!foreach(parameter, fn.parameters,
                                "\"" # parameter.name # "\""), ", ")
         # "};\n"), "") # [{
      }
      llvm_unreachable("unknown function");
    }
  }];
}

def NN_GateKind : NN_Enum<"GateKind", "activation of a recurrent layer", [
  I32EnumAttrCase<"Sigmoid", 0, "sigmoid">,
  I32EnumAttrCase<"Tanh", 1, "tanh">,
  I32EnumAttrCase<"Relu", 2, "relu">,
  I32EnumAttrCase<"LeakyRelu", 3, "leaky_relu">,
  I32EnumAttrCase<"Elu", 4, "elu">,
  I32EnumAttrCase<"HardSigmoid", 5, "hard_sigmoid">,
  I32EnumAttrCase<"Softplus", 6, "softplus">,
  I32EnumAttrCase<"Affine", 7, "affine">,
  I32EnumAttrCase<"ScaledTanh", 8, "scaled_tanh">,
  I32EnumAttrCase<"Softsign", 9, "softsign">,
  I32EnumAttrCase<"ThresholdedRelu", 10, "thresholded_relu">,
]>;

def NN_GateFnAttr : AttrDef<NN_Dialect, "GateFn"> {
  let mnemonic = "gate";
  let summary = "An activation of `nn.recurrent`";
  let description = [{
    A function and its `alpha` and `beta`, as in `#nn.gate<hard_sigmoid, 0.2 : f32, 0.5 : f32>`.
    One that is absent counts as 0. A function that is named like an op computes the same.

    | Function | Value |
    |---|---|
    | `affine` | `alpha * x + beta` |
    | `scaled_tanh` | `alpha * tanh(beta * x)` |
    | `softsign` | `x / (1 + abs(x))` |
    | `thresholded_relu` | `x < alpha ? 0 : x` |
  }];
  let parameters = (ins EnumParameter<NN_GateKind>:$kind,
                        OptionalParameter<"::mlir::FloatAttr">:$alpha,
                        OptionalParameter<"::mlir::FloatAttr">:$beta);
  let assemblyFormat = "`<` $kind (`,` $alpha^)? (`,` $beta^)? `>`";
  let extraClassDeclaration = [{
    /// Returns `alpha` for 0, and `beta` for 1.
    double getParameter(unsigned index) const {
      ::mlir::FloatAttr parameter = index == 0 ? getAlpha() : getBeta();
      return parameter ? parameter.getValueAsDouble() : 0;
    }
    /// Returns the same function of an elementwise op, or null if none has it.
    ScalarFnAttr getScalarFn() const;
  }];
}

def NN_ScalarFnArrayAttr
    : TypedArrayAttrBase<NN_ScalarFnAttr, "chain of elementwise functions">;

#endif // NNOPT_DIALECT_NN_NNBASE_TD
