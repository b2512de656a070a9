// RUN: split-file %s %t

// Each file passes one stage, and fails another.
// RUN: nnopt-opt %t/tosa.mlir --nn-verify-stage=stage=optimized
// RUN: not nnopt-opt %t/tosa.mlir --nn-verify-stage=stage=imported 2>&1 | FileCheck %s --check-prefix=TOSA
// RUN: nnopt-opt %t/nn.mlir --nn-verify-stage=stage=imported
// RUN: not nnopt-opt %t/nn.mlir --nn-verify-stage=stage=optimized 2>&1 | FileCheck %s --check-prefix=IDENTITY
// RUN: nnopt-opt %t/nn.mlir --nn-verify-stage=stage=kernels
// RUN: not nnopt-opt %t/nn.mlir --nn-verify-stage=stage=linalg 2>&1 | FileCheck %s --check-prefix=NN
// RUN: nnopt-opt %t/private.mlir --nn-verify-stage=stage=optimized
// RUN: not nnopt-opt %t/private.mlir --nn-verify-stage=stage=kernels 2>&1 | FileCheck %s --check-prefix=PRIVATE
// RUN: nnopt-opt %t/tensor.mlir --nn-verify-stage=stage=linalg
// RUN: not nnopt-opt %t/tensor.mlir --nn-verify-stage=stage=bufferized 2>&1 | FileCheck %s --check-prefix=TENSOR
// RUN: nnopt-opt %t/kernel.mlir --nn-verify-stage=stage=bufferized
// RUN: not nnopt-opt %t/kernel.mlir --nn-verify-stage=stage=llvm 2>&1 | FileCheck %s --check-prefix=KERNEL
// RUN: nnopt-opt %t/loop.mlir --nn-verify-stage=stage=bufferized
// RUN: not nnopt-opt %t/loop.mlir --nn-verify-stage=stage=llvm 2>&1 | FileCheck %s --check-prefix=LOOP

// TOSA:     'tosa.abs' op is left after the stage 'imported': TOSA must have been converted or lowered
// IDENTITY: 'nn.identity' op is left after the stage 'optimized'
// NN:       'nn.identity' op is left after the stage 'linalg': every nn op must have become
// PRIVATE:  'dnnl.reorder' op is left after the stage 'kernels': a kernel must be in a public function
// TENSOR:   'tensor.empty' op is left after the stage 'bufferized': tensors must have become buffers
// KERNEL:   'dnnl.reorder' op is left after the stage 'llvm': kernels must have become calls
// LOOP:     'scf.for' op is left after the stage 'llvm'

// A host's ops and nested modules are its own affair.
// RUN: nnopt-opt %t/host.mlir --allow-unregistered-dialect --nn-verify-stage=stage=llvm

// The pipelines run the check.
// RUN: not nnopt-opt %t/private.mlir --nn-lower-to-llvm 2>&1 | FileCheck %s --check-prefix=PIPELINE
// PIPELINE: 'dnnl.reorder' op is left after the stage 'linalg': a kernel must be in a public function

// RUN: not nnopt-opt %t/nn.mlir --nn-verify-stage=stage=fused 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: unknown stage 'fused'; expected one of imported, optimized, kernels, linalg, bufferized, llvm

//--- tosa.mlir
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = tosa.abs %x : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

//--- nn.mlir
func.func @main(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = nn.identity %x : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

//--- private.mlir
func.func private @copy(%x: memref<4xf32>, %y: memref<4xf32>) {
  dnnl.reorder ins(<src [4] a> %x : memref<4xf32>) outs(<dst [4] a> %y : memref<4xf32>)
  return
}

//--- tensor.mlir
func.func @main() -> tensor<4xf32> {
  %0 = tensor.empty() : tensor<4xf32>
  return %0 : tensor<4xf32>
}

//--- kernel.mlir
func.func @main(%x: memref<4xf32>, %y: memref<4xf32>) {
  dnnl.reorder ins(<src [4] a> %x : memref<4xf32>) outs(<dst [4] a> %y : memref<4xf32>)
  return
}

//--- loop.mlir
func.func @main(%n: index) {
  scf.for %i = %n to %n step %n {
  }
  return
}

//--- host.mlir
%0 = "host.source"() : () -> tensor<4xf32>
module {
  %1 = tensor.empty() : tensor<4xf32>
}
