// RUN: nnopt-opt %s --nn-check-operands --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func.func @index
// CHECK-DAG:     %[[FIRST:.*]] = arith.constant 0
// CHECK-DAG:     %[[LAST:.*]] = arith.constant 3
// CHECK:         %[[INSIDE:.*]] = arith.cmpi ule, %arg1, %[[LAST]]
// CHECK-NEXT:    cf.assert %[[INSIDE]], "an index is out of range for axis 0 of size 4"
// CHECK-NEXT:    %[[SAFE:.*]] = arith.select %[[INSIDE]], %arg1, %[[FIRST]]
// CHECK-NEXT:    tensor.extract %arg0[%[[SAFE]]]
func.func @index(%x: tensor<4xf32>, %i: index) -> f32 {
  %0 = tensor.extract %x[%i] : tensor<4xf32>
  return %0 : f32
}

// CHECK-LABEL: func.func @divisor
// CHECK:         cf.assert %[[NONZERO:.*]], "an integer is divided by zero"
// CHECK:         %[[SAFE:.*]] = arith.select %[[NONZERO]], %arg1
// CHECK-NEXT:    arith.divui %arg0, %[[SAFE]]
func.func @divisor(%x: i32, %y: i32) -> i32 {
  %0 = arith.divui %x, %y : i32
  return %0 : i32
}

// CHECK-LABEL: func.func @known_to_be_safe
// CHECK-NOT:     cf.assert
// CHECK:         return
func.func @known_to_be_safe(%x: tensor<4xi32>) -> i32 {
  %last = arith.constant 3 : index
  %two = arith.constant 2 : i32
  %0 = tensor.extract %x[%last] : tensor<4xi32>
  %1 = arith.divsi %0, %two : i32
  return %1 : i32
}

// -----

func.func @slice_never_fits(%x: tensor<4xf32>, %i: index) -> tensor<3xf32> {
  // expected-error @+1 {{an index is out of range for axis 0 of size 4}}
  %0 = tensor.extract_slice %x[%i] [3] [2] : tensor<4xf32> to tensor<3xf32>
  return %0 : tensor<3xf32>
}
