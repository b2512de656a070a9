// RUN: nnopt-opt %s --nn-expand-tosa --split-input-file | FileCheck %s --implicit-check-not=tosa.

// CHECK-LABEL: @negation_saturates
// CHECK:         arith.subi
// CHECK:         arith.maxsi
// CHECK:         arith.minsi
// CHECK:         arith.trunci {{.*}} : i32 to i16
func.func @negation_saturates(%x: tensor<4xi16>) -> tensor<4xi16> {
  %z = "tosa.const"() {values = dense<0> : tensor<1xi16>} : () -> tensor<1xi16>
  %0 = tosa.negate %x, %z, %z : (tensor<4xi16>, tensor<1xi16>, tensor<1xi16>) -> tensor<4xi16>
  return %0 : tensor<4xi16>
}

// -----

// CHECK-LABEL: @variable_shift
// CHECK:         tensor.extract %arg1
// CHECK:         arith.muli {{.*}} : i64
// CHECK:         arith.shrsi
func.func @variable_shift(%x: tensor<4xi32>, %shift: tensor<1xi8>) -> tensor<4xi32> {
  %0 = tosa.mul %x, %x, %shift : (tensor<4xi32>, tensor<4xi32>, tensor<1xi8>) -> tensor<4xi32>
  return %0 : tensor<4xi32>
}

// -----

// CHECK-LABEL: @inverses_are_not_folded
// CHECK:         math.log
// CHECK:         math.exp
// CHECK:         arith.truncf {{.*}} : f32 to bf16
func.func @inverses_are_not_folded(%x: tensor<4xf16>) -> tensor<4xbf16> {
  %0 = tosa.log %x : (tensor<4xf16>) -> tensor<4xf16>
  %1 = tosa.exp %0 : (tensor<4xf16>) -> tensor<4xf16>
  %2 = tosa.cast %1 : (tensor<4xf16>) -> tensor<4xbf16>
  return %2 : tensor<4xbf16>
}

// -----

// CHECK-LABEL: @select_broadcasts
// CHECK:         arith.select
func.func @select_broadcasts(%test: tensor<2x3xi1>, %x: tensor<1x3xi32>) -> tensor<2x3xi32> {
  %0 = tosa.select %test, %x, %x : (tensor<2x3xi1>, tensor<1x3xi32>, tensor<1x3xi32>) -> tensor<2x3xi32>
  return %0 : tensor<2x3xi32>
}
