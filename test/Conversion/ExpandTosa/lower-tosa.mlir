// RUN: nnopt-opt %s --nn-lower-tosa --split-input-file --verify-diagnostics | FileCheck %s --implicit-check-not=tosa.

// CHECK-LABEL: func.func @lowered
// CHECK:         linalg.generic
// CHECK:           math.absf
func.func @lowered(%x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = tosa.abs %x : (tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

// Without TOSA, nothing is canonicalised.
// CHECK-LABEL: func.func @untouched
// CHECK:         arith.subi
func.func @untouched(%x: i32) -> i32 {
  %0 = arith.subi %x, %x : i32
  return %0 : i32
}

// -----

func.func @unsigned(%x: tensor<4xui8>) -> tensor<4xui8> {
  // expected-error @+1 {{cannot run on 'tensor<4xui8>'; expected signless integers}}
  %0 = tosa.maximum %x, %x : (tensor<4xui8>, tensor<4xui8>) -> tensor<4xui8>
  return %0 : tensor<4xui8>
}

// -----

func.func @dynamic(%x: tensor<?xf32>) -> tensor<?xf32> {
  // expected-error @+1 {{expected a static shape}}
  %0 = tosa.abs %x : (tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
