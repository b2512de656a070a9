// RUN: nnopt-opt %s --nn-resolve-sizes --convert-nn-to-dnnl=native-kernels --dnnl-fuse | FileCheck %s
// RUN: nnopt-opt %s --convert-nn-to-dnnl | FileCheck %s --check-prefix=PLAIN

!narrow = tensor<?x?x?x8xf32>
!wide = tensor<?x?x?x48xf32>

// Sizes come from the prologue, and the typical ones decide what is merged.
// CHECK-LABEL: @depthwise_block
// CHECK-DAG:     %[[N:.*]] = tensor.dim %arg0, %c0
// CHECK-DAG:     %[[H:.*]] = tensor.dim %arg0, %c1
// CHECK-DAG:     %[[W:.*]] = tensor.dim %arg0, %c2
// CHECK-NOT:     tensor.dim
// CHECK:         tensor.empty(%[[N]], %[[H]], %[[W]]) : tensor<?x?x?x8xf32>
// CHECK-NEXT:    native.depthwise_block ins(<src [%[[N]], 8, %[[H]], %[[W]]] acdb>
// CHECK-SAME:      dnnl.typical_sizes = array<i64: 1, 64, 72, 1, 64, 72>
// CHECK-NEXT:    return
func.func @depthwise_block(%x: !narrow {nn.typical_shape = array<i64: 1, 64, 72, 8>}) -> !narrow {
  %d = nn.constant dense<1.0> : tensor<48x1x3x3xf32>
  %e = nn.constant dense<1.0> : tensor<48x8x1x1xf32>
  %p = nn.constant dense<1.0> : tensor<8x48x1x1xf32>
  %0 = nn.conv<NHWC> %x, %e {dnnl.tile = array<i64: 1, 1>} : (!narrow, tensor<48x8x1x1xf32>) -> !wide
  %1 = nn.conv<NHWC> %0, %d pads = [1, 1, 1, 1] groups = 48 {dnnl.tile = array<i64: 1, 1>}
    : (!wide, tensor<48x1x3x3xf32>) -> !wide
  %2 = nn.conv<NHWC> %1, %p {dnnl.tile = array<i64: 1, 1>} : (!wide, tensor<8x48x1x1xf32>) -> !narrow
  return %2 : !narrow
}

// CHECK-LABEL: @chain
// CHECK:         native.map ins(<src [%[[N:.*]], 8, %{{.*}}] acdb> %arg0
// CHECK-SAME:      <post0 [%[[N]], 8, 1, 1] acdb> %arg1
// CHECK-SAME:      post_ops = [#dnnl.post_op<binary_mul>, #dnnl.post_op<eltwise_relu
func.func @chain(%x: !narrow, %scale: tensor<?x1x1x8xf32>) -> !narrow {
  %0 = nn.mul %x, %scale : (!narrow, tensor<?x1x1x8xf32>) -> !narrow
  %1 = nn.relu %0 : !narrow
  return %1 : !narrow
}

!line = tensor<1x?x8xf32>

// CHECK-LABEL: @open_padding
// CHECK:         %[[PAD:.*]] = arith.minsi
// CHECK:         dnnl.convolution ins(<src {{[^>]*}}> %arg0 {{.*}} with(pad_end = [%[[PAD]]])
// CHECK:         dnnl.pooling ins(<src {{[^>]*}}> %arg0 {{.*}} with(pad_end = [%[[PAD]]])
// CHECK-SAME:      pooling_avg_include_padding
// A maximum must see the zeros.
// CHECK:         dnnl.pooling ins(<src {{[^>]*}}> %{{[0-9]+}}
// This padding has no bound.
// CHECK:         dnnl.convolution ins(<src {{[^>]*}}> %{{[0-9]+}}
func.func @open_padding(%x: !line, %other: !line, %w: tensor<8x8x3xf32>) -> (!line, !line, !line, !line) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %n = tensor.dim %other, %c1 : !line
  %few = arith.minsi %n, %c2 : index
  %near = nn.pad %x low = [0, 0, 0] high = [0, %few, 0] value(0.0 : f32) : (!line) -> !line
  %far = nn.pad %x low = [0, 0, 0] high = [0, %n, 0] value(0.0 : f32) : (!line) -> !line
  %0 = nn.conv<NHWC> %near, %w : (!line, tensor<8x8x3xf32>) -> !line
  %1 = nn.avg_pool<NHWC> %near kernel = [3] : (!line) -> !line
  %2 = nn.max_pool<NHWC> %near kernel = [3] : (!line) -> !line
  %3 = nn.conv<NHWC> %far, %w : (!line, tensor<8x8x3xf32>) -> !line
  return %0, %1, %2, %3 : !line, !line, !line, !line
}

// The overhang is padding, unless padding counts.
// CHECK-LABEL: @ceil_mode
// CHECK:         dnnl.pooling {{.*}} with(pad_end = [%
// CHECK:         nn.avg_pool
func.func @ceil_mode(%x: !line) -> (!line, !line) {
  %0 = nn.max_pool<NHWC> %x kernel = [3] strides = [2] ceil_mode : (!line) -> !line
  %1 = nn.avg_pool<NHWC> %x kernel = [3] strides = [2] pads = [1, 1] ceil_mode count_pads : (!line) -> !line
  return %0, %1 : !line, !line
}

// Only the native mean is accurate at any length.
// CHECK-LABEL: @reductions
// CHECK:         native.pooling {{.*}} with(kernel = [%{{.*}}, %{{.*}}])
// CHECK:         nn.reduce<sum>
func.func @reductions(%x: !narrow, %y: tensor<2x?xf32>) -> (tensor<?x1x1x8xf32>, tensor<2x1xf32>) {
  %0 = nn.reduce<mean> %x axes = [1, 2] : (!narrow) -> tensor<?x1x1x8xf32>
  %1 = nn.reduce<sum> %y axes = [1] : (tensor<2x?xf32>) -> tensor<2x1xf32>
  return %0, %1 : tensor<?x1x1x8xf32>, tensor<2x1xf32>
}

!batch = tensor<?x4x4xf32>

// CHECK-LABEL: @broadcast_batches
// CHECK:         dnnl.matmul ins(<src {{[^>]*}}> %arg0 : {{[^,]*}}, <weights {{[^>]*}}> %arg1
// oneDNN cannot repeat both operands.
// CHECK:         dnnl.matmul ins(<src {{[^>]*}}> %{{[0-9]+}}
func.func @broadcast_batches(%x: !batch, %y: !batch) -> (!batch, !batch) {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %y, %c0 : !batch
  %wide = nn.broadcast %x to [%n, 4, 4] : (!batch) -> !batch
  %0 = nn.matmul %wide, %y : !batch
  %1 = nn.matmul %wide, %wide : !batch
  return %0, %1 : !batch, !batch
}

!tokens = tensor<2x?x24xf32>
!split = tensor<2x?x3x8xf32>
!heads = tensor<2x3x?x8xf32>
!mask = tensor<2x1x?x?xf32>

// The heads, the used part of the cache and the mask's broadcast are all strides.
// CHECK-LABEL: @attention
// CHECK-NOT:     = nn.
// CHECK:         native.attention ins(<query {{[^>]*}}> %arg0 : {{[^,]*}}, <key {{[^>]*}}> %arg1 : {{[^,]*}},
// CHECK-SAME:      <mask {{[^>]*}}> %arg2
// CHECK-SAME:      dst_at = [0, %[[BATCH:[0-9]+]], 8, 24, 1]
// CHECK-SAME:      key_at = [0, %{{[0-9]+}}, %{{[0-9]+}}, 8, 1]
// CHECK-SAME:      mask_at = [0, %{{[0-9]+}}, 0, %{{[0-9]+}}, 1]
// CHECK-SAME:      query_at = [0, %[[BATCH]], 8, 24, 1]
// CHECK-NEXT:    return
func.func @attention(%x: !tokens, %cache: !heads, %mask: !mask) -> !split {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %queries = tensor.dim %x, %c1 : !tokens
  %keys = tensor.dim %mask, %c3 : !mask
  %split = nn.reshape %x to [2, %queries, 3, 8] : (!tokens) -> !split
  %q = nn.transpose %split by [0, 2, 1, 3] : (!split) -> !heads
  %k = nn.slice %cache starts = [0, 0, 0, 0] sizes = [2, 3, %keys, 8] steps = [1, 1, 1, 1] : (!heads) -> !heads
  %m = nn.broadcast %mask to [2, 1, %queries, %keys] : (!mask) -> !mask
  %0 = "nn.attention"(%q, %k, %k, %m) {scale = 1.0 : f32} : (!heads, !heads, !heads, !mask) -> !heads
  %1 = nn.transpose %0 by [0, 2, 1, 3] : (!heads) -> !split
  return %1 : !split
}

// A dimension that proves to be 0 stays dynamic in the view.
// PLAIN-LABEL: @always_empty
// PLAIN:         dnnl.eltwise ins(<src [%c0] a>
func.func @always_empty() -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %x = tensor.empty(%c0) : tensor<?xf32>
  %0 = nn.sqrt %x : tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: @transposes
// CHECK:         nn.transpose %arg0 by [1, 0, 2]
// CHECK:         dnnl.reorder
func.func @transposes(%x: tensor<?x12x16xf32>) -> (tensor<12x?x16xf32>, tensor<?x16x12xf32>) {
  %0 = nn.transpose %x by [1, 0, 2] : (tensor<?x12x16xf32>) -> tensor<12x?x16xf32>
  %1 = nn.transpose %x by [0, 2, 1] : (tensor<?x12x16xf32>) -> tensor<?x16x12xf32>
  return %0, %1 : tensor<12x?x16xf32>, tensor<?x16x12xf32>
}
