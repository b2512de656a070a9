// RUN: nnopt-opt %s --convert-nn-to-dnnl=native-kernels --dnnl-fuse | FileCheck %s

!narrow = tensor<1x64x64x8xf32>
!wide = tensor<1x64x64x48xf32>
!expand = tensor<48x8x1x1xf32>
!depthwise = tensor<48x1x3x3xf32>
!project = tensor<8x48x1x1xf32>

// CHECK-LABEL: @notes
// CHECK:         native.convolution {{.*}} tile = array<i64: 4, 4>
// A tile that does not suit the op costs nothing but time.
// CHECK:         dnnl.convolution
// CHECK:         dnnl.convolution
func.func @notes(%x: !narrow, %given: tensor<8x8x3x3xf32>) -> !narrow {
  %w = nn.constant dense<1.0> : tensor<8x8x3x3xf32>
  %0 = nn.conv<NHWC> %x, %w pads = [1, 1, 1, 1] {dnnl.tile = array<i64: 4, 4>}
    : (!narrow, tensor<8x8x3x3xf32>) -> !narrow
  %1 = nn.conv<NHWC> %0, %w pads = [1, 1, 1, 1] {dnnl.tile = array<i64: 3, 4>}
    : (!narrow, tensor<8x8x3x3xf32>) -> !narrow
  %2 = nn.conv<NHWC> %1, %given pads = [1, 1, 1, 1] {dnnl.tile = array<i64: 4, 4>}
    : (!narrow, tensor<8x8x3x3xf32>) -> !narrow
  return %2 : !narrow
}

// CHECK-LABEL: @matmuls
// CHECK:         native.convolution {{.*}}<weights [5, 8, 1, 1] bacd>
// CHECK:         dnnl.matmul
func.func @matmuls(%x: tensor<3x8xf32>, %given: tensor<5x2xf32>) -> tensor<3x2xf32> {
  %w = nn.constant dense<1.0> : tensor<8x5xf32>
  %0 = nn.matmul %x, %w : (tensor<3x8xf32>, tensor<8x5xf32>) -> tensor<3x5xf32>
  %1 = nn.matmul %0, %given : (tensor<3x5xf32>, tensor<5x2xf32>) -> tensor<3x2xf32>
  return %1 : tensor<3x2xf32>
}

// CHECK-LABEL: @prologue
// CHECK-NOT:     native.map
// CHECK:         native.convolution {{.*}}<pre0 [1, 48, 1, 1] acdb> %arg1
// CHECK-SAME:      pre_ops = [#dnnl.post_op<binary_mul>, #dnnl.post_op<eltwise_relu
func.func @prologue(%x: !wide, %scale: tensor<48xf32>) -> !narrow {
  %w = nn.constant dense<1.0> : !project
  %0 = nn.mul %x, %scale : (!wide, tensor<48xf32>) -> !wide
  %1 = nn.relu %0 : (!wide) -> !wide
  %2 = nn.conv<NHWC> %1, %w {dnnl.tile = array<i64: 1, 1>} : (!wide, !project) -> !narrow
  return %2 : !narrow
}

// The padding must stay zero, and a second reader needs the chain's result.
// CHECK-LABEL: @no_prologue
// CHECK-NOT:     pre_ops
func.func @no_prologue(%x: !wide) -> (tensor<1x65x64x8xf32>, !narrow, !wide) {
  %w = nn.constant dense<1.0> : !project
  %0 = nn.sigmoid %x : (!wide) -> !wide
  %1 = nn.conv<NHWC> %0, %w pads = [1, 0, 0, 0] {dnnl.tile = array<i64: 1, 1>}
    : (!wide, !project) -> tensor<1x65x64x8xf32>
  %2 = nn.relu %x : (!wide) -> !wide
  %3 = nn.conv<NHWC> %2, %w {dnnl.tile = array<i64: 1, 1>} : (!wide, !project) -> !narrow
  return %1, %3, %2 : tensor<1x65x64x8xf32>, !narrow, !wide
}

// CHECK-LABEL: @depthwise_block
// CHECK-NOT:     native.convolution
// CHECK:         native.depthwise_block {{.*}}<expand_weights {{.*}}<weights {{.*}}<project_weights
// CHECK-SAME:      expand_ops = [#dnnl.post_op<eltwise_relu
// CHECK-NEXT:    return
func.func @depthwise_block(%x: !narrow) -> !narrow {
  %e = nn.constant dense<1.0> : !expand
  %d = nn.constant dense<1.0> : !depthwise
  %p = nn.constant dense<1.0> : !project
  %0 = nn.fused_conv<NHWC> %x, %e then [relu] {dnnl.tile = array<i64: 1, 1>} : (!narrow, !expand) -> !wide
  %1 = nn.conv<NHWC> %0, %d pads = [1, 1, 1, 1] groups = 48 {dnnl.tile = array<i64: 1, 1>}
    : (!wide, !depthwise) -> !wide
  %2 = nn.conv<NHWC> %1, %p {dnnl.tile = array<i64: 1, 1>} : (!wide, !project) -> !narrow
  return %2 : !narrow
}

!deep = tensor<1x20x20x512xf32>

// Every row would fetch these weights again.
// CHECK-LABEL: @large_weights
// CHECK-NOT:     native.depthwise_block
func.func @large_weights(%x: !deep) -> !deep {
  %d = nn.constant dense<1.0> : tensor<512x1x3x3xf32>
  %p = nn.constant dense<1.0> : tensor<512x512x1x1xf32>
  %0 = nn.conv<NHWC> %x, %p {dnnl.tile = array<i64: 1, 1>} : (!deep, tensor<512x512x1x1xf32>) -> !deep
  %1 = nn.conv<NHWC> %0, %d pads = [1, 1, 1, 1] groups = 512 {dnnl.tile = array<i64: 1, 1>}
    : (!deep, tensor<512x1x3x3xf32>) -> !deep
  %2 = nn.conv<NHWC> %1, %p {dnnl.tile = array<i64: 1, 1>} : (!deep, tensor<512x512x1x1xf32>) -> !deep
  return %2 : !deep
}

// CHECK-LABEL: @intermediates_are_needed
// CHECK-NOT:     native.depthwise_block
func.func @intermediates_are_needed(%x: !narrow) -> (!wide, !wide, !narrow) {
  %e = nn.constant dense<1.0> : !expand
  %d = nn.constant dense<1.0> : !depthwise
  %p = nn.constant dense<1.0> : !project
  %0 = nn.conv<NHWC> %x, %e {dnnl.tile = array<i64: 1, 1>} : (!narrow, !expand) -> !wide
  %1 = nn.conv<NHWC> %0, %d pads = [1, 1, 1, 1] groups = 48 {dnnl.tile = array<i64: 1, 1>}
    : (!wide, !depthwise) -> !wide
  %2 = nn.conv<NHWC> %1, %p {dnnl.tile = array<i64: 1, 1>} : (!wide, !project) -> !narrow
  return %0, %1, %2 : !wide, !wide, !narrow
}

!heads = tensor<3x5x4xf32>

// CHECK-LABEL: @attention_strides
// CHECK:         native.attention ins(<query [120] a> %arg0 {{.*}}<key [120] a> %arg0
// CHECK-SAME:      dst_at = array<i64: 0, 4, 12, 1>
// CHECK-SAME:      key_at = array<i64: 12, 4, 24, 1>
// CHECK-SAME:      query_at = array<i64: 0, 4, 24, 1>
// CHECK-NEXT:    return
func.func @attention_strides(%x: tensor<5x24xf32>, %v: !heads) -> tensor<5x3x4xf32> {
  %0 = nn.reshape %x to [5, 6, 4] : (tensor<5x24xf32>) -> tensor<5x6x4xf32>
  %1 = nn.transpose %0 by [1, 0, 2] : (tensor<5x6x4xf32>) -> tensor<6x5x4xf32>
  %q, %k = nn.split %1 axis = 0 sizes = [3, 3] : (tensor<6x5x4xf32>) -> (!heads, !heads)
  %2 = nn.attention %q, %k, %v scale = 0.5 : (!heads, !heads, !heads) -> !heads
  %3 = nn.transpose %2 by [1, 0, 2] : (!heads) -> tensor<5x3x4xf32>
  return %3 : tensor<5x3x4xf32>
}

// No strides describe a reshape that merges transposed dimensions.
// CHECK-LABEL: @attention_after_a_copy
// CHECK:         dnnl.reorder
// CHECK:         native.attention {{.*}} key_at = array<i64: 0, 20, 4, 1>
func.func @attention_after_a_copy(%x: tensor<10x6xf32>, %v: !heads) -> !heads {
  %0 = nn.transpose %x by [1, 0] : (tensor<10x6xf32>) -> tensor<6x10xf32>
  %k = nn.reshape %0 to [3, 5, 4] : (tensor<6x10xf32>) -> !heads
  %1 = nn.attention %v, %k, %v scale = 0.5 : (!heads, !heads, !heads) -> !heads
  return %1 : !heads
}

// A block that summed into its own source would need a copy of it.
// CHECK-LABEL: @residual_block
// CHECK:         %[[X:.*]] = native.map
// CHECK:         native.depthwise_block ins(<src {{[^>]*}}> %[[X]] {{.*}} <post0 {{[^>]*}}> %[[X]]
// CHECK-SAME:      post_ops = [#dnnl.post_op<binary_add>]
func.func @residual_block(%image: !wide) -> !wide {
  %d = nn.constant dense<1.0> : !depthwise
  %p = nn.constant dense<1.0> : tensor<48x48x1x1xf32>
  %x = nn.relu %image : !wide
  %0 = nn.conv<NHWC> %x, %d pads = [1, 1, 1, 1] groups = 48 {dnnl.tile = array<i64: 1, 1>}
    : (!wide, !depthwise) -> !wide
  %1 = nn.fused_conv<NHWC> %0, %p then [add(%x)] {dnnl.tile = array<i64: 1, 1>}
    : (!wide, tensor<48x48x1x1xf32>, !wide) -> !wide
  return %1 : !wide
}
