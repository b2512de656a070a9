// RUN: nnopt-opt %s | nnopt-opt | FileCheck %s
// RUN: nnopt-opt %s --mlir-print-op-generic | nnopt-opt | FileCheck %s
// RUN: nnopt-opt %s --emit-bytecode | nnopt-opt | FileCheck %s
// RUN: nnopt-opt %s --mlir-print-op-generic | FileCheck %s --check-prefix=GENERIC

// CHECK-LABEL: @conv(
// CHECK: nn.conv<NCHW> %arg0, %arg1 :
// GENERIC: "nn.conv"({{.*}}data_format = #nn.format<NCHW>
func.func @conv(%a: tensor<1x3x8xf32>, %b: tensor<4x3x3xf32>) -> tensor<1x4x6xf32> {
  %0 = nn.conv<NCHW> %a, %b : (tensor<1x3x8xf32>, tensor<4x3x3xf32>) -> tensor<1x4x6xf32>
  return %0 : tensor<1x4x6xf32>
}

// CHECK-LABEL: @conv_clauses(
// CHECK: nn.conv<NHWC> %arg0, %arg1 strides = [2, 1] dilations = [1, 2] pads = [1, 0, 2, 1] groups = 2 :
// GENERIC: "nn.conv"({{.*}}data_format = #nn.format<NHWC>, dilations = array<i64: 1, 2>, groups = 2 : i64
func.func @conv_clauses(%a: tensor<?x8x8x4xf32>, %b: tensor<6x2x3x3xf32>)
    -> tensor<?x5x5x6xf32> {
  %0 = nn.conv<NHWC> %a, %b strides = [2, 1] dilations = [1, 2] pads = [1, 0, 2, 1] groups = 2
    : (tensor<?x8x8x4xf32>, tensor<6x2x3x3xf32>) -> tensor<?x5x5x6xf32>
  return %0 : tensor<?x5x5x6xf32>
}

// CHECK-LABEL: @fused_conv(
// CHECK: nn.fused_conv<NHWC> %arg0, %arg1 bias(%arg2) then [add(%arg3), relu] :
// GENERIC: "nn.fused_conv"({{.*}}post_ops = [#nn.fn<add>, #nn.fn<relu>]
func.func @fused_conv(
    %a: tensor<1x8x3xf32>, %b: tensor<4x3x1xf32>, %c: tensor<4xf32>,
    %d: tensor<1x8x4xf32>) -> tensor<1x8x4xf32> {
  %0 = nn.fused_conv<NHWC> %a, %b bias(%c) then [add(%d), relu]
    : (tensor<1x8x3xf32>, tensor<4x3x1xf32>, tensor<4xf32>, tensor<1x8x4xf32>) -> tensor<1x8x4xf32>
  return %0 : tensor<1x8x4xf32>
}

// CHECK-LABEL: @bare_fused_conv(
// CHECK: nn.fused_conv<NCHW> %arg0, %arg1 :
// GENERIC: "nn.fused_conv"({{.*}}post_ops = []
func.func @bare_fused_conv(%a: tensor<1x3x8xf32>, %b: tensor<4x3x1xf32>)
    -> tensor<1x4x8xf32> {
  %0 = nn.fused_conv<NCHW> %a, %b
    : (tensor<1x3x8xf32>, tensor<4x3x1xf32>) -> tensor<1x4x8xf32>
  return %0 : tensor<1x4x8xf32>
}

// CHECK-LABEL: @conv_transpose(
// CHECK: nn.conv_transpose<NCHW> %arg0, %arg1 strides = [2] output_padding = [1] :
// GENERIC: "nn.conv_transpose"({{.*}}output_padding = array<i64: 1>
func.func @conv_transpose(%a: tensor<1x4x3xf32>, %b: tensor<4x8x2xf32>)
    -> tensor<1x8x7xf32> {
  %0 = nn.conv_transpose<NCHW> %a, %b strides = [2] output_padding = [1]
    : (tensor<1x4x3xf32>, tensor<4x8x2xf32>) -> tensor<1x8x7xf32>
  return %0 : tensor<1x8x7xf32>
}

// CHECK-LABEL: @conv_input_grad(
// CHECK: nn.conv_input_grad<NCHW> %arg0, %arg1 input_size = [8] :
// GENERIC: "nn.conv_input_grad"({{.*}}input_size = array<i64: 8>
func.func @conv_input_grad(%a: tensor<1x4x6xf32>, %b: tensor<4x3x3xf32>)
    -> tensor<1x3x8xf32> {
  %0 = nn.conv_input_grad<NCHW> %a, %b input_size = [8]
    : (tensor<1x4x6xf32>, tensor<4x3x3xf32>) -> tensor<1x3x8xf32>
  return %0 : tensor<1x3x8xf32>
}

// CHECK-LABEL: @conv_filter_grad(
// CHECK: nn.conv_filter_grad<NCHW> %arg0, %arg1 kernel = [3] with_bias :
// GENERIC: "nn.conv_filter_grad"({{.*}}with_bias
func.func @conv_filter_grad(%a: tensor<1x3x8xf32>, %b: tensor<1x4x6xf32>)
    -> (tensor<4x3x3xf32>, tensor<4xf32>) {
  %0:2 = nn.conv_filter_grad<NCHW> %a, %b kernel = [3] with_bias
    : (tensor<1x3x8xf32>, tensor<1x4x6xf32>) -> (tensor<4x3x3xf32>, tensor<4xf32>)
  return %0#0, %0#1 : tensor<4x3x3xf32>, tensor<4xf32>
}

// CHECK-LABEL: @matmul(
// CHECK: nn.matmul %arg0, %arg1 transpose_lhs transpose_rhs :
// GENERIC: "nn.matmul"({{.*}}transpose_lhs, transpose_rhs
func.func @matmul(%a: tensor<5x3x2xi32>, %b: tensor<4x3xi32>) -> tensor<5x2x4xi32> {
  %0 = nn.matmul %a, %b transpose_lhs transpose_rhs
    : (tensor<5x3x2xi32>, tensor<4x3xi32>) -> tensor<5x2x4xi32>
  return %0 : tensor<5x2x4xi32>
}

// CHECK-LABEL: @fused_matmul(
// CHECK: nn.fused_matmul %arg0, %arg1 bias(%arg2) then [clip(0.000000e+00, 6.000000e+00)] :
// GENERIC: "nn.fused_matmul"({{.*}}#nn.fn<clip(0.000000e+00, 6.000000e+00)>
func.func @fused_matmul(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>, %c: tensor<4xf32>)
    -> tensor<2x4xf32> {
  %0 = nn.fused_matmul %a, %b bias(%c) then [clip(0.000000e+00, 6.000000e+00)]
    : (tensor<2x3xf32>, tensor<3x4xf32>, tensor<4xf32>) -> tensor<2x4xf32>
  return %0 : tensor<2x4xf32>
}

// CHECK-LABEL: @bias_add(
// CHECK: nn.bias_add<NHWC> %arg0, %arg1 :
// GENERIC: "nn.bias_add"({{.*}}#nn.format<NHWC>
func.func @bias_add(%a: tensor<2x8x4xf32>, %b: tensor<4xf32>) -> tensor<2x8x4xf32> {
  %0 = nn.bias_add<NHWC> %a, %b : (tensor<2x8x4xf32>, tensor<4xf32>) -> tensor<2x8x4xf32>
  return %0 : tensor<2x8x4xf32>
}

// CHECK-LABEL: @bias_grad(
// CHECK: nn.bias_grad<NCHW> %arg0 :
// GENERIC: "nn.bias_grad"({{.*}}#nn.format<NCHW>
func.func @bias_grad(%a: tensor<2x4x8xf32>) -> tensor<4xf32> {
  %0 = nn.bias_grad<NCHW> %a : (tensor<2x4x8xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @batch_norm(
// CHECK: nn.batch_norm<NCHW> %arg0, %arg1, %arg2, %arg3, %arg4 epsilon = 1.250000e-01 :
// GENERIC: "nn.batch_norm"({{.*}}epsilon = 1.250000e-01 : f32
func.func @batch_norm(
    %a: tensor<2x4x8xf16>, %b: tensor<4xf32>, %c: tensor<4xf32>,
    %d: tensor<4xf32>, %e: tensor<4xf32>) -> tensor<2x4x8xf16> {
  %0 = nn.batch_norm<NCHW> %a, %b, %c, %d, %e epsilon = 1.250000e-01
    : (tensor<2x4x8xf16>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<2x4x8xf16>
  return %0 : tensor<2x4x8xf16>
}

// CHECK-LABEL: @batch_norm_training(
// CHECK: nn.batch_norm<NCHW> %arg0, %arg1, %arg2, %arg3, %arg4 epsilon = 1.250000e-01 momentum = 5.000000e-01 mode = <training> :
// GENERIC: "nn.batch_norm"({{.*}}mode = #nn.mode<training>
func.func @batch_norm_training(
    %a: tensor<2x4xf32>, %b: tensor<4xf32>, %c: tensor<4xf32>,
    %d: tensor<4xf32>, %e: tensor<4xf32>)
    -> (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) {
  %0:5 = nn.batch_norm<NCHW> %a, %b, %c, %d, %e epsilon = 1.250000e-01 momentum = 5.000000e-01 mode = <training>
    : (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>)
  return %0#0, %0#1, %0#2, %0#3, %0#4 : tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: @batch_norm_grad(
// CHECK: nn.batch_norm_grad<NCHW> %arg0, %arg1, %arg2, %arg3, %arg4 epsilon = 1.250000e-01 :
// GENERIC: "nn.batch_norm_grad"({{.*}}epsilon = 1.250000e-01 : f32
func.func @batch_norm_grad(
    %a: tensor<2x4xf32>, %b: tensor<2x4xf32>, %c: tensor<4xf32>,
    %d: tensor<4xf32>, %e: tensor<4xf32>)
    -> (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>) {
  %0:3 = nn.batch_norm_grad<NCHW> %a, %b, %c, %d, %e epsilon = 1.250000e-01
    : (tensor<2x4xf32>, tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>)
  return %0#0, %0#1, %0#2 : tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: @lrn(
// CHECK: nn.lrn<NCHW> %arg0 size = 3 alpha = 5.000000e-01 beta = 7.500000e-01 bias = 1.000000e+00 within_channel mode = <training> :
// GENERIC: "nn.lrn"({{.*}}size = 3 : i64, within_channel
func.func @lrn(%a: tensor<1x4x8xf32>) -> tensor<1x4x8xf32> {
  %0 = nn.lrn<NCHW> %a size = 3 alpha = 5.000000e-01 beta = 7.500000e-01 bias = 1.000000e+00 within_channel mode = <training>
    : (tensor<1x4x8xf32>) -> tensor<1x4x8xf32>
  return %0 : tensor<1x4x8xf32>
}

// CHECK-LABEL: @lrn_grad(
// CHECK: nn.lrn_grad<NHWC> %arg0, %arg1, %arg2 size = 3 alpha = 5.000000e-01 beta = 7.500000e-01 bias = 1.000000e+00 :
// GENERIC: "nn.lrn_grad"({{.*}}size = 3 : i64
func.func @lrn_grad(%a: tensor<1x4x8xf32>, %b: tensor<1x4x8xf32>, %c: tensor<1x4x8xf32>)
    -> tensor<1x4x8xf32> {
  %0 = nn.lrn_grad<NHWC> %a, %b, %c size = 3 alpha = 5.000000e-01 beta = 7.500000e-01 bias = 1.000000e+00
    : (tensor<1x4x8xf32>, tensor<1x4x8xf32>, tensor<1x4x8xf32>) -> tensor<1x4x8xf32>
  return %0 : tensor<1x4x8xf32>
}

// CHECK-LABEL: @softmax(
// CHECK: nn.softmax %arg0 axis = 1 :
// GENERIC: "nn.softmax"({{.*}}axis = 1 : i64
func.func @softmax(%a: tensor<?x10xbf16>) -> tensor<?x10xbf16> {
  %0 = nn.softmax %a axis = 1 : (tensor<?x10xbf16>) -> tensor<?x10xbf16>
  return %0 : tensor<?x10xbf16>
}

// CHECK-LABEL: @max_pool(
// CHECK: nn.max_pool<NCHW> %arg0 kernel = [2, 2] strides = [2, 2] ceil_mode :
// GENERIC: "nn.max_pool"({{.*}}ceil_mode
func.func @max_pool(%a: tensor<1x3x5x5xf32>) -> tensor<1x3x3x3xf32> {
  %0 = nn.max_pool<NCHW> %a kernel = [2, 2] strides = [2, 2] ceil_mode
    : (tensor<1x3x5x5xf32>) -> tensor<1x3x3x3xf32>
  return %0 : tensor<1x3x3x3xf32>
}

// CHECK-LABEL: @avg_pool(
// CHECK: nn.avg_pool<NHWC> %arg0 kernel = [3] pads = [1, 1] count_pads :
// GENERIC: "nn.avg_pool"({{.*}}count_pads
func.func @avg_pool(%a: tensor<1x5x3xf32>) -> tensor<1x5x3xf32> {
  %0 = nn.avg_pool<NHWC> %a kernel = [3] pads = [1, 1] count_pads
    : (tensor<1x5x3xf32>) -> tensor<1x5x3xf32>
  return %0 : tensor<1x5x3xf32>
}

// CHECK-LABEL: @max_pool_grad(
// CHECK: nn.max_pool_grad<NCHW> %arg0, %arg1 kernel = [2] dilations = [2] :
// GENERIC: "nn.max_pool_grad"({{.*}}kernel = array<i64: 2>
func.func @max_pool_grad(%a: tensor<1x3x4xf32>, %b: tensor<1x3x2xf32>)
    -> tensor<1x3x4xf32> {
  %0 = nn.max_pool_grad<NCHW> %a, %b kernel = [2] dilations = [2]
    : (tensor<1x3x4xf32>, tensor<1x3x2xf32>) -> tensor<1x3x4xf32>
  return %0 : tensor<1x3x4xf32>
}

// CHECK-LABEL: @avg_pool_grad(
// CHECK: nn.avg_pool_grad<NCHW> %arg0 input_size = [4] kernel = [2] strides = [2] :
// GENERIC: "nn.avg_pool_grad"({{.*}}input_size = array<i64: 4>
func.func @avg_pool_grad(%a: tensor<1x3x2xf32>) -> tensor<1x3x4xf32> {
  %0 = nn.avg_pool_grad<NCHW> %a input_size = [4] kernel = [2] strides = [2]
    : (tensor<1x3x2xf32>) -> tensor<1x3x4xf32>
  return %0 : tensor<1x3x4xf32>
}

// CHECK-LABEL: @reduce(
// CHECK: nn.reduce<mean> %arg0 axes = [1, 2] :
// GENERIC: "nn.reduce"({{.*}}kind = #nn.reduction<mean>
func.func @reduce(%a: tensor<2x7x7xf32>) -> tensor<2x1x1xf32> {
  %0 = nn.reduce<mean> %a axes = [1, 2] : (tensor<2x7x7xf32>) -> tensor<2x1x1xf32>
  return %0 : tensor<2x1x1xf32>
}

// CHECK-LABEL: @identity(
// CHECK: nn.identity %arg0 {device = "cpu"} :
// GENERIC: "nn.identity"({{.*}}{device = "cpu"}
func.func @identity(%a: tensor<4xi1>) -> tensor<4xi1> {
  %0 = nn.identity %a {device = "cpu"} : (tensor<4xi1>) -> tensor<4xi1>
  return %0 : tensor<4xi1>
}

// CHECK-LABEL: @reshape(
// CHECK: nn.reshape %arg0 to [d0, -1, 2] :
// GENERIC: "nn.reshape"({{.*}}shape = array<i64: -2, -1, 2>
func.func @reshape(%a: tensor<?x4x5xf32>) -> tensor<?x10x2xf32> {
  %0 = nn.reshape %a to [d0, -1, 2] : (tensor<?x4x5xf32>) -> tensor<?x10x2xf32>
  return %0 : tensor<?x10x2xf32>
}

// CHECK-LABEL: @transpose(
// CHECK: nn.transpose %arg0 by [2, 0, 1] :
// GENERIC: "nn.transpose"({{.*}}permutation = array<i64: 2, 0, 1>
func.func @transpose(%a: tensor<2x3x4xf32>) -> tensor<4x2x3xf32> {
  %0 = nn.transpose %a by [2, 0, 1] : (tensor<2x3x4xf32>) -> tensor<4x2x3xf32>
  return %0 : tensor<4x2x3xf32>
}

// CHECK-LABEL: @pad(
// CHECK: nn.pad %arg0 low = [0, 1] high = [0, 2] value(7 : i8) :
// GENERIC: "nn.pad"({{.*}}value = 7 : i8
func.func @pad(%a: tensor<2x3xi8>) -> tensor<2x6xi8> {
  %0 = nn.pad %a low = [0, 1] high = [0, 2] value(7 : i8)
    : (tensor<2x3xi8>) -> tensor<2x6xi8>
  return %0 : tensor<2x6xi8>
}

// CHECK-LABEL: @slice(
// CHECK: nn.slice %arg0 starts = [0, 4] sizes = [-1, 3] steps = [1, -2] :
// GENERIC: "nn.slice"({{.*}}steps = array<i64: 1, -2>
func.func @slice(%a: tensor<?x5xf32>) -> tensor<?x3xf32> {
  %0 = nn.slice %a starts = [0, 4] sizes = [-1, 3] steps = [1, -2]
    : (tensor<?x5xf32>) -> tensor<?x3xf32>
  return %0 : tensor<?x3xf32>
}

// CHECK-LABEL: @resize(
// CHECK: nn.resize<linear> %arg0 sizes = [-1, 8] steps = [1, 2] offsets = [0, -1] divisors = [1, 4] :
func.func @resize(%a: tensor<?x4xf32>) -> tensor<?x8xf32> {
  %0 = nn.resize<linear> %a sizes = [-1, 8] steps = [1, 2] offsets = [0, -1] divisors = [1, 4] : (tensor<?x4xf32>) -> tensor<?x8xf32>
  return %0 : tensor<?x8xf32>
}

// CHECK-LABEL: @concat(
// CHECK: nn.concat %arg0, %arg1 axis = 1 :
// GENERIC: "nn.concat"({{.*}}axis = 1 : i64
func.func @concat(%a: tensor<2x3xf32>, %b: tensor<?x4xf32>) -> tensor<2x7xf32> {
  %0 = nn.concat %a, %b axis = 1 : (tensor<2x3xf32>, tensor<?x4xf32>) -> tensor<2x7xf32>
  return %0 : tensor<2x7xf32>
}

// CHECK-LABEL: @split(
// CHECK: nn.split %arg0 axis = 1 sizes = [3, 4] :
// GENERIC: "nn.split"({{.*}}sizes = array<i64: 3, 4>
func.func @split(%a: tensor<2x7xf32>) -> (tensor<2x3xf32>, tensor<2x4xf32>) {
  %0:2 = nn.split %a axis = 1 sizes = [3, 4]
    : (tensor<2x7xf32>) -> (tensor<2x3xf32>, tensor<2x4xf32>)
  return %0#0, %0#1 : tensor<2x3xf32>, tensor<2x4xf32>
}

// CHECK-LABEL: @cast(
// CHECK: nn.cast %arg0 to i8 :
// GENERIC: "nn.cast"({{.*}}to = i8
func.func @cast(%a: tensor<4xf16>) -> tensor<4xi8> {
  %0 = nn.cast %a to i8 : (tensor<4xf16>) -> tensor<4xi8>
  return %0 : tensor<4xi8>
}

// CHECK-LABEL: @dropout(
// CHECK: nn.dropout %arg0, %arg1 ratio = 5.000000e-01 mode = <always> :
// GENERIC: "nn.dropout"({{.*}}mode = #nn.mode<always>
func.func @dropout(%a: tensor<8xf32>, %b: tensor<i64>) -> (tensor<8xf32>, tensor<8xi1>) {
  %0:2 = nn.dropout %a, %b ratio = 5.000000e-01 mode = <always>
    : (tensor<8xf32>, tensor<i64>) -> (tensor<8xf32>, tensor<8xi1>)
  return %0#0, %0#1 : tensor<8xf32>, tensor<8xi1>
}

// CHECK-LABEL: @inactive_dropout(
// CHECK: nn.dropout %arg0 ratio = 5.000000e-01 :
// GENERIC: "nn.dropout"({{.*}}ratio = 5.000000e-01 : f32
func.func @inactive_dropout(%a: tensor<8xf32>) -> (tensor<8xf32>, tensor<8xi1>) {
  %0:2 = nn.dropout %a ratio = 5.000000e-01
    : (tensor<8xf32>) -> (tensor<8xf32>, tensor<8xi1>)
  return %0#0, %0#1 : tensor<8xf32>, tensor<8xi1>
}

// CHECK-LABEL: @binary(
func.func @binary(%a: tensor<2x3xf32>, %b: tensor<3xf32>) {
  // CHECK: nn.add %arg0, %arg1 :
  %0 = nn.add %a, %b : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  // CHECK: nn.sub %arg0, %arg1 :
  %1 = nn.sub %a, %b : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  // CHECK: nn.mul %arg0, %arg1 :
  %2 = nn.mul %a, %b : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  // CHECK: nn.div %arg0, %arg1 :
  %3 = nn.div %a, %b : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  // CHECK: nn.pow %arg0, %arg1 :
  %4 = nn.pow %a, %b : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  // CHECK: nn.max %arg0, %arg1 :
  %5 = nn.max %a, %b : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  // CHECK: nn.min %arg0, %arg1 :
  %6 = nn.min %a, %b : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  // CHECK: nn.relu_grad %arg0, %arg1 :
  %7 = nn.relu_grad %a, %b : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return
}

// CHECK-LABEL: @unary(
func.func @unary(%a: tensor<f32>) {
  // CHECK: nn.abs %arg0 :
  %0 = nn.abs %a : (tensor<f32>) -> tensor<f32>
  // CHECK: nn.neg %arg0 :
  %1 = nn.neg %a : (tensor<f32>) -> tensor<f32>
  // CHECK: nn.reciprocal %arg0 :
  %2 = nn.reciprocal %a : (tensor<f32>) -> tensor<f32>
  // CHECK: nn.sqrt %arg0 :
  %3 = nn.sqrt %a : (tensor<f32>) -> tensor<f32>
  // CHECK: nn.rsqrt %arg0 :
  %4 = nn.rsqrt %a : (tensor<f32>) -> tensor<f32>
  // CHECK: nn.exp %arg0 :
  %5 = nn.exp %a : (tensor<f32>) -> tensor<f32>
  // CHECK: nn.log %arg0 :
  %6 = nn.log %a : (tensor<f32>) -> tensor<f32>
  // CHECK: nn.erf %arg0 :
  %7 = nn.erf %a : (tensor<f32>) -> tensor<f32>
  // CHECK: nn.tanh %arg0 :
  %8 = nn.tanh %a : (tensor<f32>) -> tensor<f32>
  // CHECK: nn.sigmoid %arg0 :
  %9 = nn.sigmoid %a : (tensor<f32>) -> tensor<f32>
  // CHECK: nn.relu %arg0 :
  %10 = nn.relu %a : (tensor<f32>) -> tensor<f32>
  // CHECK: nn.hard_swish %arg0 :
  %11 = nn.hard_swish %a : (tensor<f32>) -> tensor<f32>
  // CHECK: nn.gelu %arg0 :
  %12 = nn.gelu %a : (tensor<f32>) -> tensor<f32>
  // CHECK: nn.gelu_tanh %arg0 :
  %13 = nn.gelu_tanh %a : (tensor<f32>) -> tensor<f32>
  // CHECK: nn.leaky_relu %arg0 alpha = 2.500000e-01 :
  %14 = nn.leaky_relu %a alpha = 2.500000e-01 : (tensor<f32>) -> tensor<f32>
  // CHECK: nn.elu %arg0 alpha = 1.000000e+00 :
  %15 = nn.elu %a alpha = 1.000000e+00 : (tensor<f32>) -> tensor<f32>
  // CHECK: nn.clip %arg0 low = 0xFF800000 high = 6.000000e+00 :
  %16 = nn.clip %a low = 0xFF800000 high = 6.000000e+00 : (tensor<f32>) -> tensor<f32>
  // CHECK: nn.hard_sigmoid %arg0 alpha = 2.500000e-01 beta = 5.000000e-01 :
  %17 = nn.hard_sigmoid %a alpha = 2.500000e-01 beta = 5.000000e-01 : (tensor<f32>) -> tensor<f32>
  // CHECK: nn.floor %arg0 :
  %18 = nn.floor %a : (tensor<f32>) -> tensor<f32>
  // CHECK: nn.ceil %arg0 :
  %19 = nn.ceil %a : (tensor<f32>) -> tensor<f32>
  // CHECK: nn.round %arg0 :
  %20 = nn.round %a : (tensor<f32>) -> tensor<f32>
  // CHECK: nn.sin %arg0 :
  %21 = nn.sin %a : (tensor<f32>) -> tensor<f32>
  // CHECK: nn.cos %arg0 :
  %22 = nn.cos %a : (tensor<f32>) -> tensor<f32>
  // CHECK: nn.softplus %arg0 :
  %23 = nn.softplus %a : (tensor<f32>) -> tensor<f32>
  // CHECK: nn.silu %arg0 :
  %24 = nn.silu %a : (tensor<f32>) -> tensor<f32>
  // CHECK: nn.mish %arg0 :
  %25 = nn.mish %a : tensor<f32>
  return
}

// CHECK-LABEL: @compare(
// CHECK: nn.compare<le> %arg0, %arg1 :
func.func @compare(%a: tensor<?x1xui8>, %b: tensor<3xui8>) -> tensor<?x3xi1> {
  %0 = nn.compare<le> %a, %b : (tensor<?x1xui8>, tensor<3xui8>) -> tensor<?x3xi1>
  return %0 : tensor<?x3xi1>
}

// CHECK-LABEL: @select(
// CHECK: nn.select %arg0, %arg1, %arg2 :
func.func @select(%a: tensor<?x1xi1>, %b: tensor<3xf32>, %c: tensor<f32>) -> tensor<?x3xf32> {
  %0 = nn.select %a, %b, %c : (tensor<?x1xi1>, tensor<3xf32>, tensor<f32>) -> tensor<?x3xf32>
  return %0 : tensor<?x3xf32>
}

// CHECK-LABEL: @rem(
// CHECK: nn.rem %arg0, %arg1 :
func.func @rem(%a: tensor<?xi32>, %b: tensor<i32>) -> tensor<?xi32> {
  %0 = nn.rem %a, %b : (tensor<?xi32>, tensor<i32>) -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

// CHECK-LABEL: @integer_pow(
// CHECK: nn.pow %arg0, %arg1 :
func.func @integer_pow(%a: tensor<?xi32>, %b: tensor<i32>) -> tensor<?xi32> {
  %0 = nn.pow %a, %b : (tensor<?xi32>, tensor<i32>) -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

// CHECK-LABEL: @or(
// CHECK: nn.max %arg0, %arg1 :
func.func @or(%a: tensor<?xi1>, %b: tensor<i1>) -> tensor<?xi1> {
  %0 = nn.max %a, %b : (tensor<?xi1>, tensor<i1>) -> tensor<?xi1>
  return %0 : tensor<?xi1>
}

// CHECK-LABEL: @iota(
// CHECK: nn.iota size = 5 :
func.func @iota() -> tensor<5xi64> {
  %0 = nn.iota size = 5 : () -> tensor<5xi64>
  return %0 : tensor<5xi64>
}

// CHECK-LABEL: @broadcast(
// CHECK: nn.broadcast %arg0 to [2, -1, 4] :
func.func @broadcast(%a: tensor<?x1xi1>) -> tensor<2x?x4xi1> {
  %0 = nn.broadcast %a to [2, -1, 4] : (tensor<?x1xi1>) -> tensor<2x?x4xi1>
  return %0 : tensor<2x?x4xi1>
}

// CHECK-LABEL: @pad_reflect(
// CHECK: nn.pad %arg0 low = [0, 2] high = [0, 1] mode = <reflect> :
func.func @pad_reflect(%a: tensor<?x3xf32>) -> tensor<?x6xf32> {
  %0 = nn.pad %a low = [0, 2] high = [0, 1] mode = <reflect> : (tensor<?x3xf32>) -> tensor<?x6xf32>
  return %0 : tensor<?x6xf32>
}

// CHECK-LABEL: @pad_wrap(
// CHECK: nn.pad %arg0 low = [4] high = [1] mode = <wrap> :
func.func @pad_wrap(%a: tensor<?xf32>) -> tensor<?xf32> {
  %0 = nn.pad %a low = [4] high = [1] mode = <wrap> : (tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: @gather(
// CHECK: nn.gather %arg0, %arg1 axis = 0 :
func.func @gather(%a: tensor<100x8xf32>, %b: tensor<?x5xi32>) -> tensor<?x5x8xf32> {
  %0 = nn.gather %a, %b axis = 0 : (tensor<100x8xf32>, tensor<?x5xi32>) -> tensor<?x5x8xf32>
  return %0 : tensor<?x5x8xf32>
}

// CHECK-LABEL: @gather_elements(
// CHECK: nn.gather_elements %arg0, %arg1 axis = 1 :
func.func @gather_elements(%a: tensor<?x?xi1>, %b: tensor<?x3xi64>) -> tensor<?x3xi1> {
  %0 = nn.gather_elements %a, %b axis = 1 : (tensor<?x?xi1>, tensor<?x3xi64>) -> tensor<?x3xi1>
  return %0 : tensor<?x3xi1>
}

// CHECK-LABEL: @gather_nd(
// CHECK: nn.gather_nd %arg0, %arg1 batch_dims = 1 :
func.func @gather_nd(%a: tensor<?x4x5x?xf16>, %b: tensor<?x3x2xi64>) -> tensor<?x3x?xf16> {
  %0 = nn.gather_nd %a, %b batch_dims = 1
    : (tensor<?x4x5x?xf16>, tensor<?x3x2xi64>) -> tensor<?x3x?xf16>
  return %0 : tensor<?x3x?xf16>
}

// CHECK-LABEL: @scatter_nd(
// CHECK: nn.scatter_nd %arg0, %arg1, %arg2 reduction = <max> :
func.func @scatter_nd(%a: tensor<?x6xui8>, %b: tensor<?x1xi64>, %c: tensor<?x6xui8>)
    -> tensor<?x6xui8> {
  %0 = nn.scatter_nd %a, %b, %c reduction = <max>
    : (tensor<?x6xui8>, tensor<?x1xi64>, tensor<?x6xui8>) -> tensor<?x6xui8>
  return %0 : tensor<?x6xui8>
}

// CHECK-LABEL: @reduce_min(
// CHECK: nn.reduce<min> %arg0 axes = [1] :
func.func @reduce_min(%a: tensor<2x?xi1>) -> tensor<2x1xi1> {
  %0 = nn.reduce<min> %a axes = [1] : (tensor<2x?xi1>) -> tensor<2x1xi1>
  return %0 : tensor<2x1xi1>
}

// CHECK-LABEL: @arg_reduce(
// CHECK: nn.arg_reduce<min> %arg0 axis = 1 last :
func.func @arg_reduce(%a: tensor<?x?xf32>) -> tensor<?x1xi64> {
  %0 = nn.arg_reduce<min> %a axis = 1 last : (tensor<?x?xf32>) -> tensor<?x1xi64>
  return %0 : tensor<?x1xi64>
}

// CHECK-LABEL: @cumsum(
// CHECK: nn.cumsum %arg0 axis = 0 exclusive reverse :
func.func @cumsum(%a: tensor<?x3xbf16>) -> tensor<?x3xbf16> {
  %0 = nn.cumsum %a axis = 0 exclusive reverse : (tensor<?x3xbf16>) -> tensor<?x3xbf16>
  return %0 : tensor<?x3xbf16>
}

// CHECK-LABEL: @recurrent(
// CHECK: nn.recurrent<linear_gru> %arg0, %arg1 reset_bias(%arg2) mask(%arg3) reverse
// CHECK-SAME: activations = [#nn.gate<affine, 2.000000e+00 : f32, 1.000000e+00 : f32>, #nn.gate<relu>]
// CHECK-SAME: clip = 3.000000e+00 :
func.func @recurrent(%x: tensor<?x?x6xf32>, %r: tensor<1x6x2xf32>, %b: tensor<1x2xf32>,
                     %m: tensor<?x?xf32>) -> tensor<1x?x2xf32> {
  %0:2 = nn.recurrent<linear_gru> %x, %r reset_bias(%b) mask(%m) clip = 3.0 reverse
    activations = [#nn.gate<affine, 2.0 : f32, 1.0 : f32>, #nn.gate<relu>]
    : (tensor<?x?x6xf32>, tensor<1x6x2xf32>, tensor<1x2xf32>, tensor<?x?xf32>)
    -> (tensor<?x?x1x2xf32>, tensor<1x?x2xf32>)
  return %0#1 : tensor<1x?x2xf32>
}

// CHECK-LABEL: @top_k(
// CHECK: nn.top_k %arg0 axis = 1 k = 5 smallest :
func.func @top_k(%a: tensor<?x?xf32>) -> (tensor<?x5xf32>, tensor<?x5xi64>) {
  %0:2 = nn.top_k %a axis = 1 k = 5 smallest
    : (tensor<?x?xf32>) -> (tensor<?x5xf32>, tensor<?x5xi64>)
  return %0#0, %0#1 : tensor<?x5xf32>, tensor<?x5xi64>
}

// CHECK-LABEL: @max_pool_unsigned(
// CHECK: nn.max_pool<NCHW> %arg0 kernel = [2] :
func.func @max_pool_unsigned(%a: tensor<?x3x4xui8>) -> tensor<?x3x3xui8> {
  %0 = nn.max_pool<NCHW> %a kernel = [2] : (tensor<?x3x4xui8>) -> tensor<?x3x3xui8>
  return %0 : tensor<?x3x3xui8>
}

// CHECK-LABEL: @max_pool_indices(
// CHECK: nn.max_pool_indices<NHWC> %arg0 kernel = [2, 2] ceil_mode column_major :
func.func @max_pool_indices(%a: tensor<?x?x4x3xi8>) -> tensor<?x?x3x3xi64> {
  %0 = nn.max_pool_indices<NHWC> %a kernel = [2, 2] ceil_mode column_major
    : (tensor<?x?x4x3xi8>) -> tensor<?x?x3x3xi64>
  return %0 : tensor<?x?x3x3xi64>
}

// CHECK-LABEL: @log_softmax(
// CHECK: nn.softmax %arg0 axis = 1 log :
func.func @log_softmax(%a: tensor<?x3xf32>) -> tensor<?x3xf32> {
  %0 = nn.softmax %a axis = 1 log : (tensor<?x3xf32>) -> tensor<?x3xf32>
  return %0 : tensor<?x3xf32>
}

// CHECK-LABEL: @layer_norm(
// CHECK: nn.layer_norm %arg0 scale(%arg1) bias(%arg2) axis = 1 epsilon = 1.250000e-01 :
func.func @layer_norm(%a: tensor<?x2x?xf16>, %b: tensor<2x?xf16>, %c: tensor<?xf16>)
    -> tensor<?x2x?xf16> {
  %0 = nn.layer_norm %a scale(%b) bias(%c) axis = 1 epsilon = 0.125
    : (tensor<?x2x?xf16>, tensor<2x?xf16>, tensor<?xf16>) -> tensor<?x2x?xf16>
  return %0 : tensor<?x2x?xf16>
}

// CHECK-LABEL: @layer_norm_bias(
// CHECK: nn.layer_norm %arg0 bias(%arg1) axis = 0 epsilon = 1.250000e-01 :
func.func @layer_norm_bias(%a: tensor<4xf32>, %b: tensor<f32>) -> tensor<4xf32> {
  %0 = nn.layer_norm %a bias(%b) axis = 0 epsilon = 0.125
    : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @rms_norm(
// CHECK: nn.rms_norm %arg0 scale(%arg1) axis = 1 epsilon = 1.250000e-01 :
func.func @rms_norm(%a: tensor<?x8xf32>, %b: tensor<8xf32>) -> tensor<?x8xf32> {
  %0 = nn.rms_norm %a scale(%b) axis = 1 epsilon = 0.125
    : (tensor<?x8xf32>, tensor<8xf32>) -> tensor<?x8xf32>
  return %0 : tensor<?x8xf32>
}

// CHECK-LABEL: @attention(
// CHECK: nn.attention %arg0, %arg1, %arg2 mask(%arg3) scale = 1.250000e-01 :
func.func @attention(%a: tensor<?x5x8xf16>, %b: tensor<1x?x8xf16>, %c: tensor<?x4xf16>, %d: tensor<5x?xf16>)
    -> tensor<?x5x4xf16> {
  %0 = nn.attention %a, %b, %c mask(%d) scale = 0.125
    : (tensor<?x5x8xf16>, tensor<1x?x8xf16>, tensor<?x4xf16>, tensor<5x?xf16>) -> tensor<?x5x4xf16>
  return %0 : tensor<?x5x4xf16>
}

// CHECK-LABEL: @bits(
// CHECK: nn.split_mix
// CHECK: nn.bitcast %{{.*}} to f64 :
func.func @bits(%key: tensor<i64>, %a: tensor<?xi64>) -> tensor<?xf64> {
  %0 = nn.split_mix %key, %a : (tensor<i64>, tensor<?xi64>) -> tensor<?xi64>
  %1 = nn.shift_right %0, %a : tensor<?xi64>
  %2 = nn.bitcast %1 to f64 : (tensor<?xi64>) -> tensor<?xf64>
  return %2 : tensor<?xf64>
}

// CHECK-LABEL: @selection(
// CHECK: nn.sort_rows %arg0 :
// CHECK: nn.suppress_overlaps %arg0, %{{.*}}, %arg1, %arg2 :
// CHECK: nn.nonzero
// CHECK: nn.roi_pool<align_max> %arg3, %arg0, %{{.*}} bins = [2, 3] samples = 0 :
func.func @selection(%a: tensor<?x4xf16>, %b: tensor<i64>, %c: tensor<f16>, %d: tensor<?x?x?x?xf16>)
    -> tensor<?x2x3x?xf16> {
  %0 = nn.sort_rows %a : (tensor<?x4xf16>) -> tensor<?xi64>
  %1 = nn.suppress_overlaps %a, %0, %b, %c
    : (tensor<?x4xf16>, tensor<?xi64>, tensor<i64>, tensor<f16>) -> tensor<?xi1>
  %2:2 = nn.nonzero %1 : (tensor<?xi1>) -> (tensor<?xi64>, tensor<i64>)
  %3 = nn.roi_pool<align_max> %d, %a, %2#0 bins = [2, 3] samples = 0
    : (tensor<?x?x?x?xf16>, tensor<?x4xf16>, tensor<?xi64>) -> tensor<?x2x3x?xf16>
  return %3 : tensor<?x2x3x?xf16>
}

// CHECK-LABEL: @algorithms(
// CHECK: nn.dft %arg0 inverse :
// CHECK: nn.cumprod %{{.*}} axis = 0 exclusive :
// CHECK: nn.log_cumsum_exp %{{.*}} axis = 1 reverse :
// CHECK: nn.det
func.func @algorithms(%a: tensor<?x?x2xbf16>) -> tensor<?xbf16> {
  %0 = nn.dft %a inverse : tensor<?x?x2xbf16>
  %1 = nn.cumprod %0 axis = 0 exclusive : tensor<?x?x2xbf16>
  %2 = nn.log_cumsum_exp %1 axis = 1 reverse : tensor<?x?x2xbf16>
  %3 = nn.det %2 : (tensor<?x?x2xbf16>) -> tensor<?xbf16>
  return %3 : tensor<?xbf16>
}

// CHECK-LABEL: @linear_attention(
// CHECK: nn.linear_attention %arg0, %arg1, %arg1, %arg2, %arg1 trajectory :
func.func @linear_attention(%a: tensor<1x?x2x3x4xf16>, %b: tensor<1x?x2x4xf16>, %c: tensor<1x2x4x4xf16>)
    -> tensor<1x?x2x4x4xf16> {
  %0:3 = nn.linear_attention %a, %b, %b, %c, %b trajectory
    : (tensor<1x?x2x3x4xf16>, tensor<1x?x2x4xf16>, tensor<1x?x2x4xf16>, tensor<1x2x4x4xf16>, tensor<1x?x2x4xf16>)
    -> (tensor<1x?x2x3x4xf16>, tensor<1x2x4x4xf16>, tensor<1x?x2x4x4xf16>)
  return %0#2 : tensor<1x?x2x4x4xf16>
}

// CHECK-LABEL: @constants(
func.func @constants() {
  // CHECK: nn.constant dense<[1, 2]> : tensor<2xi32>
  // GENERIC: "nn.constant"() <{value = dense<[1, 2]> : tensor<2xi32>}>
  %0 = nn.constant dense<[1, 2]> : tensor<2xi32>
  // CHECK: nn.constant dense_resource<weights> : tensor<2xf32>
  %1 = nn.constant dense_resource<weights> : tensor<2xf32>
  return
}

// CHECK: weights: "0x040000000000803F00000040"
{-# dialect_resources: {builtin: {weights: "0x040000000000803F00000040"}} #-}
