//===- Passes.td - Passes between dialects --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_CONVERSION_PASSES_TD
#define NNOPT_CONVERSION_PASSES_TD

include "mlir/Pass/PassBase.td"

def ConvertNNToDNNLPass : Pass<"convert-nn-to-dnnl"> {
  let summary = "Gives oneDNN the nn ops that it runs well";
  let description = [{
    Converts static f32, f16 and bf16 ops for which oneDNN has a fast kernel with the
    same meaning. The others stay, for `convert-nn-to-linalg`.
  }];
  let options = [
    Option<"chainElementwise", "chain-elementwise", "bool", "true",
           "Run a chain of elementwise ops as one primitive">];
  let dependentDialects = ["::mlir::dnnl::DNNLDialect",
                           "::mlir::tensor::TensorDialect"];
}

def ConvertNNToLinalgPass : Pass<"convert-nn-to-linalg"> {
  let summary = "Lowers every nn op to upstream dialects";
  let description = [{
    Yields linalg on tensors, with named ops for convolutions, pooling, matmuls and
    transposes where linalg has them. f16 and bf16 accumulate in f32.
  }];
  let dependentDialects = [
    "::mlir::affine::AffineDialect", "::mlir::arith::ArithDialect",
    "::mlir::linalg::LinalgDialect", "::mlir::math::MathDialect",
    "::mlir::tensor::TensorDialect"];
}

def ConvertDNNLToRuntimePass : Pass<"convert-dnnl-to-runtime", "::mlir::ModuleOp"> {
  let summary = "Turns bufferized dnnl ops into calls of the runtime";
  let description = [{
    Each public function gains a context argument and a status result. Beside a
    function `f`, a new `f.load` creates its primitives and packs its weights.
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
    `nnoptRtParallelFor` call those that have enough work.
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
