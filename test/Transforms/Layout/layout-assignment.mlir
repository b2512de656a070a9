// RUN: nnopt-opt %s --nn-layout-assignment=devices=cpu:avx2 | FileCheck %s
// RUN: nnopt-opt %s --nn-layout-assignment='devices=cpu:avx2 force-data-format=NCHW' | FileCheck %s --check-prefix=NCHW

// CHECK-LABEL: @only_at_the_boundary
// CHECK-SAME:    (%[[X:.*]]: tensor<1x3x8x6xf32>, {{.*}}) -> tensor<1x4x4x3xf32>
// CHECK-NEXT:    %[[T:.*]] = nn.transpose %[[X]] by [0, 2, 3, 1] {{.*}} -> tensor<1x8x6x3xf32>
// CHECK-NEXT:    nn.conv<NHWC> %[[T]]{{.*}} -> tensor<1x8x6x4xf32>
// CHECK-NEXT:    nn.relu
// CHECK-NEXT:    nn.max_pool<NHWC>
// CHECK-NEXT:    nn.fused_conv<NHWC> {{.*}} then [add({{.*}})] {{.*}} -> tensor<1x4x3x4xf32>
// CHECK-NEXT:    nn.transpose {{.*}} by [0, 3, 1, 2]
// CHECK-NEXT:    return
// NCHW-LABEL: @only_at_the_boundary
// NCHW-NOT:     nn.transpose
func.func @only_at_the_boundary(%x: tensor<1x3x8x6xf32>, %w: tensor<4x3x1x1xf32>, %v: tensor<4x4x1x1xf32>) -> tensor<1x4x4x3xf32> {
  %0 = nn.conv<NCHW> %x, %w : (tensor<1x3x8x6xf32>, tensor<4x3x1x1xf32>) -> tensor<1x4x8x6xf32>
  %1 = nn.relu %0 : (tensor<1x4x8x6xf32>) -> tensor<1x4x8x6xf32>
  %2 = nn.max_pool<NCHW> %1 kernel = [2, 2] strides = [2, 2] : (tensor<1x4x8x6xf32>) -> tensor<1x4x4x3xf32>
  %3 = nn.fused_conv<NCHW> %2, %v then [add(%2)] : (tensor<1x4x4x3xf32>, tensor<4x4x1x1xf32>, tensor<1x4x4x3xf32>) -> tensor<1x4x4x3xf32>
  return %3 : tensor<1x4x4x3xf32>
}

// CHECK-LABEL: @already_optimal
// CHECK-NEXT:    nn.conv<NHWC>
// CHECK-NEXT:    return
// NCHW-LABEL: @already_optimal
// NCHW-NEXT:    nn.transpose {{.*}} by [0, 2, 1] {{.*}} -> tensor<?x3x?xf32>
// NCHW-NEXT:    nn.conv<NCHW> {{.*}} -> tensor<?x4x?xf32>
// NCHW-NEXT:    nn.transpose {{.*}} by [0, 2, 1] {{.*}} -> tensor<?x?x4xf32>
func.func @already_optimal(%x: tensor<?x?x3xf32>, %w: tensor<4x3x2xf32>) -> tensor<?x?x4xf32> {
  %0 = nn.conv<NHWC> %x, %w : (tensor<?x?x3xf32>, tensor<4x3x2xf32>) -> tensor<?x?x4xf32>
  return %0 : tensor<?x?x4xf32>
}

// Two readers share one transpose, and a global mean leaves none.
// CHECK-LABEL: @shared_input
// CHECK-NEXT:    nn.transpose {{.*}} by [0, 2, 3, 4, 1]
// CHECK-COUNT-2: nn.conv<NHWC>
// CHECK-NEXT:    nn.concat {{.*}} axis = 4
// CHECK-NEXT:    nn.reduce<mean> {{.*}} axes = [1, 2, 3]
// CHECK-NEXT:    nn.reshape {{.*}} to [2, 8, 1, 1, 1]
// CHECK-NEXT:    return
func.func @shared_input(%x: tensor<2x3x5x6x7xf32>, %w: tensor<4x3x1x1x1xf32>) -> tensor<2x8x1x1x1xf32> {
  %0 = nn.conv<NCHW> %x, %w : (tensor<2x3x5x6x7xf32>, tensor<4x3x1x1x1xf32>) -> tensor<2x4x5x6x7xf32>
  %1 = nn.conv<NCHW> %x, %w : (tensor<2x3x5x6x7xf32>, tensor<4x3x1x1x1xf32>) -> tensor<2x4x5x6x7xf32>
  %2 = nn.concat %0, %1 axis = 1 : (tensor<2x4x5x6x7xf32>, tensor<2x4x5x6x7xf32>) -> tensor<2x8x5x6x7xf32>
  %3 = nn.reduce<mean> %2 axes = [2, 3, 4] : (tensor<2x8x5x6x7xf32>) -> tensor<2x8x1x1x1xf32>
  return %3 : tensor<2x8x1x1x1xf32>
}

// Transposing both ways would cost more than the pooling gains.
// CHECK-LABEL: @lone_pool
// CHECK-NEXT:    nn.avg_pool<NCHW>
// CHECK-NEXT:    return
func.func @lone_pool(%x: tensor<1x3x8x6xf32>) -> tensor<1x3x7x5xf32> {
  %0 = nn.avg_pool<NCHW> %x kernel = [2, 2] : (tensor<1x3x8x6xf32>) -> tensor<1x3x7x5xf32>
  return %0 : tensor<1x3x7x5xf32>
}

// A filter's gradient has no format.
// CHECK-LABEL: @filter_gradient
// CHECK-COUNT-2: nn.transpose {{.*}} by [0, 2, 3, 1]
// CHECK-NEXT:    nn.conv_filter_grad<NHWC> {{.*}} -> tensor<4x3x2x2xf32>
// CHECK-NEXT:    return
func.func @filter_gradient(%x: tensor<2x3x8x6xf32>, %dy: tensor<2x4x7x5xf32>) -> tensor<4x3x2x2xf32> {
  %0 = nn.conv_filter_grad<NCHW> %x, %dy kernel = [2, 2] : (tensor<2x3x8x6xf32>, tensor<2x4x7x5xf32>) -> tensor<4x3x2x2xf32>
  return %0 : tensor<4x3x2x2xf32>
}

// Swapping height and width is no change of format, so it cannot cancel.
// CHECK-LABEL: @swapped_pixels
// CHECK-NEXT:    nn.transpose
// CHECK-NEXT:    nn.conv<NHWC>
// CHECK-NEXT:    nn.transpose
func.func @swapped_pixels(%x: tensor<1x32x32x32xf32>, %w: tensor<32x32x3x1xf32>) -> tensor<1x32x32x32xf32> {
  %0 = nn.transpose %x by [0, 1, 3, 2] : (tensor<1x32x32x32xf32>) -> tensor<1x32x32x32xf32>
  %1 = nn.conv<NCHW> %0, %w pads = [1, 0, 1, 0] : (tensor<1x32x32x32xf32>, tensor<32x32x3x1xf32>) -> tensor<1x32x32x32xf32>
  %2 = nn.transpose %1 by [0, 1, 3, 2] : (tensor<1x32x32x32xf32>) -> tensor<1x32x32x32xf32>
  return %2 : tensor<1x32x32x32xf32>
}
