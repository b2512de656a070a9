// RUN: nnopt-opt %s --nn-remove-identities | FileCheck %s

// CHECK-LABEL: func.func @filling(
// CHECK:         %[[FULL:.*]] = nn.broadcast %arg2
// CHECK:         nn.sub %arg2, %arg0
// CHECK:         nn.add %arg1, %[[FULL]]
// CHECK:         nn.mul %[[FULL]], %[[FULL]]
func.func @filling(%x: tensor<?x4xf32>, %row: tensor<4xf32>, %fill: tensor<f32>)
    -> (tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>) {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %x, %c0 : tensor<?x4xf32>
  %full = nn.broadcast %fill to [%rows, 4] : (tensor<f32>) -> tensor<?x4xf32>
  %0 = nn.sub %full, %x : tensor<?x4xf32>
  %1 = nn.add %row, %full : (tensor<4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
  %2 = nn.mul %full, %full : tensor<?x4xf32>
  return %0, %1, %2 : tensor<?x4xf32>, tensor<?x4xf32>, tensor<?x4xf32>
}
