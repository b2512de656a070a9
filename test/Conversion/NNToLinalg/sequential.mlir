// RUN: nnopt-opt %s --convert-nn-to-linalg --canonicalize | FileCheck %s

// The loop has no branch.
// CHECK-LABEL: @nonzero(
// CHECK:       scf.for {{.*}} -> (tensor<?xi64>, index, tensor<i64>)
// CHECK-NOT:     scf.if
// CHECK:         tensor.insert
func.func @nonzero(%a: tensor<?xi1>) -> (tensor<?xi64>, tensor<i64>) {
  %0:2 = nn.nonzero %a : (tensor<?xi1>) -> (tensor<?xi64>, tensor<i64>)
  return %0#0, %0#1 : tensor<?xi64>, tensor<i64>
}

// A power of two needs no longer list than itself.
// CHECK-LABEL: @direct_dft(
// CHECK-NOT:   tensor<2x?xf64>
// CHECK:       scf.for {{.*}} -> (tensor<2x16xf64>)
func.func @direct_dft(%a: tensor<16x2xf32>) -> tensor<16x2xf32> {
  %0 = nn.dft %a : tensor<16x2xf32>
  return %0 : tensor<16x2xf32>
}

// Any other length is convolved in a list that is at least twice as long.
// CHECK-LABEL: @convolved_dft(
// CHECK-NOT:   tensor<2x?xf64>
// CHECK:       scf.for {{.*}} -> (tensor<2x64xf64>)
func.func @convolved_dft(%a: tensor<17x2xf32>) -> tensor<17x2xf32> {
  %0 = nn.dft %a : tensor<17x2xf32>
  return %0 : tensor<17x2xf32>
}

// CHECK-LABEL: @roi_pool(
// CHECK:       cf.assert {{.*}} "a box lies in an image that the batch does not have"
func.func @roi_pool(%a: tensor<1x4x4x8xf32>, %b: tensor<3x4xf32>, %c: tensor<3xi64>)
    -> tensor<3x2x2x8xf32> {
  %0 = nn.roi_pool<max> %a, %b, %c bins = [2, 2] samples = 0
    : (tensor<1x4x4x8xf32>, tensor<3x4xf32>, tensor<3xi64>) -> tensor<3x2x2x8xf32>
  return %0 : tensor<3x2x2x8xf32>
}

// CHECK-LABEL: @random_keys(
// CHECK-COUNT-2: rt.draw_key
func.func @random_keys() -> (tensor<i64>, tensor<i64>) {
  %0 = nn.random_key : tensor<i64>
  %1 = nn.random_key : tensor<i64>
  return %0, %1 : tensor<i64>, tensor<i64>
}

// The positions in a mask are valid indices into whatever is as long.
// CHECK-LABEL: @gather_positions(
// CHECK-NOT:   cf.assert {{.*}} of size 8"
// CHECK:       cf.assert {{.*}} of size 7"
func.func @gather_positions(%mask: tensor<8xi1>, %long: tensor<8xf32>, %short: tensor<7xf32>)
    -> (tensor<8xf32>, tensor<8xf32>) {
  %0:2 = nn.nonzero %mask : (tensor<8xi1>) -> (tensor<8xi64>, tensor<i64>)
  %1 = nn.gather %long, %0#0 axis = 0 : (tensor<8xf32>, tensor<8xi64>) -> tensor<8xf32>
  %2 = nn.gather %short, %0#0 axis = 0 : (tensor<7xf32>, tensor<8xi64>) -> tensor<8xf32>
  return %1, %2 : tensor<8xf32>, tensor<8xf32>
}
