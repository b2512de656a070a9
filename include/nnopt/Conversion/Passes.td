//===- Passes.td - Passes between dialects --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_CONVERSION_PASSES_TD
#define NNOPT_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

class ConvertToNNPass<string name> : Pass<name> {
  let options = [
    Option<"explain", "explain", "bool", "false",
           "Give a remark on each op that stays, with the reason">];
  let dependentDialects = ["::mlir::nn::NNDialect",
                           "::mlir::tensor::TensorDialect"];
}

def ConvertTosaToNNPass : ConvertToNNPass<"convert-tosa-to-nn"> {
  let summary = "Converts the TOSA ops that nn can express";
  let description = [{
    Converts float convolutions, pooling and matmuls, reductions, elementwise ops and data
    movement. An op that would change its meaning stays, as do calls and control flow.
  }];
}

def ExpandTosaPass : Pass<"nn-expand-tosa"> {
  let summary = "Lowers the TOSA ops that MLIR would refuse, or lower or fold wrongly";
  let description = [{
    Turns convolutions, `matmul`, `resize`, `rescale` and some pooling, reductions and
    elementwise ops into linalg, as TOSA 1.0.1 defines them. Zero points, multipliers and
    shifts need not be constants, and f16 and bf16 accumulate in f32. Other ops stay for
    MLIR's passes, as do those with dynamic shapes or `!quant` types.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::math::MathDialect", "::mlir::tensor::TensorDialect"];
}

def ConvertLinalgToNNPass : ConvertToNNPass<"convert-linalg-to-nn"> {
  let summary = "Converts the linalg ops on tensors that nn can express";
  let description = [{
    Recognises convolutions, pooling, matmuls, reductions, transposes and elementwise ops,
    named or generic, and converts the pads, reshapes, slices and concatenations of the
    `tensor` dialect. An op that would change its meaning stays, as do calls and control flow.
  }];
}

def ConvertNNToDNNLPass : Pass<"convert-nn-to-dnnl"> {
  let summary = "Gives oneDNN the nn ops that it runs well";
  let description = [{
    Converts static f32, f16 and bf16 ops for which oneDNN has a fast kernel with the
    same meaning. The others stay, for `convert-nn-to-linalg`. oneDNN's ReLU, clip,
    softmax and max pooling drop NaN, so a function marked `nn.keep_nan` gets none.
  }];
  let options = [
    Option<"chainElementwise", "chain-elementwise", "bool", "true",
           "Run a chain of elementwise ops as one primitive">,
    Option<"nativeKernels", "native-kernels", "bool", "false",
           "Prefer nnopt's own kernels for matmuls, pooling and chains">,
    Option<"strictMath", "strict-math", "bool", "false",
           "Keep NaN in every function">];
  let dependentDialects = ["::mlir::dnnl::DNNLDialect",
                           "::mlir::tensor::TensorDialect"];
}

def FuseNativeKernelsPass : Pass<"dnnl-fuse"> {
  let summary = "Merges native kernels so that tensors stay in cache";
  let description = [{
    Has a pointwise convolution apply the elementwise chain before it as it reads, and
    runs a depthwise convolution row by row with the pointwise ones around it.
  }];
  let options = [
    Option<"prologues", "prologues", "bool", "true",
           "Merge chains into the convolution after them">,
    Option<"depthwiseBlocks", "depthwise-blocks", "bool", "true",
           "Merge depthwise convolutions with their neighbours">];
  let dependentDialects = ["::mlir::dnnl::DNNLDialect"];
}

def FlushDenormalsPass : Pass<"dnnl-flush-denormals"> {
  let summary = "Lets kernels take denormal numbers for zero";
  let description = [{
    Marks each `dnnl` op on tensors `dnnl.flush_denormals`, since some CPUs take a hundred
    times as long over denormals. It leaves out the ops that only move data, and those
    with a denormal epsilon or bound.
  }];
}

def ConvertNNToLinalgPass : Pass<"convert-nn-to-linalg"> {
  let summary = "Lowers every nn op to upstream dialects";
  let description = [{
    Yields linalg on tensors, with named ops for convolutions, pooling, matmuls and
    transposes where linalg has them. f16 and bf16 accumulate in f32. Scatters, scans
    and sorts become `scf` loops, and a `cf.assert` checks each op's indices. Unsigned
    integers become signless, in function signatures too.
  }];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect",
    "::mlir::cf::ControlFlowDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::math::MathDialect", "::mlir::scf::SCFDialect",
    "::mlir::tensor::TensorDialect"];
}

def FuseLoopsPass : Pass<"nn-fuse-loops"> {
  let summary = "Fuses linalg ops where that repeats no work";
  let description = [{
    Fuses an elementwise op into its only consumer, across reshapes, unless that
    consumer reads an element more than once. An op that only broadcasts joins all its
    consumers. A long reduction with few results is split in two, so that threads can
    share the first part.
  }];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::tensor::TensorDialect"];
}

def ScheduleLoopsPass : Pass<"nn-schedule-loops"> {
  let summary = "Turns bufferized linalg ops into loops that LLVM can vectorise";
  let description = [{
    Orders the loops by their strides in memory, merges those that are contiguous, and
    cuts them into pieces for threads. Floating-point reductions may be reassociated.
    An op whose shapes or strides are not static, or whose indices are not linear, stays.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::memref::MemRefDialect",
    "::mlir::scf::SCFDialect"];
}

def LowerMathPass : Pass<"nn-lower-math", "::mlir::ModuleOp"> {
  let summary = "Lowers the math ops that convert-math-to-llvm would do badly";
  let description = [{
    `expm1` and `log1p` become calls of libm, which is accurate near zero.
  }];
  let options = [
    Option<"approximate", "approximate", "bool", "true",
           "Use polynomials and products where they are within a few ulp">];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::func::FuncDialect",
    "::mlir::LLVM::LLVMDialect", "::mlir::math::MathDialect"];
}

def WidenBooleansPass : Pass<"nn-widen-booleans"> {
  let summary = "Loads and stores booleans as bytes";
  let description = [{
    LLVM vectorises no loop that loads or stores an `i1`.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

def MarkLayersPass : Pass<"nn-mark-layers", "::mlir::ModuleOp"> {
  let summary = "Describes each kernel and loop for the profiler";
  let description = [{
    In each public function, calls `nnoptRtEndLayer` after every bufferized `dnnl` op,
    linalg op and loop. The attribute `nn.layers` gives their source nodes, shapes and work.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::func::FuncDialect",
    "::mlir::LLVM::LLVMDialect"];
}

def ConvertDNNLToRuntimePass : Pass<"convert-dnnl-to-runtime", "::mlir::ModuleOp"> {
  let summary = "Turns bufferized dnnl ops into calls of the runtime";
  let description = [{
    Each public function that has `dnnl` ops or a context gains a context argument and a
    status result. Beside a function `f`, a new `f.load` creates its primitives and packs
    its weights, which are constant globals or the arguments from `nn-hoist-buffers`.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::func::FuncDialect",
    "::mlir::LLVM::LLVMDialect", "::mlir::memref::MemRefDialect"];
}

def ConvertParallelToRuntimePass
    : Pass<"convert-parallel-to-runtime", "::mlir::ModuleOp"> {
  let summary = "Runs scf.parallel loops on the runtime's threads";
  let description = [{
    In each function that has a context argument, outlines the loops, and has
    `nnoptRtParallelFor` call those that have enough work. Identical loops share one
    function. A `cf.assert` that fails makes the run fail, through `nnoptRtCheck`.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::func::FuncDialect",
    "::mlir::LLVM::LLVMDialect", "::mlir::scf::SCFDialect"];
}

def PackArgumentsPass : Pass<"nn-pack-arguments", "::mlir::ModuleOp"> {
  let summary = "Gives every entry point the same C signature";
  let description = [{
    Replaces the memref arguments of each public function with one pointer to a table
    of their addresses. The attribute `nn.buffers` describes the table's entries.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

#endif // NNOPT_CONVERSION_PASSES_TD
