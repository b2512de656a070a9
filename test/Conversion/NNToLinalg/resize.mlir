// RUN: nnopt-opt %s --convert-nn-to-linalg | FileCheck %s --implicit-check-not=nn.
// RUN: nnopt-opt %s --convert-nn-to-linalg --canonicalize \
// RUN:   --linalg-fuse-elementwise-ops --one-shot-bufferize -o /dev/null

// CHECK-LABEL: @nearest(
// CHECK: linalg.generic {{.*}} ins(%{{.*}} : tensor<6xi32>, tensor<2xi32>) outs(%{{.*}} : tensor<?x6x2xi8>)
// CHECK: %[[BATCH:.*]] = linalg.index 0
// CHECK: %[[ROW:.*]] = arith.index_cast
// CHECK: %[[COLUMN:.*]] = arith.index_cast
// CHECK: tensor.extract %arg0[%[[BATCH]], %[[ROW]], %[[COLUMN]]]
// CHECK-NOT: linalg.generic
func.func @nearest(%a: tensor<?x3x4xi8>) -> tensor<?x6x2xi8> {
  %0 = nn.resize<floor> %a sizes = [-1, 6, 2] steps = [1, 1, 2] offsets = [0, 0, 0]
         divisors = [1, 2, 1] : (tensor<?x3x4xi8>) -> tensor<?x6x2xi8>
  return %0 : tensor<?x6x2xi8>
}

// Only the first of these repeats each element of a row.
// CHECK-LABEL: @repeats(
// CHECK-NOT: arith.divui
// CHECK: linalg.generic {{.*}} outs(%{{.*}} : tensor<4x3xi8>)
// CHECK: tensor.collapse_shape
// CHECK-NOT: tensor.collapse_shape
func.func @repeats(%a: tensor<4xi8>) -> (tensor<12xi8>, tensor<12xi8>) {
  %0 = nn.resize<floor> %a sizes = [12] steps = [1] offsets = [0] divisors = [3]
    : (tensor<4xi8>) -> tensor<12xi8>
  %1 = nn.resize<floor> %a sizes = [12] steps = [1] offsets = [-1] divisors = [3]
    : (tensor<4xi8>) -> tensor<12xi8>
  return %0, %1 : tensor<12xi8>, tensor<12xi8>
}

// One dimension at a time, the innermost before the others grow, with one rounding at the end.
// CHECK-LABEL: @linear(
// CHECK: linalg.generic {{.*}} outs(%{{.*}} : tensor<?x3x8xf32>)
// CHECK: linalg.generic {{.*}} outs(%{{.*}} : tensor<?x6x8xf32>)
// CHECK: linalg.generic {{.*}} outs(%{{.*}} : tensor<?x6x8xf16>)
func.func @linear(%a: tensor<?x3x4xf16>) -> tensor<?x6x8xf16> {
  %0 = nn.resize<linear> %a sizes = [-1, 6, 8] steps = [1, 2, 2] offsets = [0, -1, -1]
         divisors = [1, 4, 4] : (tensor<?x3x4xf16>) -> tensor<?x6x8xf16>
  return %0 : tensor<?x6x8xf16>
}

// CHECK-LABEL: @may_be_empty(
// CHECK: cf.assert {{.*}}dim('arg0', 0) must be at least 1"
// CHECK: tensor.extract %arg0
func.func @may_be_empty(%a: tensor<?xf32>) -> tensor<4xf32> {
  %0 = nn.resize<ceil> %a sizes = [4] steps = [1] offsets = [0] divisors = [2]
    : (tensor<?xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @unchanged(
// CHECK-NEXT: return %arg0
func.func @unchanged(%a: tensor<3xf32>) -> tensor<3xf32> {
  %0 = nn.resize<linear> %a sizes = [-1] steps = [1] offsets = [0] divisors = [1]
    : (tensor<3xf32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}
