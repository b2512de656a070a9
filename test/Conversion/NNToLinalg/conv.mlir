// RUN: nnopt-opt %s --convert-nn-to-linalg --mlir-print-local-scope \
// RUN:   | FileCheck %s --implicit-check-not=nn.
// RUN: nnopt-opt %s --convert-nn-to-linalg --canonicalize \
// RUN:   --linalg-fuse-elementwise-ops --one-shot-bufferize -o /dev/null

// CHECK-LABEL: @nchw(
// CHECK: %[[PADDED:.*]] = tensor.pad %arg0 low[0, 0, 1, 0] high[0, 0, 2, 1]
// CHECK: linalg.conv_2d_nchw_fchw
// CHECK-SAME: dilations = dense<[1, 2]>{{.*}}strides = dense<[2, 1]>
// CHECK-SAME: ins(%[[PADDED]], %arg1 :
func.func @nchw(%a: tensor<1x3x8x8xf32>, %b: tensor<4x3x3x3xf32>) -> tensor<1x4x5x5xf32> {
  %0 = nn.conv<NCHW> %a, %b strides = [2, 1] dilations = [1, 2] pads = [1, 0, 2, 1]
    : (tensor<1x3x8x8xf32>, tensor<4x3x3x3xf32>) -> tensor<1x4x5x5xf32>
  return %0 : tensor<1x4x5x5xf32>
}

// CHECK-LABEL: @nhwc(
// CHECK: linalg.transpose ins(%arg1{{.*}}permutation = [2, 3, 1, 0]
// CHECK: linalg.conv_2d_nhwc_hwcf
func.func @nhwc(%a: tensor<1x8x8x3xf32>, %b: tensor<4x3x2x1xf32>) -> tensor<1x7x8x4xf32> {
  %0 = nn.conv<NHWC> %a, %b
    : (tensor<1x8x8x3xf32>, tensor<4x3x2x1xf32>) -> tensor<1x7x8x4xf32>
  return %0 : tensor<1x7x8x4xf32>
}

// CHECK-LABEL: @ncw(
// CHECK: linalg.conv_1d_ncw_fcw
func.func @ncw(%a: tensor<1x3x8xf32>, %b: tensor<4x3x3xf32>) -> tensor<1x4x6xf32> {
  %0 = nn.conv<NCHW> %a, %b : (tensor<1x3x8xf32>, tensor<4x3x3xf32>) -> tensor<1x4x6xf32>
  return %0 : tensor<1x4x6xf32>
}

// CHECK-LABEL: @nwc(
// CHECK: linalg.conv_1d_nwc_wcf
func.func @nwc(%a: tensor<1x8x3xf32>, %b: tensor<4x3x3xf32>) -> tensor<1x6x4xf32> {
  %0 = nn.conv<NHWC> %a, %b : (tensor<1x8x3xf32>, tensor<4x3x3xf32>) -> tensor<1x6x4xf32>
  return %0 : tensor<1x6x4xf32>
}

// CHECK-LABEL: @ncdhw(
// CHECK: linalg.conv_3d_ncdhw_fcdhw
func.func @ncdhw(%a: tensor<1x3x4x4x4xf32>, %b: tensor<2x3x1x2x3xf32>)
    -> tensor<1x2x4x3x2xf32> {
  %0 = nn.conv<NCHW> %a, %b
    : (tensor<1x3x4x4x4xf32>, tensor<2x3x1x2x3xf32>) -> tensor<1x2x4x3x2xf32>
  return %0 : tensor<1x2x4x3x2xf32>
}

// CHECK-LABEL: @ndhwc(
// CHECK: linalg.conv_3d_ndhwc_dhwcf
func.func @ndhwc(%a: tensor<1x4x4x4x3xf32>, %b: tensor<2x3x1x2x3xf32>)
    -> tensor<1x4x3x2x2xf32> {
  %0 = nn.conv<NHWC> %a, %b
    : (tensor<1x4x4x4x3xf32>, tensor<2x3x1x2x3xf32>) -> tensor<1x4x3x2x2xf32>
  return %0 : tensor<1x4x3x2x2xf32>
}

// CHECK-LABEL: @grouped_nchw(
// CHECK: linalg.conv_2d_ngchw_gfchw{{.*}}tensor<1x2x4x5x5xf32>, tensor<2x3x4x3x3xf32>
// CHECK: tensor.collapse_shape{{.*}}tensor<1x2x3x3x3xf32> into tensor<1x6x3x3xf32>
func.func @grouped_nchw(%a: tensor<1x8x5x5xf32>, %b: tensor<6x4x3x3xf32>)
    -> tensor<1x6x3x3xf32> {
  %0 = nn.conv<NCHW> %a, %b groups = 2
    : (tensor<1x8x5x5xf32>, tensor<6x4x3x3xf32>) -> tensor<1x6x3x3xf32>
  return %0 : tensor<1x6x3x3xf32>
}

// CHECK-LABEL: @grouped_nhwc_dynamic(
// CHECK: linalg.conv_2d_nhwgc_gfhwc{{.*}}tensor<?x?x5x2x4xf32>, tensor<2x3x3x3x4xf32>
func.func @grouped_nhwc_dynamic(%a: tensor<?x?x5x?xf32>, %b: tensor<6x4x3x3xf32>)
    -> tensor<?x?x3x6xf32> {
  %0 = nn.conv<NHWC> %a, %b groups = 2
    : (tensor<?x?x5x?xf32>, tensor<6x4x3x3xf32>) -> tensor<?x?x3x6xf32>
  return %0 : tensor<?x?x3x6xf32>
}

// CHECK-LABEL: @grouped_1d(
// CHECK: linalg.generic
// CHECK-SAME: -> (d0, d1, d4, d3 * 2 + d5)>{{.*}}-> (d1, d2, d4, d5)>{{.*}}-> (d0, d1, d2, d3)>
func.func @grouped_1d(%a: tensor<1x8x9xf32>, %b: tensor<6x4x3xf32>) -> tensor<1x6x4xf32> {
  %0 = nn.conv<NCHW> %a, %b strides = [2] groups = 2
    : (tensor<1x8x9xf32>, tensor<6x4x3xf32>) -> tensor<1x6x4xf32>
  return %0 : tensor<1x6x4xf32>
}

// CHECK-LABEL: @dynamic(
// CHECK: affine.apply affine_map<()[s0] -> ((s0 - 3) floordiv 2 + 1)>
// CHECK: linalg.conv_1d_ncw_fcw
// CHECK: tensor.cast{{.*}}tensor<?x4x?xf32> to tensor<2x4x?xf32>
func.func @dynamic(%a: tensor<?x3x?xf32>, %b: tensor<4x3x3xf32>) -> tensor<2x4x?xf32> {
  %0 = nn.conv<NCHW> %a, %b strides = [2]
    : (tensor<?x3x?xf32>, tensor<4x3x3xf32>) -> tensor<2x4x?xf32>
  return %0 : tensor<2x4x?xf32>
}

// CHECK-LABEL: @fused_rounds_once(
// CHECK: linalg.conv_1d_ncw_fcw{{.*}}-> tensor<2x4x8xf32>
// CHECK: linalg.generic{{.*}}-> (d1)>{{.*}}-> (0, d1, d2)>
// CHECK-NOT: arith.truncf
// CHECK: %[[BIASED:.*]] = arith.addf{{.*}}: f32
// CHECK-NEXT: arith.subf %[[BIASED]],
// CHECK-NOT: arith.truncf
// CHECK: arith.maximumf{{.*}}: f32
// CHECK-NEXT: arith.truncf
// CHECK-NEXT: linalg.yield
func.func @fused_rounds_once(
    %a: tensor<2x3x8xf16>, %b: tensor<4x3x1xf16>, %c: tensor<4xf16>,
    %d: tensor<1x4x8xf16>) -> tensor<2x4x8xf16> {
  %0 = nn.fused_conv<NCHW> %a, %b bias(%c) then [sub(%d), relu]
    : (tensor<2x3x8xf16>, tensor<4x3x1xf16>, tensor<4xf16>, tensor<1x4x8xf16>) -> tensor<2x4x8xf16>
  return %0 : tensor<2x4x8xf16>
}

// Each element of the result gathers, so the parallel loops cannot race.
// CHECK-LABEL: @transposed(
// CHECK: linalg.generic{{.*}}-> (d0, d1, d2, d3)>]
// CHECK-SAME: ["parallel", "parallel", "parallel", "parallel", "reduction", "reduction"]
// CHECK-SAME: tensor<1x1x8x7xf32>
// CHECK: arith.divsi
// CHECK: %[[CLAMPED:.*]] = arith.select %[[EXISTS:[0-9]+]],
// CHECK: tensor.extract{{.*}}%[[CLAMPED]]]
// CHECK: arith.select %[[EXISTS]],
func.func @transposed(%a: tensor<1x4x3xf32>, %b: tensor<4x8x2xf32>) -> tensor<1x8x7xf32> {
  %0 = nn.conv_transpose<NCHW> %a, %b strides = [2] output_padding = [1]
    : (tensor<1x4x3xf32>, tensor<4x8x2xf32>) -> tensor<1x8x7xf32>
  return %0 : tensor<1x8x7xf32>
}

// CHECK-LABEL: @transposed_dynamic(
// CHECK: affine.apply affine_map<()[s0] -> (s0 * 2 + 1)>
// CHECK: tensor.pad %arg0 low[0, 0, 0] high[0, 1, 0]
// CHECK: linalg.generic{{.*}}outs({{.*}}tensor<?x?x2x3xf32>)
func.func @transposed_dynamic(%a: tensor<?x?x4xf32>, %b: tensor<4x3x4xf32>)
    -> tensor<?x?x6xf32> {
  %0 = nn.conv_transpose<NHWC> %a, %b strides = [2] pads = [1, 0] groups = 2
    : (tensor<?x?x4xf32>, tensor<4x3x4xf32>) -> tensor<?x?x6xf32>
  return %0 : tensor<?x?x6xf32>
}

// CHECK-LABEL: @input_grad(
// CHECK: linalg.generic{{.*}}outs({{.*}}tensor<?x1x3x8xf32>)
// CHECK: tensor.extract{{.*}}tensor<?x1x4x3xf32>
func.func @input_grad(%a: tensor<?x4x3xf32>, %b: tensor<4x3x3xf32>) -> tensor<?x3x8xf32> {
  %0 = nn.conv_input_grad<NCHW> %a, %b input_size = [8] strides = [2]
    : (tensor<?x4x3xf32>, tensor<4x3x3xf32>) -> tensor<?x3x8xf32>
  return %0 : tensor<?x3x8xf32>
}

// CHECK-LABEL: @filter_grad(
// CHECK: linalg.generic
// CHECK-SAME: -> (d4, d5 * 2 + d3, d0, d2)>{{.*}}-> (d4, d5, d0, d1)>{{.*}}-> (d0, d1, d2, d3)>
// CHECK: linalg.generic{{.*}}ins(%arg1 :{{.*}}outs({{.*}}tensor<6xf32>)
func.func @filter_grad(%a: tensor<?x9x8xf32>, %b: tensor<?x4x6xf32>)
    -> (tensor<6x4x3xf32>, tensor<6xf32>) {
  %0:2 = nn.conv_filter_grad<NHWC> %a, %b kernel = [3] strides = [2] groups = 2 with_bias
    : (tensor<?x9x8xf32>, tensor<?x4x6xf32>) -> (tensor<6x4x3xf32>, tensor<6xf32>)
  return %0#0, %0#1 : tensor<6x4x3xf32>, tensor<6xf32>
}

// CHECK-LABEL: @constant_filter(
// CHECK: %[[FILTER:.*]] = arith.constant {{.*}}[1.000000e+00, 3.000000e+00], [2.000000e+00, 4.000000e+00]
// CHECK-NOT: linalg.transpose
// CHECK: linalg.conv_1d_nwc_wcf {{.*}} ins(%arg0, %[[FILTER]] :
func.func @constant_filter(%a: tensor<1x8x2xf32>) -> tensor<1x8x2xf32> {
  %w = nn.constant dense<[[[1.0], [2.0]], [[3.0], [4.0]]]> : tensor<2x2x1xf32>
  %0 = nn.conv<NHWC> %a, %w : (tensor<1x8x2xf32>, tensor<2x2x1xf32>) -> tensor<1x8x2xf32>
  return %0 : tensor<1x8x2xf32>
}
