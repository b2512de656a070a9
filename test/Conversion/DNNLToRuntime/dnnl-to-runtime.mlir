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
