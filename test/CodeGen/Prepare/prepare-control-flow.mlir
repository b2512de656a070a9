// RUN: nnopt-opt %s --nn-prepare-control-flow | FileCheck %s

!t = tensor<4xf32>

// Both are read before either is written.
// CHECK-LABEL: func.func @swap
// CHECK:         scf.for {{.*}} iter_args(%[[A:.*]] = %arg0, %[[B:.*]] = %arg1)
// CHECK-NEXT:      %[[OLD_B:.*]] = bufferization.alloc_tensor() copy(%[[B]])
// CHECK-NEXT:      %[[OLD_A:.*]] = bufferization.alloc_tensor() copy(%[[A]])
// CHECK-NEXT:      %[[NEW_A:.*]] = bufferization.materialize_in_destination %[[OLD_B]] in %[[A]]
// CHECK-NEXT:      %[[NEW_B:.*]] = bufferization.materialize_in_destination %[[OLD_A]] in %[[B]]
// CHECK-NEXT:      scf.yield %[[NEW_A]], %[[NEW_B]]
func.func @swap(%x: !t, %y: !t, %n: index) -> !t {
  %0:2 = scf.for %i = %n to %n step %n iter_args(%a = %x, %b = %y) -> (!t, !t) {
    scf.yield %b, %a : !t, !t
  }
  return %0#0 : !t
}

// CHECK-LABEL: func.func @in_place
// CHECK-NOT:     bufferization
// CHECK:         return
func.func @in_place(%x: !t, %value: f32, %n: index) -> !t {
  %0 = scf.for %i = %n to %n step %n iter_args(%a = %x) -> !t {
    %b = tensor.insert %value into %a[%i] : !t
    scf.yield %b : !t
  }
  return %0 : !t
}

// CHECK-LABEL: func.func @branch
// CHECK:         scf.if
// CHECK-NEXT:      %[[X:.*]] = bufferization.alloc_tensor() copy(%arg0)
// CHECK-NEXT:      scf.yield %[[X]], %arg2
// CHECK:           %[[Y:.*]] = bufferization.alloc_tensor() copy(%arg1)
// CHECK-NEXT:      scf.yield %[[Y]], %arg2
func.func @branch(%x: !t, %y: !t, %flag: i1) -> !t {
  %0:2 = scf.if %flag -> (!t, i1) {
    scf.yield %x, %flag : !t, i1
  } else {
    scf.yield %y, %flag : !t, i1
  }
  return %0#0 : !t
}
