// RUN: nnopt-opt %s --convert-nn-to-dnnl | FileCheck %s

// CHECK-LABEL: @grouped
// CHECK:         dnnl.convolution ins(<src [1, 4, 8, 6] acdb> %arg0
// CHECK-SAME:      <weights [2, 3, 2, 3, 1] abcde> %arg1
// CHECK-SAME:      <bias [6] a> %arg2
// CHECK-SAME:      outs(<dst [1, 6, 4, 6] acdb>
// CHECK-SAME:      pad_begin = array<i64: 0, 0>, pad_end = array<i64: 1, 0>
// CHECK-SAME:      post_ops = [#dnnl.post_op<eltwise_clip_v2, 0.000000e+00 : f32, 6.000000e+00 : f32>]
// CHECK-SAME:      strides = array<i64: 2, 1>
func.func @grouped(%x: tensor<1x8x6x4xf32>, %w: tensor<6x2x3x1xf32>, %b: tensor<6xf32>) -> tensor<1x4x6x6xf32> {
  %0 = nn.fused_conv<NHWC> %x, %w bias(%b) then [clip(0.0, 6.0)] strides = [2, 1] pads = [0, 0, 1, 0] groups = 2
    : (tensor<1x8x6x4xf32>, tensor<6x2x3x1xf32>, tensor<6xf32>) -> tensor<1x4x6x6xf32>
  return %0 : tensor<1x4x6x6xf32>
}

!t = tensor<1x5x4xf32>
!w = tensor<4x4x1xf32>

// CHECK-LABEL: @dead_residual_is_summed_in_place
// CHECK:         %[[R:.*]] = dnnl.convolution
// CHECK-NEXT:    dnnl.convolution {{.*}} outs(<dst [1, 4, 5] acb> %[[R]] {{.*}} post_ops = [#dnnl.post_op<sum>]
func.func @dead_residual_is_summed_in_place(%x: !t, %w: !w) -> !t {
  %r = nn.conv<NHWC> %x, %w : (!t, !w) -> !t
  %0 = nn.fused_conv<NHWC> %x, %w then [add(%r)] : (!t, !w, !t) -> !t
  return %0 : !t
}

// An argument, the source itself, and a value that is read later.
// CHECK-LABEL: @live_residuals_are_only_read
// CHECK-COUNT-3: <post0 [1, 4, 5] acb> {{.*}} post_ops = [#dnnl.post_op<binary_add>]
func.func @live_residuals_are_only_read(%x: !t, %y: !t, %w: !w) -> (!t, !t) {
  %0 = nn.fused_conv<NHWC> %x, %w then [add(%y)] : (!t, !w, !t) -> !t
  %1 = nn.fused_conv<NHWC> %0, %w then [add(%0)] : (!t, !w, !t) -> !t
  %2 = nn.fused_conv<NHWC> %x, %w then [add(%1)] : (!t, !w, !t) -> !t
  return %1, %2 : !t, !t
}

// CHECK-LABEL: @transposed
// CHECK:         dnnl.deconvolution {{.*}} <weights [2, 3, 2, 3] acbd> {{.*}} pad_end = array<i64: -1>
func.func @transposed(%x: tensor<1x4x5xf32>, %w: tensor<4x3x3xf32>) -> tensor<1x6x12xf32> {
  %0 = nn.conv_transpose<NCHW> %x, %w strides = [2] groups = 2 output_padding = [1]
    : (tensor<1x4x5xf32>, tensor<4x3x3xf32>) -> tensor<1x6x12xf32>
  return %0 : tensor<1x6x12xf32>
}

// CHECK-LABEL: @matmul
// CHECK:         dnnl.matmul ins(<src [5, 2, 3] abc> {{.*}} <weights [1, 3, 4] acb> {{.*}} <bias [1, 1, 4] abc>
func.func @matmul(%x: tensor<5x2x3xf32>, %w: tensor<4x3xf32>, %b: tensor<4xf32>) -> tensor<5x2x4xf32> {
  %0 = nn.fused_matmul %x, %w bias(%b) transpose_rhs : (tensor<5x2x3xf32>, tensor<4x3xf32>, tensor<4xf32>) -> tensor<5x2x4xf32>
  return %0 : tensor<5x2x4xf32>
}

// CHECK-LABEL: @both_gradients_at_once
// CHECK:         dnnl.convolution_backward_weights {{.*}} outs(<diff_weights [4, 4, 1] abc> {{.*}} <diff_bias [4] a>
func.func @both_gradients_at_once(%x: !t, %dy: !t) -> (!w, tensor<4xf32>) {
  %0:2 = nn.conv_filter_grad<NHWC> %x, %dy kernel = [1] with_bias : (!t, !t) -> (!w, tensor<4xf32>)
  return %0#0, %0#1 : !w, tensor<4xf32>
}

// oneDNN leaves the result of an empty product unwritten.
// CHECK-LABEL: @left_for_linalg
// CHECK-NOT:     dnnl.
// CHECK:         return
func.func @left_for_linalg(%empty: tensor<2x0xf32>, %wide: tensor<2x2xf64>, %x: tensor<2x2xf32>)
    -> (tensor<2x2xf32>, tensor<2x2xf64>, tensor<2x2xf32>) {
  %0 = nn.matmul %empty, %empty transpose_rhs : (tensor<2x0xf32>, tensor<2x0xf32>) -> tensor<2x2xf32>
  %1 = nn.matmul %wide, %wide : (tensor<2x2xf64>, tensor<2x2xf64>) -> tensor<2x2xf64>
  %2 = nn.fused_matmul %x, %x then [erf] : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %0, %1, %2 : tensor<2x2xf32>, tensor<2x2xf64>, tensor<2x2xf32>
}
