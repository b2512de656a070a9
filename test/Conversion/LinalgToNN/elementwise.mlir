// RUN: nnopt-opt %s --convert-linalg-to-nn --split-input-file | FileCheck %s --implicit-check-not=linalg.

// CHECK-LABEL: @indexing
// CHECK: nn.transpose %arg0 by [1, 0]
// CHECK: nn.reshape %{{.*}} to [3, 1, 2]
// CHECK: nn.reshape %arg1 to [1, 1, 2]
// CHECK: nn.sub
// CHECK: nn.transpose %{{.*}} by [2, 0, 1]
// CHECK: nn.broadcast %{{.*}} to [-1, -1, 4]
!y = tensor<3x4x2xf32>
func.func @indexing(%a: tensor<2x3xf32>, %b: tensor<2x1xf32>) -> tensor<2x3x4xf32> {
  %e = tensor.empty() : !y
  %0 = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (k, i)>, affine_map<(i, j, k) -> (k, 0)>, affine_map<(i, j, k) -> (i, j, k)>], iterator_types = ["parallel", "parallel", "parallel"]}
    ins(%a, %b : tensor<2x3xf32>, tensor<2x1xf32>) outs(%e : !y) {
  ^bb0(%x: f32, %y: f32, %out: f32):
    %d = arith.subf %x, %y : f32
    linalg.yield %d : f32
  } -> !y
  %f = tensor.empty() : tensor<2x3x4xf32>
  %1 = linalg.transpose ins(%0 : !y) outs(%f : tensor<2x3x4xf32>) permutation = [2, 0, 1]
  return %1 : tensor<2x3x4xf32>
}

// -----

// Only the first select keeps NaN, but the product does too.
// CHECK-LABEL: @activations
// CHECK: nn.relu %arg0
// CHECK: nn.compare<gt> %arg0
// CHECK: nn.select
// CHECK: nn.clip %{{.*}} low = 0.0{{.*}} high = 6.0
// CHECK: nn.mul
// CHECK: nn.sigmoid %arg0
#each = {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
!t = tensor<32xf32>
func.func @activations(%x: tensor<32xf32>) -> (!t, !t, !t, !t) {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %three = arith.constant 3.0 : f64
  %six = arith.constant 6.0 : f32
  %0 = linalg.generic #each outs(%x : !t) {
  ^bb0(%in: f32):
    %c = arith.cmpf ugt, %in, %zero : f32
    %r = arith.select %c, %in, %zero : f32
    linalg.yield %r : f32
  } -> !t
  %1 = linalg.generic #each outs(%x : !t) {
  ^bb0(%in: f32):
    %c = arith.cmpf ogt, %in, %zero : f32
    %r = arith.select %c, %in, %zero : f32
    linalg.yield %r : f32
  } -> !t
  %2 = linalg.generic #each outs(%x : !t) {
  ^bb0(%in: f32):
    %shift = arith.truncf %three : f64 to f32
    %a = arith.addf %in, %shift : f32
    %below = arith.cmpf ult, %a, %zero : f32
    %b = arith.select %below, %zero, %a : f32
    %above = arith.cmpf ugt, %b, %six : f32
    %c = arith.select %above, %six, %b : f32
    %r = arith.mulf %in, %c : f32
    linalg.yield %r : f32
  } -> !t
  %3 = linalg.generic #each outs(%x : !t) {
  ^bb0(%in: f32):
    %a = arith.negf %in : f32
    %b = math.exp %a : f32
    %c = arith.addf %b, %one : f32
    %r = arith.divf %one, %c : f32
    linalg.yield %r : f32
  } -> !t
  return %0, %1, %2, %3 : !t, !t, !t, !t
}

// -----

// CHECK-LABEL: @assertion_on_constants
// CHECK-NEXT: nn.constant dense<[5.000000e-01, 2.500000e-01]>
// CHECK-NEXT: return
func.func @assertion_on_constants() -> tensor<2xf32> {
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %x = arith.constant dense<[2.0, 4.0]> : tensor<2xf32>
  %0 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%x : tensor<2xf32>) {
  ^bb0(%in: f32):
    %c = arith.cmpf one, %in, %zero : f32
    cf.assert %c, "zero"
    %r = arith.divf %one, %in : f32
    linalg.yield %r : f32
  } -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----

// CHECK-LABEL: @movement
// CHECK: nn.concat
// CHECK: nn.slice %{{.*}} starts = [1, 1] sizes = [1, 3] steps = [1, 2]
// CHECK: nn.reshape %{{.*}} to [3]
func.func @movement(%a: tensor<2x3xi32>, %b: tensor<2x4xi32>) -> tensor<3xi32> {
  %0 = tensor.concat dim(1) %a, %b : (tensor<2x3xi32>, tensor<2x4xi32>) -> tensor<2x7xi32>
  %1 = tensor.extract_slice %0[1, 1] [1, 3] [1, 2] : tensor<2x7xi32> to tensor<3xi32>
  return %1 : tensor<3xi32>
}
