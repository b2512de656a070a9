// RUN: nnopt-opt %s --nn-simplify-quantization --split-input-file | FileCheck %s
// RUN: nnopt-opt %s --nn-simplify-quantization=explain --split-input-file -o /dev/null 2>&1 \
// RUN:   | FileCheck %s --check-prefix=WHY

// Signed columns become unsigned rows, and the shift becomes their zero point.
// CHECK-LABEL: @signed_columns
// CHECK-DAG: %[[BYTES:.+]] = nn.constant dense<{{\[\[}}185], [122]]> : tensor<2x1xui8>
// CHECK-DAG: %[[SCALES:.+]] = nn.constant dense<{{\[\[}}2.0{{.*}}], [3.0{{.*}}]]> : tensor<2x1xf32>
// CHECK-DAG: %[[ZERO:.+]] = nn.constant dense<8> : tensor<ui8>
// CHECK-DAG: %[[INTEGERS:.+]] = nn.unpack %[[BYTES]] bits = 4 size = 2
// CHECK: %[[WEIGHTS:.+]] = nn.dequantize %[[INTEGERS]], %[[SCALES]], %[[ZERO]] axis = 1 block = 2
// CHECK: nn.matmul %arg0, %[[WEIGHTS]] transpose_rhs
func.func @signed_columns(%x: tensor<3x2xf32>) -> tensor<3x2xf32> {
  // The rows are (1, 2) and (3, -1).
  %bytes = nn.constant dense<[[33], [-13]]> : tensor<2x1xi8>
  %scales = nn.constant dense<[2.0, 3.0]> : tensor<2xf32>
  %0 = nn.unpack %bytes bits = 4 size = 2 : (tensor<2x1xi8>) -> tensor<2x2xi8>
  %1 = nn.dequantize %0, %scales axis = 1 : (tensor<2x2xi8>, tensor<2xf32>) -> tensor<2x2xf32>
  %2 = nn.matmul %x, %1 : (tensor<3x2xf32>, tensor<2x2xf32>) -> tensor<3x2xf32>
  return %2 : tensor<3x2xf32>
}

// -----

// CHECK-LABEL: @tied_table
// CHECK-NOT: nn.transpose
// CHECK: %[[WEIGHTS:.+]] = nn.dequantize {{.*}} -> tensor<5x32xf32>
// CHECK: %[[BYTES:.+]] = nn.gather {{.*}} -> tensor<?x7x16xui8>
// CHECK: %[[INTEGERS:.+]] = nn.unpack %[[BYTES]]
// CHECK: %[[SCALES:.+]] = nn.gather {{.*}} -> tensor<?x7x2xf32>
// CHECK: %[[ROWS:.+]] = nn.dequantize %[[INTEGERS]], %[[SCALES]] axis = 2 block = 16
// CHECK: nn.matmul %[[ROWS]], %[[WEIGHTS]] transpose_rhs
func.func @tied_table(%ids: tensor<?x7xi64>) -> tensor<?x7x5xf32> {
  %bytes = nn.constant dense<33> : tensor<5x16xui8>
  %scales = nn.constant dense<2.0> : tensor<5x2xf32>
  %0 = nn.unpack %bytes bits = 4 size = 32 : (tensor<5x16xui8>) -> tensor<5x32xui8>
  %1 = nn.dequantize %0, %scales axis = 1 block = 16
    : (tensor<5x32xui8>, tensor<5x2xf32>) -> tensor<5x32xf32>
  %2 = nn.gather %1, %ids axis = 0 : (tensor<5x32xf32>, tensor<?x7xi64>) -> tensor<?x7x32xf32>
  %3 = nn.transpose %1 by [1, 0] : (tensor<5x32xf32>) -> tensor<32x5xf32>
  %4 = nn.matmul %2, %3 : (tensor<?x7x32xf32>, tensor<32x5xf32>) -> tensor<?x7x5xf32>
  return %4 : tensor<?x7x5xf32>
}

// -----

// WHY: gets its weights as floats: their scales are neither by column nor by blocks of a column
// CHECK-LABEL: @blocks_across_columns
// CHECK: %[[WEIGHTS:.+]] = nn.constant dense<6.0{{.*}}> : tensor<4x16xf32>
// CHECK: nn.matmul %arg0, %[[WEIGHTS]] :
func.func @blocks_across_columns(%x: tensor<3x4xf32>) -> tensor<3x16xf32> {
  %bytes = nn.constant dense<3> : tensor<4x16xi8>
  %scales = nn.constant dense<2.0> : tensor<4x2xf32>
  %0 = nn.dequantize %bytes, %scales axis = 1 block = 8
    : (tensor<4x16xi8>, tensor<4x2xf32>) -> tensor<4x16xf32>
  %1 = nn.matmul %x, %0 : (tensor<3x4xf32>, tensor<4x16xf32>) -> tensor<3x16xf32>
  return %1 : tensor<3x16xf32>
}

// -----

// CHECK-LABEL: @blocks_along_the_lookup
// CHECK: %[[TABLE:.+]] = nn.constant dense<6.0{{.*}}> : tensor<16x4xf32>
// CHECK: nn.gather %[[TABLE]], %arg0
func.func @blocks_along_the_lookup(%ids: tensor<3xi64>) -> tensor<3x4xf32> {
  %bytes = nn.constant dense<3> : tensor<16x4xi8>
  %scales = nn.constant dense<2.0> : tensor<2x4xf32>
  %0 = nn.dequantize %bytes, %scales axis = 0 block = 8
    : (tensor<16x4xi8>, tensor<2x4xf32>) -> tensor<16x4xf32>
  %1 = nn.gather %0, %ids axis = 0 : (tensor<16x4xf32>, tensor<3xi64>) -> tensor<3x4xf32>
  return %1 : tensor<3x4xf32>
}

// -----

// CHECK-LABEL: @weights_given_at_run_time
// CHECK: %[[WEIGHTS:.+]] = nn.dequantize %arg1
// CHECK: nn.matmul %arg0, %[[WEIGHTS]] :
func.func @weights_given_at_run_time(%x: tensor<3x4xf32>, %bytes: tensor<4x2xi8>) -> tensor<3x2xf32> {
  %scale = nn.constant dense<2.0> : tensor<f32>
  %0 = nn.dequantize %bytes, %scale : (tensor<4x2xi8>, tensor<f32>) -> tensor<4x2xf32>
  %1 = nn.matmul %x, %0 : (tensor<3x4xf32>, tensor<4x2xf32>) -> tensor<3x2xf32>
  return %1 : tensor<3x2xf32>
}
