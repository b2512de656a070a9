// RUN: nnopt-opt %s --nn-bufferize --split-input-file | FileCheck %s --implicit-check-not=memref.alloc

!t = tensor<4xf32>

// CHECK-LABEL: @chain_in_place
// CHECK-COUNT-2: memref.store {{.*}} %arg0
func.func @chain_in_place(%x: !t, %v: f32, %i: index) -> !t {
  %0 = tensor.insert %v into %x[%i] : !t
  %1 = tensor.extract %0[%i] : !t
  %2 = tensor.insert %1 into %0[%i] : !t
  return %2 : !t
}

// CHECK-LABEL: @read_only
// CHECK:         %[[COPY:.*]] = memref.alloc
// CHECK-NEXT:    linalg.copy ins(%arg0 {{.*}} outs(%[[COPY]]
// CHECK-NEXT:    memref.store {{.*}} %[[COPY]]
func.func @read_only(%x: !t {bufferization.writable = false}, %v: f32, %i: index) -> !t {
  %0 = tensor.insert %v into %x[%i] : !t
  return %0 : !t
}

// CHECK-LABEL: @view_read_later
// CHECK:         %[[COPY:.*]] = memref.alloc
// CHECK:         memref.store {{.*}} %[[COPY]]
func.func @view_read_later(%x: !t, %v: f32, %i: index) -> (!t, f32) {
  %view = tensor.extract_slice %x[1] [2] [1] : !t to tensor<2xf32>
  %0 = tensor.insert %v into %x[%i] : !t
  %1 = tensor.extract %view[%i] : tensor<2xf32>
  return %0, %1 : !t, f32
}

// CHECK-LABEL: @elementwise
// CHECK:         linalg.exp ins(%arg0 {{.*}} outs(%arg0
func.func @elementwise(%x: !t) -> !t {
  %0 = linalg.exp ins(%x : !t) outs(%x : !t) -> !t
  return %0 : !t
}

// CHECK-LABEL: @not_elementwise
// CHECK-NEXT:    %[[NEW:.*]] = memref.alloc
// CHECK-NEXT:    linalg.transpose ins(%arg0 {{.*}} outs(%[[NEW]]
func.func @not_elementwise(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %0 = linalg.transpose ins(%x : tensor<2x2xf32>) outs(%x : tensor<2x2xf32>) permutation = [1, 0]
  return %0 : tensor<2x2xf32>
}

// Each iteration must see the original, though nothing reads it afterwards.
// CHECK-LABEL: @written_in_a_loop
// CHECK:         %[[COPY:.*]] = memref.alloc
// CHECK:         scf.for
// CHECK-NEXT:      linalg.copy ins(%arg0 {{.*}} outs(%[[COPY]]
func.func @written_in_a_loop(%x: !t, %v: f32, %n: index) -> f32 {
  %0 = scf.for %i = %n to %n step %n iter_args(%last = %v) -> f32 {
    %1 = tensor.insert %last into %x[%i] : !t
    %2 = tensor.extract %1[%n] : !t
    scf.yield %2 : f32
  }
  return %0 : f32
}

// The same holds for a write that comes after all the reads of an iteration.
// CHECK-LABEL: @read_and_then_written_in_a_loop
// CHECK:         %[[COPY:.*]] = memref.alloc
// CHECK:         scf.for
// CHECK:           linalg.copy ins(%arg0 {{.*}} outs(%[[COPY]]
func.func @read_and_then_written_in_a_loop(%x: !t, %v: f32, %n: index) -> f32 {
  %0 = scf.for %i = %n to %n step %n iter_args(%last = %v) -> f32 {
    %old = tensor.extract %x[%n] : !t
    %sum = arith.addf %old, %last : f32
    %1 = tensor.insert %sum into %x[%i] : !t
    %2 = tensor.extract %1[%n] : !t
    scf.yield %2 : f32
  }
  return %0 : f32
}

// CHECK-LABEL: @carried_in_place
// CHECK-NOT:     linalg.copy
func.func @carried_in_place(%x: !t, %v: f32, %n: index, %c: i1) -> !t {
  %0 = scf.for %i = %n to %n step %n iter_args(%y = %x) -> !t {
    %1 = scf.if %c -> !t {
      %2 = tensor.insert %v into %y[%i] : !t
      scf.yield %2 : !t
    } else {
      scf.yield %y : !t
    }
    scf.yield %1 : !t
  }
  return %0 : !t
}

// CHECK-LABEL: @carried_and_captured
// CHECK:         memref.alloc
// CHECK-NEXT:    linalg.copy ins(%arg0
// CHECK-NEXT:    scf.for
// CHECK-NEXT:      memref.load %arg0
func.func @carried_and_captured(%x: !t, %n: index) -> !t {
  %0 = scf.for %i = %n to %n step %n iter_args(%y = %x) -> !t {
    %1 = tensor.extract %x[%n] : !t
    %2 = tensor.insert %1 into %y[%i] : !t
    scf.yield %2 : !t
  }
  return %0 : !t
}

// The first output takes the buffer of the chain, and the second copies it.
// CHECK-LABEL: @result_stored_twice
// CHECK:         linalg.fill {{.*}} outs(%arg2
// CHECK-NEXT:    memref.store {{.*}} %arg2
// CHECK:         linalg.copy ins(%arg2 {{.*}} outs(%arg3
func.func @result_stored_twice(%v: f32, %i: index, %a: memref<4xf32>, %b: memref<4xf32>) {
  %0 = tensor.empty() : !t
  %1 = linalg.fill ins(%v : f32) outs(%0 : !t) -> !t
  %2 = tensor.insert %v into %1[%i] : !t
  bufferization.materialize_in_destination %2 in restrict writable %a : (!t, memref<4xf32>) -> ()
  bufferization.materialize_in_destination %2 in restrict writable %b : (!t, memref<4xf32>) -> ()
  return
}

// CHECK-LABEL: @part_is_stored
// CHECK:         %[[WHOLE:.*]] = memref.alloc
// CHECK-NEXT:    linalg.fill {{.*}} outs(%[[WHOLE]]
func.func @part_is_stored(%v: f32, %a: memref<2xf32>) {
  %0 = tensor.empty() : !t
  %1 = linalg.fill ins(%v : f32) outs(%0 : !t) -> !t
  %2 = tensor.extract_slice %1[1] [2] [1] : !t to tensor<2xf32>
  bufferization.materialize_in_destination %2 in restrict writable %a : (tensor<2xf32>, memref<2xf32>) -> ()
  return
}

// -----

// A choice between tensors is left to One-Shot analysis.
// CHECK-LABEL: @choice
// CHECK:         %[[COPY:.*]] = memref.alloc
// CHECK-NEXT:    linalg.copy ins(%arg1 {{.*}} outs(%[[COPY]]
// CHECK-NEXT:    arith.select %arg2, %arg0, %[[COPY]]
func.func @choice(%x: tensor<4xf32>, %y: tensor<4xf32>, %c: i1, %v: f32, %i: index) -> (f32, f32) {
  %0 = arith.select %c, %x, %y : tensor<4xf32>
  %1 = tensor.insert %v into %0[%i] : tensor<4xf32>
  %2 = tensor.extract %1[%i] : tensor<4xf32>
  %3 = tensor.extract %y[%i] : tensor<4xf32>
  return %2, %3 : f32, f32
}
