// RUN: nnopt-opt %s --nn-resolve-sizes --nn-raise | FileCheck %s

!x = tensor<?x?x8xf32>
!mean = tensor<?x?x1xf32>
!s = tensor<f32>

// CHECK-LABEL: @rms_norm_with_reshapes_and_a_broadcast
// CHECK: %[[Y:.*]] = nn.rms_norm %arg0
// CHECK-NEXT: return %[[Y]]
func.func @rms_norm_with_reshapes_and_a_broadcast(%x: !x) -> !x {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %epsilon = nn.constant dense<0.5> : !s
  %0 = nn.mul %x, %x : !x
  %b = tensor.dim %0, %c0 : !x
  %n = tensor.dim %0, %c1 : !x
  %1 = nn.reduce<mean> %0 axes = [2] : (!x) -> !mean
  %2 = nn.reshape %1 to [d0, d1] : (!mean) -> tensor<?x?xf32>
  %3 = nn.reshape %2 to [%b, %n, 1] : (tensor<?x?xf32>) -> !mean
  %4 = nn.add %3, %epsilon : (!mean, !s) -> !mean
  %5 = nn.rsqrt %4 : !mean
  %6 = nn.broadcast %5 to [%b, %n, 8] : (!mean) -> !x
  %7 = nn.mul %x, %6 : !x
  return %7 : !x
}

// CHECK-LABEL: @reshape_swaps_two_sizes
// CHECK-NOT: nn.silu
// CHECK: return
func.func @reshape_swaps_two_sizes(%x: !x) -> !x {
  %0 = nn.sigmoid %x : !x
  %1 = nn.reshape %0 to [d1, d0, 8] : !x
  %2 = nn.reshape %x to [d1, d0, 8] : !x
  %3 = nn.mul %1, %2 : !x
  return %3 : !x
}

// CHECK-LABEL: @batch_may_be_repeated
// CHECK-NOT: nn.silu
// CHECK: return
func.func @batch_may_be_repeated(%x: !x, %y: !x) -> !x {
  %c0 = arith.constant 0 : index
  %b = tensor.dim %y, %c0 : !x
  %0 = nn.sigmoid %x : !x
  %1 = nn.broadcast %0 to [%b, -1, 8] : !x
  %2 = nn.broadcast %x to [%b, -1, 8] : !x
  %3 = nn.mul %1, %2 : !x
  return %3 : !x
}

!flat = tensor<?x?x?xf32>
!heads = tensor<?x2x?x?xf32>
!mask = tensor<?x1x1x?xf32>

// The products have the heads in their batch, and the mask does not.
// CHECK-LABEL: @flattened_heads
// CHECK: nn.attention {{.*}} mask(%arg3) {{.*}} -> tensor<?x2x?x8xf32>
// CHECK-NOT: nn.softmax
// CHECK: return
func.func @flattened_heads(%q: !x, %k: !x, %v: !x, %mask: !mask) -> !x {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %b = tensor.dim %mask, %c0 : !mask
  %all = arith.muli %b, %c2 : index
  %given = tensor.dim %q, %c0 : !x
  %fits = arith.cmpi eq, %given, %all : index
  cf.assert %fits, "two heads"
  %0 = nn.matmul %q, %k transpose_rhs : (!x, !x) -> !flat
  %1 = nn.reshape %0 to [%b, 2, d1, d2] : (!flat) -> !heads
  %2 = nn.add %1, %mask : (!heads, !mask) -> !heads
  %3 = nn.reshape %2 to [%all, d2, d3] : (!heads) -> !flat
  %4 = nn.softmax %3 axis = 2 : !flat
  %5 = nn.matmul %4, %v : (!flat, !x) -> !x
  return %5 : !x
}

// CHECK-LABEL: @rows_and_columns_are_regrouped
// CHECK-NOT: nn.attention
// CHECK: return
func.func @rows_and_columns_are_regrouped(%q: !x, %k: !x, %v: !x) -> !x {
  %0 = nn.matmul %q, %k transpose_rhs : (!x, !x) -> !flat
  %1 = nn.reshape %0 to [d0, d2, d1] : !flat
  %2 = nn.softmax %1 axis = 2 : !flat
  %3 = nn.matmul %2, %v : (!flat, !x) -> !x
  return %3 : !x
}
