// RUN: nnopt-opt %s --nn-expand-tosa | FileCheck %s --implicit-check-not=linalg. --implicit-check-not=arith.

// CHECK-LABEL: @mlir_is_right
!i = tensor<1x2x2x1xi8>
!f = tensor<1xf32>
func.func @mlir_is_right(%i: tensor<1x2x2x1xi8>, %f: tensor<1xf32>, %test: tensor<1xi1>) {
  %0 = tosa.max_pool2d %i {kernel = array<i64: 1, 1>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>} : (!i) -> !i
  %1 = tosa.reduce_max %i {axis = 0 : i32} : (!i) -> !i
  %2 = tosa.reduce_sum %f {axis = 0 : i32} : (!f) -> !f
  %3 = tosa.negate %f, %f, %f : (!f, !f, !f) -> !f
  %4 = tosa.select %test, %f, %f : (tensor<1xi1>, !f, !f) -> !f
  %5 = tosa.add %f, %f : (!f, !f) -> !f
  %6 = tosa.clamp %i {min_val = 3 : i8, max_val = 100 : i8} : (!i) -> !i
  return
}

// CHECK-LABEL: @other_types
!q = tensor<4x!quant.uniform<i8:f32, 0.5>>
func.func @other_types(%dynamic: tensor<?xf32>, %unranked: tensor<*xf32>, %q: !q, %u: tensor<4xui8>, %small: tensor<4xf8E5M2>) {
  %0 = tosa.exp %dynamic : (tensor<?xf32>) -> tensor<?xf32>
  %1 = tosa.exp %unranked : (tensor<*xf32>) -> tensor<*xf32>
  %2 = tosa.cast %q : (!q) -> tensor<4xf32>
  %3 = tosa.argmax %u {axis = 0 : i32} : (tensor<4xui8>) -> tensor<i32>
  %4 = tosa.cast %small : (tensor<4xf8E5M2>) -> tensor<4xf32>
  return
}
