// RUN: nnopt-opt %s --nn-fuse=explain --verify-diagnostics | FileCheck %s

!x = tensor<4x4xf32>
!v = tensor<4xf32>

// expected-remark @below {{ops merged as post-ops: 1}}
module {
// CHECK-LABEL: @last_place
// CHECK-NEXT: nn.fused_matmul {{.*}} abs, relu]
// CHECK-NEXT: nn.tanh
func.func @last_place(%x: !x) -> !x {
  %0 = nn.fused_matmul %x, %x then [
    abs, abs, abs, abs, abs, abs, abs, abs, abs, abs, abs, abs, abs, abs, abs, abs,
    abs, abs, abs, abs, abs, abs, abs, abs, abs, abs, abs, abs, abs, abs, abs] : (!x, !x) -> !x
  %1 = nn.relu %0 : (!x) -> !x
  // expected-remark @below {{that would make more than 32 post-ops}}
  %2 = nn.tanh %1 : (!x) -> !x
  return %2 : !x
}

// CHECK-LABEL: @batch_norm_needs_two
// CHECK-NEXT: nn.fused_matmul
// CHECK-NEXT: nn.batch_norm
func.func @batch_norm_needs_two(%x: !x, %p: !v) -> !x {
  %0 = nn.fused_matmul %x, %x then [
    abs, abs, abs, abs, abs, abs, abs, abs, abs, abs, abs, abs, abs, abs, abs, abs,
    abs, abs, abs, abs, abs, abs, abs, abs, abs, abs, abs, abs, abs, abs, abs] : (!x, !x) -> !x
  // expected-remark @below {{that would make more than 32 post-ops}}
  %1 = nn.batch_norm<NCHW> %0, %p, %p, %p, %p epsilon = 1.0 : (!x, !v, !v, !v, !v) -> !x
  return %1 : !x
}
}
