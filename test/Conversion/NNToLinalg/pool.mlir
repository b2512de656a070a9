// RUN: nnopt-opt %s --convert-nn-to-linalg --mlir-print-local-scope \
// RUN:   | FileCheck %s --implicit-check-not=nn.
// RUN: nnopt-opt %s --convert-nn-to-linalg --canonicalize \
// RUN:   --linalg-fuse-elementwise-ops --one-shot-bufferize -o /dev/null

// CHECK-LABEL: @max_nchw(
// CHECK: %[[LOWEST:.*]] = arith.constant 0xFF800000
// CHECK: tensor.pad %arg0 low[0, 0, 1, 1] high[0, 0, 1, 1]
// CHECK: tensor.yield %[[LOWEST]]
// CHECK: linalg.pooling_nchw_max
func.func @max_nchw(%a: tensor<1x3x5x5xf32>) -> tensor<1x3x5x5xf32> {
  %0 = nn.max_pool<NCHW> %a kernel = [3, 3] pads = [1, 1, 1, 1]
    : (tensor<1x3x5x5xf32>) -> tensor<1x3x5x5xf32>
  return %0 : tensor<1x3x5x5xf32>
}

// CHECK-LABEL: @max_ceil_mode(
// CHECK: tensor.pad %arg0 low[0, 0, 0, 0] high[0, 1, 2, 0]
// CHECK: affine.min
// CHECK: linalg.pooling_nhwc_max
func.func @max_ceil_mode(%a: tensor<1x5x?x3xf32>) -> tensor<1x2x?x3xf32> {
  %0 = nn.max_pool<NHWC> %a kernel = [3, 3] strides = [3, 3] ceil_mode
    : (tensor<1x5x?x3xf32>) -> tensor<1x2x?x3xf32>
  return %0 : tensor<1x2x?x3xf32>
}

// CHECK-LABEL: @max_ncw(
// CHECK: linalg.pooling_ncw_max
func.func @max_ncw(%a: tensor<1x3x5xf32>) -> tensor<1x3x4xf32> {
  %0 = nn.max_pool<NCHW> %a kernel = [2] : (tensor<1x3x5xf32>) -> tensor<1x3x4xf32>
  return %0 : tensor<1x3x4xf32>
}

// CHECK-LABEL: @max_ndhwc(
// CHECK: linalg.pooling_ndhwc_max
func.func @max_ndhwc(%a: tensor<1x4x4x4x3xf32>) -> tensor<1x3x3x3x3xf32> {
  %0 = nn.max_pool<NHWC> %a kernel = [2, 2, 2]
    : (tensor<1x4x4x4x3xf32>) -> tensor<1x3x3x3x3xf32>
  return %0 : tensor<1x3x3x3x3xf32>
}

// CHECK-LABEL: @max_ncdhw(
// CHECK: linalg.generic{{.*}}-> (d0, d1, d2 + d5, d3 + d6, d4 * 2 + d7)>
// CHECK: arith.maximumf
func.func @max_ncdhw(%a: tensor<1x3x4x4x4xf32>) -> tensor<1x3x3x3x2xf32> {
  %0 = nn.max_pool<NCHW> %a kernel = [2, 2, 2] strides = [1, 1, 2]
    : (tensor<1x3x4x4x4xf32>) -> tensor<1x3x3x3x2xf32>
  return %0 : tensor<1x3x3x3x2xf32>
}

// CHECK-LABEL: @avg_counting_pads(
// CHECK: linalg.pooling_nwc_sum{{.*}}-> tensor<1x5x3xf32>
// CHECK-NOT: linalg.index
// CHECK: arith.divf
// CHECK-NEXT: arith.truncf
func.func @avg_counting_pads(%a: tensor<1x5x3xf16>) -> tensor<1x5x3xf16> {
  %0 = nn.avg_pool<NHWC> %a kernel = [3] pads = [1, 1] count_pads
    : (tensor<1x5x3xf16>) -> tensor<1x5x3xf16>
  return %0 : tensor<1x5x3xf16>
}

// CHECK-LABEL: @avg_counting_elements(
// CHECK: %[[SUMS:.*]] = linalg.pooling_nchw_sum
// CHECK: %[[ROWS:.*]] = linalg.generic{{.*}}outs({{.*}}tensor<?xf32>)
// CHECK: arith.cmpi ult
// CHECK: %[[COLUMNS:.*]] = linalg.generic{{.*}}outs({{.*}}tensor<5xf32>)
// CHECK: linalg.generic{{.*}}ins(%[[SUMS]], %[[ROWS]], %[[COLUMNS]] :
// CHECK: arith.divf
func.func @avg_counting_elements(%a: tensor<?x3x?x5xf32>) -> tensor<?x3x?x5xf32> {
  %0 = nn.avg_pool<NCHW> %a kernel = [3, 3] pads = [1, 1, 1, 1]
    : (tensor<?x3x?x5xf32>) -> tensor<?x3x?x5xf32>
  return %0 : tensor<?x3x?x5xf32>
}

// CHECK-LABEL: @max_grad(
// CHECK: linalg.pooling_ncw_max
// CHECK: %[[WINNERS:.*]] = linalg.generic{{.*}}outs({{.*}}tensor<?x3x3xi64>)
// CHECK: arith.minsi
// CHECK: linalg.generic{{.*}}["parallel", "parallel", "parallel", "reduction"]
// CHECK-SAME: outs({{.*}}tensor<?x3x5xf32>)
// CHECK: tensor.extract %[[WINNERS]]
// CHECK: tensor.extract %arg1
func.func @max_grad(%a: tensor<?x3x5xf32>, %b: tensor<?x3x3xf32>) -> tensor<?x3x5xf32> {
  %0 = nn.max_pool_grad<NCHW> %a, %b kernel = [3] strides = [2] pads = [1, 1]
    : (tensor<?x3x5xf32>, tensor<?x3x3xf32>) -> tensor<?x3x5xf32>
  return %0 : tensor<?x3x5xf32>
}

// CHECK-LABEL: @avg_grad(
// CHECK: %[[SHARES:.*]] = linalg.generic{{.*}}ins(%arg0, %
// CHECK: arith.divf
// CHECK: linalg.generic{{.*}}outs({{.*}}tensor<?x5x4xf32>)
// CHECK: tensor.extract %[[SHARES]]
func.func @avg_grad(%a: tensor<?x3x4xf32>) -> tensor<?x5x4xf32> {
  %0 = nn.avg_pool_grad<NHWC> %a input_size = [5] kernel = [2] strides = [2] ceil_mode
    : (tensor<?x3x4xf32>) -> tensor<?x5x4xf32>
  return %0 : tensor<?x5x4xf32>
}

// CHECK-LABEL: @max_pool_unsigned(
// CHECK-NOT: linalg.pooling
// CHECK: arith.maxui
func.func @max_pool_unsigned(%a: tensor<?x3x4xui8>) -> tensor<?x3x3xui8> {
  %0 = nn.max_pool<NCHW> %a kernel = [2] : (tensor<?x3x4xui8>) -> tensor<?x3x3xui8>
  return %0 : tensor<?x3x3xui8>
}

// CHECK-LABEL: @max_pool_indices(
// CHECK: linalg.pooling_nhwc_max
// CHECK: arith.minsi
// CHECK: arith.remui
func.func @max_pool_indices(%a: tensor<?x?x4x3xi8>) -> tensor<?x?x3x3xi64> {
  %0 = nn.max_pool_indices<NHWC> %a kernel = [2, 2] ceil_mode column_major
    : (tensor<?x?x4x3xi8>) -> tensor<?x?x3x3xi64>
  return %0 : tensor<?x?x3x3xi64>
}
