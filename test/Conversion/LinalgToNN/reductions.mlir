// RUN: nnopt-opt %s --convert-linalg-to-nn --split-input-file | FileCheck %s --implicit-check-not=linalg.

// CHECK-LABEL: @matmul
// CHECK-NEXT: %[[FIRST:.*]] = nn.matmul %arg0, %arg1
// CHECK-NEXT: nn.matmul %arg0, %arg1
// CHECK-NEXT: nn.add %{{.*}}, %arg2
// CHECK-NEXT: return %[[FIRST]]
!y = tensor<2x5xf32>
func.func @matmul(%a: tensor<2x3xf32>, %b: tensor<3x5xf32>, %c: tensor<2x5xf32>) -> (!y, !y) {
  %zero = arith.constant 0.0 : f32
  %zeros = linalg.fill ins(%zero : f32) outs(%c : !y) -> !y
  %0 = linalg.matmul ins(%a, %b : tensor<2x3xf32>, tensor<3x5xf32>) outs(%zeros : !y) -> !y
  %1 = linalg.matmul ins(%a, %b : tensor<2x3xf32>, tensor<3x5xf32>) outs(%c : !y) -> !y
  return %0, %1 : !y, !y
}

// -----

// CHECK-LABEL: @contractions
// CHECK: nn.matmul {{.*}} (tensor<2x3x4xf32>, tensor<4x5xf32>)
// CHECK: nn.matmul {{.*}} (tensor<5x4xf32>, tensor<4x1xf32>)
func.func @contractions(%a: tensor<4x2x3xf32>, %b: tensor<5x4xf32>, %c: tensor<2x5x3xf32>, %v: tensor<4xf32>, %w: tensor<5xf32>)
    -> (tensor<2x5x3xf32>, tensor<5xf32>) {
  %0 = linalg.contract indexing_maps = [affine_map<(b, m, n, k) -> (k, b, m)>, affine_map<(b, m, n, k) -> (n, k)>, affine_map<(b, m, n, k) -> (b, n, m)>]
    ins(%a, %b : tensor<4x2x3xf32>, tensor<5x4xf32>) outs(%c : tensor<2x5x3xf32>) -> tensor<2x5x3xf32>
  %1 = linalg.matvec ins(%b, %v : tensor<5x4xf32>, tensor<4xf32>) outs(%w : tensor<5xf32>) -> tensor<5xf32>
  return %0, %1 : tensor<2x5x3xf32>, tensor<5xf32>
}

// -----

// CHECK-LABEL: @reductions
// CHECK: nn.reduce<mean> %arg0 axes = [1, 2]
// CHECK: nn.reduce<max> %arg0 axes = [1]
// CHECK: nn.max
// CHECK: nn.softmax %arg0 axis = 1
!x = tensor<2x3x4xf32>
!mean = tensor<2x1x1xf32>
func.func @reductions(%x: tensor<2x3x4xf32>, %start: tensor<2x4xf32>) -> (!mean, tensor<2x4xf32>, !x) {
  %zeros = arith.constant dense<0.0> : !mean
  %count = arith.constant dense<12.0> : !mean
  %sum = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (i, j, k)>, affine_map<(i, j, k) -> (i, 0, 0)>], iterator_types = ["parallel", "reduction", "reduction"]}
    ins(%x : !x) outs(%zeros : !mean) {
  ^bb0(%in: f32, %out: f32):
    %s = arith.addf %in, %out : f32
    linalg.yield %s : f32
  } -> !mean
  %0 = linalg.div ins(%sum, %count : !mean, !mean) outs(%zeros : !mean) -> !mean
  %1 = linalg.reduce { arith.maximumf } ins(%x : !x) outs(%start : tensor<2x4xf32>) dimensions = [1]
  %e = tensor.empty() : !x
  %2 = linalg.softmax dimension(1) ins(%x : !x) outs(%e : !x) -> !x
  return %0, %1, %2 : !mean, tensor<2x4xf32>, !x
}
