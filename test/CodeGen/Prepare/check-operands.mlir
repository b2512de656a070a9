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

// -----

// CHECK-LABEL: @dynamic_sizes
// CHECK:         cf.assert {{.*}}dim('arg0', 0) must equal dim('arg1', 0)"
// CHECK:         linalg.exp
// CHECK-COUNT-2: cf.assert
// CHECK:         tensor.extract_slice
func.func @dynamic_sizes(%x: tensor<?xf32>, %y: tensor<?xf32>, %n: index) -> tensor<?xf32> {
  %0 = linalg.exp ins(%x : tensor<?xf32>) outs(%y : tensor<?xf32>) -> tensor<?xf32>
  %1 = tensor.extract_slice %0[1] [%n] [1] : tensor<?xf32> to tensor<?xf32>
  return %1 : tensor<?xf32>
}

// -----

// CHECK-LABEL: @divisor_is_a_positive_size
// CHECK-NOT:     cf.assert
func.func @divisor_is_a_positive_size(%x: tensor<?xf32>, %n: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = tensor.dim %x, %c0 : tensor<?xf32>
  %1 = arith.addi %0, %c1 : index
  %2 = arith.divui %n, %1 : index
  return %2 : index
}

// -----

// CHECK-LABEL: func.func @empty_in_a_branch
// CHECK:         scf.if
// CHECK-NEXT:      %[[NEVER:.*]] = arith.constant false
// CHECK-NEXT:      cf.assert %[[NEVER]], "an index is out of range for an empty tensor"
// CHECK-NOT:       tensor.extract
// CHECK:         else
// CHECK:           tensor.extract %arg1
func.func @empty_in_a_branch(%none: tensor<0xf32>, %x: tensor<4xf32>, %i: index, %c: i1) -> f32 {
  %0 = scf.if %c -> f32 {
    %1 = tensor.extract %none[%i] : tensor<0xf32>
    scf.yield %1 : f32
  } else {
    %1 = tensor.extract %x[%i] : tensor<4xf32>
    scf.yield %1 : f32
  }
  return %0 : f32
}
