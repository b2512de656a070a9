//===- DNNLBase.td - The dnnl dialect and its attributes ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_DNNL_DNNLBASE_TD
#define NNOPT_DIALECT_DNNL_DNNLBASE_TD

include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"
include "mlir/IR/OpBase.td"

def DNNL_Dialect : Dialect {
  let name = "dnnl";
  let cppNamespace = "::mlir::dnnl";
  let summary = "Calls of oneDNN primitives";
  let description = [{
    `dnnl` says which primitive computes a value. It is a stage of compilation,
    not a storage format. Its ops are destination-style, and work on ranked
    tensors or on contiguous memrefs.

    Each operand comes with a view, which gives its role and how oneDNN sees its
    bytes. So an NHWC tensor, a transposed matrix or a grouped filter needs no copy.
    [Kernels](kernels.md) lists each op's roles. The runtime checks the geometry when
    the model loads, or else when it meets new sizes.

    A dimension of a view may be an `index` value, and so may an integer of an option,
    which then stands after `with`. Such *sizes* follow the outputs among the operands:
    first those of the views, and then those of the options. `dnnl.typical_sizes` has a
    likely value for each, for which the weights are packed.

    ```mlir
    %0 = native.pooling ins(<src [1, 8, %h, 4] acdb> %x : tensor<1x?x4x8xf32>)
                        outs(<dst [1, 8, 1, 1] acdb> %empty : tensor<1x1x1x8xf32>)
                        with(kernel = [%h, 4]) {dnnl.typical_sizes = array<i64: 7, 7>, ...}
    ```

    Three more attributes of the dialect may stand on other ops. `dnnl.block`, 8 or 16, and
    `dnnl.tile`, two positive sizes, record the kernel that was chosen for an `nn` op.
    `dnnl.flush_denormals` lets a kernel take denormals for zero.

    Loading the dialect loads [`native`](native.md) too.

    ```mlir
    %0 = dnnl.reorder ins(<src [3, 2] ba> %x : tensor<2x3xf32>)
                      outs(<dst [3, 2] ab> %empty : tensor<3x2xf32>)
           -> tensor<3x2xf32>
    ```
  }];
  let useDefaultAttributePrinterParser = 1;
  let hasOperationAttrVerify = 1;
  let extraClassDeclaration = [{
    /// Reads `dnnl.native_NAME` as `native.NAME`.
    std::optional<ParseOpHook>
    getParseOperationHook(::llvm::StringRef name) const override;
  }];
}

// This has all of oneDNN's eltwise functions, whether or not an nn op uses them.
def DNNL_Algorithm : I32EnumAttr<"Algorithm", "a oneDNN algorithm", [
  I32EnumAttrCase<"Sum", 0, "sum">,
  I32EnumAttrCase<"BinaryAdd", 1, "binary_add">,
  I32EnumAttrCase<"BinarySub", 2, "binary_sub">,
  I32EnumAttrCase<"BinaryMul", 3, "binary_mul">,
  I32EnumAttrCase<"BinaryDiv", 4, "binary_div">,
  I32EnumAttrCase<"EltwiseAbs", 100, "eltwise_abs">,
  I32EnumAttrCase<"EltwiseClip", 101, "eltwise_clip_v2">,
  I32EnumAttrCase<"EltwiseElu", 102, "eltwise_elu">,
  I32EnumAttrCase<"EltwiseGeluErf", 104, "eltwise_gelu_erf">,
  I32EnumAttrCase<"EltwiseGeluTanh", 105, "eltwise_gelu_tanh">,
  I32EnumAttrCase<"EltwiseHardSigmoid", 106, "eltwise_hardsigmoid">,
  I32EnumAttrCase<"EltwiseHardSwish", 107, "eltwise_hardswish">,
  I32EnumAttrCase<"EltwiseLinear", 108, "eltwise_linear">,
  I32EnumAttrCase<"EltwiseLogistic", 109, "eltwise_logistic">,
  I32EnumAttrCase<"EltwiseRelu", 110, "eltwise_relu">,
  I32EnumAttrCase<"EltwiseSqrt", 111, "eltwise_sqrt">,
  I32EnumAttrCase<"EltwiseTanh", 112, "eltwise_tanh">,
  I32EnumAttrCase<"EltwiseSwish", 113, "eltwise_swish">,
  I32EnumAttrCase<"EltwiseExp", 114, "eltwise_exp">,
  I32EnumAttrCase<"EltwiseLog", 115, "eltwise_log">,
  I32EnumAttrCase<"EltwiseMish", 116, "eltwise_mish">,
  I32EnumAttrCase<"EltwisePow", 117, "eltwise_pow">,
  I32EnumAttrCase<"EltwiseRound", 118, "eltwise_round">,
  I32EnumAttrCase<"EltwiseSoftRelu", 119, "eltwise_soft_relu">,
  I32EnumAttrCase<"EltwiseSquare", 120, "eltwise_square">,
  I32EnumAttrCase<"PoolingMax", 200, "pooling_max">,
  I32EnumAttrCase<"PoolingAvgIncludePadding", 201,
                  "pooling_avg_include_padding">,
  I32EnumAttrCase<"PoolingAvgExcludePadding", 202,
                  "pooling_avg_exclude_padding">,
  I32EnumAttrCase<"ReductionSum", 203, "reduction_sum">,
  I32EnumAttrCase<"ReductionMean", 204, "reduction_mean">,
  I32EnumAttrCase<"LrnAcrossChannels", 205, "lrn_across_channels">,
  I32EnumAttrCase<"LrnWithinChannel", 206, "lrn_within_channel">,
  I32EnumAttrCase<"VanillaRnn", 207, "vanilla_rnn">,
  I32EnumAttrCase<"VanillaLstm", 208, "vanilla_lstm">,
  I32EnumAttrCase<"VanillaGru", 209, "vanilla_gru">,
  I32EnumAttrCase<"LbrGru", 210, "lbr_gru">,
]> {
  let cppNamespace = "::mlir::dnnl";
  let genSpecializedAttr = 0;
}

def DNNL_AlgorithmAttr : EnumAttr<DNNL_Dialect, DNNL_Algorithm, "algorithm"> {
  let assemblyFormat = "`<` $value `>`";
}

def DNNL_ViewAttr : AttrDef<DNNL_Dialect, "View"> {
  let mnemonic = "view";
  let summary = "How a primitive sees an operand";
  let description = [{
    The operand's role, its dimensions in oneDNN's order, and their order in memory
    from outermost to innermost. An NHWC source is `<src [1, 3, 8, 8] acdb>`.

    The order `aBcd8b` cuts the channels into blocks of 8, which lie innermost. The
    last block is filled up with zeros. A dimension `?` is one of the op's sizes.
  }];
  let parameters = (ins StringRefParameter<>:$role,
                        ArrayRefParameter<"int64_t">:$dims,
                        StringRefParameter<>:$order);
  let assemblyFormat = [{
    `<` custom<Keyword>($role) custom<Dims>($dims) custom<Keyword>($order) `>`
  }];
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    /// The most dimensions that oneDNN allows.
    static constexpr size_t kMaxRank = 12;
    /// Returns the order of `rank` dimensions with channels in blocks of `block`.
    static std::string getBlockedOrder(size_t rank, int64_t block);
    /// Returns the size of a block of channels, or 0.
    int64_t getBlock() const;
  }];
}

def DNNL_PostOpAttr : AttrDef<DNNL_Dialect, "PostOp"> {
  let mnemonic = "post_op";
  let summary = "A step that follows a primitive";
  let description = [{
    `sum` adds what the destination held before. A binary algorithm at position K of
    `post_ops` reads the input whose role is `postK`, and likewise for `pre_ops`. An
    eltwise one has oneDNN's alpha and beta, as in `<eltwise_clip_v2, 0.0 : f32, 6.0 : f32>`.
  }];
  let parameters = (ins EnumParameter<DNNL_Algorithm>:$algorithm,
                        OptionalParameter<"::mlir::FloatAttr">:$alpha,
                        OptionalParameter<"::mlir::FloatAttr">:$beta);
  let assemblyFormat = "`<` $algorithm (`,` $alpha^ `,` $beta)? `>`";
  let genVerifyDecl = 1;
  let extraClassDeclaration = [{
    bool isSum() const { return getAlgorithm() == Algorithm::Sum; }
    bool isBinary() const {
      return !isSum() && getAlgorithm() < Algorithm::EltwiseAbs;
    }
    /// `chain` is the name of the attribute that holds the step.
    static std::string getOperandRole(::llvm::StringRef chain, size_t position) {
      return (chain.split('_').first + ::llvm::Twine(position)).str();
    }
  }];
}

def DNNL_ViewArrayAttr : TypedArrayAttrBase<DNNL_ViewAttr, "array of views">;
def DNNL_PostOpArrayAttr
    : TypedArrayAttrBase<DNNL_PostOpAttr, "chain of post-ops">;

def DNNL_PrimitiveOpInterface : OpInterface<"PrimitiveOpInterface"> {
  let cppNamespace = "::mlir::dnnl";
  let description = "What every `dnnl` or `native` op has.";
  let methods = [
    InterfaceMethod<"Returns the operands that are read.",
      "::mlir::OperandRange", "getInputs">,
    InterfaceMethod<"Returns the operands that are written, without the sizes.",
      "::mlir::OperandRange", "getOutputs", (ins), [{
        return $_op.getDpsInitsMutable();
      }]>,
    InterfaceMethod<"Returns the inputs' views.",
      "::mlir::ArrayAttr", "getInputViews">,
    InterfaceMethod<"Returns the outputs' views.",
      "::mlir::ArrayAttr", "getOutputViews">,
  ];
  let extraClassDeclaration = [{
    /// Returns the name by which the runtime knows the kernel.
    std::string getKernelName();
    /// Returns the inputs and then the outputs.
    ::mlir::OperandRange getBuffers();
    /// Returns a value for each dynamic integer of the views and the options.
    ::mlir::OperandRange getSizes();
    /// Returns a view for each buffer.
    ::llvm::SmallVector<ViewAttr> getViews();
    /// Returns the view in `role`, or null.
    ViewAttr getView(::llvm::StringRef role);
    /// Returns the steps that the attribute `name` holds, if it is a chain.
    ::llvm::SmallVector<PostOpAttr> getChain(::llvm::StringRef name);
    /// Returns the multiplications and additions of a direct computation, for
    /// the ops that do products, and otherwise 0. The sizes are typical ones.
    int64_t getFlops();
    /// Returns whether a sum post-op reads the destination.
    bool readsDestination();
  }];
}

// An op whose operands' rows may lie further apart than they are long.
def DNNL_Pitched : NativeOpTrait<"Pitched"> {
  let cppNamespace = "::mlir::dnnl";
}

#endif // NNOPT_DIALECT_DNNL_DNNLBASE_TD
