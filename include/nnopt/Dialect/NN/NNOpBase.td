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
  }]> {
  let cppNamespace = "::mlir::nn";
}

class NN_Op<string mnemonic, list<Trait> traits = []>
    : Op<NN_Dialect, mnemonic, !listconcat([
        Pure, DeclareOpInterfaceMethods<InferTypeOpInterface>,
        NN_CheckedInference], traits)> {
  string signature = " attr-dict `:` functional-type(operands, results)";
}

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
