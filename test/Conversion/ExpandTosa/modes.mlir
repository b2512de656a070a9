// MLIR 22 spells these modes without quotes.
// REQUIRES: mlir-21
// RUN: nnopt-opt %s --nn-expand-tosa --split-input-file | FileCheck %s --implicit-check-not=tosa.

// CHECK-LABEL: @negative_offset
// CHECK-COUNT-2: arith.floordivsi
// CHECK-COUNT-4: tensor.extract
func.func @negative_offset(%x: tensor<1x2x2x1xi8>) -> tensor<1x4x4x1xi32> {
  %scale = tosa.const_shape {values = dense<[4, 2, 4, 2]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %offset = tosa.const_shape {values = dense<-1> : tensor<2xindex>} : () -> !tosa.shape<2>
  %border = tosa.const_shape {values = dense<1> : tensor<2xindex>} : () -> !tosa.shape<2>
  %0 = tosa.resize %x, %scale, %offset, %border {mode = "BILINEAR"} : (tensor<1x2x2x1xi8>, !tosa.shape<4>, !tosa.shape<2>, !tosa.shape<2>) -> tensor<1x4x4x1xi32>
  return %0 : tensor<1x4x4x1xi32>
}

// -----

// CHECK-LABEL: @ignores_nan
// CHECK:         arith.constant 0x7FC00000 : f32
// CHECK:         arith.maxnumf
// CHECK:         arith.minsi
func.func @ignores_nan(%x: tensor<2x4xf32>) -> tensor<2xi32> {
  %0 = tosa.argmax %x {axis = 1 : i32, nan_mode = "IGNORE"} : (tensor<2x4xf32>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}

// -----

// CHECK-LABEL: @rescale_by_inputs
// CHECK:         linalg.generic {{.*}} ins(%arg0, %arg1, %arg2 :
// CHECK:           arith.extui {{.*}} : i8 to i64
func.func @rescale_by_inputs(%x: tensor<2x3xi8>, %m: tensor<3xi16>, %s: tensor<3xi8>, %z: tensor<1xi8>) -> tensor<2x3xi8> {
  %0 = tosa.rescale %x, %m, %s, %z, %z {scale32 = false, per_channel = true, rounding_mode = "INEXACT_ROUND", input_unsigned = true, output_unsigned = false}
    : (tensor<2x3xi8>, tensor<3xi16>, tensor<3xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<2x3xi8>
  return %0 : tensor<2x3xi8>
}
