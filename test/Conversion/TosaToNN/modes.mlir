// MLIR 22 spells these modes without quotes.
// REQUIRES: mlir-21
// RUN: nnopt-opt %s --convert-tosa-to-nn=explain --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @ignores_nan
// CHECK-NOT: nn.
!t = tensor<1x4x4x2xf32>
func.func @ignores_nan(%x: tensor<1x4x4x2xf32>, %y: tensor<1x4x4x2xf32>) -> (!t, !t, tensor<1x3x3x2xf32>, tensor<1x4x4x1xf32>) {
  // expected-remark @+1 {{tosa.clamp not converted: it ignores NaN}}
  %0 = tosa.clamp %x {min_val = 0.0 : f32, max_val = 6.0 : f32, nan_mode = "IGNORE"} : (!t) -> !t
  // expected-remark @+1 {{it ignores NaN}}
  %1 = tosa.maximum %x, %y {nan_mode = "IGNORE"} : (!t, !t) -> !t
  // expected-remark @+1 {{it ignores NaN}}
  %2 = tosa.max_pool2d %x {kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, nan_mode = "IGNORE"} : (!t) -> tensor<1x3x3x2xf32>
  // expected-remark @+1 {{it ignores NaN}}
  %3 = tosa.reduce_min %x {axis = 3 : i32, nan_mode = "IGNORE"} : (!t) -> tensor<1x4x4x1xf32>
  return %0, %1, %2, %3 : !t, !t, tensor<1x3x3x2xf32>, tensor<1x4x4x1xf32>
}

// -----

// CHECK-LABEL: @resize
// CHECK: nn.resize<linear> %arg0 sizes = [-1, 6, 7, -1] steps = [1, 2, 1, 1] offsets = [0, -1, 0, 0] divisors = [1, 4, 2, 1]
// CHECK: nn.resize<round_half_up>
!t = tensor<1x6x7x2xf32>
func.func @resize(%x: tensor<1x3x4x2xf32>) -> (!t, !t) {
  %scale = tosa.const_shape {values = dense<[4, 2, 2, 1]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<[-1, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<[1, 0]> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = tosa.resize %x, %scale, %offset, %border {mode = "BILINEAR"} : (tensor<1x3x4x2xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> !t
  %1 = tosa.resize %x, %scale, %offset, %border {mode = "NEAREST_NEIGHBOR"} : (tensor<1x3x4x2xf32>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> !t
  return %0, %1 : !t, !t
}

// -----

// CHECK-LABEL: @quantised
// CHECK-NOT: nn.
func.func @quantised(%x: tensor<1x4x4x2xi8>, %w: tensor<3x2x2x2xi8>, %b: tensor<3xi32>) -> tensor<1x3x3x3xi8> {
  %zp = "tosa.const"() <{values = dense<3> : tensor<1xi8>}> : () -> tensor<1xi8>
  %none = "tosa.const"() <{values = dense<0> : tensor<1xi32>}> : () -> tensor<1xi32>
  %factor = "tosa.const"() <{values = dense<1073741824> : tensor<1xi32>}> : () -> tensor<1xi32>
  %shift = "tosa.const"() <{values = dense<32> : tensor<1xi8>}> : () -> tensor<1xi8>
  // expected-remark @+1 {{it is quantised}}
  %0 = tosa.conv2d %x, %w, %b, %zp, %zp {acc_type = i32, dilation = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
    : (tensor<1x4x4x2xi8>, tensor<3x2x2x2xi8>, tensor<3xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x3x3x3xi32>
  // expected-remark @+1 {{nn has no such op}}
  %1 = tosa.rescale %0, %factor, %shift, %none, %zp {scale32 = true, rounding_mode = "SINGLE_ROUND", per_channel = false, input_unsigned = false, output_unsigned = false}
    : (tensor<1x3x3x3xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>) -> tensor<1x3x3x3xi8>
  return %1 : tensor<1x3x3x3xi8>
}
