// RUN: nnopt-opt %s --convert-tosa-to-nn --split-input-file | FileCheck %s --implicit-check-not=tosa.

// CHECK-LABEL: @limits
// CHECK: nn.relu %arg0
// CHECK: nn.clip %arg0 low = 0.0{{.*}} high = 6.0
// CHECK: nn.clip %arg0 low = 0.0{{.*}} high = 3.40282347E+38
!t = tensor<4x8xf32>
func.func @limits(%x: tensor<4x8xf32>) -> (!t, !t, !t) {
  %zero = "tosa.const"() <{values = dense<0.0> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %six = "tosa.const"() <{values = dense<6.0> : tensor<1x1xf32>}> : () -> tensor<1x1xf32>
  %0 = tosa.maximum %x, %zero : (!t, tensor<1x1xf32>) -> !t
  %1 = tosa.minimum %six, %0 : (tensor<1x1xf32>, !t) -> !t
  %2 = tosa.clamp %x {min_val = 0.0 : f32, max_val = 3.40282347E+38 : f32} : (!t) -> !t
  return %0, %1, %2 : !t, !t, !t
}

// -----

// CHECK-LABEL: @arithmetic
// CHECK: nn.sigmoid
// CHECK: nn.sub {{.*}} (tensor<?x8xf32>, tensor<1x8xf32>)
// CHECK: nn.neg
// CHECK: nn.compare<gt>
// CHECK: nn.select
// CHECK: nn.mul
!t = tensor<?x8xf32>
func.func @arithmetic(%x: tensor<?x8xf32>, %y: tensor<1x8xf32>) -> (!t, !t, !t) {
  %z = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %shift = "tosa.const"() <{values = dense<0> : tensor<1xi8>}> : () -> tensor<1xi8>
  %0 = tosa.sigmoid %x : (!t) -> !t
  %1 = tosa.sub %0, %y : (!t, tensor<1x8xf32>) -> !t
  %2 = tosa.negate %y, %z, %z : (tensor<1x8xf32>, tensor<1xf32>, tensor<1xf32>) -> tensor<1x8xf32>
  %3 = tosa.greater %x, %y : (!t, tensor<1x8xf32>) -> tensor<?x8xi1>
  %4 = tosa.select %3, %y, %2 : (tensor<?x8xi1>, tensor<1x8xf32>, tensor<1x8xf32>) -> !t
  %5 = tosa.mul %x, %x, %shift : (!t, !t, tensor<1xi8>) -> !t
  return %1, %4, %5 : !t, !t, !t
}

// -----

// CHECK-LABEL: @movement
// CHECK: nn.transpose %arg0 by [1, 0]
// CHECK: nn.reshape %{{.*}} to [3, 1, 4]
// CHECK: nn.broadcast %{{.*}} to [-1, 2, -1]
// CHECK: nn.slice %{{.*}} starts = [0, 0, 3] sizes = [-1, -1, 4] steps = [1, 1, -1]
// CHECK: nn.concat {{.*}} axis = 1
// CHECK: nn.pad %{{.*}} low = [1, 0, 0] high = [0, 0, 2] value(-7 : i32)
// CHECK: nn.cast %{{.*}} to f32
func.func @movement(%x: tensor<2x6xi32>) -> tensor<4x3x6xf32> {
  %shape = tosa.const_shape {values = dense<[3, 1, -1]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %multiples = tosa.const_shape {values = dense<[1, 2, 1]> : tensor<3xindex>} : () -> !tosa.shape<3>
  %amounts = tosa.const_shape {values = dense<[1, 0, 0, 0, 0, 2]> : tensor<6xindex>} : () -> !tosa.shape<6>
  %value = "tosa.const"() <{values = dense<-7> : tensor<1xi32>}> : () -> tensor<1xi32>
  %0 = tosa.transpose %x {perms = array<i32: 1, 0>} : (tensor<2x6xi32>) -> tensor<6x2xi32>
  %1 = tosa.reshape %0, %shape : (tensor<6x2xi32>, !tosa.shape<3>) -> tensor<3x1x4xi32>
  %2 = tosa.tile %1, %multiples : (tensor<3x1x4xi32>, !tosa.shape<3>) -> tensor<3x2x4xi32>
  %3 = tosa.reverse %2 {axis = 2 : i32} : (tensor<3x2x4xi32>) -> tensor<3x2x4xi32>
  %4 = tosa.concat %1, %3 {axis = 1 : i32} : (tensor<3x1x4xi32>, tensor<3x2x4xi32>) -> tensor<3x3x4xi32>
  %5 = tosa.pad %4, %amounts, %value : (tensor<3x3x4xi32>, !tosa.shape<6>, tensor<1xi32>) -> tensor<4x3x6xi32>
  %6 = tosa.cast %5 : (tensor<4x3x6xi32>) -> tensor<4x3x6xf32>
  return %6 : tensor<4x3x6xf32>
}
