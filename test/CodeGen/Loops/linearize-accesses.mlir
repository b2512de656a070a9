// RUN: nnopt-opt %s --nn-linearize-accesses | FileCheck %s

// The strides and the flat view are made before the loop, and the load and the
// store share that view.
// CHECK-LABEL: func.func @slice_in_place
// CHECK:         %[[PITCH:.*]] = memref.dim %arg0, %c1
// CHECK-NOT:     memref.subview
// CHECK:         %[[FLAT:.*]] = memref.reinterpret_cast %arg0 to offset: [%{{.*}}], sizes: [%{{.*}}], strides: [1]
// CHECK-NOT:     memref.reinterpret_cast
// CHECK:         scf.for %[[I:.*]] = %c0 to %[[PITCH]]
// CHECK:           %[[ROW:.*]] = arith.muli %c1, %[[PITCH]]
// CHECK:           %[[AT:.*]] = arith.addi %[[ROW]], %[[I]]
// CHECK:           memref.load %[[FLAT]][%[[AT]]]
// CHECK:           memref.store %{{.*}}, %[[FLAT]][
func.func @slice_in_place(%x: memref<5x?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %x, %c1 : memref<5x?xf32>
  %rows = memref.subview %x[3, 0] [2, %n] [1, 1]
    : memref<5x?xf32> to memref<2x?xf32, strided<[?, 1], offset: ?>>
  %length = memref.dim %rows, %c1 : memref<2x?xf32, strided<[?, 1], offset: ?>>
  scf.for %i = %c0 to %length step %c1 {
    %0 = memref.load %rows[%c1, %i] : memref<2x?xf32, strided<[?, 1], offset: ?>>
    memref.store %0, %rows[%c0, %i] : memref<2x?xf32, strided<[?, 1], offset: ?>>
  }
  return
}

// CHECK-LABEL: func.func @others_stay
// CHECK-NEXT:    memref.load %arg0[%arg2, %arg2]
// CHECK-NEXT:    memref.store %{{.*}}, %arg1[%arg2, %arg2]
func.func @others_stay(%static: memref<2x3xf32>, %unknown: memref<2x3xf32, strided<[?, 1]>>, %i: index) {
  %0 = memref.load %static[%i, %i] : memref<2x3xf32>
  memref.store %0, %unknown[%i, %i] : memref<2x3xf32, strided<[?, 1]>>
  return
}
