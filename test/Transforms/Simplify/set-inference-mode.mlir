// RUN: nnopt-opt %s --nn-set-inference-mode=explain --split-input-file --verify-diagnostics | FileCheck %s

!x = tensor<2x4x8xf32>
!m = tensor<2x4x8xi1>
!v = tensor<4xf32>

// expected-remark @below {{ops switched to inference: 3}}
module {
// CHECK-LABEL: @batch_norm
// CHECK-NEXT: %[[Y:.*]] = nn.batch_norm<NCHW> %arg0, %arg1, %arg2, %arg3, %arg4 epsilon = 5.000000e-01 {device = "cpu"}
// CHECK-NEXT: return %[[Y]], %arg3, %arg4, %arg3, %arg4
func.func @batch_norm(%x: !x, %g: !v, %b: !v, %m: !v, %v: !v) -> (!x, !v, !v, !v, !v) {
  %0:5 = nn.batch_norm<NCHW> %x, %g, %b, %m, %v epsilon = 0.5 mode = <training> {device = "cpu"}
    : (!x, !v, !v, !v, !v) -> (!x, !v, !v, !v, !v)
  return %0#0, %0#1, %0#2, %0#3, %0#4 : !x, !v, !v, !v, !v
}

// CHECK-LABEL: @lrn_and_dropouts
// CHECK-NOT: training
// CHECK: nn.dropout {{.*}} mode = <always>
// CHECK-NEXT: return
func.func @lrn_and_dropouts(%x: !x, %seed: tensor<i64>) -> !x {
  %0 = nn.lrn<NCHW> %x size = 3 alpha = 1.0 beta = 0.75 bias = 1.0 mode = <training> : (!x) -> !x
  %1:2 = nn.dropout %0, %seed ratio = 0.5 mode = <training> : (!x, tensor<i64>) -> (!x, !m)
  // expected-remark @below {{not switched: its mode is 'always'}}
  %2:2 = nn.dropout %1#0, %seed ratio = 0.5 mode = <always> : (!x, tensor<i64>) -> (!x, !m)
  return %2#0 : !x
}

// CHECK-LABEL: @independent_gradient
// CHECK-NEXT: nn.bias_grad
func.func @independent_gradient(%dy: !x) -> !v {
  %0 = nn.bias_grad<NCHW> %dy : (!x) -> !v
  return %0 : !v
}
}

// -----

!x = tensor<2x4x8xf32>
func.func @lrn_gradient(%x: !x, %dy: !x) -> !x {
  %0 = nn.lrn<NCHW> %x size = 3 alpha = 1.0 beta = 0.75 bias = 1.0 mode = <training> : (!x) -> !x loc("norm1")
  // expected-error @below {{cannot switch norm1 to inference: the gradient nn.lrn_grad}}
  %1 = nn.lrn_grad<NCHW> %x, %0, %dy size = 3 alpha = 1.0 beta = 0.75 bias = 1.0 : (!x, !x, !x) -> !x
  return %1 : !x
}

// -----

!x = tensor<2x4x8xf32>
!v = tensor<4xf32>
func.func @indirect_gradient(%x: !x, %dy: !x, %p: !v) -> !x {
  %0:5 = nn.batch_norm<NCHW> %x, %p, %p, %p, %p epsilon = 0.5 mode = <training>
    : (!x, !v, !v, !v, !v) -> (!x, !v, !v, !v, !v) loc("bn1")
  %1 = nn.identity %0#1 : (!v) -> !v
  // expected-error @below {{cannot switch bn1 to inference}}
  %2:3 = nn.batch_norm_grad<NCHW> %x, %dy, %p, %1, %p epsilon = 0.5 : (!x, !x, !v, !v, !v) -> (!x, !v, !v)
  return %2#0 : !x
}
