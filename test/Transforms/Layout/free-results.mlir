// RUN: nnopt-opt %s --split-input-file --nn-layout-assignment=devices=gpu:sm_90 | FileCheck %s
// RUN: nnopt-opt %s --split-input-file --nn-layout-assignment=devices=gpu:sm_90 --nn-move-transposes | FileCheck %s

// CHECK-LABEL: func @stays_as_computed
//  CHECK-SAME: -> (tensor<2x6x7x4xf16> {nn.permutation = array<i64: 0, 2, 3, 1>}, tensor<2x4x6x7xf16>)
//       CHECK: %[[CONV:.+]] = nn.conv<NHWC>
//       CHECK: %[[FIXED:.+]] = nn.transpose
//       CHECK: return %[[CONV]], %{{.+}} :
func.func @stays_as_computed(%x: tensor<2x3x8x9xf16>, %w: tensor<4x3x3x3xf16>)
    -> (tensor<2x4x6x7xf16> {nn.permutation = array<i64: 0, 1, 2, 3>}, tensor<2x4x6x7xf16>) {
  %0 = nn.conv<NCHW> %x, %w : (tensor<2x3x8x9xf16>, tensor<4x3x3x3xf16>) -> tensor<2x4x6x7xf16>
  %1 = nn.relu %0 : tensor<2x4x6x7xf16>
  return %0, %1 : tensor<2x4x6x7xf16>, tensor<2x4x6x7xf16>
}

// -----

// CHECK-LABEL: func @composes_with_an_earlier_permutation
//  CHECK-SAME: -> (tensor<2x3x4xf32> {nn.permutation = array<i64: 2, 0, 1>})
//   CHECK-NOT: nn.transpose
func.func @composes_with_an_earlier_permutation(%x: tensor<2x3x4xf32>)
    -> (tensor<3x2x4xf32> {nn.permutation = array<i64: 0, 2, 1>}) {
  %0 = nn.exp %x : tensor<2x3x4xf32>
  %1 = nn.transpose %0 by [1, 0, 2] : (tensor<2x3x4xf32>) -> tensor<3x2x4xf32>
  return %1 : tensor<3x2x4xf32>
}

// -----

// CHECK-LABEL: func @has_a_caller
//  CHECK-SAME: -> (tensor<3x2xf32> {nn.permutation = array<i64: 0, 1>})
func.func @has_a_caller(%x: tensor<2x3xf32>) -> (tensor<3x2xf32> {nn.permutation = array<i64: 0, 1>}) {
  %0 = nn.transpose %x by [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  return %0 : tensor<3x2xf32>
}

func.func @caller(%x: tensor<2x3xf32>) -> tensor<3x2xf32> {
  %0 = call @has_a_caller(%x) : (tensor<2x3xf32>) -> tensor<3x2xf32>
  return %0 : tensor<3x2xf32>
}

// -----

// CHECK-LABEL: func @has_the_wrong_rank
//  CHECK-SAME: -> (tensor<3x2xf32> {nn.permutation = array<i64: 0>})
func.func @has_the_wrong_rank(%x: tensor<2x3xf32>) -> (tensor<3x2xf32> {nn.permutation = array<i64: 0>}) {
  %0 = nn.transpose %x by [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  return %0 : tensor<3x2xf32>
}
