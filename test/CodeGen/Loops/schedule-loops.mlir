// RUN: nnopt-opt %s --nn-schedule-loops | FileCheck %s

// CHECK-LABEL: func.func @contiguous_dimensions_merge
// CHECK:         reinterpret_cast %arg0 to offset: [0], sizes: [12288], strides: [1]
// CHECK:         scf.parallel ({{.*}}) to (%c6)
// CHECK:           scf.for {{.*}} to %c2048
// CHECK-NOT:         scf.for
// CHECK:             memref.store
func.func @contiguous_dimensions_merge(%x: memref<1x4096x3xi32>, %y: memref<1x4096x3xi32>) {
  linalg.copy ins(%x : memref<1x4096x3xi32>) outs(%y : memref<1x4096x3xi32>)
  return
}

// CHECK-LABEL: func.func @inner_reduction
// CHECK:         scf.for {{.*}} to %c64 step {{.*}} iter_args
// CHECK:           arith.addf {{.*}} fastmath<reassoc>
func.func @inner_reduction(%x: memref<8x64xf32>, %y: memref<8xf32>) {
  linalg.reduce { arith.addf } ins(%x : memref<8x64xf32>) outs(%y : memref<8xf32>) dimensions = [1]
  return
}

// Whole rows are added, and in order.
// CHECK-LABEL: func.func @outer_reduction
// CHECK:         scf.for {{.*}} to %c8 step
// CHECK:           scf.for {{.*}} to %c256 step
// CHECK-NOT:         fastmath
// CHECK:             memref.store
func.func @outer_reduction(%x: memref<8x256xf32>, %y: memref<256xf32>) {
  linalg.reduce { arith.addf } ins(%x : memref<8x256xf32>) outs(%y : memref<256xf32>) dimensions = [0]
  return
}

// CHECK-LABEL: func.func @transpose_in_tiles
// CHECK:         scf.parallel ({{.*}}) to (%c8, %c16)
// CHECK:           scf.for {{.*}} to %c64 step
// CHECK:             scf.for {{.*}} to %c32 step
func.func @transpose_in_tiles(%x: memref<512x512xi64>, %y: memref<512x512xi64>) {
  linalg.transpose ins(%x : memref<512x512xi64>) outs(%y : memref<512x512xi64>) permutation = [1, 0]
  return
}

// The sizes are asserted to be equal, so that the two loops merge.
// CHECK-LABEL: func.func @dynamic_dimensions_merge
// CHECK:         %[[SIZE:.*]] = arith.muli
// CHECK:         memref.reinterpret_cast %arg0 to offset: [0], sizes: [%[[SIZE]]], strides: [1]
// CHECK:         scf.parallel (%{{[a-z0-9]+}}) =
// CHECK:           %[[REST:.*]] = arith.subi %[[SIZE]]
// CHECK:           %[[COUNT:.*]] = arith.minsi %[[REST]]
// CHECK:           scf.for {{.*}} to %[[COUNT]]
// CHECK-NOT:         scf.for
// CHECK:         return
func.func @dynamic_dimensions_merge(%x: memref<3x?xf32>, %y: memref<3x?xf32>) {
  %c1 = arith.constant 1 : index
  %m = memref.dim %x, %c1 : memref<3x?xf32>
  %n = memref.dim %y, %c1 : memref<3x?xf32>
  %same = arith.cmpi eq, %m, %n : index
  cf.assert %same, "the rows differ"
  linalg.copy ins(%x : memref<3x?xf32>) outs(%y : memref<3x?xf32>)
  return
}

// CHECK-LABEL: func.func @unknown_stride_stays
// CHECK-NEXT:    linalg.copy
func.func @unknown_stride_stays(%x: memref<?xf32, strided<[?]>>, %y: memref<?xf32>) {
  linalg.copy ins(%x : memref<?xf32, strided<[?]>>) outs(%y : memref<?xf32>)
  return
}

// CHECK-LABEL: func.func @nonlinear_index_stays
// CHECK-NEXT:    linalg.generic
func.func @nonlinear_index_stays(%x: memref<4xf32>, %y: memref<8xf32>) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i floordiv 2)>, affine_map<(i) -> (i)>],
                  iterator_types = ["parallel"]} ins(%x : memref<4xf32>) outs(%y : memref<8xf32>) {
  ^bb0(%element: f32, %unused: f32):
    linalg.yield %element : f32
  }
  return
}
