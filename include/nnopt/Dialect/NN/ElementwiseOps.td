//===- ElementwiseOps.td - Ops that map elements --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_NN_ELEMENTWISEOPS_TD
#define NNOPT_DIALECT_NN_ELEMENTWISEOPS_TD

include "nnopt/Dialect/NN/NNOpBase.td"

defvar NN_ShapesBroadcast =
  "The operands' shapes broadcast to a common one.";

class NN_ElementwiseOp<NN_ScalarFunction fn>
    : NN_Op<fn.str, [LayoutAgnostic,
                     DeclareOpInterfaceMethods<ElementwiseOpInterface>]> {
  let summary = "Elementwise " # fn.formula;
  let results = (outs fn.type:$output);
  let extraClassDefinition = [{
    ScalarFnAttr $cppClass::getScalarFn() {
      return ScalarFnAttr::get(getContext(), ScalarKind::}] # fn.symbol # ", {"
        # !interleave(!foreach(parameter, fn.parameters,
                               "getProperties()." # parameter.name), ", ")
        # [{});
    }
    ::llvm::LogicalResult $cppClass::inferTypes(
        Adaptor op, EmitError emitError,
        ::llvm::SmallVectorImpl<::mlir::Type> &types) {
      return detail::inferBroadcast(op.getOperands(), emitError, types);
    }
  }];
}

class NN_BinaryOp<NN_ScalarFunction fn> : NN_ElementwiseOp<fn> {
  let description = [{
    ```mlir
    %0 = nn.}] # fn.str # !subst("f32", fn.exampleElement,
      " %a, %b : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>") # [{
    ```
  }] # NN_Constraints<[
    "The result has the operands' element type and their broadcast shape.",
    NN_OneElementType,
    NN_ShapesBroadcast]>.text;
  let arguments = (ins fn.type:$lhs, fn.type:$rhs);
  let assemblyFormat = "$lhs `,` $rhs" # signature;
}

class NN_UnaryOp<NN_ScalarFunction fn> : NN_ElementwiseOp<fn> {
  defvar names = !foreach(parameter, fn.parameters, parameter.name);
  defvar clauses = !foreach(name, names, " `" # name # "` `=` $" # name);
  defvar examples = !foreach(parameter, fn.parameters,
                             " " # parameter.name # " = " # parameter.example);
  let description = [{
    ```mlir
    %0 = nn.}] # fn.str # " %x" # !interleave(examples, "") # [{ : tensor<4xf32>
    ```
  }] # NN_Constraints<[
    NN_KeepsType]>.text;
  let arguments = !con((ins fn.type:$input),
                       !dag(ins, !listsplat(F32Attr, !size(names)), names));
  let assemblyFormat = "$input" # !interleave(clauses, "") # signature;
}

// Defines NN_AddOp, NN_ReluOp and an op for every other row of the table.
foreach fn = NN_ScalarFunctions in {
  if fn.isBinary then
    def NN_#fn.symbol#Op : NN_BinaryOp<fn>;
  else
    def NN_#fn.symbol#Op : NN_UnaryOp<fn>;
}

def NN_CompareOp : NN_Op<"compare", [LayoutAgnostic]> {
  let summary = "Compares elements";
  let description = [{
    If either element is NaN, only `ne` is true.

    ```mlir
    %0 = nn.compare<lt> %a, %b : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xi1>
    ```
  }] # NN_Constraints<[
    "The result has the operands' broadcast shape.",
    NN_OneElementType,
    NN_ShapesBroadcast]>.text;
  let arguments = (ins NN_Tensor:$lhs, NN_Tensor:$rhs,
                       NN_PredicateAttr:$predicate);
  let results = (outs NN_BoolTensor:$output);
  let assemblyFormat = "`` $predicate $lhs `,` $rhs" # signature;
}

def NN_SelectOp : NN_Op<"select", [LayoutAgnostic]> {
  let summary = "Elementwise `condition ? if_true : if_false`";
  let description = [{
    ```mlir
    %0 = nn.select %c, %a, %b
      : (tensor<3xi1>, tensor<2x3xf32>, tensor<f32>) -> tensor<2x3xf32>
    ```
  }] # NN_Constraints<[
    "The result has the element type of `if_true`, and the broadcast shape of "
    "all three operands.",
    "`if_true` and `if_false` have one element type.",
    NN_ShapesBroadcast]>.text;
  let arguments = (ins NN_BoolTensor:$condition, NN_Tensor:$if_true,
                       NN_Tensor:$if_false);
  let results = (outs NN_Tensor:$output);
  let assemblyFormat = "$condition `,` $if_true `,` $if_false" # signature;
}

def NN_CastOp : NN_Op<"cast", [LayoutAgnostic]> {
  let summary = "Changes the element type";
  let description = [{
    A float becomes an integer by rounding to zero and saturating, with 0 for
    NaN. A narrower integer keeps the low bits. In a cast to i1, zero becomes
    false and all else true.

    ```mlir
    %0 = nn.cast %x to f32 : (tensor<4xf16>) -> tensor<4xf32>
    ```
  }] # NN_Constraints<[
    "The result has the shape of `input` and the element type `to`."]>.text;
  let arguments = (ins NN_Tensor:$input, TypeAttrOf<NN_Element>:$to);
  let results = (outs NN_Tensor:$output);
  let assemblyFormat = "$input `to` $to" # signature;
}

def NN_BitcastOp : NN_Op<"bitcast", [LayoutAgnostic]> {
  let summary = "Reads the bits of each element as another type";
  let description = [{
    ```mlir
    %0 = nn.bitcast %x to i32 : (tensor<4xf32>) -> tensor<4xi32>
    ```
  }] # NN_Constraints<[
    "The result has the shape of `input` and the element type `to`.",
    "The two element types have the same width."]>.text;
  let arguments = (ins NN_NumberTensor:$input, TypeAttrOf<NN_Number>:$to);
  let results = (outs NN_NumberTensor:$output);
  let assemblyFormat = "$input `to` $to" # signature;
}

def NN_KeyTensor : 0DTensorOf<[I64]>,
    BuildableType<"::mlir::RankedTensorType::get({}, $_builder.getI64Type())">;

def NN_RandomKeyOp : Op<NN_Dialect, "random_key"> {
  let summary = "A number that is new each time the op runs";
  let description = [{
    It seeds `nn.split_mix` or `nn.dropout` where runs should not repeat each other. It is
    the only op that is not pure.

    ```mlir
    %key = nn.random_key : tensor<i64>
    ```
  }];
  // As for an allocation, two such ops cannot be merged, and an unused one can go.
  let results = (outs Res<NN_KeyTensor, "", [MemAlloc]>:$key);
  let assemblyFormat = "attr-dict `:` type($key)";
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
  }] # NN_Constraints<[
    "`output` has the type of `input`, and `mask` has its shape.",
    "`0 <= ratio < 1`.",
    "There is a `seed`, unless the mode is `inference`."]>.text;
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
