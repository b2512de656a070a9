//===- Passes.td - Passes that rewrite nn ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_TRANSFORMS_PASSES_TD
#define NNOPT_TRANSFORMS_PASSES_TD

include "mlir/Pass/PassBase.td"

class NN_RewritePass<string name, list<Option> ownOptions = []> : Pass<name> {
  let dependentDialects = ["::mlir::nn::NNDialect"];
  list<Option> ownAndCommonOptions = !listconcat(ownOptions, [
    Option<"explain", "explain", "bool", "false",
           "Give remarks on what was rewritten, what was not, and why">]);
  let options = ownAndCommonOptions;
}

//===----------------------------------------------------------------------===//
// Simplification
//===----------------------------------------------------------------------===//

def InferShapesPass : Pass<"nn-infer-shapes"> {
  let summary = "Propagates the shapes of arguments through functions";
  let description = [{
    Refines the result types of `nn` ops from their operands, and those of each
    function that nothing calls from what it returns.
  }];
  let dependentDialects = ["::mlir::tensor::TensorDialect"];
}

def ResolveSizesPass : Pass<"nn-resolve-sizes"> {
  let summary = "Asserts what ops need of dynamic sizes, and simplifies the sizes";
  let description = [{
    Adds a `cf.assert` for each constraint of an `nn` op that dynamic sizes may break,
    unless earlier ones imply it. An assertion that depends only on the shapes of the
    arguments goes to the start of the function, where later passes learn from it.

    Each size is then computed once, from the arguments' shapes, so that no tensor is
    used only for its shape. Sizes that turn out to be constant become static, and
    each dynamic argument gets an `nn.typical_shape` unless it has one.
  }];
  let dependentDialects = ["::mlir::nn::NNDialect"];
}

def AssumeSizesPass : Pass<"nn-assume-sizes"> {
  let summary = "Assumes that no result of a layer is repeated at run time";
  let description = [{
    ONNX lets any size that turns out to be 1 broadcast, so an imported graph has an
    `nn.broadcast` wherever two dynamic sizes meet that are not provably equal. After a
    convolution or a matmul such a broadcast almost never repeats anything, but it keeps
    ops from being fused. This pass removes it, and leaves a `cf.assert` that is marked
    `nn.assumption`. It likewise assumes that the caches of a decoder have one length,
    and that an `nn.select` marked `nn.likely` takes its first choice, with none of the
    slices and pads that fit that choice to its shape.
    It includes `nn-resolve-sizes`.

    The function then no longer takes all valid inputs. The others need a copy of it on
    which this pass has not run.
  }];
  let dependentDialects = ["::mlir::nn::NNDialect"];
}

def PropagateShapesPass : Pass<"nn-propagate-shapes", "::mlir::ModuleOp"> {
  let summary = "Propagates static sizes through nn and upstream ops alike";
  let description = [{
    Sizes pass through upstream ops by canonicalisation, and through `nn` ops by
    `nn-infer-shapes`, so the two take turns while that makes more results static. A
    module whose results are all static stays as it is.
  }];
  let dependentDialects = ["::mlir::tensor::TensorDialect"];
}

def InlineCallsPass : Pass<"nn-inline-calls", "::mlir::ModuleOp"> {
  let summary = "Inlines every call, and rewrites nothing else";
  let description = [{
    Also removes the private functions that nothing calls any more. Recursion is an
    error, as are calls that would add over a million ops to a function.
  }];
}

def SetInferenceModePass : NN_RewritePass<"nn-set-inference-mode"> {
  let summary = "Switches every op with a training mode to inference";
  let description = [{
    A batch norm's statistics become its given mean and variance. A dropout in mode
    `always` stays active. It is an error if a gradient op depends on an op that
    would be switched.
  }];
}

def WidenFloatsPass : NN_RewritePass<"nn-widen-floats", [
    ListOption<"devices", "devices", "std::string",
               "As for nn-layout-assignment">]> {
  let summary = "Computes f16 and bf16 in f32 on CPUs";
  let description = [{
    Has each op that is not on a GPU compute in f32, and pass its result on unrounded.
    Signatures and other dialects' ops keep their types, and so does data that is only
    moved. A cast to f16 or bf16 still rounds for the casts and comparisons that read
    it, unless it is marked `nn.implicit`.
  }];
}

def RemoveIdentitiesPass : NN_RewritePass<"nn-remove-identities"> {
  let summary = "Removes ops that return their operand";
  let description = [{
    Removes identities, inactive dropouts, and casts, reshapes, transposes, pads,
    slices, concats and splits that change nothing.
  }];
}

def FoldConstantsPass : NN_RewritePass<"nn-fold-constants"> {
  let summary = "Evaluates arithmetic and shape ops on constants";
  let description = [{
    Never changes a constant in place, and declines a result that is much larger
    than its operands.
  }];
}

def SimplifyQuantizationPass : NN_RewritePass<"nn-simplify-quantization"> {
  let summary = "Brings quantised layers into one form";
  let description = [{
    That form is a float convolution or matmul between `nn.dequantize` and
    `nn.quantize` ops, on unsigned activations. Ops that only move or select elements
    work on the integers instead. Where a matmul multiplies floats by quantised weights,
    those get a row of unsigned integers for each column of the result. Weights that no
    kernel could read as integers become floats.
  }];
}

def RaisePass : NN_RewritePass<"nn-raise"> {
  let summary = "Recognises ops that were exported in pieces";
  let description = [{
    Makes one op of a decomposed batch norm, layer norm, RMS norm, GELU, SiLU, hard
    swish, softmax or scaled dot-product attention.
  }];
}

def FoldAffinePass : NN_RewritePass<"nn-fold-affine"> {
  let summary = "Folds per-channel scales and shifts into weights";
  let description = [{
    Moves transposes out of the way, collapses each per-channel chain into one scale
    and shift, and folds that into the convolution or matmul before or after it.
    Also folds zero padding into convolutions.
  }];
}

//===----------------------------------------------------------------------===//
// Fusion
//===----------------------------------------------------------------------===//

def FusePass : NN_RewritePass<"nn-fuse", [
    Option<"explainDeclined", "explain-declined", "bool", "true",
           "With `explain`, also give the near misses">]> {
  // Last, so that the older fields keep their places in the options struct.
  let options = !listconcat(ownAndCommonOptions, [
    ListOption<"devices", "devices", "std::string",
               "As for nn-layout-assignment">]);
  let summary = "Merges bias, activations and residuals into their producer";
  let description = [{
    Makes `nn.fused_conv` and `nn.fused_matmul`, and merges a bias gradient with the
    filter gradient that reads the same value. Also makes one matmul of those that
    compute an attention's query, key and value from the same input, lets attention
    broadcast grouped keys and values, fuses rotary embeddings, narrows ops to the part
    that is read, and shares repeated ops.
  }];
}

//===----------------------------------------------------------------------===//
// Layout
//===----------------------------------------------------------------------===//

def LayoutAssignmentPass : NN_RewritePass<"nn-layout-assignment", [
    ListOption<"devices", "devices", "std::string",
               "Such as cpu:avx2,gpu:sm_70; overrides the module's nn.devices">,
    Option<"forceDataFormat", "force-data-format", "std::string", "\"\"",
           "NCHW, NHWC or, under target=dnnl, nChw8c or nChw16c">,
    Option<"strategy", "strategy", "std::string", "\"\"",
           "per-op, the default if a GPU is listed, or global">,
    Option<"target", "target", "std::string", "\"generic\"",
           "generic, or dnnl to allow blocked formats and native kernels">,
    Option<"nativeKernels", "native-kernels", "bool", "true",
           "Under target=dnnl, consider nnopt's own convolutions">,
    Option<"strictMath", "strict-math", "bool", "false",
           "Choose no Winograd convolution">,
    Option<"tuning", "tuning", "std::string", "\"\"",
           "A file of measured kernel times, from nnopt-run --tune">,
    Option<"allowTF32", "allow-tf32", "bool", "false",
           "f32 may use tensor cores, on sm_80 and later">,
    Option<"graphviz", "graphviz", "std::string", "\"\"",
           "A file to draw the result in">]> {
  // Last, so that the older fields keep their places in the options struct.
  let options = !listconcat(ownAndCommonOptions, [
    Option<"kernels", "kernels", "std::string", "\"auto\"",
           "auto, or onednn to consider no kernel of nnopt's own">,
    Option<"oneDNNFirst", "onednn-first", "bool", "true",
           "Choose a kernel of nnopt's own only where it is 5% faster">]);
  let summary = "Chooses each op's data format";
  let description = [{
    Chooses the formats so that the ops' costs on the devices plus the bytes
    transposed are least. Under `strategy=per-op`, an op that has an optimal format
    gets it. Function signatures do not change.
  }];
}

def MoveTransposesPass : NN_RewritePass<"nn-move-transposes", [
    Option<"direction", "direction", "::mlir::nn::MoveDirection",
           "::mlir::nn::MoveDirection::Begin",
           "Where a transpose goes among places of equal cost", [{
      ::llvm::cl::values(
        clEnumValN(::mlir::nn::MoveDirection::Begin, "begin", "to the arguments"),
        clEnumValN(::mlir::nn::MoveDirection::End, "end", "to the results"))
    }]>,
    Option<"foldTransposeInOps", "fold-transpose-in-ops", "bool", "true",
           "Also move through ops whose attributes must change">]> {
  let summary = "Moves transposes to where they cancel or cost least";
  let description = [{
    Never adds to the bytes transposed. A transpose of a constant is folded, and one
    that moves only dimensions of size 1 becomes a reshape.
  }];
}

#endif // NNOPT_TRANSFORMS_PASSES_TD
