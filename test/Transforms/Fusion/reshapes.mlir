// RUN: nnopt-opt %s --nn-fuse | FileCheck %s

!flat = tensor<6x6xf32>
!x = tensor<2x3x6xf32>
!heads = tensor<6x2x3xf32>

// CHECK-LABEL: @restored_rows
// CHECK-NEXT: %[[SKIP:.*]] = nn.reshape %arg3 to [6, 6]
// CHECK-NEXT: %[[Y:.*]] = nn.fused_matmul %arg0, %arg1 bias(%arg2) then [gelu, add(%[[SKIP]])]
// CHECK-NEXT: %[[Z:.*]] = nn.reshape %[[Y]] to [2, 3, 6]
// CHECK-NEXT: return %[[Z]]
func.func @restored_rows(%x: !flat, %w: !flat, %bias: tensor<6xf32>, %skip: !x) -> !x {
  %0 = nn.matmul %x, %w : (!flat, !flat) -> !flat
  %1 = nn.reshape %0 to [2, -1, 6] : (!flat) -> !x
  %2 = nn.add %1, %bias : (!x, tensor<6xf32>) -> !x
  %3 = nn.gelu %2 : (!x) -> !x
  %4 = nn.add %skip, %3 : (!x, !x) -> !x
  return %4 : !x
}

// CHECK-LABEL: @bias_per_head
// CHECK-NEXT: %[[BIAS:.*]] = nn.reshape %arg2 to [6]
// CHECK-NEXT: nn.fused_matmul %arg0, %arg1 bias(%[[BIAS]])
func.func @bias_per_head(%x: !flat, %w: !flat, %bias: tensor<2x3xf32>) -> !heads {
  %0 = nn.matmul %x, %w : (!flat, !flat) -> !flat
  %1 = nn.reshape %0 to [6, 2, 3] : (!flat) -> !heads
  %2 = nn.add %1, %bias : (!heads, tensor<2x3xf32>) -> !heads
  return %2 : !heads
}

// It has as many elements as a bias, but one for each row.
// CHECK-LABEL: @addend_per_row
// CHECK-NEXT: nn.matmul
// CHECK-NEXT: nn.reshape
// CHECK-NEXT: nn.add
func.func @addend_per_row(%x: !flat, %w: !flat, %rows: tensor<2x3x1xf32>) -> !x {
  %0 = nn.matmul %x, %w : (!flat, !flat) -> !flat
  %1 = nn.reshape %0 to [2, 3, 6] : (!flat) -> !x
  %2 = nn.add %1, %rows : (!x, tensor<2x3x1xf32>) -> !x
  return %2 : !x
}

// CHECK-LABEL: @reshape_is_returned
// CHECK-NEXT: nn.matmul
// CHECK-NEXT: nn.reshape
// CHECK-NEXT: nn.relu
func.func @reshape_is_returned(%x: !flat, %w: !flat) -> (!x, !x) {
  %0 = nn.matmul %x, %w : (!flat, !flat) -> !flat
  %1 = nn.reshape %0 to [2, 3, 6] : (!flat) -> !x
  %2 = nn.relu %1 : (!x) -> !x
  return %1, %2 : !x, !x
}
