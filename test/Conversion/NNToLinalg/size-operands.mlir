// RUN: nnopt-opt %s --convert-nn-to-linalg | FileCheck %s --implicit-check-not=nn.

// CHECK-LABEL: @heads(
// CHECK: tensor.expand_shape %arg0 {{\[}}[0], [1], [2, 3]]
func.func @heads(%x: tensor<?x?x8xf32>) -> tensor<?x?x2x4xf32> {
  %0 = nn.reshape %x to [d0, d1, 2, 4] : (tensor<?x?x8xf32>) -> tensor<?x?x2x4xf32>
  return %0 : tensor<?x?x2x4xf32>
}

// The types are the same as above, but the dimensions change places.
// CHECK-LABEL: @swapped(
// CHECK: tensor.reshape %arg0
func.func @swapped(%x: tensor<?x?x8xf32>) -> tensor<?x?x2x4xf32> {
  %0 = nn.reshape %x to [d1, d0, 2, 4] : (tensor<?x?x8xf32>) -> tensor<?x?x2x4xf32>
  return %0 : tensor<?x?x2x4xf32>
}

// CHECK-LABEL: @repeats_a_run_time_one(
// CHECK: cf.assert {{.*}}must be 1 or equal
// CHECK: %[[STEP:.*]] = arith.select
// CHECK: linalg.generic
// CHECK: %[[AT:.*]] = arith.muli %{{.*}}, %[[STEP]]
// CHECK: tensor.extract %arg0[%[[AT]]]
func.func @repeats_a_run_time_one(%x: tensor<?xf32>, %n: index) -> tensor<?xf32> {
  %0 = nn.broadcast %x to [%n] : (tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: @slice_and_pad(
// CHECK: cf.assert
// CHECK: %[[SLICE:.*]] = tensor.extract_slice %arg0[%arg1] [%arg2] [2]
// CHECK: tensor.pad %[[SLICE]] low[%arg1] high[1]
func.func @slice_and_pad(%x: tensor<9xf32>, %start: index, %count: index) -> tensor<?xf32> {
  %0 = nn.slice %x starts = [%start] sizes = [%count] steps = [2] : (tensor<9xf32>) -> tensor<?xf32>
  %1 = nn.pad %0 low = [%start] high = [1] value(0.0 : f32) : (tensor<?xf32>) -> tensor<?xf32>
  return %1 : tensor<?xf32>
}

// The division is done once for each column, and not for each element.
// CHECK-LABEL: @resize(
// CHECK: %[[TABLE:.*]] = linalg.generic
// CHECK: arith.divui %{{.*}}, %arg1
// CHECK: linalg.generic {{.*}} ins(%[[TABLE]] : tensor<?xi32>)
// CHECK-NOT: arith.divui
func.func @resize(%x: tensor<3x4xf32>, %n: index) -> tensor<3x?xf32> {
  %0 = nn.resize<floor> %x sizes = [-1, %n] steps = [1, 4] offsets = [0, 0] divisors = [1, %n]
    : (tensor<3x4xf32>) -> tensor<3x?xf32>
  return %0 : tensor<3x?xf32>
}
