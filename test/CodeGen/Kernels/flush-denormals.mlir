// RUN: nnopt-opt %s --convert-nn-to-dnnl --dnnl-flush-denormals | FileCheck %s
// RUN: nnopt-opt %s --nn-lower-to-llvm | FileCheck %s --check-prefix=CALLS
// RUN: nnopt-opt %s --nn-lower-to-llvm=strict-math | FileCheck %s --check-prefix=STRICT

// CALLS: matmul {{.*}} denormals=flush
// STRICT-NOT: denormals=

!x = tensor<4x4xf32>

// CHECK-LABEL: @arithmetic
// CHECK: dnnl.matmul {{.*}}dnnl.flush_denormals
// CHECK-NOT: dnnl.flush_denormals
// CHECK: dnnl.concat
// CHECK-NOT: dnnl.flush_denormals
// CHECK: dnnl.binary
// CHECK-NOT: dnnl.flush_denormals
// CHECK: dnnl.eltwise
// CHECK-NOT: dnnl.flush_denormals
func.func @arithmetic(%x: !x) -> (!x, tensor<8x4xf32>, !x, !x) {
  %0 = nn.matmul %x, %x : (!x, !x) -> !x
  %1 = nn.concat %x, %x axis = 0 : (!x, !x) -> tensor<8x4xf32>
  %epsilon = nn.constant dense<1.0e-44> : tensor<f32>
  %2 = nn.add %x, %epsilon : (!x, tensor<f32>) -> !x
  %3 = nn.clip %x low = 1.0e-44 high = 1.0 : (!x) -> !x
  return %0, %1, %2, %3 : !x, tensor<8x4xf32>, !x, !x
}
