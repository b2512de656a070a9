// RUN: nnopt-opt %s --nn-fuse=explain --verify-diagnostics=only-expected | FileCheck %s

!in = tensor<?x8x6x6xf32>
!wide = tensor<?x4x6x6xf32>
!out = tensor<?x4x3x3xf32>
!w = tensor<4x8x1x1xf32>
!b = tensor<4xf32>

// CHECK-LABEL: @pools_first
// CHECK-NEXT:    %[[POOLED:.*]] = nn.avg_pool<NCHW> %arg0 {{.*}} -> tensor<?x8x3x3xf32>
// CHECK-NEXT:    nn.fused_conv<NCHW> %[[POOLED]], %arg1 bias(%arg2) then [relu] {{.*}} -> tensor<?x4x3x3xf32>
// CHECK-NEXT:    return
func.func @pools_first(%x: !in, %w: !w, %b: !b) -> !out {
  %0 = nn.conv<NCHW> %x, %w : (!in, !w) -> !wide
  %1 = nn.bias_add<NCHW> %0, %b : (!wide, !b) -> !wide
  %2 = nn.avg_pool<NCHW> %1 kernel = [2, 2] strides = [2, 2] : (!wide) -> !out
  %3 = nn.relu %2 : (!out) -> !out
  return %3 : !out
}

// CHECK-LABEL: @refusals
// CHECK-NOT:     tensor<?x8x3x3xf32>
func.func @refusals(%x: !in, %w: !w, %b: !b, %k: tensor<4x8x3x3xf32>)
    -> (!out, !out, !out, !wide, !out, !out) {
  %0 = nn.fused_conv<NCHW> %x, %w then [relu] : (!in, !w) -> !wide
  // expected-remark @below {{it has post-ops}}
  %1 = nn.avg_pool<NCHW> %0 kernel = [2, 2] strides = [2, 2] : (!wide) -> !out

  %2 = nn.conv<NCHW> %x, %w : (!in, !w) -> !wide
  %3 = nn.bias_add<NCHW> %2, %b : (!wide, !b) -> !wide
  // expected-remark @below {{the padding would gain its bias}}
  %4 = nn.avg_pool<NCHW> %3 kernel = [3, 3] strides = [2, 2] pads = [1, 1, 0, 0] count_pads
    : (!wide) -> !out

  %5 = nn.conv<NCHW> %x, %w : (!in, !w) -> !wide
  // expected-remark @below {{its result is also used}}
  %6 = nn.avg_pool<NCHW> %5 kernel = [2, 2] strides = [2, 2] : (!wide) -> !out

  %7 = nn.conv<NCHW> %x, %k pads = [1, 1, 1, 1] : (!in, tensor<4x8x3x3xf32>) -> !wide
  %8 = nn.avg_pool<NCHW> %7 kernel = [2, 2] strides = [2, 2] : (!wide) -> !out

  %9 = nn.conv<NCHW> %x, %w : (!in, !w) -> !wide
  %10 = nn.max_pool<NCHW> %9 kernel = [2, 2] strides = [2, 2] : (!wide) -> !out
  return %1, %4, %6, %5, %8, %10 : !out, !out, !out, !wide, !out, !out
}

!any = tensor<?x?x?xf32>

// Each convolution departs from a pointwise one in a single way.
// CHECK-LABEL: @not_pointwise
// CHECK-NOT:     nn.avg_pool{{.*}} %arg0
func.func @not_pointwise(%x: !any, %w: tensor<4x4x1xf32>, %k: tensor<4x4x3xf32>)
    -> (!any, !any, !any) {
  %0 = nn.conv<NCHW> %x, %k : (!any, tensor<4x4x3xf32>) -> !any
  %1 = nn.avg_pool<NCHW> %0 kernel = [2] strides = [2] : (!any) -> !any
  %2 = nn.conv<NCHW> %x, %w strides = [2] : (!any, tensor<4x4x1xf32>) -> !any
  %3 = nn.avg_pool<NCHW> %2 kernel = [2] strides = [2] : (!any) -> !any
  %4 = nn.conv<NCHW> %x, %w pads = [1, 1] : (!any, tensor<4x4x1xf32>) -> !any
  %5 = nn.avg_pool<NCHW> %4 kernel = [2] strides = [2] : (!any) -> !any
  return %1, %3, %5 : !any, !any, !any
}

// CHECK-LABEL: @pools_the_channels
// CHECK-NEXT:    nn.conv
func.func @pools_the_channels(%x: !any, %w: tensor<4x4x1xf32>) -> !any {
  %0 = nn.conv<NCHW> %x, %w : (!any, tensor<4x4x1xf32>) -> !any
  // expected-remark @below {{their data formats differ}}
  %1 = nn.avg_pool<NHWC> %0 kernel = [2] strides = [2] : (!any) -> !any
  return %1 : !any
}
