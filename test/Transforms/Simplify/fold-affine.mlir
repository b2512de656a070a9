// RUN: nnopt-opt %s --nn-fold-affine --mlir-print-debuginfo --mlir-print-local-scope \
// RUN:   | sed -E 's/\.0+e\+00//g' | FileCheck %s
// RUN: nnopt-opt %s --nn-fold-affine=explain 2>&1 >/dev/null | FileCheck %s --check-prefix=COUNT

// COUNT-DAG: remark: per-channel chains folded into the op before: 13
// COUNT-DAG: remark: per-channel chains folded into the op after: 5
// COUNT-DAG: remark: per-channel chains collapsed: 6
// COUNT-DAG: remark: pads folded into convolutions: 1

!x = tensor<?x2x5xf32>
!x4 = tensor<?x4x5xf32>
!nhwc = tensor<?x5x2xf32>
!m = tensor<3x2xf32>
!w = tensor<2x2x1xf32>
!v = tensor<2xf32>
!c = tensor<2x1xf32>
!s = tensor<f32>

// The scale is [4 / 2, 3 / 3], and the shift (bias - mean) * scale + beta.
// CHECK-LABEL: @batch_norm_through_a_bias
// CHECK-NEXT: %[[B:.*]] = nn.constant dense<[5, 1]>
// CHECK-NEXT: %[[W:.*]] = nn.constant dense<{{\[\[}}[2], [4]], {{\[}}[3], [4]]]>
// CHECK-NEXT: %[[Y:.*]] = nn.conv<NCHW> %arg0, %[[W]] {device = "cpu"}
// CHECK-NEXT: nn.bias_add<NCHW> %[[Y]], %[[B]] {device = "cpu"} {{.*}} loc(fused["conv", "bias", "bn"])
// CHECK-NEXT: return
func.func @batch_norm_through_a_bias(%x: !x) -> !x {
  %w = nn.constant dense<[[[1.0], [2.0]], [[3.0], [4.0]]]> : !w
  %bias = nn.constant dense<[3.0, 1.0]> : !v
  %gamma = nn.constant dense<[4.0, 3.0]> : !v
  %p = nn.constant dense<[1.0, 2.0]> : !v
  %beta = nn.constant dense<[1.0, 2.0]> : !v
  %var = nn.constant dense<[3.0, 8.0]> : !v
  %0 = nn.conv<NCHW> %x, %w {device = "cpu"} : (!x, !w) -> !x loc("conv")
  %1 = nn.bias_add<NCHW> %0, %bias {device = "cpu"} : (!x, !v) -> !x loc("bias")
  %2 = nn.batch_norm<NCHW> %1, %gamma, %beta, %p, %var epsilon = 1.0 {device = "cpu"} : (!x, !v, !v, !v, !v) -> !x loc("bn")
  return %2 : !x
}

// -(c - (y - c) / 0.5) is 2 * y - 3 * c.
// CHECK-LABEL: @every_kind_of_step
// CHECK-NEXT: nn.constant dense<[-3, -6]>
// CHECK-NEXT: nn.constant dense<2> : tensor<2x2x1xf32>
// CHECK-NEXT: nn.conv
// CHECK-NEXT: nn.bias_add
// CHECK-NEXT: return
func.func @every_kind_of_step(%x: !x) -> !x {
  %w = nn.constant dense<1.0> : !w
  %c = nn.constant dense<[[1.0], [2.0]]> : !c
  %half = nn.constant dense<0.5> : !s
  %0 = nn.conv<NCHW> %x, %w : (!x, !w) -> !x
  %1 = nn.sub %0, %c : (!x, !c) -> !x
  %2 = nn.div %1, %half : (!x, !s) -> !x
  %3 = nn.sub %c, %2 : (!c, !x) -> !x
  %4 = nn.neg %3 : (!x) -> !x
  return %4 : !x
}

// CHECK-LABEL: @depthwise_with_a_multiplier
// CHECK-NEXT: nn.constant dense<{{\[\[}}[2]], {{\[}}[4]], {{\[}}[6]], {{\[}}[8]]]>
// CHECK-NEXT: nn.conv<NCHW> {{.*}} groups = 2
// CHECK-NEXT: return
func.func @depthwise_with_a_multiplier(%x: !x) -> !x4 {
  %w = nn.constant dense<2.0> : tensor<4x1x1xf32>
  %s = nn.constant dense<[[1.0], [2.0], [3.0], [4.0]]> : tensor<4x1xf32>
  %0 = nn.conv<NCHW> %x, %w groups = 2 : (!x, tensor<4x1x1xf32>) -> !x4
  %1 = nn.mul %s, %0 : (tensor<4x1xf32>, !x4) -> !x4
  return %1 : !x4
}

// CHECK-LABEL: @grouped_transposed_conv
// CHECK-NEXT: nn.constant dense<{{\[\[}}[1], [2]], {{\[}}[1], [2]], {{\[}}[3], [4]], {{\[}}[3], [4]]]>
// CHECK-NEXT: nn.conv_transpose
// CHECK-NEXT: return
func.func @grouped_transposed_conv(%x: !x4) -> !x4 {
  %w = nn.constant dense<1.0> : tensor<4x2x1xf32>
  %s = nn.constant dense<[[1.0], [2.0], [3.0], [4.0]]> : tensor<4x1xf32>
  %0 = nn.conv_transpose<NCHW> %x, %w groups = 2 : (!x4, tensor<4x2x1xf32>) -> !x4
  %1 = nn.mul %0, %s : (!x4, tensor<4x1xf32>) -> !x4
  return %1 : !x4
}

// CHECK-LABEL: @batched_transposed_weights
// CHECK-NEXT: nn.constant dense<{{\[\[}}[2, 2], [3, 3]], {{\[}}[2, 2], [3, 3]]]>
// CHECK-NEXT: nn.matmul {{.*}} transpose_rhs
// CHECK-NEXT: return
func.func @batched_transposed_weights(%x: !m) -> tensor<2x3x2xf32> {
  %w = nn.constant dense<1.0> : tensor<2x2x2xf32>
  %s = nn.constant dense<[2.0, 3.0]> : !v
  %0 = nn.matmul %x, %w transpose_rhs : (!m, tensor<2x2x2xf32>) -> tensor<2x3x2xf32>
  %1 = nn.mul %0, %s : (tensor<2x3x2xf32>, !v) -> tensor<2x3x2xf32>
  return %1 : tensor<2x3x2xf32>
}

// CHECK-LABEL: @shared_weights
// CHECK-NEXT: %[[OLD:.*]] = nn.constant dense<1>
// CHECK-NEXT: %[[NEW:.*]] = nn.constant dense<{{\[}}[2, 3], [2, 3]]>
// CHECK-NEXT: %[[Y:.*]] = nn.matmul %arg0, %[[NEW]]
// CHECK-NEXT: nn.matmul %[[Y]], %[[OLD]]
func.func @shared_weights(%x: !m) -> !m {
  %w = nn.constant dense<1.0> : tensor<2x2xf32>
  %s = nn.constant dense<[2.0, 3.0]> : !v
  %0 = nn.matmul %x, %w : (!m, tensor<2x2xf32>) -> !m
  %1 = nn.mul %0, %s : (!m, !v) -> !m
  %2 = nn.matmul %1, %w : (!m, tensor<2x2xf32>) -> !m
  return %2 : !m
}

// CHECK-LABEL: @run_time_bias
// CHECK-NEXT: %[[S:.*]] = nn.constant dense<[2, 3]>
// CHECK-NEXT: %[[SCALED:.*]] = nn.mul %arg1, %[[S]]
// CHECK-NEXT: %[[T:.*]] = nn.constant dense<[2, 3]>
// CHECK-NEXT: %[[B:.*]] = nn.add %[[SCALED]], %[[T]]
// CHECK-NEXT: nn.constant dense<{{\[\[}}[2], [2]], {{\[}}[3], [3]]]>
// CHECK-NEXT: %[[Y:.*]] = nn.conv
// CHECK-NEXT: nn.bias_add<NHWC> %[[Y]], %[[B]]
// CHECK-NEXT: return
func.func @run_time_bias(%x: !nhwc, %b: !v) -> !nhwc {
  %w = nn.constant dense<1.0> : !w
  %s = nn.constant dense<[2.0, 3.0]> : !v
  %0 = nn.conv<NHWC> %x, %w : (!nhwc, !w) -> !nhwc
  %1 = nn.add %b, %0 : (!v, !nhwc) -> !nhwc
  %2 = nn.mul %1, %s : (!nhwc, !v) -> !nhwc
  %3 = nn.add %2, %s : (!nhwc, !v) -> !nhwc
  return %3 : !nhwc
}

// CHECK-LABEL: @shift_with_run_time_weights
// CHECK-NEXT: %[[B:.*]] = nn.constant dense<[3, 4]>
// CHECK-NEXT: %[[Y:.*]] = nn.conv<NCHW> %arg0, %arg1
// CHECK-NEXT: nn.bias_add<NCHW> %[[Y]], %[[B]]
// CHECK-NEXT: return
func.func @shift_with_run_time_weights(%x: !x, %w: !w) -> !x {
  %c = nn.constant dense<[[1.0], [2.0]]> : !c
  %two = nn.constant dense<2.0> : !s
  %0 = nn.conv<NCHW> %x, %w : (!x, !w) -> !x
  %1 = nn.add %0, %c : (!x, !c) -> !x
  %2 = nn.add %1, %two : (!x, !s) -> !x
  return %2 : !x
}

// The scalar goes with the channels, not with the op after it.
// CHECK-LABEL: @prefers_the_channel_axis
// CHECK: %[[W:.*]] = nn.constant dense<2> : tensor<2x2x1xf32>
// CHECK-NEXT: %[[Y:.*]] = nn.conv<NCHW> %arg0, %[[W]]
// CHECK-NEXT: nn.mul %[[Y]]
// CHECK-NEXT: return
func.func @prefers_the_channel_axis(%x: !x) -> !x {
  %w = nn.constant dense<1.0> : !w
  %two = nn.constant dense<2.0> : !s
  %ramp = nn.constant dense<[1.0, 2.0, 3.0, 4.0, 5.0]> : tensor<5xf32>
  %0 = nn.conv<NCHW> %x, %w : (!x, !w) -> !x
  %1 = nn.mul %0, %two : (!x, !s) -> !x
  %2 = nn.mul %1, %ramp : (!x, tensor<5xf32>) -> !x
  return %2 : !x
}

// CHECK-LABEL: @across_a_transpose
// CHECK-NEXT: nn.constant dense<{{\[\[}}[2], [2]], {{\[}}[3], [3]]]>
// CHECK-NEXT: nn.conv
// CHECK-NEXT: nn.transpose
// CHECK-NEXT: return
func.func @across_a_transpose(%x: !x) -> !nhwc {
  %w = nn.constant dense<1.0> : !w
  %s = nn.constant dense<[2.0, 3.0]> : !v
  %0 = nn.conv<NCHW> %x, %w : (!x, !w) -> !x
  %1 = nn.transpose %0 by [0, 2, 1] : (!x) -> !nhwc
  %2 = nn.mul %1, %s : (!nhwc, !v) -> !nhwc
  return %2 : !nhwc
}

// CHECK-LABEL: @f32_parameters_beside_f16
// CHECK-NEXT: nn.constant dense<4> : tensor<2xf16>
// CHECK-NEXT: nn.constant dense<2> : tensor<2x2xf16>
// CHECK-NEXT: nn.matmul
// CHECK-NEXT: nn.bias_add
func.func @f32_parameters_beside_f16(%x: tensor<3x2xf16>) -> tensor<3x2xf16> {
  %w = nn.constant dense<1.0> : tensor<2x2xf16>
  %four = nn.constant dense<4.0> : !v
  %zero = nn.constant dense<0.0> : !v
  %0 = nn.matmul %x, %w : (tensor<3x2xf16>, tensor<2x2xf16>) -> tensor<3x2xf16>
  %1 = nn.batch_norm<NCHW> %0, %four, %four, %zero, %four epsilon = 0.0 : (tensor<3x2xf16>, !v, !v, !v, !v) -> tensor<3x2xf16>
  return %1 : tensor<3x2xf16>
}

// CHECK-LABEL: @keeps_the_declared_type
// CHECK: nn.matmul {{.*}} -> tensor<?x?xf32>
// CHECK-NEXT: return
func.func @keeps_the_declared_type(%x: !m) -> tensor<?x?xf32> {
  %w = nn.constant dense<1.0> : tensor<2x2xf32>
  %0 = nn.matmul %x, %w : (!m, tensor<2x2xf32>) -> !m
  %1 = nn.neg %0 : (!m) -> tensor<?x?xf32>
  return %1 : tensor<?x?xf32>
}

// The shift adds [1 + 2, 1 + 2] * [1, 2] to the bias that follows.
// CHECK-LABEL: @into_a_grouped_conv_after
// CHECK-NEXT: %[[W:.*]] = nn.constant dense<{{\[\[}}[1, 2]], {{\[}}[2, 4]]]>
// CHECK-NEXT: %[[B:.*]] = nn.constant dense<[4, 7]>
// CHECK-NEXT: %[[Y:.*]] = nn.conv<NCHW> %arg0, %[[W]]
// CHECK-NEXT: nn.bias_add<NCHW> %[[Y]], %[[B]]
// CHECK-NEXT: return
func.func @into_a_grouped_conv_after(%x: !x) -> tensor<?x2x4xf32> {
  %w = nn.constant dense<[[[1.0, 2.0]], [[1.0, 2.0]]]> : tensor<2x1x2xf32>
  %c = nn.constant dense<[[1.0], [2.0]]> : !c
  %b = nn.constant dense<1.0> : !v
  %0 = nn.mul %x, %c : (!x, !c) -> !x
  %1 = nn.add %0, %c : (!x, !c) -> !x
  %2 = nn.conv<NCHW> %1, %w groups = 2 : (!x, tensor<2x1x2xf32>) -> tensor<?x2x4xf32>
  %3 = nn.bias_add<NCHW> %2, %b : (tensor<?x2x4xf32>, !v) -> tensor<?x2x4xf32>
  return %3 : tensor<?x2x4xf32>
}

// CHECK-LABEL: @scale_into_a_padded_conv
// CHECK-NEXT: nn.constant dense<{{\[\[}}[1], [2]], {{\[}}[1], [2]]]>
// CHECK-NEXT: nn.conv<NCHW> %arg0, {{.*}} pads = [1, 1]
func.func @scale_into_a_padded_conv(%x: !x) -> tensor<?x2x7xf32> {
  %w = nn.constant dense<1.0> : !w
  %c = nn.constant dense<[[1.0], [2.0]]> : !c
  %0 = nn.mul %x, %c : (!x, !c) -> !x
  %1 = nn.conv<NCHW> %0, %w pads = [1, 1] : (!x, !w) -> tensor<?x2x7xf32>
  return %1 : tensor<?x2x7xf32>
}

// CHECK-LABEL: @scale_into_a_transposed_conv
// CHECK-NEXT: nn.constant dense<{{\[\[}}[1], [1]], {{\[}}[2], [2]]]>
// CHECK-NEXT: nn.conv_transpose<NCHW> %arg0
func.func @scale_into_a_transposed_conv(%x: !x) -> !x {
  %w = nn.constant dense<1.0> : !w
  %c = nn.constant dense<[[1.0], [2.0]]> : !c
  %0 = nn.mul %x, %c : (!x, !c) -> !x
  %1 = nn.conv_transpose<NCHW> %0, %w : (!x, !w) -> !x
  return %1 : !x
}

// CHECK-LABEL: @into_a_matmul_with_a_transposed_input
// CHECK: nn.constant dense<{{\[}}[1, 2], [6, 8]]>
// CHECK-NEXT: %[[Y:.*]] = nn.matmul %arg0, {{.*}} transpose_lhs
// CHECK-NEXT: %[[B:.*]] = nn.constant dense<[4, 6]>
// CHECK-NEXT: nn.bias_add<NHWC> %[[Y]], %[[B]]
func.func @into_a_matmul_with_a_transposed_input(%x: tensor<2x3xf32>) -> !m {
  %w = nn.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %c = nn.constant dense<[[1.0], [2.0]]> : !c
  %one = nn.constant dense<1.0> : !s
  %0 = nn.mul %x, %c : (tensor<2x3xf32>, !c) -> tensor<2x3xf32>
  %1 = nn.add %0, %one : (tensor<2x3xf32>, !s) -> tensor<2x3xf32>
  %2 = nn.matmul %1, %w transpose_lhs : (tensor<2x3xf32>, tensor<2x2xf32>) -> !m
  return %2 : !m
}

// CHECK-LABEL: @after_if_not_before
// CHECK: %[[Y:.*]] = nn.conv<NCHW> %arg0, %arg1
// CHECK-NEXT: %[[W:.*]] = nn.constant dense<-1>
// CHECK-NEXT: nn.conv<NCHW> %[[Y]], %[[W]]
func.func @after_if_not_before(%x: !x, %given: !w) -> !x {
  %w = nn.constant dense<1.0> : !w
  %0 = nn.conv<NCHW> %x, %given : (!x, !w) -> !x
  %1 = nn.neg %0 : (!x) -> !x
  %2 = nn.conv<NCHW> %1, %w : (!x, !w) -> !x
  return %2 : !x
}

// CHECK-LABEL: @collapse_to_a_batch_norm
// CHECK-NEXT: %[[S:.*]] = nn.constant dense<[2, 3]>
// CHECK-NEXT: %[[T:.*]] = nn.constant dense<[4, 9]>
// CHECK-NEXT: %[[ZEROS:.*]] = nn.constant dense<0>
// CHECK-NEXT: %[[ONES:.*]] = nn.constant dense<1>
// CHECK-NEXT: nn.batch_norm<NCHW> %arg0, %[[S]], %[[T]], %[[ZEROS]], %[[ONES]] epsilon = 0 :
// CHECK-NEXT: return
func.func @collapse_to_a_batch_norm(%x: !x) -> !x {
  %c = nn.constant dense<[[2.0], [3.0]]> : !c
  %0 = nn.add %x, %c : (!x, !c) -> !x
  %1 = nn.mul %0, %c : (!x, !c) -> !x
  return %1 : !x
}

// CHECK-LABEL: @collapse_to_one_op_or_none
// CHECK-NEXT: %[[S:.*]] = nn.constant dense<{{\[\[}}[4, 9]]]>
// CHECK-NEXT: %[[MUL:.*]] = nn.mul %arg0, %[[S]]
// CHECK-NEXT: %[[T:.*]] = nn.constant dense<[4, 6]>
// CHECK-NEXT: %[[ADD:.*]] = nn.bias_add<NHWC> %arg0, %[[T]]
// CHECK-NEXT: return %[[MUL]], %[[ADD]], %arg0
func.func @collapse_to_one_op_or_none(%x: !nhwc) -> (!nhwc, !nhwc, !nhwc) {
  %c = nn.constant dense<[2.0, 3.0]> : !v
  %0 = nn.mul %x, %c : (!nhwc, !v) -> !nhwc
  %1 = nn.mul %0, %c : (!nhwc, !v) -> !nhwc
  %2 = nn.add %x, %c : (!nhwc, !v) -> !nhwc
  %3 = nn.add %2, %c : (!nhwc, !v) -> !nhwc
  %4 = nn.neg %x : (!nhwc) -> !nhwc
  %5 = nn.neg %4 : (!nhwc) -> !nhwc
  return %1, %3, %5 : !nhwc, !nhwc, !nhwc
}

// CHECK-LABEL: @collapse_on_another_axis
// CHECK-NEXT: %[[S:.*]] = nn.constant dense<{{\[}}[2], [3]]>
// CHECK-NEXT: %[[Y:.*]] = nn.mul %arg0, %[[S]]
// CHECK-NEXT: %[[T:.*]] = nn.constant dense<{{\[}}[2], [6]]>
// CHECK-NEXT: nn.add %[[Y]], %[[T]]
// CHECK-NEXT: return
func.func @collapse_on_another_axis(%x: tensor<2x3xf32>) -> tensor<2x3xf32> {
  %c = nn.constant dense<[[2.0], [3.0]]> : !c
  %0 = nn.add %x, %c : (tensor<2x3xf32>, !c) -> tensor<2x3xf32>
  %1 = nn.mul %0, %c : (tensor<2x3xf32>, !c) -> tensor<2x3xf32>
  %2 = nn.sub %1, %c : (tensor<2x3xf32>, !c) -> tensor<2x3xf32>
  return %2 : tensor<2x3xf32>
}

// CHECK-LABEL: @collapse_keeps_f32_parameters
// CHECK: nn.batch_norm{{.*}} : (tensor<3x2xf16>, tensor<2xf32>,
// CHECK-NEXT: return
func.func @collapse_keeps_f32_parameters(%x: tensor<3x2xf16>) -> tensor<3x2xf16> {
  %p = nn.constant dense<4.0> : !v
  %0 = nn.batch_norm<NCHW> %x, %p, %p, %p, %p epsilon = 0.0 : (tensor<3x2xf16>, !v, !v, !v, !v) -> tensor<3x2xf16>
  %1 = nn.neg %0 : (tensor<3x2xf16>) -> tensor<3x2xf16>
  return %1 : tensor<3x2xf16>
}

// CHECK-LABEL: @pad
// CHECK-NEXT: nn.conv<NHWC> %arg0, %arg1 pads = [2, 3, 4, 5] {{.*}} loc(fused["pad", "conv"])
// CHECK-NEXT: return
func.func @pad(%x: tensor<1x5x5x2xf32>, %w: tensor<2x2x3x3xf32>) -> tensor<1x?x?x2xf32> {
  %0 = nn.pad %x low = [0, 1, 2, 0] high = [0, 3, 4, 0] value(0.0 : f32) : (tensor<1x5x5x2xf32>) -> tensor<1x?x?x2xf32> loc("pad")
  %1 = nn.conv<NHWC> %0, %w pads = [1, 1, 1, 1] : (tensor<1x?x?x2xf32>, tensor<2x2x3x3xf32>) -> tensor<1x?x?x2xf32> loc("conv")
  return %1 : tensor<1x?x?x2xf32>
}
