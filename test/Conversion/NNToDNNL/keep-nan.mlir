// RUN: nnopt-opt %s --convert-nn-to-dnnl | FileCheck %s --check-prefixes=CHECK,LAX
// RUN: nnopt-opt %s --convert-nn-to-dnnl=strict-math | FileCheck %s --check-prefixes=CHECK,STRICT

!x = tensor<1x4x6x6xf32>

// CHECK-LABEL: @lone_ops
// LAX: dnnl.eltwise
// LAX: dnnl.pooling
// LAX: dnnl.softmax
// STRICT: nn.relu
// STRICT: nn.max_pool
// STRICT: nn.softmax
// CHECK: dnnl.eltwise {{.*}}tanh
func.func @lone_ops(%x: !x) -> !x {
  %0 = nn.relu %x : (!x) -> !x
  %1 = nn.max_pool<NCHW> %0 kernel = [3, 3] pads = [1, 1, 1, 1] : (!x) -> !x
  %2 = nn.softmax %1 axis = 1 : (!x) -> !x
  %3 = nn.tanh %2 : (!x) -> !x
  return %3 : !x
}

// The chain is cut at the first step that would drop NaN.
// CHECK-LABEL: @marked
// CHECK: %[[CONV:.*]] = dnnl.convolution
// CHECK-SAME: binary_mul
// CHECK-NOT: clip
// CHECK: %[[CLIP:.*]] = nn.clip %[[CONV]] low = -1.000000e+00 high = 6.000000e+00
// CHECK: dnnl.binary {{.*}}%[[CLIP]]{{.*}}%arg3
func.func @marked(%x: !x, %w: tensor<4x4x1x1xf32>, %a: !x, %b: !x) -> !x
    attributes {nn.keep_nan} {
  %0 = nn.fused_conv<NCHW> %x, %w then [mul(%a), clip(-1.0, 6.0), sub(%b)]
    : (!x, tensor<4x4x1x1xf32>, !x, !x) -> !x
  return %0 : !x
}
