// RUN: nnopt-opt %s --nn-decompose-linalg --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: func.func @tensors
// CHECK-NOT:     linalg.{{pack|unpack|softmax}}
// CHECK:         tensor.expand_shape
// CHECK:         tensor.collapse_shape
// CHECK:         math.exp
// CHECK-NOT:     linalg.{{pack|unpack|softmax}}
// CHECK:         return
func.func @tensors(%x: tensor<4x8xf32>, %tiles: tensor<2x8x2xf32>) -> tensor<4x8xf32> {
  %0 = linalg.pack %x inner_dims_pos = [0] inner_tiles = [2] into %tiles : tensor<4x8xf32> -> tensor<2x8x2xf32>
  %1 = linalg.unpack %0 inner_dims_pos = [0] inner_tiles = [2] into %x : tensor<2x8x2xf32> -> tensor<4x8xf32>
  %2 = linalg.softmax dimension(1) ins(%1 : tensor<4x8xf32>) outs(%x : tensor<4x8xf32>) -> tensor<4x8xf32>
  return %2 : tensor<4x8xf32>
}

// CHECK-LABEL: func.func @buffers
// CHECK-NEXT:    linalg.softmax
func.func @buffers(%x: memref<4x8xf32>, %y: memref<4x8xf32>) {
  linalg.softmax dimension(1) ins(%x : memref<4x8xf32>) outs(%y : memref<4x8xf32>)
  return
}

// -----

func.func @dynamic_tiles(%x: tensor<4xf32>, %tiles: tensor<?x?xf32>, %size: index) -> tensor<?x?xf32> {
  // expected-error @+1 {{'linalg.pack' op has no lowering}}
  %0 = linalg.pack %x inner_dims_pos = [0] inner_tiles = [%size] into %tiles : tensor<4xf32> -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}
