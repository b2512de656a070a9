// RUN: nnopt-opt %s --nn-extend-outputs | FileCheck %s
// RUN: nnopt-opt %s --nn-lower-to-llvm | FileCheck %s --check-prefix=CALLS

// CHECK-LABEL: func.func @cache
// CHECK-SAME:    nn.extensions = [{axis = 1 : i64, input = 1 : i64, output = 1 : i64}]
// CHECK-DAG:     %[[PAST:.*]] = tensor.dim %arg1
// CHECK-DAG:     %[[NEW:.*]] = tensor.dim %arg0
// CHECK:         %[[OUTPUT:.*]] = rt.allocate_output 1(%[[TOTAL:.*]]) : memref<2x?x4xf32>
// CHECK:         rt.capacity 1
// CHECK:         %[[ROOM:.*]] = memref.reinterpret_cast %[[OUTPUT]]
// CHECK:         %[[TAIL:.*]] = memref.subview %[[ROOM]][0, %[[PAST]], 0] [2, %[[NEW]], 4]
// CHECK:         materialize_in_destination %arg0 in restrict writable %[[TAIL]]
// CHECK:         %[[WHOLE:.*]] = bufferization.to_tensor %[[ROOM]] restrict :
// CHECK:         %[[PRESENT:.*]] = nn.slice %[[WHOLE]] {{.*}} sizes = [-1, %[[TOTAL]], -1]
// CHECK:         nn.sin %[[PRESENT]]
// CALLS-LABEL: llvm.func @cache(
// CALLS:         llvm.call @nnoptRtGetCapacity
func.func @cache(%new: tensor<2x?x4xf32>, %past: tensor<2x?x4xf32>)
    -> (tensor<2x?x4xf32>, tensor<2x?x4xf32>) {
  %0 = nn.concat %past, %new axis = 1 : (tensor<2x?x4xf32>, tensor<2x?x4xf32>) -> tensor<2x?x4xf32>
  %1 = nn.sin %0 : tensor<2x?x4xf32>
  return %1, %0 : tensor<2x?x4xf32>, tensor<2x?x4xf32>
}

// CHECK-NOT: nn.extensions
// CHECK-NOT: rt.

// A donated past has the pitch of its capacity, which the sine does not know.
func.func @past_is_read(%past: tensor<?xf32>, %new: tensor<1xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
  %0 = nn.concat %past, %new axis = 0 : (tensor<?xf32>, tensor<1xf32>) -> tensor<?xf32>
  %1 = nn.sin %past : tensor<?xf32>
  return %0, %1 : tensor<?xf32>, tensor<?xf32>
}

func.func @past_twice(%past: tensor<?xf32>) -> tensor<?xf32> {
  %0 = nn.concat %past, %past axis = 0 : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

func.func @past_comes_second(%past: tensor<?xf32>, %new: tensor<1xf32>) -> tensor<?xf32> {
  %0 = nn.sin %new : tensor<1xf32>
  %1 = nn.concat %0, %past axis = 0 : (tensor<1xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %1 : tensor<?xf32>
}

func.func @axis_cannot_grow(%past: tensor<?x2xf32>, %new: tensor<?x1xf32>) -> tensor<?x3xf32> {
  %0 = nn.concat %past, %new axis = 1 : (tensor<?x2xf32>, tensor<?x1xf32>) -> tensor<?x3xf32>
  return %0 : tensor<?x3xf32>
}

func.func @length_is_fixed(%past: tensor<2x?xf32>, %new: tensor<2x1xf32>) -> tensor<2x4xf32> {
  %0 = nn.concat %past, %new axis = 1 : (tensor<2x?xf32>, tensor<2x1xf32>) -> tensor<2x4xf32>
  return %0 : tensor<2x4xf32>
}
