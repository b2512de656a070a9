// RUN: nnopt-opt %s --convert-linalg-to-nn --split-input-file | FileCheck %s --implicit-check-not=linalg.

// CHECK-LABEL: @conv_from_bias
// CHECK: %[[PADDED:.*]] = nn.pad %arg0 low = [0, 0, 1, 1] high = [0, 0, 1, 0]
// CHECK: nn.conv<NCHW> %[[PADDED]], %arg1 strides = [2, 1] dilations = [1, 2]
// CHECK: nn.add {{.*}} (tensor<?x4x4x5xf32>, tensor<1x4x1x1xf32>)
!y = tensor<?x4x4x5xf32>
func.func @conv_from_bias(%x: tensor<?x3x8x6xf32>, %w: tensor<4x3x3x2xf32>, %b: tensor<4xf32>) -> !y {
  %zero = arith.constant 0.0 : f32
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?x3x8x6xf32>
  %p = tensor.pad %x low[0, 0, 1, 1] high[0, 0, 1, 0] {
  ^bb0(%i: index, %j: index, %k: index, %l: index):
    tensor.yield %zero : f32
  } : tensor<?x3x8x6xf32> to tensor<?x3x10x7xf32>
  %e = tensor.empty(%n) : !y
  %init = linalg.broadcast ins(%b : tensor<4xf32>) outs(%e : !y) dimensions = [0, 2, 3]
  %0 = linalg.conv_2d_nchw_fchw {strides = dense<[2, 1]> : vector<2xi64>, dilations = dense<[1, 2]> : vector<2xi64>}
    ins(%p, %w : tensor<?x3x10x7xf32>, tensor<4x3x3x2xf32>) outs(%init : !y) -> !y
  return %0 : !y
}

// -----

// CHECK-LABEL: @conv_from_tensor_with_fewer_windows
// CHECK: nn.transpose %arg1 by [3, 2, 0, 1]
// CHECK: nn.conv<NHWC>
// CHECK: nn.slice {{.*}} sizes = [-1, 3, 4, -1]
// CHECK: nn.add %{{.*}}, %arg2
!y = tensor<2x3x4x5xf32>
func.func @conv_from_tensor_with_fewer_windows(%x: tensor<2x6x6x3xf32>, %w: tensor<2x3x3x5xf32>, %init: tensor<2x3x4x5xf32>) -> !y {
  %0 = linalg.conv_2d_nhwc_hwcf ins(%x, %w : tensor<2x6x6x3xf32>, tensor<2x3x3x5xf32>) outs(%init : !y) -> !y
  return %0 : !y
}

// -----

// CHECK-LABEL: @grouped
// CHECK-NEXT: nn.reshape %arg2 to [1, 6, 1, 1]
// CHECK-NEXT: nn.conv<NCHW> %arg0, %arg1 groups = 2
// CHECK-NEXT: nn.add
// CHECK-NEXT: return
!y = tensor<1x6x3x3xf32>
!groups = tensor<1x2x3x3x3xf32>
func.func @grouped(%x: tensor<1x4x5x5xf32>, %w: tensor<6x2x3x3xf32>, %b: tensor<6xf32>) -> !y {
  %e = tensor.empty() : !y
  %init = linalg.broadcast ins(%b : tensor<6xf32>) outs(%e : !y) dimensions = [0, 2, 3]
  %gx = tensor.expand_shape %x [[0], [1, 2], [3], [4]] output_shape [1, 2, 2, 5, 5] : tensor<1x4x5x5xf32> into tensor<1x2x2x5x5xf32>
  %gw = tensor.expand_shape %w [[0, 1], [2], [3], [4]] output_shape [2, 3, 2, 3, 3] : tensor<6x2x3x3xf32> into tensor<2x3x2x3x3xf32>
  %gi = tensor.expand_shape %init [[0], [1, 2], [3], [4]] output_shape [1, 2, 3, 3, 3] : !y into !groups
  %0 = linalg.conv_2d_ngchw_gfchw ins(%gx, %gw : tensor<1x2x2x5x5xf32>, tensor<2x3x2x3x3xf32>) outs(%gi : !groups) -> !groups
  %1 = tensor.collapse_shape %0 [[0], [1, 2], [3], [4]] : !groups into !y
  return %1 : !y
}

// -----

// CHECK-LABEL: @other_layouts
// CHECK: nn.conv<NHWC> {{.*}} groups = 3 : (tensor<1x5x5x3xf32>, tensor<6x1x2x3xf32>)
// CHECK: nn.conv<NCHW> {{.*}} groups = 5 : (tensor<1x5x5x3xf32>, tensor<5x1x2x2xf32>)
// CHECK: nn.conv<NCHW> {{.*}} (tensor<1x1x7xf32>, tensor<1x1x3xf32>)
func.func @other_layouts(%x: tensor<1x5x5x3xf32>, %w: tensor<2x3x3x2xf32>, %y: tensor<1x4x3x3x2xf32>,
                         %v: tensor<5x2x2xf32>, %z: tensor<1x5x4x2xf32>,
                         %line: tensor<7xf32>, %taps: tensor<3xf32>, %sums: tensor<5xf32>)
    -> (tensor<1x4x3x3x2xf32>, tensor<1x5x4x2xf32>, tensor<5xf32>) {
  %0 = linalg.depthwise_conv_2d_nhwc_hwcm ins(%x, %w : tensor<1x5x5x3xf32>, tensor<2x3x3x2xf32>) outs(%y : tensor<1x4x3x3x2xf32>) -> tensor<1x4x3x3x2xf32>
  %1 = linalg.depthwise_conv_2d_nchw_chw ins(%x, %v : tensor<1x5x5x3xf32>, tensor<5x2x2xf32>) outs(%z : tensor<1x5x4x2xf32>) -> tensor<1x5x4x2xf32>
  %2 = linalg.conv_1d ins(%line, %taps : tensor<7xf32>, tensor<3xf32>) outs(%sums : tensor<5xf32>) -> tensor<5xf32>
  return %0, %1, %2 : tensor<1x4x3x3x2xf32>, tensor<1x5x4x2xf32>, tensor<5xf32>
}

// -----

// A border of zeros is neutral in a sum, and in a maximum that starts from 0.
// CHECK-LABEL: @pools
// CHECK:      %[[PADDED:.*]] = nn.pad
// CHECK-NEXT: %[[MEAN:.*]] = nn.avg_pool<NCHW> %arg0 kernel = [3, 3] strides = [2, 2] pads = [1, 1, 1, 1] count_pads
// CHECK-NEXT: nn.max_pool<NCHW> %arg0 {{.*}} pads = [1, 1, 1, 1]
// CHECK-NEXT: nn.relu
// CHECK-NEXT: nn.max_pool<NCHW> %[[PADDED]]
// CHECK-NEXT: return %[[MEAN]]
!p = tensor<1x8x7x7xf32>
!y = tensor<1x8x3x3xf32>
func.func @pools(%x: tensor<1x8x5x5xf32>) -> (!y, !y, !y) {
  %zero = arith.constant 0.0 : f32
  %lowest = arith.constant 0xFF800000 : f32
  %nine = arith.constant dense<9.0> : !y
  %p = tensor.pad %x low[0, 0, 1, 1] high[0, 0, 1, 1] {
  ^bb0(%i: index, %j: index, %k: index, %l: index):
    tensor.yield %zero : f32
  } : tensor<1x8x5x5xf32> to !p
  %k = tensor.empty() : tensor<3x3xf32>
  %e = tensor.empty() : !y
  %zeros = linalg.fill ins(%zero : f32) outs(%e : !y) -> !y
  %lows = linalg.fill ins(%lowest : f32) outs(%e : !y) -> !y
  %sum = linalg.pooling_nchw_sum {strides = dense<2> : vector<2xi64>} ins(%p, %k : !p, tensor<3x3xf32>) outs(%zeros : !y) -> !y
  %0 = linalg.div ins(%sum, %nine : !y, !y) outs(%e : !y) -> !y
  %1 = linalg.pooling_nchw_max {strides = dense<2> : vector<2xi64>} ins(%p, %k : !p, tensor<3x3xf32>) outs(%zeros : !y) -> !y
  %2 = linalg.pooling_nchw_max {strides = dense<2> : vector<2xi64>} ins(%p, %k : !p, tensor<3x3xf32>) outs(%lows : !y) -> !y
  return %0, %1, %2 : !y, !y, !y
}
