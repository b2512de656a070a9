//===- DNNLOpBase.td - What dnnl ops share --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_DNNL_DNNLOPBASE_TD
#define NNOPT_DIALECT_DNNL_DNNLOPBASE_TD

include "mlir/Interfaces/DestinationStyleOpInterface.td"
include "mlir/Interfaces/SideEffectInterfaces.td"
include "nnopt/Dialect/DNNL/DNNLBase.td"

defvar DNNL_Elements = [F32, F16, BF16, I8, UI8, I32];
def DNNL_Buffer : AnyTypeOf<[RankedTensorOf<DNNL_Elements>,
                             MemRefOf<DNNL_Elements>],
                            "tensor or memref of f32, f16, bf16, bytes or i32">;

// A call of a kernel. Its roles stand in lib/Support/KernelSchema.h.
class DNNL_KernelOp<Dialect dialect, string mnemonic, string summaryText,
                    dag options, list<Trait> traits>
    : Op<dialect, mnemonic, traits # [
        AttrSizedOperandSegments, DestinationStyleOpInterface,
        DNNL_PrimitiveOpInterface,
        DeclareOpInterfaceMethods<MemoryEffectsOpInterface>]> {
  let summary = summaryText;
  // The sizes follow the outputs in their segment. A segment of their own would
  // make stored IR unreadable.
  let arguments = !con((ins Variadic<DNNL_Buffer>:$inputs,
                            Variadic<AnyTypeOf<[DNNL_Buffer, Index]>>:$outputs,
                            DNNL_ViewArrayAttr:$input_views,
                            DNNL_ViewArrayAttr:$output_views), options);
  let results = (outs Variadic<AnyRankedTensor>:$results);
  let hasCustomAssemblyFormat = 1;
  let hasVerifier = 1;
  let extraClassDeclaration = [{
    ::mlir::MutableOperandRange getDpsInitsMutable() {
      return ::mlir::dnnl::detail::dropSizes(getOutputsMutable());
    }
  }];
  let extraClassDefinition = [{
    ::llvm::LogicalResult $cppClass::verify() {
      return ::mlir::dnnl::verifyPrimitive(*this);
    }
    void $cppClass::getEffects(::llvm::SmallVectorImpl<
        ::mlir::MemoryEffects::EffectInstance> &effects) {
      ::mlir::dnnl::getPrimitiveEffects(*this, effects);
    }
  }] # !if(hasCustomAssemblyFormat, [{
    ::mlir::ParseResult $cppClass::parse(::mlir::OpAsmParser &parser,
                                         ::mlir::OperationState &state) {
      return ::mlir::dnnl::parsePrimitive(parser, state);
    }
    void $cppClass::print(::mlir::OpAsmPrinter &printer) {
      ::mlir::dnnl::printPrimitive(printer, *this);
    }
  }], "");
}

class DNNL_Op<string mnemonic, string summaryText, dag options = (ins)>
    : DNNL_KernelOp<DNNL_Dialect, mnemonic, summaryText, options, []>;

defvar DNNL_PostOps = (ins OptionalAttr<DNNL_PostOpArrayAttr>:$post_ops);
defvar DNNL_Window = (ins
  DenseI64ArrayAttr:$strides, DenseI64ArrayAttr:$dilations,
  DenseI64ArrayAttr:$pad_begin, DenseI64ArrayAttr:$pad_end);
defvar DNNL_Pooling = !con(
  (ins DNNL_AlgorithmAttr:$algorithm, DenseI64ArrayAttr:$kernel), DNNL_Window);
defvar DNNL_Requantization = (ins
  OptionalAttr<F32Attr>:$product_scale, OptionalAttr<I64Attr>:$product_zero_point,
  OptionalAttr<F32Attr>:$addend_scale, OptionalAttr<I64Attr>:$addend_zero_point,
  OptionalAttr<F32Attr>:$dst_scale, OptionalAttr<I64Attr>:$dst_zero_point,
  OptionalAttr<I64Attr>:$dst_min, OptionalAttr<I64Attr>:$dst_max);

#endif // NNOPT_DIALECT_DNNL_DNNLOPBASE_TD
