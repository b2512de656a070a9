// RUN: nnopt-opt %s --convert-dnnl-to-runtime --split-input-file --verify-diagnostics | FileCheck %s

// CHECK:       @f.kernel0("matmul %src=f32:2x3:ab %weights=f32:3x4:ba %dst=f32:2x4:ab post_ops=sum,eltwise_relu:0.5:0\00")

// The weight goes to the load function, and its place in a run is null.
// CHECK-LABEL: func.func @f.load
// CHECK-SAME:    (%[[MODEL:.*]]: !llvm.ptr, %[[W:.*]]: memref<4x3xf32> {nn.weight = {{.*}}}) -> i32
// CHECK:         llvm.mlir.zero
// CHECK:         extract_aligned_pointer_as_index %[[W]]
// CHECK:         llvm.mlir.zero
// CHECK:         call @nnoptRtAddKernel(%[[MODEL]],
// CHECK-NEXT:    %[[STATUS:.*]] = call @nnoptRtFinishLoad(%[[MODEL]])
// CHECK-NEXT:    return %[[STATUS]]

// CHECK-LABEL: func.func @f(
// CHECK-SAME:    %[[CONTEXT:.*]]: !llvm.ptr {nn.context}
// CHECK:         extract_aligned_pointer_as_index %arg1
// CHECK:         llvm.mlir.zero
// CHECK:         memref.extract_strided_metadata %arg2
// CHECK:         call @nnoptRtExecute(%[[CONTEXT]], %c0_i64,
// CHECK-NEXT:    %[[STATUS:.*]] = call @nnoptRtFinishRun(%[[CONTEXT]])
// CHECK-NEXT:    return %[[STATUS]]
func.func @f(%x: memref<2x3xf32>, %y: memref<2x4xf32, strided<[4, 1], offset: 8>>,
             %w: memref<4x3xf32> {nn.weight = dense<1.0> : tensor<4x3xf32>}) {
  dnnl.matmul ins(<src [2, 3] ab> %x : memref<2x3xf32>, <weights [3, 4] ba> %w : memref<4x3xf32>)
              outs(<dst [2, 4] ab> %y : memref<2x4xf32, strided<[4, 1], offset: 8>>)
              {post_ops = [#dnnl.post_op<sum>, #dnnl.post_op<eltwise_relu, 0.5 : f32, 0.0 : f32>]}
  return
}

// -----

func.func @on_tensors(%x: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error @+1 {{must be bufferized}}
  %0 = dnnl.reorder ins(<src [4] a> %x : tensor<4xf32>) outs(<dst [4] a> %x : tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

// A host's constant is packed at load. Its functions without kernels stay.
// CHECK-LABEL: func.func @g.load(%{{.*}}: !llvm.ptr) -> i32
// CHECK:         memref.get_global @weights
// CHECK-NOT:     @variable
// CHECK:       func.func @g(
// CHECK:       func.func @host() {
memref.global "private" constant @weights : memref<2x2xf32> = dense<1.0>
memref.global "private" @variable : memref<2x2xf32> = dense<1.0>
func.func @g(%y: memref<2x2xf32>) {
  %x = memref.get_global @variable : memref<2x2xf32>
  %w = memref.get_global @weights : memref<2x2xf32>
  dnnl.matmul ins(<src [2, 2] ab> %x : memref<2x2xf32>, <weights [2, 2] ab> %w : memref<2x2xf32>)
              outs(<dst [2, 2] ab> %y : memref<2x2xf32>)
  return
}
func.func @host() {
  return
}

// -----

// expected-error @+1 {{its calls must be inlined}}
func.func @called(%x: memref<4xf32>, %y: memref<4xf32>) {
  dnnl.reorder ins(<src [4] a> %x : memref<4xf32>) outs(<dst [4] a> %y : memref<4xf32>)
  return
}
func.func @caller(%x: memref<4xf32>, %y: memref<4xf32>) {
  call @called(%x, %y) : (memref<4xf32>, memref<4xf32>) -> ()
  return
}
