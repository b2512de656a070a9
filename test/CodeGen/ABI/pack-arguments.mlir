// RUN: nnopt-opt %s --nn-pack-arguments --split-input-file --verify-diagnostics | FileCheck %s

// The weight that nothing reads has no entry.
// CHECK-LABEL: func.func @f(%arg0: !llvm.ptr, %arg1: !llvm.ptr)
// CHECK-SAME:    nn.buffers = [{type = memref<2xf32>}, {nn.output, type = memref<2xf32>}]
// CHECK:         llvm.getelementptr %arg1[0]
// CHECK:         llvm.getelementptr %arg1[1]
// CHECK:         memref.copy
func.func @f(%context: !llvm.ptr, %x: memref<2xf32>, %w: memref<2xf32> {nn.weight = dense<1.0> : tensor<2xf32>},
             %y: memref<2xf32> {nn.output}) {
  memref.copy %x, %y : memref<2xf32> to memref<2xf32>
  return
}

// -----

// expected-error @+1 {{cannot pass a 'memref<?xf32>' by address}}
func.func @dynamic(%x: memref<?xf32>) {
  return
}
