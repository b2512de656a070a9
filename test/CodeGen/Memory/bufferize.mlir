// RUN: nnopt-opt %s --nn-bufferize | FileCheck %s

#sum = [#dnnl.post_op<sum>]

// CHECK-LABEL: @sum_in_place
// CHECK-NEXT:    dnnl.matmul {{.*}} outs(<dst [2, 2] ab> %arg1 : memref<2x2xf32>)
func.func @sum_in_place(%x: tensor<2x2xf32>, %r: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %0 = dnnl.matmul ins(<src [2, 2] ab> %x : tensor<2x2xf32>, <weights [2, 2] ab> %x : tensor<2x2xf32>)
                   outs(<dst [2, 2] ab> %r : tensor<2x2xf32>) {post_ops = #sum} -> tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}

// oneDNN's buffers may not overlap.
// CHECK-LABEL: @sum_into_source
// CHECK-NEXT:    %[[COPY:.*]] = memref.alloc
// CHECK-NEXT:    linalg.copy ins(%arg0 {{.*}} outs(%[[COPY]]
// CHECK-NEXT:    dnnl.matmul {{.*}} outs(<dst [2, 2] ab> %[[COPY]]
func.func @sum_into_source(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %0 = dnnl.matmul ins(<src [2, 2] ab> %x : tensor<2x2xf32>, <weights [2, 2] ab> %x : tensor<2x2xf32>)
                   outs(<dst [2, 2] ab> %x : tensor<2x2xf32>) {post_ops = #sum} -> tensor<2x2xf32>
  return %0 : tensor<2x2xf32>
}

// CHECK-LABEL: @strided_source
// CHECK:         %[[SLICE:.*]] = memref.subview
// CHECK:         linalg.copy ins(%[[SLICE]] {{.*}} outs(%[[COPY:.*]] : memref<2x2xf32>)
// CHECK-NEXT:    dnnl.reorder ins(<src [2, 2] ba> %[[COPY]]
func.func @strided_source(%x: tensor<2x4xf32>, %out: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %0 = tensor.extract_slice %x[0, 1] [2, 2] [1, 1] : tensor<2x4xf32> to tensor<2x2xf32>
  %1 = dnnl.reorder ins(<src [2, 2] ba> %0 : tensor<2x2xf32>) outs(<dst [2, 2] ab> %out : tensor<2x2xf32>) -> tensor<2x2xf32>
  return %1 : tensor<2x2xf32>
}

// The first store overwrites the second result, so that is saved before.
// CHECK-LABEL: @result_in_another_output
// CHECK-SAME:    %[[SUM:[^:]*]]: memref<2x2xf32> {nn.output}, %[[TERM:[^:]*]]: memref<2x2xf32> {nn.output}
// CHECK:         dnnl.matmul {{.*}}post_ops
// CHECK:         %[[SAVED:.*]] = memref.alloc
// CHECK-NEXT:    linalg.copy ins(%[[SUM]] {{.*}} outs(%[[SAVED]]
// CHECK-NEXT:    linalg.copy {{.*}} outs(%[[SUM]]
// CHECK-NEXT:    linalg.copy ins(%[[SAVED]] {{.*}} outs(%[[TERM]]
func.func @result_in_another_output(%x: tensor<2x2xf32>, %sum: memref<2x2xf32> {nn.output},
                                    %term: memref<2x2xf32> {nn.output}) {
  %0 = bufferization.to_tensor %sum restrict writable : memref<2x2xf32> to tensor<2x2xf32>
  %1 = dnnl.matmul ins(<src [2, 2] ab> %x : tensor<2x2xf32>, <weights [2, 2] ab> %x : tensor<2x2xf32>)
                   outs(<dst [2, 2] ab> %0 : tensor<2x2xf32>) -> tensor<2x2xf32>
  %2 = dnnl.matmul ins(<src [2, 2] ab> %x : tensor<2x2xf32>, <weights [2, 2] ab> %x : tensor<2x2xf32>)
                   outs(<dst [2, 2] ab> %1 : tensor<2x2xf32>) {post_ops = #sum} -> tensor<2x2xf32>
  bufferization.materialize_in_destination %2 in writable %sum : (tensor<2x2xf32>, memref<2x2xf32>) -> ()
  bufferization.materialize_in_destination %1 in writable %term : (tensor<2x2xf32>, memref<2x2xf32>) -> ()
  return
}

// CHECK-LABEL: @results_in_their_own_outputs
// CHECK-NOT:     memref.alloc
func.func @results_in_their_own_outputs(%x: tensor<2x2xf32>, %a: memref<2x2xf32>, %b: memref<2x2xf32>) {
  %0 = bufferization.to_tensor %a restrict writable : memref<2x2xf32> to tensor<2x2xf32>
  %1 = dnnl.reorder ins(<src [2, 2] ba> %x : tensor<2x2xf32>) outs(<dst [2, 2] ab> %0 : tensor<2x2xf32>) -> tensor<2x2xf32>
  bufferization.materialize_in_destination %1 in writable %a : (tensor<2x2xf32>, memref<2x2xf32>) -> ()
  bufferization.materialize_in_destination %x in writable %b : (tensor<2x2xf32>, memref<2x2xf32>) -> ()
  return
}
