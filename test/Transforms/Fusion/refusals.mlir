// RUN: nnopt-opt %s > %t
// RUN: nnopt-opt %s --nn-fuse=explain --verify-diagnostics | diff %t -
// MLIR 22 reports unmet expectations even if it is not asked to verify them.
// RUN: sed /expected-/d %s | nnopt-opt --nn-fuse="explain explain-declined=false" 2>&1 | diff %t -

!x = tensor<2x4x4xf32>
!w = tensor<4x4x1xf32>
!v = tensor<4xf32>
!h = tensor<4x4xf16>
!i = tensor<4x4xi32>

func.func @another_user(%x: !x, %w: !w) -> (!x, !x) {
  %0 = nn.conv<NCHW> %x, %w : (!x, !w) -> !x loc("conv_3")
  // expected-remark-re @below {{conv_3 not merged with nn.add at line {{[0-9]+}}: its result is also used by pool_2}}
  %1 = nn.add %0, %x : (!x, !x) -> !x
  %2 = nn.max_pool<NCHW> %0 kernel = [1] : (!x) -> !x loc("pool_2")
  return %1, %2 : !x, !x
}

func.func @two_uses(%x: !x, %w: !w) -> !x {
  %0 = nn.conv<NCHW> %x, %w : (!x, !w) -> !x
  // expected-remark @below {{its result is also used by nn.mul}}
  %1 = nn.sigmoid %0 : (!x) -> !x
  // expected-remark @below {{its result is also used by nn.sigmoid}}
  %2 = nn.mul %0, %1 : (!x, !x) -> !x
  %3 = nn.conv<NCHW> %2, %w : (!x, !w) -> !x
  // expected-remark @below {{its result is used twice there}}
  %4 = nn.add %3, %3 : (!x, !x) -> !x
  return %4 : !x
}

func.func @devices(%x: !x, %w: !w, %b: !v) -> !x {
  %0 = nn.conv<NCHW> %x, %w {device = "gpu"} : (!x, !w) -> !x
  // expected-remark @below {{they are on different devices}}
  %1 = nn.bias_add<NCHW> %0, %b {device = "cpu"} : (!x, !v) -> !x
  %2 = nn.conv<NCHW> %1, %w : (!x, !w) -> !x
  // expected-remark @below {{they are on different devices}}
  %3 = nn.relu %2 {device = "cpu"} : (!x) -> !x
  return %3 : !x
}

func.func @blocks(%x: !x, %w: !w, %condition: i1) -> !x {
  %0 = nn.conv<NCHW> %x, %w : (!x, !w) -> !x
  %1 = scf.if %condition -> !x {
    // expected-remark @below {{they are in different blocks}}
    %2 = nn.relu %0 : (!x) -> !x
    scf.yield %2 : !x
  } else {
    scf.yield %x : !x
  }
  return %1 : !x
}

func.func @formats(%x: !x, %w: !w, %b: !v) -> !x {
  %0 = nn.conv<NCHW> %x, %w : (!x, !w) -> !x
  // expected-remark @below {{their data formats differ}}
  %1 = nn.bias_add<NHWC> %0, %b : (!x, !v) -> !x
  %2 = nn.matmul %1, %x : (!x, !x) -> !x
  // expected-remark @below {{their data formats differ}}
  %3 = nn.batch_norm<NCHW> %2, %b, %b, %b, %b epsilon = 1.0 : (!x, !v, !v, !v, !v) -> !x
  return %3 : !x
}

func.func @element_types(%x: !h, %p: !v, %n: !i) -> (!h, !i) {
  %0 = nn.matmul %x, %x : (!h, !h) -> !h
  // expected-remark @below {{their element types differ}}
  %1 = nn.batch_norm<NCHW> %0, %p, %p, %p, %p epsilon = 1.0 : (!h, !v, !v, !v, !v) -> !h
  %2 = nn.matmul %n, %n : (!i, !i) -> !i
  // expected-remark @below {{only floats are fused}}
  %3 = nn.relu %2 : (!i) -> !i
  return %1, %3 : !h, !i
}

func.func @batch_norms(%x: !x, %w: !w, %p: !v) -> !x {
  %zero = nn.constant dense<0.0> : !v
  %0 = nn.conv<NCHW> %x, %w : (!x, !w) -> !x
  // expected-remark @below {{the batch norm is in training mode}}
  %1:5 = nn.batch_norm<NCHW> %0, %p, %p, %p, %p epsilon = 1.0 mode = <training> : (!x, !v, !v, !v, !v) -> (!x, !v, !v, !v, !v)
  %2 = nn.conv<NCHW> %1#0, %w : (!x, !w) -> !x
  // expected-remark @below {{a scale or shift would be out of range}}
  %3 = nn.batch_norm<NCHW> %2, %zero, %zero, %zero, %zero epsilon = 0.0 : (!x, !v, !v, !v, !v) -> !x
  return %3 : !x
}

func.func @no_such_post_op(%x: !x, %w: !w) -> !x {
  %0 = nn.conv<NCHW> %x, %w : (!x, !w) -> !x
  // expected-remark @below {{its result is the right operand}}
  %1 = nn.sub %x, %0 : (!x, !x) -> !x
  %2 = nn.conv<NCHW> %1, %w : (!x, !w) -> !x
  // expected-remark @below {{its result is the right operand}}
  %3 = nn.div %x, %2 : (!x, !x) -> !x
  %4 = nn.conv<NCHW> %3, %w : (!x, !w) -> !x
  // expected-remark @below {{the lower bound is not at most the upper one}}
  %5 = nn.clip %4 low = 1.0 high = 0.0 : (!x) -> !x
  %6 = nn.conv<NCHW> %5, %w : (!x, !w) -> !x
  // expected-remark @below {{erf is not a post-op}}
  %7 = nn.erf %6 : (!x) -> !x
  return %7 : !x
}

func.func @slow_broadcasts(%x: !x, %w: !w, %gate: tensor<2x4x1xf32>, %row: !v) -> !x {
  %0 = nn.conv<NCHW> %x, %w : (!x, !w) -> !x
  // expected-remark @below {{the other operand is not a scalar, per-channel or of full shape}}
  %1 = nn.mul %0, %gate : (!x, tensor<2x4x1xf32>) -> !x
  %2 = nn.conv<NCHW> %1, %w : (!x, !w) -> !x
  // expected-remark @below {{the other operand is not a scalar, per-channel or of full shape}}
  %3 = nn.add %2, %row : (!x, !v) -> !x
  return %3 : !x
}

!one = tensor<1x4x4xf32>
!any = tensor<?x4x4xf32>
func.func @broadcasts_up(%x: !one, %w: !w, %y: !any, %s: tensor<1x1x1x1xf32>) -> (!any, tensor<1x1x4x4xf32>) {
  %0 = nn.conv<NCHW> %x, %w : (!one, !w) -> !one
  // expected-remark @below {{the other operand broadcasts its result to a larger shape}}
  %1 = nn.add %0, %y : (!one, !any) -> !any
  %2 = nn.conv<NCHW> %x, %w : (!one, !w) -> !one
  // expected-remark @below {{the other operand broadcasts its result to a larger shape}}
  %3 = nn.add %2, %s : (!one, tensor<1x1x1x1xf32>) -> tensor<1x1x4x4xf32>
  return %1, %3 : !any, tensor<1x1x4x4xf32>
}
