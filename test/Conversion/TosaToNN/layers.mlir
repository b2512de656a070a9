// RUN: nnopt-opt %s --convert-tosa-to-nn --split-input-file | FileCheck %s --implicit-check-not=tosa.

// CHECK-LABEL: @conv
// CHECK: %[[W:.*]] = nn.transpose %arg1 by [0, 3, 1, 2]
// CHECK: nn.conv<NHWC> %arg0, %[[W]] strides = [2, 1] dilations = [1, 2] pads = [1, 2, 0, 1] {device = "cpu"}
// CHECK: nn.bias_add<NHWC> %{{.*}}, %arg2 {device = "cpu"}
func.func @conv(%x: tensor<2x8x7x3xf32>, %w: tensor<4x3x2x3xf32>, %b: tensor<4xf32>) -> tensor<2x4x8x4xf32> {
  %z = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.conv2d %x, %w, %b, %z, %z {acc_type = f32, dilation = array<i64: 1, 2>, pad = array<i64: 1, 0, 2, 1>, stride = array<i64: 2, 1>, device = "cpu"}
    : (tensor<2x8x7x3xf32>, tensor<4x3x2x3xf32>, tensor<4xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<2x4x8x4xf32>
  return %0 : tensor<2x4x8x4xf32>
}

// -----

// CHECK-LABEL: @conv3d_with_one_bias
// CHECK: nn.conv<NHWC> {{.*}} pads = [1, 0, 0, 0, 1, 2]
// CHECK: nn.add %{{.*}}, %arg2
func.func @conv3d_with_one_bias(%x: tensor<1x3x4x5x2xf32>, %w: tensor<3x2x2x3x2xf32>, %b: tensor<1xf32>) -> tensor<1x3x4x5x3xf32> {
  %z = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.conv3d %x, %w, %b, %z, %z {acc_type = f32, dilation = array<i64: 1, 1, 1>, pad = array<i64: 1, 0, 0, 1, 0, 2>, stride = array<i64: 1, 1, 1>}
    : (tensor<1x3x4x5x2xf32>, tensor<3x2x2x3x2xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x4x5x3xf32>
  return %0 : tensor<1x3x4x5x3xf32>
}

// -----

// CHECK-LABEL: @depthwise
// CHECK: nn.conv<NHWC> {{.*}} groups = 3 : (tensor<?x5x5x3xf32>, tensor<6x1x3x2xf32>) -> tensor<?x3x4x6xf32>
func.func @depthwise(%x: tensor<?x5x5x3xf32>, %w: tensor<3x2x3x2xf32>, %b: tensor<6xf32>) -> tensor<?x3x4x6xf32> {
  %z = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.depthwise_conv2d %x, %w, %b, %z, %z {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
    : (tensor<?x5x5x3xf32>, tensor<3x2x3x2xf32>, tensor<6xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<?x3x4x6xf32>
  return %0 : tensor<?x3x4x6xf32>
}

// -----

// CHECK-LABEL: @transposed
// CHECK: nn.conv_transpose<NHWC> {{.*}} strides = [2, 2] pads = [1, 0, 0, 1]
// CHECK: nn.pad {{.*}} low = [0, 0, 0, 0] high = [0, 1, 0, 0]
// CHECK: nn.bias_add
func.func @transposed(%x: tensor<1x3x4x2xf32>, %w: tensor<5x3x3x2xf32>, %b: tensor<5xf32>) -> tensor<1x7x8x5xf32> {
  %z = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.transpose_conv2d %x, %w, %b, %z, %z {acc_type = f32, out_pad = array<i64: -1, 1, 0, -1>, stride = array<i64: 2, 2>}
    : (tensor<1x3x4x2xf32>, tensor<5x3x3x2xf32>, tensor<5xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x7x8x5xf32>
  return %0 : tensor<1x7x8x5xf32>
}

// -----

// Only the convolution that pads would see a row that the slice drops.
// CHECK-LABEL: @slices
// CHECK: %[[CUT:.*]] = nn.slice
// CHECK: nn.conv<NHWC> %arg0
// CHECK: nn.conv<NHWC> %[[CUT]]
func.func @slices(%x: tensor<1x6x6x2xf32>, %w: tensor<2x3x3x2xf32>) -> (tensor<1x2x2x2xf32>, tensor<1x3x3x2xf32>) {
  %z = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %start = tosa.const_shape {values = dense<0> : tensor<4xindex>} : () -> !tosa.shape<4>
  %size = tosa.const_shape {values = dense<[1, 5, 5, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %cut = tosa.slice %x, %start, %size : (tensor<1x6x6x2xf32>, !tosa.shape<4>, !tosa.shape<4>) -> tensor<1x5x5x2xf32>
  %0 = tosa.conv2d %cut, %w, %z, %z, %z {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 2, 2>}
    : (tensor<1x5x5x2xf32>, tensor<2x3x3x2xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x2x2x2xf32>
  %1 = tosa.conv2d %cut, %w, %z, %z, %z {acc_type = f32, dilation = array<i64: 1, 1>, pad = array<i64: 1, 1, 1, 1>, stride = array<i64: 2, 2>}
    : (tensor<1x5x5x2xf32>, tensor<2x3x3x2xf32>, tensor<1xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x3x3x2xf32>
  return %0, %1 : tensor<1x2x2x2xf32>, tensor<1x3x3x2xf32>
}

// -----

// A border of zeros counts in a mean, and may win a maximum.
// CHECK-LABEL: @pools
// CHECK: %[[PADDED:.*]] = nn.pad
// CHECK: nn.avg_pool<NHWC> %arg0 kernel = [3, 2] pads = [1, 0, 0, 1] :
// CHECK: nn.avg_pool<NHWC> %arg0 kernel = [3, 2] pads = [1, 0, 0, 1] count_pads
// CHECK: nn.max_pool<NHWC> %arg0 kernel = [3, 2] pads = [1, 0, 0, 1]
// CHECK: nn.max_pool<NHWC> %[[PADDED]] kernel = [3, 2] :
!image = tensor<1x5x5x3xf32>
!padded = tensor<1x6x6x3xf32>
!pooled = tensor<1x4x5x3xf32>
func.func @pools(%x: tensor<1x5x5x3xf32>) -> (!pooled, !pooled, !pooled, !pooled) {
  %z = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %amounts = tosa.const_shape {values = dense<[0, 0, 1, 0, 0, 1, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %p = tosa.pad %x, %amounts, %z : (!image, !tosa.shape<8>, tensor<1xf32>) -> !padded
  %0 = tosa.avg_pool2d %x, %z, %z {acc_type = f32, kernel = array<i64: 3, 2>, pad = array<i64: 1, 0, 0, 1>, stride = array<i64: 1, 1>} : (!image, tensor<1xf32>, tensor<1xf32>) -> !pooled
  %1 = tosa.avg_pool2d %p, %z, %z {acc_type = f32, kernel = array<i64: 3, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (!padded, tensor<1xf32>, tensor<1xf32>) -> !pooled
  %2 = tosa.max_pool2d %x {kernel = array<i64: 3, 2>, pad = array<i64: 1, 0, 0, 1>, stride = array<i64: 1, 1>} : (!image) -> !pooled
  %3 = tosa.max_pool2d %p {kernel = array<i64: 3, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (!padded) -> !pooled
  return %0, %1, %2, %3 : !pooled, !pooled, !pooled, !pooled
}

// -----

// CHECK-LABEL: @matmul
// CHECK-COUNT-2: nn.cast {{.*}} to f32
// CHECK: nn.matmul
func.func @matmul(%a: tensor<2x3x4xf16>, %b: tensor<2x4x5xf16>) -> tensor<2x3x5xf32> {
  %z = "tosa.const"() <{values = dense<0.0> : tensor<1xf16>}> : () -> tensor<1xf16>
  %0 = tosa.matmul %a, %b, %z, %z : (tensor<2x3x4xf16>, tensor<2x4x5xf16>, tensor<1xf16>, tensor<1xf16>) -> tensor<2x3x5xf32>
  return %0 : tensor<2x3x5xf32>
}

// -----

// CHECK-LABEL: @reductions
// CHECK: nn.reduce<mean> %arg0 axes = [1, 2]
// CHECK: nn.reduce<max> %arg0 axes = [1]
// CHECK: nn.reduce<sum> %{{.*}} axes = [2]
// CHECK: nn.mul
func.func @reductions(%x: tensor<2x3x4xf32>) -> (tensor<2x1x1xf32>, tensor<2x1x1xf32>) {
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %twelfth = "tosa.const"() <{values = dense<0.0833333358> : tensor<1x1x1xf32>}> : () -> tensor<1x1x1xf32>
  %0 = tosa.reduce_sum %x {axis = 2 : i32} : (tensor<2x3x4xf32>) -> tensor<2x3x1xf32>
  %1 = tosa.reduce_sum %0 {axis = 1 : i32} : (tensor<2x3x1xf32>) -> tensor<2x1x1xf32>
  %2 = tosa.mul %1, %twelfth, %shift : (tensor<2x1x1xf32>, tensor<1x1x1xf32>, tensor<1xi8>) -> tensor<2x1x1xf32>
  %3 = tosa.reduce_max %x {axis = 1 : i32} : (tensor<2x3x4xf32>) -> tensor<2x1x4xf32>
  %4 = tosa.reduce_sum %3 {axis = 2 : i32} : (tensor<2x1x4xf32>) -> tensor<2x1x1xf32>
  %5 = tosa.mul %4, %twelfth, %shift : (tensor<2x1x1xf32>, tensor<1x1x1xf32>, tensor<1xi8>) -> tensor<2x1x1xf32>
  return %2, %5 : tensor<2x1x1xf32>, tensor<2x1x1xf32>
}

// -----

// A pooling takes no pads that hold a whole window.
// CHECK-LABEL: @wide_border
// CHECK: %[[PADDED:.*]] = nn.pad
// CHECK: nn.avg_pool<NHWC> %[[PADDED]]
func.func @wide_border(%x: tensor<1x2x2x3xf32>) -> tensor<1x7x7x3xf32> {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %pads = tosa.const_shape {values = dense<[0, 0, 3, 3, 3, 3, 0, 0]> : tensor<8xindex>} : () -> !tosa.shape<8>
  %0 = tosa.pad %x, %pads, %zero : (tensor<1x2x2x3xf32>, !tosa.shape<8>, tensor<1xf32>) -> tensor<1x8x8x3xf32>
  %1 = tosa.avg_pool2d %0, %zero, %zero {acc_type = f32, kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
    : (tensor<1x8x8x3xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x7x7x3xf32>
  return %1 : tensor<1x7x7x3xf32>
}
