// RUN: nnopt-opt %s --nn-fuse | FileCheck %s

!tokens = tensor<?x6x8xf32>
!token = tensor<?x1x8xf32>
!w = tensor<8x8xf32>

// The norm has two users, and both come to read the same row.
// CHECK-LABEL: @first_token
// CHECK-NEXT:    %[[ROW:.*]] = nn.slice %arg0 starts = [0, 0, 0] sizes = [-1, 1, -1]
// CHECK-NEXT:    %[[NORM:.*]] = nn.layer_norm %[[ROW]]
// CHECK-NEXT:    %[[Y:.*]] = nn.fused_matmul %[[NORM]], %arg1 then [add(%[[NORM]])]
// CHECK-NEXT:    return %[[Y]]
func.func @first_token(%x: !tokens, %w: !w) -> !token {
  %0 = nn.layer_norm %x axis = 2 epsilon = 1.0e-5 : !tokens
  %1 = nn.fused_matmul %0, %w then [add(%0)] : (!tokens, !w, !tokens) -> !tokens
  %2 = nn.slice %1 starts = [0, 0, 0] sizes = [-1, 1, 8] steps = [1, 1, 1] : (!tokens) -> !token
  return %2 : !token
}

// CHECK-LABEL: @last_token
// CHECK:         %[[ROW:.*]] = nn.slice %arg0 starts = [%{{.*}}, 0] sizes = [1, -1]
// CHECK-NEXT:    nn.matmul %[[ROW]], %arg1
func.func @last_token(%x: tensor<?x8xf32>, %w: !w) -> tensor<1x8xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %count = tensor.dim %x, %c0 : tensor<?x8xf32>
  %last = arith.subi %count, %c1 : index
  %0 = nn.matmul %x, %w : (tensor<?x8xf32>, !w) -> tensor<?x8xf32>
  %1 = nn.slice %0 starts = [%last, 0] sizes = [1, -1] steps = [1, 1]
    : (tensor<?x8xf32>) -> tensor<1x8xf32>
  return %1 : tensor<1x8xf32>
}

!heads = tensor<2x6x4xf32>

// CHECK-LABEL: @queries
// CHECK-NEXT:    %[[Q:.*]] = nn.slice %arg0 starts = [0, 1, 0] sizes = [-1, 2, -1] steps = [1, 3, 1]
// CHECK-NEXT:    %[[M:.*]] = nn.slice %arg2 starts = [1, 0] sizes = [2, -1] steps = [3, 1]
// CHECK-NEXT:    nn.attention %[[Q]], %arg1, %arg1 mask(%[[M]])
// CHECK-NOT:     nn.slice
func.func @queries(%q: !heads, %k: !heads, %m: tensor<6x6xf32>) -> tensor<2x8xf32> {
  %0 = nn.attention %q, %k, %k mask(%m) scale = 1.0
    : (!heads, !heads, !heads, tensor<6x6xf32>) -> !heads
  %1 = nn.transpose %0 by [1, 0, 2] : (!heads) -> tensor<6x2x4xf32>
  %2 = nn.reshape %1 to [6, 8] : (tensor<6x2x4xf32>) -> tensor<6x8xf32>
  %3 = nn.slice %2 starts = [1, 0] sizes = [2, 8] steps = [3, 1]
    : (tensor<6x8xf32>) -> tensor<2x8xf32>
  return %3 : tensor<2x8xf32>
}

!image = tensor<1x4x7x7xf32>
!small = tensor<1x4x4x4xf32>
!point = tensor<4x4x1x1xf32>
!window = tensor<4x4x3x3xf32>

// CHECK-LABEL: @strides
// CHECK-NEXT:    %[[A:.*]] = nn.conv<NCHW> %arg0, %arg1 strides = [2, 2] pads = [1, 1, 1, 1]
// CHECK-NEXT:    %[[R:.*]] = nn.slice %arg0 {{.*}} sizes = [-1, -1, 4, 4] steps = [1, 1, 2, 2]
// CHECK-NEXT:    %[[B:.*]] = nn.fused_conv<NCHW> %[[A]], %arg2 then [add(%[[R]])] strides = [1, 1]
// CHECK-NEXT:    nn.conv<NCHW> %[[B]], %arg2 strides = [1, 1]
// CHECK-NEXT:    nn.conv<NCHW> %[[B]], %arg3 strides = [1, 1]
func.func @strides(%x: !image, %w: !window, %p: !point, %q: !point) -> (!small, !small) {
  %0 = nn.conv<NCHW> %x, %w pads = [1, 1, 1, 1] : (!image, !window) -> !image
  %1 = nn.fused_conv<NCHW> %0, %p then [add(%x)] : (!image, !point, !image) -> !image
  %2 = nn.conv<NCHW> %1, %p strides = [2, 2] : (!image, !point) -> !small
  %3 = nn.conv<NCHW> %1, %q strides = [2, 2] : (!image, !point) -> !small
  return %2, %3 : !small, !small
}

// CHECK-LABEL: @convolutions_that_read_more
// CHECK-NEXT:    nn.relu %arg0
// CHECK-NEXT:    nn.conv
// CHECK-NEXT:    nn.abs %arg0
func.func @convolutions_that_read_more(%x: !image, %w: !window, %p: !point)
    -> (tensor<1x4x3x3xf32>, !small) {
  %0 = nn.relu %x : !image
  %1 = nn.conv<NCHW> %0, %w strides = [2, 2] : (!image, !window) -> tensor<1x4x3x3xf32>
  %2 = nn.abs %x : !image
  %3 = nn.conv<NCHW> %2, %p strides = [2, 2] pads = [1, 1, 0, 0] : (!image, !point) -> !small
  return %1, %3 : tensor<1x4x3x3xf32>, !small
}

// CHECK-LABEL: @slices_that_are_no_strides
// CHECK-NOT:     strides
// CHECK:         return
func.func @slices_that_are_no_strides(%x: !image, %w: !window, %p: !point)
    -> (tensor<1x4x2x2xf32>, tensor<1x4x3x3xf32>, tensor<1x2x7x7xf32>, tensor<1x4x3x7xf32>) {
  %0 = nn.conv<NCHW> %x, %p : (!image, !point) -> !image
  %late = nn.slice %0 starts = [0, 0, 1, 1] sizes = [1, 4, 2, 2] steps = [1, 1, 4, 4]
    : (!image) -> tensor<1x4x2x2xf32>
  %1 = nn.conv<NCHW> %x, %p : (!image, !point) -> !image
  %short = nn.slice %1 starts = [0, 0, 0, 0] sizes = [1, 4, 3, 3] steps = [1, 1, 2, 2]
    : (!image) -> tensor<1x4x3x3xf32>
  %2 = nn.conv<NCHW> %x, %p : (!image, !point) -> !image
  %channels = nn.slice %2 starts = [0, 0, 0, 0] sizes = [1, 2, 7, 7] steps = [1, 2, 1, 1]
    : (!image) -> tensor<1x2x7x7xf32>
  // Winograd's algorithm would save more than this.
  %3 = nn.conv<NCHW> %x, %w pads = [1, 1, 1, 1] : (!image, !window) -> !image
  %lines = nn.slice %3 starts = [0, 0, 0, 0] sizes = [1, 4, 3, 7] steps = [1, 1, 3, 1]
    : (!image) -> tensor<1x4x3x7xf32>
  return %late, %short, %channels, %lines
    : tensor<1x4x2x2xf32>, tensor<1x4x3x3xf32>, tensor<1x2x7x7xf32>, tensor<1x4x3x7xf32>
}

!row = tensor<1x8xf32>

// CHECK-LABEL: @users_that_read_more
// CHECK-NOT:     nn.slice %arg
// CHECK:         return
func.func @users_that_read_more(%x: !w) -> (!row, !w, !row, !row, tensor<7x8xf32>) {
  %0 = nn.relu %x : !w
  %1 = nn.slice %0 starts = [0, 0] sizes = [1, 8] steps = [1, 1] : (!w) -> !row
  %2 = nn.abs %x : !w
  %3 = nn.slice %2 starts = [0, 0] sizes = [1, 8] steps = [1, 1] : (!w) -> !row
  %4 = nn.slice %2 starts = [1, 0] sizes = [1, 8] steps = [1, 1] : (!w) -> !row
  %5 = nn.tanh %x : !w
  %6 = nn.slice %5 starts = [1, 0] sizes = [7, 8] steps = [1, 1] : (!w) -> tensor<7x8xf32>
  return %1, %0, %3, %4, %6 : !row, !w, !row, !row, tensor<7x8xf32>
}

// CHECK-LABEL: @producers_that_need_more
// CHECK-NOT:     nn.slice %arg
// CHECK:         return
func.func @producers_that_need_more(%x: !w, %y: tensor<4x16xf32>)
    -> (!row, !row, tensor<8x1xf32>, !row) {
  %0 = nn.layer_norm %x axis = 0 epsilon = 1.0e-5 : !w
  %1 = nn.slice %0 starts = [0, 0] sizes = [1, 8] steps = [1, 1] : (!w) -> !row
  %2 = nn.matmul %x, %x transpose_lhs : !w
  %3 = nn.slice %2 starts = [0, 0] sizes = [1, 8] steps = [1, 1] : (!w) -> !row
  %4 = nn.matmul %x, %x : !w
  %5 = nn.slice %4 starts = [0, 0] sizes = [8, 1] steps = [1, 1] : (!w) -> tensor<8x1xf32>
  %6 = nn.relu %y : tensor<4x16xf32>
  %7 = nn.reshape %6 to [8, 8] : (tensor<4x16xf32>) -> !w
  %8 = nn.slice %7 starts = [0, 0] sizes = [1, 8] steps = [1, 1] : (!w) -> !row
  return %1, %3, %5, %8 : !row, !row, tensor<8x1xf32>, !row
}

// CHECK-LABEL: @nothing_to_gain
// CHECK-NEXT:    nn.transpose %arg0
// CHECK-NEXT:    nn.slice
// CHECK-NEXT:    %[[FLOATS:.*]] = nn.dequantize
// CHECK-NEXT:    nn.matmul %[[FLOATS]]
func.func @nothing_to_gain(%x: !w, %bytes: tensor<8x8xi8>, %scale: tensor<f32>) -> (!row, !row) {
  %0 = nn.transpose %x by [1, 0] : !w
  %1 = nn.slice %0 starts = [0, 0] sizes = [1, 8] steps = [1, 1] : (!w) -> !row
  %2 = nn.dequantize %bytes, %scale : (tensor<8x8xi8>, tensor<f32>) -> !w
  %3 = nn.matmul %2, %x : !w
  %4 = nn.slice %3 starts = [0, 0] sizes = [1, 8] steps = [1, 1] : (!w) -> !row
  return %1, %4 : !row, !row
}

// CHECK-LABEL: @other_device
// CHECK-NEXT:    nn.relu %arg0
func.func @other_device(%x: !w) -> !row {
  %0 = nn.relu %x {device = "gpu"} : !w
  %1 = nn.slice %0 starts = [0, 0] sizes = [1, 8] steps = [1, 1] : (!w) -> !row
  return %1 : !row
}
