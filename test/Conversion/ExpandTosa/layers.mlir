// RUN: nnopt-opt %s --nn-expand-tosa --split-input-file | FileCheck %s --implicit-check-not=tosa.

// The padding is the zero point, which need not be a constant.
// CHECK-LABEL: @depthwise
// CHECK:         %[[ZERO:.*]] = tensor.extract %arg3
// CHECK:         tensor.pad %arg0 low[0, 1, 0, 0] high[0, 1, 2, 0]
// CHECK:           tensor.yield %[[ZERO]] : i8
// CHECK:         linalg.generic
// CHECK:         tensor.collapse_shape {{.*}} tensor<1x7x7x3x2xi32> into tensor<1x7x7x6xi32>
func.func @depthwise(%x: tensor<1x5x5x3xi8>, %w: tensor<1x1x3x2xi8>, %b: tensor<1xi32>, %z: tensor<1xi8>) -> tensor<1x7x7x6xi32> {
  %0 = tosa.depthwise_conv2d %x, %w, %b, %z, %z {acc_type = i32, pad = array<i64: 1, 1, 0, 2>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x5x5x3xi8>, tensor<1x1x3x2xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x7x7x6xi32>
  return %0 : tensor<1x7x7x6xi32>
}

// -----

// Each phase of the stride has its own taps, and a negative pad crops.
// CHECK-LABEL: @transposed
// CHECK:         tensor.expand_shape {{.*}} into tensor<5x2x2x2x2x3xi8>
// CHECK:         tensor.collapse_shape {{.*}} tensor<1x5x2x5x2x5xi32> into tensor<1x10x10x5xi32>
// CHECK:         tensor.extract_slice %{{.*}}[0, 1, 0, 0] [1, 7, 11, 5]
func.func @transposed(%x: tensor<1x4x4x3xi8>, %w: tensor<5x3x3x3xi8>, %b: tensor<5xi32>) -> tensor<1x7x11x5xi32> {
  %z = "tosa.const"() {values = dense<3> : tensor<1xi8>} : () -> tensor<1xi8>
  %0 = tosa.transpose_conv2d %x, %w, %b, %z, %z {acc_type = i32, out_pad = array<i64: -1, -1, 2, 0>, stride = array<i64: 2, 2>}
    : (tensor<1x4x4x3xi8>, tensor<5x3x3x3xi8>, tensor<5xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x7x11x5xi32>
  return %0 : tensor<1x7x11x5xi32>
}

// -----

// CHECK-LABEL: @maxima_start_at_infinity
// CHECK:         arith.constant 0xFF800000 : f32
// CHECK:         arith.maximumf
// CHECK:         arith.constant 0x7F800000 : f32
// CHECK:         arith.minimumf
func.func @maxima_start_at_infinity(%x: tensor<1x4x4x2xf32>) -> tensor<1x4x4x1xf32> {
  %0 = tosa.max_pool2d %x {kernel = array<i64: 2, 2>, pad = array<i64: 1, 0, 1, 0>, stride = array<i64: 1, 1>} : (tensor<1x4x4x2xf32>) -> tensor<1x4x4x2xf32>
  %1 = tosa.reduce_min %0 {axis = 3 : i32} : (tensor<1x4x4x2xf32>) -> tensor<1x4x4x1xf32>
  return %1 : tensor<1x4x4x1xf32>
}

// -----

// CHECK-LABEL: @sums_in_f32
// CHECK:         arith.addf {{.*}} : f32
// CHECK:         arith.truncf
func.func @sums_in_f32(%x: tensor<4096xbf16>) -> tensor<1xbf16> {
  %0 = tosa.reduce_sum %x {axis = 0 : i32} : (tensor<4096xbf16>) -> tensor<1xbf16>
  return %0 : tensor<1xbf16>
}
