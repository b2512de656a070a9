// RUN: nnopt-opt %s --convert-nn-to-linalg --canonicalize --nn-fuse-loops | FileCheck %s

!row = tensor<8xf32>
!grid = tensor<4x8xf32>

// CHECK-LABEL: func.func @chain_across_reshape
// CHECK:         linalg.generic
// CHECK-NOT:     linalg.generic
// CHECK:           math.exp
// CHECK-NEXT:      math.log
func.func @chain_across_reshape(%x: !grid) -> tensor<32xf32> {
  %0 = nn.exp %x : (!grid) -> !grid
  %1 = nn.reshape %0 to [32] : (!grid) -> tensor<32xf32>
  %2 = nn.log %1 : (tensor<32xf32>) -> tensor<32xf32>
  return %2 : tensor<32xf32>
}

// CHECK-LABEL: func.func @not_under_a_broadcast
// CHECK:         math.exp
// CHECK-NEXT:    linalg.yield
// CHECK:         linalg.generic
// CHECK:           arith.mulf
func.func @not_under_a_broadcast(%x: !grid, %y: !row) -> !grid {
  %0 = nn.exp %y : (!row) -> !row
  %1 = nn.mul %x, %0 : (!grid, !row) -> !grid
  return %1 : !grid
}

// CHECK-LABEL: func.func @not_into_two_consumers
// CHECK:         math.exp
// CHECK-NOT:     math.exp
// CHECK:         return
func.func @not_into_two_consumers(%x: !grid) -> (!grid, !grid) {
  %0 = nn.exp %x : (!grid) -> !grid
  %1 = nn.neg %0 : (!grid) -> !grid
  %2 = nn.abs %0 : (!grid) -> !grid
  return %1, %2 : !grid, !grid
}

// CHECK-LABEL: func.func @long_reduction
// CHECK:         iterator_types = ["parallel", "reduction"]} ins({{.*}} : tensor<64x2048xf32>)
// CHECK:         iterator_types = ["reduction"]} ins({{.*}} : tensor<64xf32>)
func.func @long_reduction(%x: tensor<256x512xf32>, %init: tensor<f32>) -> tensor<f32> {
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>],
                       iterator_types = ["reduction", "reduction"]}
      ins(%x : tensor<256x512xf32>) outs(%init : tensor<f32>) {
  ^bb0(%element: f32, %sum: f32):
    %1 = arith.addf %sum, %element : f32
    linalg.yield %1 : f32
  } -> tensor<f32>
  return %0 : tensor<f32>
}
