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

// -----

// CHECK-LABEL: @unsigned
// CHECK:         arith.maxui
// CHECK:         tensor.concat
// CHECK:         tensor.extract_slice %{{.*}}[1] [4] [1]
func.func @unsigned(%x: tensor<4xui8>) -> tensor<4xui8> {
  %start = tosa.const_shape {values = dense<1> : tensor<1xindex>} : () -> !tosa.shape<1>
  %size = tosa.const_shape {values = dense<4> : tensor<1xindex>} : () -> !tosa.shape<1>
  %0 = tosa.clamp %x {min_val = 3 : ui8, max_val = 200 : ui8} : (tensor<4xui8>) -> tensor<4xui8>
  %1 = tosa.concat %0, %x {axis = 0 : i32} : (tensor<4xui8>, tensor<4xui8>) -> tensor<8xui8>
  %2 = tosa.slice %1, %start, %size : (tensor<8xui8>, !tosa.shape<1>, !tosa.shape<1>) -> tensor<4xui8>
  return %2 : tensor<4xui8>
}
