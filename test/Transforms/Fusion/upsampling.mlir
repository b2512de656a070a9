// RUN: nnopt-opt %s --nn-resolve-sizes --nn-fuse | FileCheck %s
// RUN: nnopt-opt %s --nn-resolve-sizes --nn-fuse=devices=gpu | not grep nn.reshape

!x = tensor<?x?x?x1xf32>
!line = tensor<?x?x1xf32>

// CHECK-LABEL: @one_tap_per_pixel
// CHECK-DAG: %[[W:.*]] = nn.constant dense<{{\[+}}1.0{{[^,]*}}, {{\[+}}2.0{{[^,]*}}, {{\[+}}3.0{{.*}} : tensor<4x1x1x1xf32>
// CHECK-DAG: %[[B:.*]] = nn.constant dense<5.0{{.*}} : tensor<4xf32>
// CHECK: nn.fused_conv<NHWC> %arg0, %[[W]] bias(%[[B]]) then [relu]
// CHECK-NEXT: nn.reshape
// CHECK-NEXT: nn.transpose %{{.*}} by [0, 1, 3, 2, 4]
// CHECK-NEXT: nn.reshape
// CHECK-NEXT: return
func.func @one_tap_per_pixel(%x: !x) -> !x {
  %w = nn.constant dense<[[[[1.0, 2.0], [3.0, 4.0]]]]> : tensor<1x1x2x2xf32>
  %b = nn.constant dense<5.0> : tensor<1xf32>
  %0 = nn.conv_transpose<NHWC> %x, %w strides = [2, 2] : (!x, tensor<1x1x2x2xf32>) -> !x
  %1 = nn.bias_add<NHWC> %0, %b : (!x, tensor<1xf32>) -> !x
  %2 = nn.relu %1 : !x
  return %2 : !x
}

// CHECK-LABEL: @overlapping_taps
// CHECK: nn.constant dense<{{\[+}}3.0{{[^,]*}}, 1.0{{[^,]*}}, {{\[+}}4.0{{[^,]*}}, 2.0
// CHECK: nn.conv<NHWC> %arg0, %{{.*}} pads = [1, 1]
// CHECK-NEXT: nn.reshape
// CHECK-NEXT: nn.slice %{{.*}} starts = [0, 1, 0]
func.func @overlapping_taps(%x: !line) -> !line {
  %w = nn.constant dense<[[[1.0, 2.0, 3.0, 4.0]]]> : tensor<1x1x4xf32>
  %0 = nn.conv_transpose<NHWC> %x, %w strides = [2] pads = [1, 1] : (!line, tensor<1x1x4xf32>) -> !line
  return %0 : !line
}

// CHECK-LABEL: @uneven_taps
// CHECK: %[[EVEN:.*]] = nn.conv<NHWC> %arg0, %{{.*}} pads = [1, 1] : ({{.*}}, tensor<1x1x2xf32>)
// CHECK: %[[ODD:.*]] = nn.conv<NHWC> %arg0, %{{.*}} pads = [0, 1] : ({{.*}}, tensor<1x1x1xf32>)
// CHECK: nn.concat %[[EVEN]], %[[ODD]]
func.func @uneven_taps(%x: tensor<1x4x1xf32>) -> tensor<1x9x1xf32> {
  %w = nn.constant dense<[[[1.0, 2.0, 3.0]]]> : tensor<1x1x3xf32>
  %0 = nn.conv_transpose<NHWC> %x, %w strides = [2] : (tensor<1x4x1xf32>, tensor<1x1x3xf32>) -> tensor<1x9x1xf32>
  return %0 : tensor<1x9x1xf32>
}

// CHECK-LABEL: @groups
// CHECK-DAG: %[[FIRST:.*]] = nn.constant dense<{{\[+}}1.0{{[^,]*}}, {{\[+}}3.0
// CHECK-DAG: %[[SECOND:.*]] = nn.constant dense<{{\[+}}2.0{{[^,]*}}, {{\[+}}4.0
// CHECK-DAG: %[[EVEN:.*]] = nn.conv<NHWC> %arg0, %[[FIRST]] {{.*}}groups = 2
// CHECK-DAG: %[[ODD:.*]] = nn.conv<NHWC> %arg0, %[[SECOND]] {{.*}}groups = 2
// CHECK: nn.concat %[[EVEN]], %[[ODD]]
// So many pixels would need too many convolutions.
// CHECK: nn.conv_transpose
func.func @groups(%x: tensor<1x4x2xf32>) -> (tensor<1x8x2xf32>, tensor<1x68x2xf32>) {
  %w = nn.constant dense<[[[1.0, 2.0]], [[3.0, 4.0]]]> : tensor<2x1x2xf32>
  %0 = nn.conv_transpose<NHWC> %x, %w strides = [2] groups = 2
    : (tensor<1x4x2xf32>, tensor<2x1x2xf32>) -> tensor<1x8x2xf32>
  %long = nn.constant dense<1.0> : tensor<2x1x17xf32>
  %1 = nn.conv_transpose<NHWC> %x, %long strides = [17] groups = 2
    : (tensor<1x4x2xf32>, tensor<2x1x17xf32>) -> tensor<1x68x2xf32>
  return %0, %1 : tensor<1x8x2xf32>, tensor<1x68x2xf32>
}

// CHECK-LABEL: @refusals
// CHECK-COUNT-6: nn.conv_transpose
func.func @refusals(%x: !line, %fixed: tensor<1x4x1xf32>, %given: tensor<1x1x2xf32>)
    -> (tensor<?x?x16xf32>, !line, !line, !line, tensor<1x8x16xf32>, !line) {
  %two = nn.constant dense<1.0> : tensor<1x1x2xf32>
  %wide = nn.constant dense<1.0> : tensor<1x16x2xf32>
  %three = nn.constant dense<1.0> : tensor<1x16x3xf32>
  %0 = nn.conv_transpose<NHWC> %x, %three strides = [2] : (!line, tensor<1x16x3xf32>) -> tensor<?x?x16xf32>
  %1 = nn.conv_transpose<NHWC> %x, %two strides = [2] dilations = [3] : (!line, tensor<1x1x2xf32>) -> !line
  %2 = nn.conv_transpose<NHWC> %x, %two strides = [2] output_padding = [1] : (!line, tensor<1x1x2xf32>) -> !line
  %3 = nn.conv_transpose<NHWC> %x, %given strides = [2] : (!line, tensor<1x1x2xf32>) -> !line
  %4 = nn.conv_transpose<NHWC> %fixed, %wide strides = [2] : (tensor<1x4x1xf32>, tensor<1x16x2xf32>) -> tensor<1x8x16xf32>
  %5 = nn.conv_transpose<NHWC> %x, %two strides = [3] : (!line, tensor<1x1x2xf32>) -> !line
  return %0, %1, %2, %3, %4, %5 : tensor<?x?x16xf32>, !line, !line, !line, tensor<1x8x16xf32>, !line
}
