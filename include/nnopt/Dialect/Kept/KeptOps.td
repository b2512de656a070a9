//===- KeptOps.td - ONNX nodes that stay whole ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_KEPT_KEPTOPS_TD
#define NNOPT_DIALECT_KEPT_KEPTOPS_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/OpBase.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Kept_Dialect : Dialect {
  let name = "kept";
  let cppNamespace = "::mlir::kept";
  let summary = "ONNX nodes that pass through the rewrites unchanged";
  let description = [{
    A model that is imported in order to be exported again holds these in place of the
    `nn` ops that would spell out an operator. Nothing lowers them.
  }];
  let useDefaultTypePrinterParser = 1;
}

def Kept_Unknown : TypeDef<Kept_Dialect, "Unknown"> {
  let mnemonic = "unknown";
  let summary = "value of unknown type";
  let description = [{
    A sequence, or what a node gives that cannot be imported or that reads such a value.
  }];
}

defvar Kept_Value = AnyTypeOf<[AnyRankedTensor, Kept_Unknown]>;

def Kept_NodeOp : Op<Kept_Dialect, "node", [AttrSizedOperandSegments]> {
  let summary = "An ONNX node, with what is known of its results' sizes";
  let description = [{
    `settings` are the node's attributes. `has_input` and `has_output` have an entry for
    each name that the node lists, which is false where it leaves one out.

    `has_size` has an entry for each dynamic dimension of the results. If that is true,
    the next of `sizes` is its size. The other sizes depend on the data.

    Each subgraph is a region. It has an entry in `signatures`: the name of its attribute,
    and a serialised graph that holds only the types of its inputs and outputs.
  }];
  let arguments = (ins Variadic<Kept_Value>:$inputs, Variadic<Index>:$sizes,
                       StrAttr:$op_type, StrAttr:$domain, DictionaryAttr:$settings,
                       DenseBoolArrayAttr:$has_input, DenseBoolArrayAttr:$has_output,
                       DenseBoolArrayAttr:$has_size, DictionaryAttr:$signatures);
  let regions = (region VariadicRegion<SizedRegion<1>>:$graphs);
  // As for an allocation, two such ops cannot be merged, and an unused one can go.
  let results = (outs Res<Variadic<Kept_Value>, "", [MemAlloc]>:$outputs);
  let assemblyFormat =
      "$op_type `(` $inputs `)` (`sizes` `(` $sizes^ `)`)? attr-dict `:`"
      " functional-type($inputs, $outputs) $graphs";
  let extraClassDeclaration = [{
    /// Returns the shape of a result, with kDynamic for a size from data.
    ::llvm::SmallVector<::mlir::OpFoldResult> getMixedShape(unsigned number);
  }];
  let hasVerifier = 1;
}

def Kept_YieldOp : Op<Kept_Dialect, "yield", [Pure, Terminator, HasParent<"NodeOp">]> {
  let summary = "The outputs of a subgraph";
  let arguments = (ins Variadic<Kept_Value>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

#endif // NNOPT_DIALECT_KEPT_KEPTOPS_TD
