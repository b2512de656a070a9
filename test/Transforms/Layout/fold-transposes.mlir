// RUN: nnopt-opt %s --nn-move-transposes=direction=begin | FileCheck %s
// RUN: nnopt-opt %s --nn-move-transposes=direction=end | FileCheck %s
// RUN: nnopt-opt %s --nn-move-transposes=fold-transpose-in-ops=false | FileCheck %s --check-prefix=KEEP

// CHECK-LABEL: @matmul_operands
// CHECK-NEXT:    nn.matmul %arg0, %arg1 transpose_lhs transpose_rhs : (tensor<?x3x2xf32>, tensor<4x3xf32>) -> tensor<?x2x4xf32>
// CHECK-NEXT:    return
// KEEP-LABEL:  @matmul_operands
// KEEP-COUNT-2:  nn.transpose
// KEEP-NEXT:     nn.matmul
func.func @matmul_operands(%a: tensor<?x3x2xf32>, %b: tensor<4x3xf32>) -> tensor<?x2x4xf32> {
  %0 = nn.transpose %a by [0, 2, 1] : (tensor<?x3x2xf32>) -> tensor<?x2x3xf32>
  %1 = nn.transpose %b by [1, 0] : (tensor<4x3xf32>) -> tensor<3x4xf32>
  %2 = nn.matmul %0, %1 : (tensor<?x2x3xf32>, tensor<3x4xf32>) -> tensor<?x2x4xf32>
  return %2 : tensor<?x2x4xf32>
}

// The flag cancels, and a post-op's operand has none.
// CHECK-LABEL: @fused_matmul
// CHECK-NEXT:    %[[T:.*]] = nn.transpose %arg1
// CHECK-NEXT:    nn.fused_matmul %arg0, %arg1 then [add(%[[T]])] :
func.func @fused_matmul(%a: tensor<3x3xf32>, %b: tensor<3x3xf32>) -> tensor<3x3xf32> {
  %0 = nn.transpose %b by [1, 0] : (tensor<3x3xf32>) -> tensor<3x3xf32>
  %1 = nn.fused_matmul %a, %0 then [add(%0)] transpose_rhs : (tensor<3x3xf32>, tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
  return %1 : tensor<3x3xf32>
}

// CHECK-LABEL: @batch_transposes_stay
// CHECK-DAG:     %[[A:.*]] = nn.transpose %arg0 by [1, 0, 2, 3]
// CHECK-DAG:     %[[B:.*]] = nn.transpose %arg1 by [1, 0, 3, 2]
// CHECK-NEXT:    nn.matmul %[[A]], %[[B]] :
func.func @batch_transposes_stay(%a: tensor<2x2x3x3xf32>, %b: tensor<2x2x3x3xf32>) -> tensor<2x2x3x3xf32> {
  %0 = nn.transpose %a by [1, 0, 2, 3] : (tensor<2x2x3x3xf32>) -> tensor<2x2x3x3xf32>
  %1 = nn.transpose %b by [1, 0, 3, 2] : (tensor<2x2x3x3xf32>) -> tensor<2x2x3x3xf32>
  %2 = nn.matmul %0, %1 : (tensor<2x2x3x3xf32>, tensor<2x2x3x3xf32>) -> tensor<2x2x3x3xf32>
  return %2 : tensor<2x2x3x3xf32>
}

// The transpose is out of the matmul's reach until it has passed the ReLU.
// CHECK-LABEL: @matmul_after_elementwise
// CHECK-NEXT:    %[[R:.*]] = nn.relu %arg0
// CHECK-NEXT:    nn.matmul %[[R]], %arg1 transpose_lhs
// CHECK-NEXT:    return
func.func @matmul_after_elementwise(%a: tensor<3x2xf32>, %b: tensor<3x4xf32>) -> tensor<2x4xf32> {
  %0 = nn.transpose %a by [1, 0] : (tensor<3x2xf32>) -> tensor<2x3xf32>
  %1 = nn.relu %0 : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %2 = nn.matmul %1, %b : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  return %2 : tensor<2x4xf32>
}

// CHECK-LABEL: @split_and_concat
// CHECK-NEXT:    %[[S:.*]]:2 = nn.split %arg0 axis = 2 sizes = [3, 4] {{.*}} -> (tensor<?x?x3xf32>, tensor<?x?x4xf32>)
// CHECK-NEXT:    nn.concat %[[S]]#1, %[[S]]#0 axis = 2 {{.*}} -> tensor<?x?x7xf32>
// CHECK-NEXT:    return
func.func @split_and_concat(%x: tensor<?x?x7xf32>) -> tensor<?x?x7xf32> {
  %0 = nn.transpose %x by [2, 0, 1] : (tensor<?x?x7xf32>) -> tensor<7x?x?xf32>
  %1:2 = nn.split %0 axis = 0 sizes = [3, 4] : (tensor<7x?x?xf32>) -> (tensor<3x?x?xf32>, tensor<4x?x?xf32>)
  %2 = nn.concat %1#1, %1#0 axis = 0 : (tensor<4x?x?xf32>, tensor<3x?x?xf32>) -> tensor<7x?x?xf32>
  %3 = nn.transpose %2 by [1, 2, 0] : (tensor<7x?x?xf32>) -> tensor<?x?x7xf32>
  return %3 : tensor<?x?x7xf32>
}

// The axes are sorted again, and the dimensions that survive change places.
// CHECK-LABEL: @reduce
// CHECK-NEXT:    nn.reduce<sum> %arg0 axes = [1, 3] {{.*}} -> tensor<?x1x4x1xf32>
// CHECK-NEXT:    nn.transpose {{.*}} by [3, 2, 1, 0] {{.*}} -> tensor<1x4x1x?xf32>
// CHECK-NEXT:    return
func.func @reduce(%x: tensor<?x3x4x?xf32>) -> tensor<1x4x1x?xf32> {
  %0 = nn.transpose %x by [3, 2, 1, 0] : (tensor<?x3x4x?xf32>) -> tensor<?x4x3x?xf32>
  %1 = nn.reduce<sum> %0 axes = [0, 2] : (tensor<?x4x3x?xf32>) -> tensor<1x4x1x?xf32>
  return %1 : tensor<1x4x1x?xf32>
}

// CHECK-LABEL: @resize
// CHECK-NEXT:    nn.resize<linear> %arg0 sizes = [-1, 8, 9] steps = [1, 2, 1] offsets = [0, -1, 0] divisors = [1, 4, 3] {{.*}} -> tensor<?x8x9xf32>
// CHECK-NEXT:    return
func.func @resize(%x: tensor<?x4x3xf32>) -> tensor<?x8x9xf32> {
  %0 = nn.transpose %x by [2, 0, 1] : (tensor<?x4x3xf32>) -> tensor<3x?x4xf32>
  %1 = nn.resize<linear> %0 sizes = [9, -1, 8] steps = [1, 1, 2] offsets = [0, 0, -1] divisors = [3, 1, 4]
    : (tensor<3x?x4xf32>) -> tensor<9x?x8xf32>
  %2 = nn.transpose %1 by [1, 2, 0] : (tensor<9x?x8xf32>) -> tensor<?x8x9xf32>
  return %2 : tensor<?x8x9xf32>
}

!first = tensor<?x3x?x5xf32>
!last = tensor<?x?x5x3xf32>
!p = tensor<3xf32>

// CHECK-LABEL: @ops_with_a_format
// CHECK-NEXT:    nn.bias_add<NHWC> %arg0, %arg1 {{.*}} -> tensor<?x?x5x3xf32>
// CHECK-NEXT:    nn.lrn<NHWC> {{.*}} : tensor<?x?x5x3xf32>
// CHECK-NEXT:    nn.batch_norm<NHWC> {{.*}} -> tensor<?x?x5x3xf32>
// CHECK-NEXT:    nn.avg_pool<NHWC> {{.*}} kernel = [1, 3] pads = [0, 2, 0, 0] : tensor<?x?x5x3xf32>
// CHECK-NEXT:    return
func.func @ops_with_a_format(%x: !last, %p: !p) -> !last {
  %0 = nn.transpose %x by [0, 3, 1, 2] : (!last) -> !first
  %1 = nn.bias_add<NCHW> %0, %p : (!first, !p) -> !first
  %2 = nn.lrn<NCHW> %1 size = 3 alpha = 0.1 beta = 0.75 bias = 1.0 : (!first) -> !first
  %3 = nn.batch_norm<NCHW> %2, %p, %p, %p, %p epsilon = 0.1 : (!first, !p, !p, !p, !p) -> !first
  %4 = nn.avg_pool<NCHW> %3 kernel = [1, 3] pads = [0, 2, 0, 0] : (!first) -> !first
  %5 = nn.transpose %4 by [0, 2, 3, 1] : (!first) -> !last
  return %5 : !last
}

// Only layout assignment changes a convolution's format.
// CHECK-LABEL: @conv_keeps_its_format
// CHECK-NEXT:    nn.transpose
// CHECK-NEXT:    nn.conv<NCHW>
// CHECK-NEXT:    nn.transpose
func.func @conv_keeps_its_format(%x: !last, %w: tensor<3x3x1x1xf32>) -> !last {
  %0 = nn.transpose %x by [0, 3, 1, 2] : (!last) -> !first
  %1 = nn.conv<NCHW> %0, %w : (!first, tensor<3x3x1x1xf32>) -> !first
  %2 = nn.transpose %1 by [0, 2, 3, 1] : (!first) -> !last
  return %2 : !last
}
