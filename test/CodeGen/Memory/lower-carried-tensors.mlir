// RUN: nnopt-opt %s --nn-lower-carried-tensors | FileCheck %s

// CHECK-LABEL: @static_result
// CHECK:         %[[BUFFER:.*]] = memref.alloc() : memref<4xf32>
// CHECK:         scf.if %arg0 {
// CHECK:           materialize_in_destination %arg1 in restrict writable %[[BUFFER]]
// CHECK:           materialize_in_destination %arg2 in restrict writable %[[BUFFER]]
// CHECK:         bufferization.to_tensor %[[BUFFER]]
func.func @static_result(%p: i1, %x: tensor<4xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %0 = arith.select %p, %x, %y : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @open_result
// CHECK:         %[[SIZE:.*]] = scf.if %arg0 -> (index)
// CHECK-COUNT-2:   rt.reserve 0 for memref<?xf32>
// CHECK:         rt.reserve 0 for memref<?xf32>(%[[SIZE]])
func.func @open_result(%p: i1, %x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %0 = arith.select %p, %x, %y : tensor<?xf32>
  %1 = math.sin %0 : tensor<?xf32>
  return %1 : tensor<?xf32>
}

// CHECK-LABEL: @only_returned
// CHECK-NOT:     rt.reserve
// CHECK:         scf.if
// CHECK-COUNT-2:   rt.allocate_output 0
func.func @only_returned(%p: i1, %x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %0 = arith.select %p, %x, %y : tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: @replaces
// CHECK:         %[[LAST:.*]] = scf.for {{.*}} iter_args(%[[TURN:.*]] = %c0{{.*}}) -> (index)
// CHECK:           %[[NEXT:.*]] = arith.subi %c1{{.*}}, %[[TURN]]
// CHECK:           rt.reserve 0 + %[[TURN]] for
// CHECK:           math.sin
// CHECK:           rt.reserve 0 + %[[NEXT]] for
// CHECK:           scf.yield %[[NEXT]]
// CHECK:         rt.reserve 0 + %[[LAST]] for
func.func @replaces(%n: index, %x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = scf.for %i = %n to %n step %n iter_args(%h = %x) -> tensor<4xf32> {
    %1 = math.sin %h : tensor<4xf32>
    rt.poll
    scf.yield %1 : tensor<4xf32>
  }
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @appends
// CHECK-NOT:     rt.reserve 0 +
// CHECK:         do
// CHECK-NOT:       tensor.concat
// CHECK:           rt.reserve 0 for
// CHECK:           %[[TAIL:.*]] = memref.subview
// CHECK:           materialize_in_destination %arg2 in writable %[[TAIL]]
func.func @appends(%more: i1, %x: tensor<?xf32>, %row: tensor<2xf32>) -> tensor<?xf32> {
  %0 = scf.while (%h = %x) : (tensor<?xf32>) -> tensor<?xf32> {
    scf.condition(%more) %h : tensor<?xf32>
  } do {
  ^bb0(%h: tensor<?xf32>):
    %1 = tensor.concat dim(0) %h, %row : (tensor<?xf32>, tensor<2xf32>) -> tensor<?xf32>
    rt.poll
    scf.yield %1 : tensor<?xf32>
  }
  return %0 : tensor<?xf32>
}

// The slot could move while its old elements are read.
// CHECK-LABEL: @appends_itself
// CHECK:         tensor.concat
// CHECK:         rt.reserve 0 +
func.func @appends_itself(%more: i1, %x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = scf.while (%h = %x) : (tensor<?xf32>) -> tensor<?xf32> {
    scf.condition(%more) %h : tensor<?xf32>
  } do {
  ^bb0(%h: tensor<?xf32>):
    %1 = tensor.concat dim(0) %h, %h : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    rt.poll
    scf.yield %1 : tensor<?xf32>
  }
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: @updates_in_place
// CHECK-NOT:     rt.reserve
// CHECK:         scf.for {{.*}} -> (tensor<4xf32>)
func.func @updates_in_place(%n: index, %value: f32, %x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = scf.for %i = %n to %n step %n iter_args(%h = %x) -> tensor<4xf32> {
    %1 = tensor.insert %value into %h[%i] : tensor<4xf32>
    rt.poll
    scf.yield %1 : tensor<4xf32>
  }
  return %0 : tensor<4xf32>
}
