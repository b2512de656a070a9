//===- NNOpBase.td - What nn ops have in common ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_NN_NNOPBASE_TD
#define NNOPT_DIALECT_NN_NNOPBASE_TD

include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/Interfaces/InferTypeOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "nnopt/Dialect/NN/NNBase.td"
include "nnopt/Dialect/NN/NNInterfaces.td"

// One function, `inferTypes`, checks an op and gives its result types. It
// serves as both the verifier and the implementation of InferTypeOpInterface.
def NN_CheckedInference : NativeOpTrait<"CheckedInference", [], [{
    static ::llvm::LogicalResult
    inferTypes(Adaptor op, EmitError emitError,
               ::llvm::SmallVectorImpl<::mlir::Type> &types);
    static bool isCompatibleReturnTypes(::mlir::TypeRange lhs,
                                        ::mlir::TypeRange rhs) {
      return detail::areCompatible(lhs, rhs);
    }
  }], [{
    ::llvm::LogicalResult $cppClass::inferReturnTypes(
        ::mlir::MLIRContext *context, std::optional<::mlir::Location> location,
        ::mlir::ValueRange operands, ::mlir::DictionaryAttr attributes,
        ::mlir::OpaqueProperties properties, ::mlir::RegionRange regions,
        ::llvm::SmallVectorImpl<::mlir::Type> &types) {
      auto emitError = [&] {
        ::mlir::InFlightDiagnostic error = ::mlir::emitError(
            location.value_or(::mlir::UnknownLoc::get(context)));
        error << "'" << getOperationName() << "' op ";
        // An empty diagnostic would convert to success.
        if (!location)
          error.abandon();
        return error;
      };
      if (failed(detail::verifyLimits(operands.getTypes(), emitError)))
        return failure();
      return inferTypes(Adaptor(operands, attributes, properties, regions),
                        emitError, types);
    }

    ::llvm::LogicalResult $cppClass::reifyResultShapes(
        ::mlir::OpBuilder &builder, ::mlir::ReifiedRankedShapedTypeDims &shapes) {
      SizeAnalysis::reify(builder, *this, shapes);
      return success();
    }
  }]> {
  let cppNamespace = "::mlir::nn";
}

// The syntax that ends an op: its attributes and types. ODS lets a custom
// directive bind only named values, so this lists them; see Signature.h.
class NN_Signature<dag ins, dag outs> {
  defvar operands = !filter(i, !range(!size(ins)),
    !and(!isa<TypeConstraint>(!getdagarg<Constraint>(ins, i)),
         !ne(!getdagname(ins, i), "size_operands")));
  defvar operandTypes = !foreach(i, operands,
    !if(!or(!isa<Optional>(!getdagarg<Constraint>(ins, i)),
            !isa<Variadic>(!getdagarg<Constraint>(ins, i))),
        "ref($" # !getdagname(ins, i) # "), ", "")
    # "type($" # !getdagname(ins, i) # "), ");
  defvar requiredResults = !filter(i, !range(!size(outs)),
    !not(!or(!isa<Optional>(!getdagarg<Constraint>(outs, i)),
             !isa<Variadic>(!getdagarg<Constraint>(outs, i)))));
  defvar resultTypes = !foreach(i, !range(!size(outs)),
    ", type($" # !getdagname(outs, i) # ")");
  string format = " attr-dict `:` custom<Signature>("
    # !interleave(operandTypes, "")
    # "\"MinResults(" # !size(requiredResults) # ")\""
    # !interleave(resultTypes, "") # ")";
}

// Ends an op's description with its numbered constraints. The first gives the
// result types. An error of the verifier cites the number, and so does its test.
class NN_Constraints<list<string> constraints> {
  string text = "\n    #### Constraints:\n\n"
    # !interleave(!foreach(i, !range(constraints),
        "    - (C" # !add(i, 1) # ") " # constraints[i] # "\n"), "");
}

// The constraints that ops of several families share.
defvar NN_KeepsType = "The result has the type of `input`.";
defvar NN_OneElementType = "The operands have one element type.";
defvar NN_ValidAxis = "`0 <= axis < rank(input)`.";
defvar NN_ValidWindow =
  "The data has rank 3, 4 or 5. The kernel, `strides` and `dilations` have one "
  "entry per spatial dimension, from 1 to 2^20, and `pads` has two, from 0 to "
  "2^20.";
defvar NN_WindowFits =
  "At least one window fits in each spatial dimension of the padded input.";
defvar NN_ValidInputSize =
  "`input_size` has one entry per spatial dimension, from 1 to 2^40.";
defvar NN_GradOfResult = "`grad` has the type of the forward op's result.";
defvar NN_ValidPostOperands =
  "`post_operands` has one value for each binary function in `post_ops`. Each "
  "has the result's rank, and broadcasts to its shape.";

class NN_Op<string mnemonic, list<Trait> traits = []>
    : Op<NN_Dialect, mnemonic, !listconcat([
        Pure, DeclareOpInterfaceMethods<InferTypeOpInterface>,
        DeclareOpInterfaceMethods<ReifyRankedShapedTypeOpInterface>,
        NN_CheckedInference], traits)> {
  string signature = NN_Signature<arguments, results>.format;
}

// Builders that take no `size_operands`. `tensors` are the parameters before
// those, and `attributes` the ones after.
class NN_StaticBuilders<dag tensors, dag attributes, dag results> {
  defvar forms = [results, (ins), (ins "::mlir::TypeRange":$types)];
  list<OpBuilder> all = !foreach(form, forms,
    OpBuilder<!con(form, tensors, attributes), "build($_builder, $_state, "
      # !interleave(!listconcat(
          !foreach(i, !range(!size(form)), !getdagname(form, i)),
          !foreach(i, !range(!size(tensors)), !getdagname(tensors, i)),
          ["::mlir::ValueRange()"],
          !foreach(i, !range(!size(attributes)), !getdagname(attributes, i))),
        ", ") # ");">);
}

// An op whose attributes `lists` may have dynamic entries.
class NN_SizedOp<string mnemonic, list<string> lists, list<Trait> traits = []>
    : NN_Op<mnemonic, !listconcat(
        [SizedOpInterface], traits)> {
  code listDeclaration = [{
    static ::llvm::SmallVector<::llvm::StringRef, 4> getListNames() {
      return {"}] # !interleave(lists, "\", \"") # [{"};
    }
  }];
  let extraClassDeclaration = listDeclaration;

  // The syntax of each list. The first one binds the operands.
  list<string> sizes = !foreach(name, lists, " custom<Sizes>("
    # !if(!eq(name, !head(lists)), "$size_operands", "ref($size_operands)")
    # ", $" # name # ", \"\\\"" # name # "\\\"\")");

  // The parameters of the builders for static sizes, with the attributes as
  // they are stored and as plain values.
  dag tensors = (ins "::mlir::Value":$input);
  dag resultTypes = (ins "::mlir::Type":$output);
  dag stored = !dag(ins, !listsplat("::mlir::DenseI64ArrayAttr", !size(lists)), lists);
  dag plain = !dag(ins, !listsplat("::llvm::ArrayRef<int64_t>", !size(lists)), lists);
  let builders = !listconcat(NN_StaticBuilders<tensors, stored, resultTypes>.all,
                             NN_StaticBuilders<tensors, plain, resultTypes>.all);
}

defvar NN_SizedInput = (ins NN_Tensor:$input, Variadic<Index>:$size_operands);

class NN_LayoutSensitive<list<string> overridden = []> : TraitList<[
  DeclareOpInterfaceMethods<LayoutSensitiveOpInterface, overridden>]>;

class NN_FoldsTransposes<list<string> overridden = []> : TraitList<[
  DeclareOpInterfaceMethods<FoldOperandsTransposeOpInterface, overridden>]>;

// An op that absorbs a transpose by switching format, if `condition` holds.
class NN_FormatFoldingOp<string mnemonic, code condition = "true",
                         list<string> overridden = []>
    : NN_Op<mnemonic, [NN_LayoutSensitive<overridden>,
                       NN_FoldsTransposes<["canFoldPermutation"]>]> {
  let extraClassDefinition = [{
    bool $cppClass::canFoldPermutation(::llvm::ArrayRef<int64_t> permutation) {
      return }] # condition # [{ && llvm::equal(
          permutation, getSwitchPermutation(getDataFormat(), permutation.size()));
    }
    void $cppClass::foldPermutation(::llvm::ArrayRef<int64_t>) {
      setDataFormat(getOtherFormat(getDataFormat()));
    }
  }];
}

// An op that absorbs a transpose by renumbering its `axis`.
class NN_AxisOp<string mnemonic> : NN_Op<mnemonic, [NN_FoldsTransposes<>]> {
  let extraClassDefinition = [{
    void $cppClass::foldPermutation(::llvm::ArrayRef<int64_t> permutation) {
      setAxis(llvm::find(permutation, getAxisAttr().getInt()) - permutation.begin());
    }
  }];
}

defvar NN_WindowAttrs = (ins
  OptionalAttr<DenseI64ArrayAttr>:$strides,
  OptionalAttr<DenseI64ArrayAttr>:$dilations,
  OptionalAttr<DenseI64ArrayAttr>:$pads);
class NN_WindowSyntax {
  string windowClauses = "`strides` `=` custom<List>($strides)"
    # " | `dilations` `=` custom<List>($dilations)"
    # " | `pads` `=` custom<List>($pads)";
}

#endif // NNOPT_DIALECT_NN_NNOPBASE_TD
