// RUN: nnopt-opt %s --nn-fold-constants --nn-move-transposes | FileCheck %s

// Halves go to the even integer, and the rest saturates.
// CHECK-LABEL: @quantize_constant
// CHECK: nn.constant dense<[1, 3, 3, 7, -8, -8]> : tensor<6xi8>
func.func @quantize_constant() -> tensor<6xi8> {
  %x = nn.constant dense<[1.0, 3.0, 5.0, 99.0, -99.0, 0x7FC00000]> : tensor<6xf32>
  %s = nn.constant dense<2.0> : tensor<f32>
  %z = nn.constant dense<1> : tensor<i8>
  %0 = nn.quantize %x, %s, %z to i8 bits = 4
    : (tensor<6xf32>, tensor<f32>, tensor<i8>) -> tensor<6xi8>
  return %0 : tensor<6xi8>
}

// CHECK-LABEL: @bias
// CHECK: nn.constant dense<[1.500000e+00, -8.000000e+00]> : tensor<2xf32>
func.func @bias() -> tensor<2xf32> {
  %x = nn.constant dense<[3, -4]> : tensor<2xi32>
  %s = nn.constant dense<[0.5, 2.0]> : tensor<2xf32>
  %0 = nn.dequantize %x, %s axis = 0 : (tensor<2xi32>, tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: @weights_stay
// CHECK: nn.unpack %{{.*}} bits = 4 size = 3 : (tensor<2x2xui8>) -> tensor<2x3xui8>
// CHECK: nn.dequantize %{{.*}}, %{{.*}} : (tensor<2x3xui8>, tensor<f32>) -> tensor<2x3xf32>
// CHECK: nn.dequantize %{{.*}}, %{{.*}} : (tensor<2x2xui8>, tensor<f32>) -> tensor<2x2xf32>
func.func @weights_stay() -> (tensor<2x3xf32>, tensor<2x2xf32>) {
  %w = nn.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xui8>
  %s = nn.constant dense<0.5> : tensor<f32>
  %0 = nn.unpack %w bits = 4 size = 3 : (tensor<2x2xui8>) -> tensor<2x3xui8>
  %1 = nn.dequantize %0, %s : (tensor<2x3xui8>, tensor<f32>) -> tensor<2x3xf32>
  %2 = nn.dequantize %w, %s : (tensor<2x2xui8>, tensor<f32>) -> tensor<2x2xf32>
  return %1, %2 : tensor<2x3xf32>, tensor<2x2xf32>
}

// CHECK-LABEL: @transposes_cancel
// CHECK-NOT: nn.transpose
// CHECK: nn.quantize %arg0, %arg1 to i8 axis = 1
// CHECK: nn.dequantize %{{.*}}, %arg1 axis = 1
// CHECK: nn.dynamic_quantize
// CHECK-NOT: nn.transpose
func.func @transposes_cancel(%x: tensor<4x3xf32>, %s: tensor<3xf32>) -> tensor<4x3xui8> {
  %0 = nn.transpose %x by [1, 0] : (tensor<4x3xf32>) -> tensor<3x4xf32>
  %1 = nn.quantize %0, %s to i8 axis = 0 : (tensor<3x4xf32>, tensor<3xf32>) -> tensor<3x4xi8>
  %2 = nn.dequantize %1, %s axis = 0 : (tensor<3x4xi8>, tensor<3xf32>) -> tensor<3x4xf32>
  %q, %scale, %zero = nn.dynamic_quantize %2
    : (tensor<3x4xf32>) -> (tensor<3x4xui8>, tensor<f32>, tensor<ui8>)
  %3 = nn.transpose %q by [1, 0] : (tensor<3x4xui8>) -> tensor<4x3xui8>
  return %3 : tensor<4x3xui8>
}

// The scales of blocks are transposed with the data.
// CHECK-LABEL: @blocks_follow
// CHECK: %[[S:.*]] = nn.transpose %arg1
// CHECK: %[[Y:.*]] = nn.dequantize %arg0, %[[S]] axis = 0 block = 4
// CHECK: return %[[Y]]
func.func @blocks_follow(%x: tensor<7x3xi8>, %s: tensor<3x2xf32>) -> tensor<7x3xf32> {
  %0 = nn.transpose %x by [1, 0] : (tensor<7x3xi8>) -> tensor<3x7xi8>
  %1 = nn.dequantize %0, %s axis = 1 block = 4
    : (tensor<3x7xi8>, tensor<3x2xf32>) -> tensor<3x7xf32>
  %2 = nn.transpose %1 by [1, 0] : (tensor<3x7xf32>) -> tensor<7x3xf32>
  return %2 : tensor<7x3xf32>
}
