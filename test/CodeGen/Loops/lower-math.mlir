// RUN: nnopt-opt %s --nn-lower-math | FileCheck %s --check-prefixes=CHECK,FAST
// RUN: nnopt-opt %s --nn-lower-math=approximate=false | FileCheck %s --check-prefixes=CHECK,EXACT

// CHECK-LABEL: func.func @near_zero
// CHECK:         call @expm1f
// CHECK:         call @log1pf
func.func @near_zero(%x: f32) -> f32 {
  %0 = math.expm1 %x : f32
  %1 = math.log1p %0 : f32
  return %1 : f32
}

// CHECK-LABEL: func.func @tanh
// FAST-NOT:      math.tanh {{.*}} : f32
// EXACT:         math.tanh {{.*}} : f32
// CHECK:         math.tanh {{.*}} : f64
func.func @tanh(%x: f32, %y: f64) -> (f32, f64) {
  %0 = math.tanh %x : f32
  %1 = math.tanh %y : f64
  return %0, %1 : f32, f64
}

// CHECK-LABEL: func.func @powers
// FAST-COUNT-2:  arith.mulf
// EXACT:         math.powf
// CHECK-NEXT:    math.powf
func.func @powers(%x: f32) -> (f32, f32) {
  %three = arith.constant 3.0 : f32
  %other = arith.constant 2.5 : f32
  %0 = math.powf %x, %three : f32
  %1 = math.powf %x, %other : f32
  return %0, %1 : f32, f32
}
