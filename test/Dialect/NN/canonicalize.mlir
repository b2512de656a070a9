// RUN: nnopt-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @inverse_transposes(
// CHECK-NEXT: return %arg0
func.func @inverse_transposes(%a: tensor<2x3x?xf32>) -> tensor<2x3x?xf32> {
  %0 = nn.transpose %a by [1, 2, 0] : (tensor<2x3x?xf32>) -> tensor<3x?x2xf32>
  %1 = nn.transpose %0 by [2, 0, 1] : (tensor<3x?x2xf32>) -> tensor<2x3x?xf32>
  return %1 : tensor<2x3x?xf32>
}

// CHECK-LABEL: @composed_transposes(
// CHECK-NEXT: %[[T:.*]] = nn.transpose %arg0 by [2, 1, 0]
// CHECK-NEXT: return %[[T]]
func.func @composed_transposes(%a: tensor<2x3x4xf32>) -> tensor<4x3x2xf32> {
  %0 = nn.transpose %a by [1, 2, 0] : (tensor<2x3x4xf32>) -> tensor<3x4x2xf32>
  %1 = nn.transpose %0 by [1, 0, 2] : (tensor<3x4x2xf32>) -> tensor<4x3x2xf32>
  return %1 : tensor<4x3x2xf32>
}

// One op has to stay, to change the type.
// CHECK-LABEL: @inverse_transposes_that_refine(
// CHECK-NEXT: nn.transpose %arg0 by [0, 1] : (tensor<?x3xf32>) -> tensor<2x3xf32>
func.func @inverse_transposes_that_refine(%a: tensor<?x3xf32>) -> tensor<2x3xf32> {
  %0 = nn.transpose %a by [1, 0] : (tensor<?x3xf32>) -> tensor<3x?xf32>
  %1 = nn.transpose %0 by [1, 0] : (tensor<3x?xf32>) -> tensor<2x3xf32>
  return %1 : tensor<2x3xf32>
}

// `d0` refers to the first reshape's result, so it becomes a number.
// CHECK-LABEL: @static_reshapes(
// CHECK-NEXT: %[[R:.*]] = nn.reshape %arg0 to [6, 2, 2]
// CHECK-NEXT: return %[[R]]
func.func @static_reshapes(%a: tensor<2x3x4xf32>) -> tensor<6x2x2xf32> {
  %0 = nn.reshape %a to [6, 4] : (tensor<2x3x4xf32>) -> tensor<6x4xf32>
  %1 = nn.reshape %0 to [d0, 2, -1] : (tensor<6x4xf32>) -> tensor<6x2x2xf32>
  return %1 : tensor<6x2x2xf32>
}

// CHECK-LABEL: @dynamic_reshapes_stay(
// CHECK-NEXT: %[[R:.*]] = nn.reshape %arg0 to [-1, 4]
// CHECK-NEXT: nn.reshape %[[R]] to [d0, 2, 2]
func.func @dynamic_reshapes_stay(%a: tensor<?x3x4xf32>) -> tensor<?x2x2xf32> {
  %0 = nn.reshape %a to [-1, 4] : (tensor<?x3x4xf32>) -> tensor<?x4xf32>
  %1 = nn.reshape %0 to [d0, 2, 2] : (tensor<?x4xf32>) -> tensor<?x2x2xf32>
  return %1 : tensor<?x2x2xf32>
}

// CHECK-LABEL: @equal_constants_and_dead_ops(
// CHECK-NEXT: %[[C:.*]] = nn.constant dense<1> : tensor<2xi32>
// CHECK-NEXT: return %[[C]], %[[C]]
func.func @equal_constants_and_dead_ops() -> (tensor<2xi32>, tensor<2xi32>) {
  %0 = nn.constant dense<1> : tensor<2xi32>
  %1 = nn.constant dense<1> : tensor<2xi32>
  %2 = nn.add %0, %1 : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  return %0, %1 : tensor<2xi32>, tensor<2xi32>
}

// CHECK-LABEL: @disagreeing_shapes_stay(
// CHECK-COUNT-2: nn.reshape
// CHECK-COUNT-2: nn.transpose
func.func @disagreeing_shapes_stay(%a: tensor<2x3xf32>) -> (tensor<8xf32>, tensor<4x4xf32>) {
  %0 = nn.reshape %a to [6] : (tensor<2x3xf32>) -> tensor<?xf32>
  %1 = nn.reshape %0 to [8] : (tensor<?xf32>) -> tensor<8xf32>
  %2 = nn.transpose %a by [1, 0] : (tensor<2x3xf32>) -> tensor<?x?xf32>
  %3 = nn.transpose %2 by [1, 0] : (tensor<?x?xf32>) -> tensor<4x4xf32>
  return %1, %3 : tensor<8xf32>, tensor<4x4xf32>
}

// CHECK-LABEL: module @cycles_stay
// CHECK-NEXT: nn.reshape
// CHECK-NEXT: nn.transpose
module @cycles_stay {
  %0 = nn.reshape %0 to [4] : (tensor<4xf32>) -> tensor<4xf32>
  %1 = nn.transpose %1 by [0] : (tensor<4xf32>) -> tensor<4xf32>
  func.call @use(%0, %1) : (tensor<4xf32>, tensor<4xf32>) -> ()
  func.func private @use(tensor<4xf32>, tensor<4xf32>)
}
