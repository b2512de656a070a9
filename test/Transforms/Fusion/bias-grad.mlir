// RUN: nnopt-opt %s --nn-fuse=explain --verify-diagnostics | FileCheck %s

!x = tensor<2x4x4xf32>
!w = tensor<4x4x1xf32>
!v = tensor<4xf32>

// expected-remark @below {{bias gradients merged: 3}}
module {
// CHECK-LABEL: @filter_first
// CHECK-NEXT: %[[DW:.*]], %[[DB:.*]] = nn.conv_filter_grad<NCHW> %arg0, %arg1 kernel = [1] strides = [1] with_bias {device = "cpu"}
// CHECK-NEXT: %[[STEP:.*]] = nn.neg %[[DW]]
// CHECK-NEXT: return %[[STEP]], %[[DB]]
func.func @filter_first(%x: !x, %dy: !x) -> (!w, !v) {
  %0 = nn.conv_filter_grad<NCHW> %x, %dy kernel = [1] strides = [1] {device = "cpu"} : (!x, !x) -> !w
  %1 = nn.neg %0 : (!w) -> !w
  %2 = nn.bias_grad<NCHW> %dy {device = "cpu"} : (!x) -> !v
  return %1, %2 : !w, !v
}

// The merged op fits only between the input and the bias gradient's user.
// CHECK-LABEL: @bias_first
// CHECK-NEXT: nn.relu
// CHECK-NEXT: %[[DW:.*]], %[[DB:.*]] = nn.conv_filter_grad{{.*}} with_bias
// CHECK-NEXT: %[[STEP:.*]] = nn.neg %[[DB]]
// CHECK-NEXT: return %[[DW]], %[[STEP]]
func.func @bias_first(%x: !x, %dy: !x) -> (!w, !v) {
  %0 = nn.bias_grad<NHWC> %dy : (!x) -> !v
  %1 = nn.relu %x : (!x) -> !x
  %2 = nn.neg %0 : (!v) -> !v
  %3 = nn.conv_filter_grad<NHWC> %1, %dy kernel = [1] : (!x, !x) -> !w
  return %3, %2 : !w, !v
}

// The nearest filter gradient has the value as its input, not as its gradient.
// CHECK-LABEL: @only_its_own_convolution
// CHECK-NEXT: nn.conv_filter_grad<NCHW> %arg0, %arg1 kernel = [1] with_bias
// CHECK-NEXT: nn.conv_filter_grad<NCHW> %arg1, %arg0 kernel = [1] :
// CHECK-NEXT: return
func.func @only_its_own_convolution(%x: !x, %dy: !x) -> (!w, !w, !v) {
  %0 = nn.conv_filter_grad<NCHW> %x, %dy kernel = [1] : (!x, !x) -> !w
  %1 = nn.conv_filter_grad<NCHW> %dy, %x kernel = [1] : (!x, !x) -> !w
  %2 = nn.bias_grad<NCHW> %dy : (!x) -> !v
  return %0, %1, %2 : !w, !w, !v
}

// CHECK-LABEL: @of_a_matmul
// CHECK-NOT: with_bias
// CHECK: nn.bias_grad
func.func @of_a_matmul(%x: !x, %dy: !x) -> (!w, !v) {
  %0 = nn.conv_filter_grad<NHWC> %x, %dy kernel = [1] : (!x, !x) -> !w
  %1 = nn.matmul %dy, %x transpose_rhs : (!x, !x) -> !x
  %2 = nn.bias_grad<NHWC> %1 : (!x) -> !v
  return %0, %2 : !w, !v
}

// CHECK-LABEL: @input_needs_the_bias_gradient
// CHECK-NEXT: nn.bias_grad
func.func @input_needs_the_bias_gradient(%x: !x, %dy: !x) -> !w {
  // expected-remark @below {{its result is needed before the convolution's input exists}}
  %0 = nn.bias_grad<NCHW> %dy : (!x) -> !v
  %1 = nn.bias_add<NCHW> %x, %0 : (!x, !v) -> !x
  %2 = nn.conv_filter_grad<NCHW> %1, %dy kernel = [1] : (!x, !x) -> !w
  return %2 : !w
}

// CHECK-LABEL: @format_or_device_differs
// CHECK-NOT: with_bias
// CHECK-COUNT-2: nn.bias_grad
func.func @format_or_device_differs(%x: !x, %dy: !x) -> (!w, !v, !v) {
  %0 = nn.conv_filter_grad<NCHW> %x, %dy kernel = [1] : (!x, !x) -> !w
  // expected-remark @below {{their data formats differ}}
  %1 = nn.bias_grad<NHWC> %dy : (!x) -> !v
  // expected-remark @below {{they are on different devices}}
  %2 = nn.bias_grad<NCHW> %dy {device = "gpu"} : (!x) -> !v
  return %0, %1, %2 : !w, !v, !v
}
}
