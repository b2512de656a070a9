// RUN: nnopt-opt %s --nn-propagate-shapes --split-input-file | FileCheck %s

!open = tensor<?xf32>

// The size must pass from nn to linalg and back.
// CHECK-LABEL: func.func @alternating(%arg0: tensor<4xf32>) -> tensor<4xf32>
// CHECK-NOT:     ?
// CHECK:         return
func.func @alternating(%x: tensor<4xf32>) -> !open {
  %0 = nn.relu %x : (tensor<4xf32>) -> !open
  %1 = linalg.exp ins(%0 : !open) outs(%0 : !open) -> !open
  %2 = nn.tanh %1 : (!open) -> !open
  return %2 : !open
}

// -----

// CHECK-LABEL: func.func @unknown
// CHECK-NEXT:    nn.relu {{.*}}tensor<?xf32>
func.func @unknown(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = nn.relu %x : (tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

// With no size to find, nothing is canonicalised.
// CHECK-LABEL: func.func @static
// CHECK-NEXT:    arith.subi
func.func @static(%x: i32) -> i32 {
  %0 = arith.subi %x, %x : i32
  return %0 : i32
}
