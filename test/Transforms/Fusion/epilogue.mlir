// RUN: nnopt-opt %s --nn-remove-identities --nn-fuse --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

!x = tensor<?x4x8xf32>
!w = tensor<4x4x1xf32>
!m = tensor<2x4xf32>
!k = tensor<4x4xf32>
!v = tensor<4xf32>
!s = tensor<f32>

// CHECK-LABEL: @keeps_attributes_device_and_locations
// CHECK-NEXT: nn.fused_conv<NCHW> %arg0, %arg1 bias(%arg2) then [add(%arg0), relu]
// CHECK-SAME: strides = [1] dilations = [2] pads = [2, 2] groups = 2 {device = "cpu"}
// CHECK-SAME: loc(fused["conv", "bias", "add", "relu"])
// CHECK-NEXT: return
func.func @keeps_attributes_device_and_locations(%x: !x, %w: tensor<4x2x3xf32>, %b: !v) -> !x {
  %0 = nn.conv<NCHW> %x, %w strides = [1] dilations = [2] pads = [2, 2] groups = 2 {device = "cpu"}
    : (!x, tensor<4x2x3xf32>) -> !x loc("conv")
  %1 = nn.bias_add<NCHW> %0, %b {device = "cpu"} : (!x, !v) -> !x loc("bias")
  %2 = nn.add %x, %1 {device = "cpu"} : (!x, !x) -> !x loc("add")
  %3 = nn.relu %2 {device = "cpu"} : (!x) -> !x loc("relu")
  return %3 : !x
}

// CHECK-LABEL: @activations
// CHECK-NEXT: nn.fused_matmul %arg0, %arg1 then [relu, leaky_relu(5.{{0+}}e-01), elu(1.{{0+}}e+00), clip(-1.{{0+}}e+00, 6.{{0+}}e+00),
// CHECK-SAME: sigmoid, tanh, hard_sigmoid(2.5{{0+}}e-01, 5.{{0+}}e-01), hard_swish, gelu, gelu_tanh, abs, neg] transpose_rhs
// CHECK-NEXT: return
func.func @activations(%x: !m, %w: !k) -> !m {
  %0 = nn.matmul %x, %w transpose_rhs : (!m, !k) -> !m
  %1 = nn.relu %0 : (!m) -> !m
  %2 = nn.leaky_relu %1 alpha = 0.5 : (!m) -> !m
  %3 = nn.elu %2 alpha = 1.0 : (!m) -> !m
  %4 = nn.clip %3 low = -1.0 high = 6.0 : (!m) -> !m
  %5 = nn.sigmoid %4 : (!m) -> !m
  %6 = nn.tanh %5 : (!m) -> !m
  %7 = nn.hard_sigmoid %6 alpha = 0.25 beta = 0.5 : (!m) -> !m
  %8 = nn.hard_swish %7 : (!m) -> !m
  %9 = nn.gelu %8 : (!m) -> !m
  %10 = nn.gelu_tanh %9 : (!m) -> !m
  %11 = nn.abs %10 : (!m) -> !m
  %12 = nn.neg %11 : (!m) -> !m
  return %12 : !m
}

// CHECK-LABEL: @binary_ops
// CHECK-NEXT: %[[SCALAR:.*]] = nn.reshape %arg2 to [1, 1, 1]
// CHECK-NEXT: %[[CHANNEL:.*]] = nn.reshape %arg3 to [1, 4, 1]
// CHECK-NEXT: %[[BIAS:.*]] = nn.reshape %arg4 to [1, 4, 1]
// CHECK-NEXT: nn.fused_conv<NCHW> %arg0, %arg1 then [mul(%[[SCALAR]]), sub(%[[CHANNEL]]), relu, div(%arg0), add(%[[BIAS]])]
// CHECK-NEXT: return
func.func @binary_ops(%x: !x, %w: !w, %s: !s, %c: tensor<4x1xf32>, %b: !v) -> !x {
  %0 = nn.conv<NCHW> %x, %w : (!x, !w) -> !x
  %1 = nn.mul %s, %0 : (!s, !x) -> !x
  %2 = nn.sub %1, %c : (!x, tensor<4x1xf32>) -> !x
  %3 = nn.relu %2 : (!x) -> !x
  %4 = nn.div %3, %x : (!x, !x) -> !x
  %5 = nn.bias_add<NCHW> %4, %b : (!x, !v) -> !x
  return %5 : !x
}

// CHECK-LABEL: @adds_that_are_biases
// CHECK-NEXT: %[[Y:.*]] = nn.fused_conv<NCHW> %arg0, %arg1 bias(%arg2) :
// CHECK-NEXT: %[[B:.*]] = nn.constant dense<2.000000e+00> : tensor<4xf32>
// CHECK-NEXT: nn.fused_conv<NCHW> %[[Y]], %arg1 bias(%[[B]]) :
// CHECK-NEXT: return
func.func @adds_that_are_biases(%x: !x, %w: !w, %b: !v) -> !x {
  %two = nn.constant dense<2.0> : !s
  %c = nn.reshape %b to [4, 1] : (!v) -> tensor<4x1xf32>
  %0 = nn.conv<NCHW> %x, %w : (!x, !w) -> !x
  %1 = nn.add %c, %0 : (tensor<4x1xf32>, !x) -> !x
  %2 = nn.conv<NCHW> %1, %w : (!x, !w) -> !x
  %3 = nn.add %2, %two : (!x, !s) -> !x
  return %3 : !x
}

// The scale is 6 / sqrt(3 + 1), and the shift 6 - 3 * 3.
// CHECK-LABEL: @batch_norm
// CHECK-DAG: %[[S:.*]] = nn.constant dense<3.000000e+00> : tensor<1x4xf32>
// CHECK-DAG: %[[T:.*]] = nn.constant dense<-3.000000e+00> : tensor<1x4xf32>
// CHECK: nn.fused_matmul %arg0, %arg1 then [relu, mul(%[[S]]), add(%[[T]])]
// CHECK-NEXT: return
func.func @batch_norm(%x: !m, %w: !k) -> !m {
  %six = nn.constant dense<6.0> : !v
  %three = nn.constant dense<3.0> : !v
  %0 = nn.matmul %x, %w : (!m, !k) -> !m
  %1 = nn.relu %0 : (!m) -> !m
  %2 = nn.batch_norm<NCHW> %1, %six, %six, %three, %three epsilon = 1.0 : (!m, !v, !v, !v, !v) -> !m
  return %2 : !m
}

// CHECK-LABEL: @run_time_batch_norm
// CHECK: nn.sqrt {{.*}} {device = "cpu"}
// CHECK: nn.fused_conv<NCHW> %arg0, %arg1 then [mul(%{{.*}}), add(%{{.*}})] {device = "cpu"}
// CHECK-NEXT: return
func.func @run_time_batch_norm(%x: !x, %w: !w, %p: !v) -> !x {
  %0 = nn.conv<NCHW> %x, %w {device = "cpu"} : (!x, !w) -> !x
  %1 = nn.batch_norm<NCHW> %0, %p, %p, %p, %p epsilon = 1.0 {device = "cpu"} : (!x, !v, !v, !v, !v) -> !x
  return %1 : !x
}

// CHECK-LABEL: @prefers_the_later_operand
// CHECK-NEXT: %[[FIRST:.*]] = nn.conv<NCHW> %arg0, %arg1
// CHECK-NEXT: %[[SUM:.*]] = nn.fused_conv<NCHW> %arg0, %arg2 then [add(%[[FIRST]])]
// CHECK-NEXT: nn.fused_conv<NCHW> %arg0, %arg1 then [add(%[[SUM]])]
// CHECK-NEXT: return
func.func @prefers_the_later_operand(%x: !x, %v: !w, %w: !w) -> !x {
  %0 = nn.conv<NCHW> %x, %v : (!x, !w) -> !x
  %1 = nn.conv<NCHW> %x, %w : (!x, !w) -> !x
  %2 = nn.add %0, %1 : (!x, !x) -> !x
  %3 = nn.conv<NCHW> %x, %v : (!x, !w) -> !x
  %4 = nn.add %3, %2 : (!x, !x) -> !x
  return %4 : !x
}

// CHECK-LABEL: @falls_back_on_the_earlier_operand
// CHECK-NEXT: %[[LATER:.*]] = nn.conv<NCHW> %arg0, %arg2
// CHECK-NEXT: nn.fused_conv<NCHW> %arg0, %arg1 then [add(%[[LATER]])]
func.func @falls_back_on_the_earlier_operand(%x: !x, %v: !w, %w: !w) -> (!x, !x) {
  %0 = nn.conv<NCHW> %x, %v : (!x, !w) -> !x
  %1 = nn.conv<NCHW> %x, %w : (!x, !w) -> !x
  %2 = nn.add %0, %1 : (!x, !x) -> !x
  return %1, %2 : !x, !x
}

// CHECK-LABEL: @second_results
// CHECK-NEXT: %[[PARTS:.*]]:2 = nn.split
// CHECK-NEXT: nn.fused_matmul %[[PARTS]]#1, %arg1 then [add(%[[PARTS]]#1)]
func.func @second_results(%x: !k, %w: !k) -> !m {
  %parts:2 = nn.split %x axis = 0 sizes = [2, 2] : (!k) -> (!m, !m)
  %0 = nn.matmul %parts#1, %w : (!m, !k) -> !m
  %1 = nn.add %0, %parts#1 : (!m, !m) -> !m
  return %1 : !m
}

// CHECK-LABEL: @through_a_dropout
// CHECK-NEXT: nn.fused_matmul %arg0, %arg1 then [relu]
// CHECK-NEXT: return
func.func @through_a_dropout(%x: !m, %w: !k) -> !m {
  %0 = nn.matmul %x, %w : (!m, !k) -> !m
  %1:2 = nn.dropout %0 ratio = 0.5 : (!m) -> (!m, tensor<2x4xi1>)
  %2 = nn.relu %1#0 : (!m) -> !m
  return %2 : !m
}
