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

def LowerTosaPass : Pass<"nn-lower-tosa", "::mlir::ModuleOp"> {
  let summary = "Lowers every TOSA op to upstream dialects";
  let description = [{
    Runs `nn-expand-tosa` and MLIR's lowerings of TOSA, and canonicalises the result. A
    module without TOSA ops stays as it is. It is an error if an op has no lowering, or
    has types that MLIR would lower wrongly.
  }];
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
    Converts f32, f16 and bf16 ops for which oneDNN has a fast kernel with the
    same meaning. The others stay, for `convert-nn-to-linalg`. oneDNN's ReLU, clip,
    softmax and max pooling drop NaN, so a function marked `nn.keep_nan` gets none.
  }];
  let options = [
    Option<"chainElementwise", "chain-elementwise", "bool", "true",
           "Run a chain of elementwise ops as one primitive">,
    Option<"nativeKernels", "native-kernels", "bool", "false",
           "Prefer nnopt's own kernels for matmuls, pooling and chains">,
    Option<"strictMath", "strict-math", "bool", "false",
           "Keep NaN in every function">,
    Option<"kernels", "kernels", "std::string", "\"auto\"",
           "auto, or onednn to use no kernel of nnopt's own">,
    ListOption<"disable", "disable", "std::string",
               "Native ops to do without, such as native.attention">,
    ListOption<"devices", "devices", "std::string",
               "The CPU to choose kernels for, such as cpu:avx2; by default this one">,
    Option<"explain", "explain", "bool", "false",
           "Give a remark on each op that stays, with the reason">,
    Option<"oneDNNFirst", "onednn-first", "bool", "false",
           "Under native-kernels, prefer them only where they are 5% faster">,
    Option<"precision", "precision", "std::string", "\"f32\"",
           "f32, or bf16 to round the operands of large convolutions and matmuls">];
  let dependentDialects = ["::mlir::dnnl::DNNLDialect",
                           "::mlir::tensor::TensorDialect"];
}

def ConvertNNToLinalgPass : Pass<"convert-nn-to-linalg"> {
  let summary = "Lowers every nn op to upstream dialects";
  let description = [{
    Yields linalg on tensors, with named ops for convolutions, pooling, matmuls and
    transposes where linalg has them. f16 and bf16 accumulate in f32. Scatters, scans
    and sorts become `scf` loops, and a `cf.assert` checks each op's indices. Unsigned
    integers become signless, in function signatures too. Dynamic sizes stay dynamic, and
    what the ops demand of them is asserted. No upstream op gives entropy, so
    `nn.random_key` becomes `rt.draw_key`.
  }];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect",
    "::mlir::cf::ControlFlowDialect", "::mlir::linalg::LinalgDialect",
    "::mlir::math::MathDialect", "::mlir::rt::RTDialect",
    "::mlir::scf::SCFDialect", "::mlir::tensor::TensorDialect"];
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
    function. For a loop of dynamic size, `nnoptRtSizedFor` decides. A `cf.assert` that
    fails makes the run fail; outside loops, it also ends it.
  }];
  let dependentDialects = [
    "::mlir::arith::ArithDialect", "::mlir::func::FuncDialect",
    "::mlir::LLVM::LLVMDialect", "::mlir::scf::SCFDialect"];
}

#endif // NNOPT_CONVERSION_PASSES_TD
