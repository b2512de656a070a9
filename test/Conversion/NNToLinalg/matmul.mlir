// RUN: nnopt-opt %s --convert-nn-to-linalg --mlir-print-local-scope \
// RUN:   | FileCheck %s --implicit-check-not=nn.
// RUN: nnopt-opt %s --convert-nn-to-linalg --canonicalize \
// RUN:   --linalg-fuse-elementwise-ops --one-shot-bufferize -o /dev/null

// CHECK-LABEL: @plain(
// CHECK: linalg.fill
// CHECK-NEXT: linalg.matmul ins(%arg0, %arg1 :
func.func @plain(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>) -> tensor<2x4xf32> {
  %0 = nn.matmul %a, %b : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  return %0 : tensor<2x4xf32>
}

// CHECK-LABEL: @transposed(
// CHECK: linalg.matmul indexing_maps
// CHECK-SAME: -> (d2, d0)>{{.*}}-> (d1, d2)>{{.*}}-> (d0, d1)>
func.func @transposed(%a: tensor<3x?xf32>, %b: tensor<?x3xf32>) -> tensor<?x?xf32> {
  %0 = nn.matmul %a, %b transpose_lhs transpose_rhs
    : (tensor<3x?xf32>, tensor<?x3xf32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// CHECK-LABEL: @batched(
// CHECK: linalg.batch_matmul{{.*}}-> (d0, d2, d3)>{{.*}}-> tensor<5x2x4xi32>
func.func @batched(%a: tensor<?x2x3xi32>, %b: tensor<5x4x3xi32>) -> tensor<5x2x4xi32> {
  %0 = nn.matmul %a, %b transpose_rhs
    : (tensor<?x2x3xi32>, tensor<5x4x3xi32>) -> tensor<5x2x4xi32>
  return %0 : tensor<5x2x4xi32>
}

// CHECK-LABEL: @broadcast(
// CHECK: linalg.generic
// CHECK-SAME: -> (d0, 0, d2, d4)>{{.*}}-> (d1, d4, d3)>{{.*}}-> (d0, d1, d2, d3)>
func.func @broadcast(%a: tensor<?x1x2x3xf32>, %b: tensor<5x3x4xf32>)
    -> tensor<?x5x2x4xf32> {
  %0 = nn.matmul %a, %b : (tensor<?x1x2x3xf32>, tensor<5x3x4xf32>) -> tensor<?x5x2x4xf32>
  return %0 : tensor<?x5x2x4xf32>
}

// CHECK-LABEL: @half(
// CHECK: linalg.matmul{{.*}}-> tensor<2x4xf32>
// CHECK: arith.truncf{{.*}}f32 to bf16
func.func @half(%a: tensor<2x3xbf16>, %b: tensor<3x4xbf16>) -> tensor<2x4xbf16> {
  %0 = nn.matmul %a, %b : (tensor<2x3xbf16>, tensor<3x4xbf16>) -> tensor<2x4xbf16>
  return %0 : tensor<2x4xbf16>
}

// CHECK-LABEL: @nothing_to_add(
// CHECK: linalg.fill{{.*}}-> tensor<2x4xf32>
func.func @nothing_to_add(%a: tensor<2x0xf32>, %b: tensor<0x4xf32>) -> tensor<2x4xf32> {
  %0 = nn.matmul %a, %b : (tensor<2x0xf32>, tensor<0x4xf32>) -> tensor<2x4xf32>
  return %0 : tensor<2x4xf32>
}

// CHECK-LABEL: @fused(
// CHECK: linalg.matmul
// CHECK: linalg.generic{{.*}}-> (d1)>{{.*}}-> (d0, 0)>
// CHECK: arith.addf
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: math.tanh
func.func @fused(
    %a: tensor<?x3xf32>, %b: tensor<3x4xf32>, %c: tensor<4xf32>,
    %d: tensor<?x1xf32>) -> tensor<?x4xf32> {
  %0 = nn.fused_matmul %a, %b bias(%c) then [mul(%d), tanh]
    : (tensor<?x3xf32>, tensor<3x4xf32>, tensor<4xf32>, tensor<?x1xf32>) -> tensor<?x4xf32>
  return %0 : tensor<?x4xf32>
}

// The result is rounded once.
// CHECK-LABEL: @attention(
// CHECK-NOT: to f16
// CHECK: math.exp
// CHECK: arith.truncf {{.*}} to f16
// CHECK-NOT: to f16
// CHECK: return
func.func @attention(%a: tensor<?x5x8xf16>, %b: tensor<1x?x8xf16>, %c: tensor<?x4xf16>, %d: tensor<5x?xf16>)
    -> tensor<?x5x4xf16> {
  %0 = nn.attention %a, %b, %c mask(%d) scale = 0.125
    : (tensor<?x5x8xf16>, tensor<1x?x8xf16>, tensor<?x4xf16>, tensor<5x?xf16>) -> tensor<?x5x4xf16>
  return %0 : tensor<?x5x4xf16>
}
