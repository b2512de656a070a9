// RUN: nnopt-opt %s --nn-schedule-loops=devices=cpu:avx2 | FileCheck %s
// RUN: nnopt-opt %s --nn-schedule-loops=devices=cpu:generic | not grep vector.load

// Six rows share two vectors of the right operand, and start from the fill's value.
// CHECK-LABEL: func.func @product
// CHECK-NOT:     linalg.fill
// CHECK:         scf.parallel ({{.*}}) to (%c2{{.*}}, %c4{{.*}})
// CHECK-NOT:       vector.load
// CHECK:           %{{.*}}:12 = scf.for
// CHECK-COUNT-2:     vector.load {{.*}} vector<4xf64>
// CHECK-NOT:         vector.load
// CHECK:             scf.yield
// CHECK-COUNT-12:  vector.store
func.func @product(%a: memref<12x9xf64>, %b: memref<9x32xf64>, %c: memref<12x32xf64>) {
  %zero = arith.constant 0.0 : f64
  linalg.fill ins(%zero : f64) outs(%c : memref<12x32xf64>)
  linalg.matmul ins(%a, %b : memref<12x9xf64>, memref<9x32xf64>) outs(%c : memref<12x32xf64>)
  return
}

// Without a fill the results are read first. No access passes the end of the row.
// CHECK-LABEL: func.func @strided_window
// CHECK:         vector.maskedload {{.*}} into vector<8xf32>
// CHECK:         scf.for
// CHECK:           %[[FIRST:.*]] = vector.load
// CHECK:           %[[SECOND:.*]] = vector.maskedload
// CHECK:           vector.shuffle %[[FIRST]], %[[SECOND]] [0, 2, 4, 6, 8, 10, 12, 14]
// CHECK:         vector.maskedstore
func.func @strided_window(%x: memref<1x1x15xf32>, %window: memref<3xf32>, %y: memref<1x1x7xf32>) {
  linalg.pooling_ncw_max {strides = dense<2> : tensor<1xi64>}
    ins(%x, %window : memref<1x1x15xf32>, memref<3xf32>) outs(%y : memref<1x1x7xf32>)
  return
}

// Eight windows of three rows read ten rows between them.
// CHECK-LABEL: func.func @sliding_rows
// CHECK-COUNT-10: vector.load
// CHECK-NOT:      vector.load
// CHECK:          return
func.func @sliding_rows(%x: memref<10x10xf32>, %w: memref<3x3xf32>, %y: memref<8x8xf32>) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%y : memref<8x8xf32>)
  linalg.conv_2d ins(%x, %w : memref<10x10xf32>, memref<3x3xf32>) outs(%y : memref<8x8xf32>)
  return
}

// CHECK-LABEL: func.func @folded_rows
// CHECK:         %{{.*}}:8 = scf.for {{.*}} to %c3
// CHECK-COUNT-8:   arith.select
// CHECK-COUNT-14: vector.shuffle
// CHECK:         vector.store
func.func @folded_rows(%x: memref<64x20xf32>, %y: memref<64xf32>) {
  linalg.reduce { arith.maximumf } ins(%x : memref<64x20xf32>) outs(%y : memref<64xf32>) dimensions = [1]
  return
}

// CHECK-LABEL: func.func @short_columns
// CHECK:         %{{.*}}:3 = scf.for {{.*}} to %c64
// CHECK:           vector.maskedload
func.func @short_columns(%x: memref<64x20xf32>, %y: memref<20xf32>) {
  linalg.reduce { arith.addf } ins(%x : memref<64x20xf32>) outs(%y : memref<20xf32>) dimensions = [0]
  return
}

// A block would read a part of each row, and come back for the rest.
// CHECK-LABEL: func.func @many_columns
// CHECK-NOT:     vector.
func.func @many_columns(%x: memref<64x65xf32>, %y: memref<65xf32>) {
  linalg.reduce { arith.addf } ins(%x : memref<64x65xf32>) outs(%y : memref<65xf32>) dimensions = [0]
  return
}

// The order of a difference matters, and a masked lane would divide by 0.
// CHECK-LABEL: func.func @refusals
// CHECK-NOT:     vector.
func.func @refusals(%x: memref<64x20xi32>, %y: memref<64xi32>) {
  linalg.reduce { arith.subi } ins(%x : memref<64x20xi32>) outs(%y : memref<64xi32>) dimensions = [1]
  linalg.reduce ins(%x : memref<64x20xi32>) outs(%y : memref<64xi32>) dimensions = [1]
    (%element: i32, %sum: i32) {
      %term = arith.divsi %element, %element : i32
      %next = arith.addi %sum, %term : i32
      linalg.yield %next : i32
    }
  return
}
