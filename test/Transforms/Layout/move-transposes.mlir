// RUN: nnopt-opt %s --nn-move-transposes=direction=end | FileCheck %s --check-prefixes=CHECK,END,FOLD
// RUN: nnopt-opt %s --nn-move-transposes=direction=begin | FileCheck %s --check-prefixes=CHECK,BEGIN,FOLD
// RUN: nnopt-opt %s --nn-move-transposes=fold-transpose-in-ops=false | FileCheck %s --check-prefixes=CHECK,BEGIN,KEEP

// CHECK-LABEL: @direction
// BEGIN-NEXT:    nn.transpose
// CHECK-NEXT:    nn.relu
// CHECK-NEXT:    nn.tanh
// END-NEXT:      nn.transpose
// CHECK-NEXT:    return
func.func @direction(%x: tensor<2x?x4xf32>) -> tensor<4x2x?xf32> {
  %0 = nn.relu %x : (tensor<2x?x4xf32>) -> tensor<2x?x4xf32>
  %1 = nn.transpose %0 by [2, 0, 1] : (tensor<2x?x4xf32>) -> tensor<4x2x?xf32>
  %2 = nn.tanh %1 : (tensor<4x2x?xf32>) -> tensor<4x2x?xf32>
  return %2 : tensor<4x2x?xf32>
}

// CHECK-LABEL: @composes
// CHECK-NEXT:    nn.transpose %arg0 by [1, 2, 0]
// CHECK-NEXT:    return
func.func @composes(%x: tensor<2x3x4xf32>) -> tensor<3x4x2xf32> {
  %0 = nn.transpose %x by [1, 0, 2] : (tensor<2x3x4xf32>) -> tensor<3x2x4xf32>
  %1 = nn.transpose %0 by [0, 2, 1] : (tensor<3x2x4xf32>) -> tensor<3x4x2xf32>
  return %1 : tensor<3x4x2xf32>
}

// CHECK-LABEL: @realigns_lower_ranks
// CHECK-DAG:     %[[ROW:.*]] = nn.reshape %arg1 to [2, 1]
// CHECK-DAG:     %[[K:.*]] = nn.constant dense<{{\[}}[1.000000e+00, 3.000000e+00], [2.000000e+00, 4.000000e+00]]>
// CHECK:         %[[SUM:.*]] = nn.add %arg0, %[[ROW]]
// CHECK-NEXT:    nn.sub %[[K]], %[[SUM]]
// CHECK-NEXT:    return
func.func @realigns_lower_ranks(%x: tensor<5x2x2xf32>, %row: tensor<2xf32>) -> tensor<5x2x2xf32> {
  %k = nn.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %0 = nn.transpose %x by [0, 2, 1] : (tensor<5x2x2xf32>) -> tensor<5x2x2xf32>
  %1 = nn.add %0, %row : (tensor<5x2x2xf32>, tensor<2xf32>) -> tensor<5x2x2xf32>
  %2 = nn.sub %k, %1 : (tensor<2x2xf32>, tensor<5x2x2xf32>) -> tensor<5x2x2xf32>
  %3 = nn.transpose %2 by [0, 2, 1] : (tensor<5x2x2xf32>) -> tensor<5x2x2xf32>
  return %3 : tensor<5x2x2xf32>
}

// Hoisting would turn one transpose into two.
// CHECK-LABEL: @never_adds_cost
// CHECK-NEXT:    nn.add
// CHECK-NEXT:    nn.transpose
// CHECK-NEXT:    return
func.func @never_adds_cost(%x: tensor<2x3xf32>, %y: tensor<2x3xf32>) -> tensor<3x2xf32> {
  %0 = nn.add %x, %y : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  %1 = nn.transpose %0 by [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  return %1 : tensor<3x2xf32>
}

// No orientation suits both operands.
// CHECK-LABEL: @plus_own_transpose
// CHECK-NEXT:    %[[T:.*]] = nn.transpose %arg0
// CHECK-NEXT:    nn.sub %arg0, %[[T]]
func.func @plus_own_transpose(%x: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %0 = nn.transpose %x by [1, 0] : (tensor<3x3xf32>) -> tensor<3x3xf32>
  %1 = nn.sub %x, %0 : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
  return %1 : tensor<3x3xf32>
}

// CHECK-LABEL: @only_unit_dimensions
// CHECK-NEXT:    nn.reshape %arg0 to [d0, 1, d1]
func.func @only_unit_dimensions(%x: tensor<?x?x1xf32>) -> tensor<?x1x?xf32> {
  %0 = nn.transpose %x by [0, 2, 1] : (tensor<?x?x1xf32>) -> tensor<?x1x?xf32>
  return %0 : tensor<?x1x?xf32>
}

// CHECK-LABEL: @folds_into_ops
// FOLD-NEXT:     nn.pad %arg0 low = [0, 1, 2, 0] high = [0, 0, 0, 3]
// FOLD-NEXT:     nn.max_pool<NHWC>
// FOLD-NEXT:     nn.slice {{.*}} starts = [0, 1, 0, 2] sizes = [2, 3, 5, 2] steps = [1, 1, 1, 2]
// FOLD-NEXT:     nn.softmax {{.*}} axis = 3
// FOLD-NEXT:     return
// KEEP-NEXT:     nn.transpose
// KEEP-NEXT:     nn.pad
// KEEP-NEXT:     nn.max_pool<NCHW>
func.func @folds_into_ops(%x: tensor<2x4x4x3xf32>) -> tensor<2x3x5x2xf32> {
  %0 = nn.transpose %x by [0, 3, 1, 2] : (tensor<2x4x4x3xf32>) -> tensor<2x3x4x4xf32>
  %1 = nn.pad %0 low = [0, 0, 1, 2] high = [0, 3, 0, 0] value(0.0 : f32) : (tensor<2x3x4x4xf32>) -> tensor<2x6x5x6xf32>
  %2 = nn.max_pool<NCHW> %1 kernel = [2, 2] : (tensor<2x6x5x6xf32>) -> tensor<2x6x4x5xf32>
  %3 = nn.slice %2 starts = [0, 2, 1, 0] sizes = [2, 2, 3, 5] steps = [1, 2, 1, 1] : (tensor<2x6x4x5xf32>) -> tensor<2x2x3x5xf32>
  %4 = nn.softmax %3 axis = 1 : (tensor<2x2x3x5xf32>) -> tensor<2x2x3x5xf32>
  %5 = nn.transpose %4 by [0, 2, 3, 1] : (tensor<2x2x3x5xf32>) -> tensor<2x3x5x2xf32>
  return %5 : tensor<2x3x5x2xf32>
}

// Swapping height and width is no change of format.
// CHECK-LABEL: @not_a_format
// CHECK-NEXT:    nn.transpose
// CHECK-NEXT:    nn.max_pool<NCHW>
// CHECK-NEXT:    nn.transpose
func.func @not_a_format(%x: tensor<2x3x4x4xf32>) -> tensor<2x3x4x3xf32> {
  %0 = nn.transpose %x by [0, 1, 3, 2] : (tensor<2x3x4x4xf32>) -> tensor<2x3x4x4xf32>
  %1 = nn.max_pool<NCHW> %0 kernel = [2, 1] : (tensor<2x3x4x4xf32>) -> tensor<2x3x3x4xf32>
  %2 = nn.transpose %1 by [0, 1, 3, 2] : (tensor<2x3x3x4xf32>) -> tensor<2x3x4x3xf32>
  return %2 : tensor<2x3x4x3xf32>
}

// CHECK-LABEL: @training_keeps_its_format
// CHECK-NEXT:    nn.transpose
// CHECK-NEXT:    nn.batch_norm<NCHW>
// CHECK-NEXT:    nn.transpose
func.func @training_keeps_its_format(%x: tensor<2x4x3xf32>, %p: tensor<3xf32>) -> tensor<2x4x3xf32> {
  %0 = nn.transpose %x by [0, 2, 1] : (tensor<2x4x3xf32>) -> tensor<2x3x4xf32>
  %1:5 = nn.batch_norm<NCHW> %0, %p, %p, %p, %p epsilon = 0.1 mode = <training>
    : (tensor<2x3x4xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>)
    -> (tensor<2x3x4xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>)
  %2 = nn.transpose %1#0 by [0, 2, 1] : (tensor<2x3x4xf32>) -> tensor<2x4x3xf32>
  return %2 : tensor<2x4x3xf32>
}

// CHECK-LABEL: @foreign_ops_are_boundaries
// CHECK-NEXT:    nn.transpose
// CHECK-NEXT:    math.exp {{.*}} : tensor<3x2xf32>
// CHECK-NEXT:    nn.transpose
func.func @foreign_ops_are_boundaries(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %0 = nn.transpose %x by [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %1 = math.exp %0 : tensor<3x2xf32>
  %2 = nn.transpose %1 by [1, 0] : (tensor<3x2xf32>) -> tensor<2x3xf32>
  return %2 : tensor<2x3xf32>
}

// An unknown size need not be 1.
// CHECK-LABEL: @dynamic_dimension_moves
// CHECK-NEXT:    nn.transpose
func.func @dynamic_dimension_moves(%x: tensor<?x3xf32>) -> tensor<3x?xf32> {
  %0 = nn.transpose %x by [1, 0] : (tensor<?x3xf32>) -> tensor<3x?xf32>
  return %0 : tensor<3x?xf32>
}

// CHECK-LABEL: @refines_its_type
// CHECK-NEXT:    nn.transpose {{.*}} -> tensor<3x2xf32>
func.func @refines_its_type(%x: tensor<?x3xf32>) -> tensor<3x2xf32> {
  %0 = nn.transpose %x by [1, 0] : (tensor<?x3xf32>) -> tensor<3x2xf32>
  return %0 : tensor<3x2xf32>
}

!image = tensor<2x8x8x8xf32>

// CHECK-LABEL: @assigned_format_stays
// CHECK-NEXT:    nn.transpose
// CHECK-NEXT:    nn.max_pool<NCHW>
func.func @assigned_format_stays(%x: !image) -> !image {
  %0 = nn.transpose %x by [0, 3, 1, 2] : (!image) -> !image
  %1 = nn.max_pool<NCHW> %0 kernel = [1, 1] {nn.assigned} : (!image) -> !image
  %2 = nn.transpose %1 by [0, 2, 3, 1] : (!image) -> !image
  return %2 : !image
}

// CHECK-LABEL: @blocked_op_stays
// CHECK-NEXT:    nn.transpose
// CHECK-NEXT:    nn.relu
func.func @blocked_op_stays(%x: !image) -> !image {
  %0 = nn.transpose %x by [0, 3, 1, 2] : (!image) -> !image
  %1 = nn.relu %0 {dnnl.block = 8} : (!image) -> !image
  %2 = nn.transpose %1 by [0, 2, 3, 1] : (!image) -> !image
  return %2 : !image
}

// The two sums share only what they broadcast, and need it in different ways.
// CHECK-LABEL: @shared_vector
// CHECK-NOT:     nn.transpose
// CHECK-DAG:     %[[COLUMN:.*]] = nn.reshape %arg2 to [8, 1]
// CHECK-DAG:     %[[PLANE:.*]] = nn.reshape %arg2 to [8, 1, 1]
// CHECK-NEXT:    nn.add %arg0, %[[COLUMN]]
// CHECK-NEXT:    nn.add %arg1, %[[PLANE]]
// CHECK-NEXT:    return
func.func @shared_vector(%x: !image, %y: !image, %v: tensor<8xf32>) -> (!image, !image) {
  %0 = nn.transpose %x by [0, 1, 3, 2] : (!image) -> !image
  %1 = nn.add %0, %v : (!image, tensor<8xf32>) -> !image
  %2 = nn.transpose %1 by [0, 1, 3, 2] : (!image) -> !image
  %3 = nn.transpose %y by [0, 2, 3, 1] : (!image) -> !image
  %4 = nn.add %3, %v : (!image, tensor<8xf32>) -> !image
  %5 = nn.transpose %4 by [0, 3, 1, 2] : (!image) -> !image
  return %2, %5 : !image, !image
}
