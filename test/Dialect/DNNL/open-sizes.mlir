// RUN: nnopt-opt %s | nnopt-opt | FileCheck %s
// RUN: nnopt-opt %s --emit-bytecode | nnopt-opt | FileCheck %s
// RUN: nnopt-opt %s --mlir-print-op-generic | nnopt-opt | FileCheck %s
// RUN: nnopt-opt %s --mlir-print-op-generic | FileCheck %s --check-prefix=GENERIC
// RUN: nnopt-opt %s --one-shot-bufferize=bufferize-function-boundaries | FileCheck %s --check-prefix=BUFFERS

// The options' sizes follow those of the views, in the order of their names.
// CHECK-LABEL: @attention
// CHECK:         native.attention ins(<query [%arg1] a> %arg0 : tensor<?xf32>,
// CHECK-SAME:      with(key_depth = %arg3, scores = [1, %arg2])
// GENERIC:       "native.attention"(%arg0, %arg0, %arg0, %0, %arg1, %arg1, %arg1, %arg3, %arg2)
// GENERIC-SAME:    #dnnl.view<query [?] a>
// GENERIC-SAME:    operandSegmentSizes = array<i32: 3, 6>
// An argument of unknown strides passes through a copy.
// BUFFERS:       %[[COPY:.*]] = memref.alloc(%{{.*}}) {{.*}} memref<?xf32>
// BUFFERS:       memref.copy %arg0, %[[COPY]]
// BUFFERS:       native.attention ins(<query [%arg1] a> %[[COPY]] : memref<?xf32>,
// BUFFERS-SAME:    with(key_depth = %arg3, scores = [1, %arg2])
func.func @attention(%x: tensor<?xf32>, %size: index, %keys: index, %depth: index) -> tensor<1xf32> {
  %empty = tensor.empty() : tensor<1xf32>
  %0 = native.attention ins(<query [%size] a> %x : tensor<?xf32>, <key [%size] a> %x : tensor<?xf32>,
                            <value [%size] a> %x : tensor<?xf32>)
    outs(<dst [1] a> %empty : tensor<1xf32>) with(scores = [1, %keys], key_depth = %depth) {
      dnnl.typical_sizes = array<i64: 8, 8, 8, 2, 4>, value_depth = 1, scale = 1.0 : f32,
      query_at = array<i64: 0, 0, 1>, key_at = array<i64: 0, 1, 1>,
      value_at = array<i64: 0, 1, 1>, dst_at = array<i64: 0, 0, 1>} -> tensor<1xf32>
  return %0 : tensor<1xf32>
}
