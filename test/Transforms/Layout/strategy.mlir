// RUN: nnopt-opt %s --nn-layout-assignment=devices=gpu:sm_70 | FileCheck %s --check-prefixes=CHECK,PER-OP
// RUN: nnopt-opt %s --nn-layout-assignment='devices=gpu:sm_70 strategy=per-op' | FileCheck %s --check-prefixes=CHECK,PER-OP
// RUN: nnopt-opt %s --nn-layout-assignment='devices=gpu:sm_70 strategy=global' | FileCheck %s --check-prefixes=CHECK,GLOBAL

// Moving transposes afterwards undoes nothing.
// RUN: nnopt-opt %s --nn-layout-assignment=devices=gpu:sm_70 --nn-move-transposes | FileCheck %s --check-prefixes=CHECK,PER-OP
// RUN: nnopt-opt %s --nn-layout-assignment=force-data-format=NHWC --nn-move-transposes | FileCheck %s --check-prefix=FORCED --implicit-check-not='<NCHW>'
// RUN: nnopt-opt %s --nn-optimize=force-data-format=NHWC | FileCheck %s --check-prefix=FORCED --implicit-check-not='<NCHW>'

!x = tensor<2x4x8x6xf32>
!spatial = tensor<4x4x3x3xf32>
!pointwise = tensor<4x4x1x1xf32>

// The 1x1 convolution is not worth the two transposes that it needs.
// CHECK-LABEL: @mixed_filters
// CHECK-NEXT:    nn.conv<NCHW>
// PER-OP-NEXT:   nn.transpose {{.*}} by [0, 2, 3, 1]
// PER-OP-NEXT:   nn.conv<NHWC>
// PER-OP-NEXT:   nn.transpose {{.*}} by [0, 3, 1, 2]
// GLOBAL-NEXT:   nn.conv<NCHW>
// CHECK-NEXT:    nn.conv<NCHW>
// CHECK-NEXT:    return
func.func @mixed_filters(%x: !x, %s: !spatial, %p: !pointwise) -> !x {
  %0 = nn.conv<NCHW> %x, %s pads = [1, 1, 1, 1] : (!x, !spatial) -> !x
  %1 = nn.conv<NCHW> %0, %p : (!x, !pointwise) -> !x
  %2 = nn.conv<NCHW> %1, %s pads = [1, 1, 1, 1] : (!x, !spatial) -> !x
  return %2 : !x
}

// Three of them are.
// CHECK-LABEL: @shared_transposes
// CHECK-NEXT:    nn.transpose {{.*}} by [0, 2, 3, 1]
// CHECK-COUNT-3: nn.conv<NHWC>
// CHECK-NEXT:    nn.transpose {{.*}} by [0, 3, 1, 2]
// CHECK-NEXT:    return
func.func @shared_transposes(%x: !x, %p: !pointwise) -> !x {
  %0 = nn.conv<NCHW> %x, %p : (!x, !pointwise) -> !x
  %1 = nn.conv<NCHW> %0, %p : (!x, !pointwise) -> !x
  %2 = nn.conv<NCHW> %1, %p : (!x, !pointwise) -> !x
  return %2 : !x
}

!half = tensor<2x4x8x6xf16>
!halved = tensor<2x4x4x3xf16>
!w = tensor<4x4x3x3xf16>
!v = tensor<4xf16>

// CHECK-LABEL: @neighbours_follow_to_nhwc
// CHECK-NEXT:    nn.transpose {{.*}} by [0, 2, 3, 1]
// CHECK-NEXT:    nn.conv<NHWC>
// CHECK-NEXT:    nn.bias_add<NHWC>
// CHECK-NEXT:    nn.batch_norm<NHWC>
// CHECK-NEXT:    nn.max_pool<NHWC> {{.*}} -> tensor<2x4x3x4xf16>
// CHECK-NEXT:    nn.avg_pool<NHWC>
// CHECK-NEXT:    nn.conv<NHWC>
// CHECK-NEXT:    nn.transpose {{.*}} by [0, 3, 1, 2]
// CHECK-NEXT:    return
func.func @neighbours_follow_to_nhwc(%x: !half, %w: !w, %v: !v) -> !halved {
  %0 = nn.conv<NCHW> %x, %w pads = [1, 1, 1, 1] : (!half, !w) -> !half
  %1 = nn.bias_add<NCHW> %0, %v : (!half, !v) -> !half
  %2 = nn.batch_norm<NCHW> %1, %v, %v, %v, %v epsilon = 0.1 : (!half, !v, !v, !v, !v) -> !half
  %3 = nn.max_pool<NCHW> %2 kernel = [2, 2] strides = [2, 2] : (!half) -> !halved
  %4 = nn.avg_pool<NCHW> %3 kernel = [3, 3] pads = [1, 1, 1, 1] : (!halved) -> !halved
  %5 = nn.conv<NCHW> %4, %w pads = [1, 1, 1, 1] : (!halved, !w) -> !halved
  return %5 : !halved
}

!last = tensor<2x8x6x4xf32>
!pooled = tensor<2x4x3x4xf32>

// The way back comes after the pooling, where the tensor is smallest.
// CHECK-LABEL: @neighbours_follow_to_nchw
// CHECK-NEXT:    nn.transpose {{.*}} by [0, 3, 1, 2]
// CHECK-NEXT:    nn.conv<NCHW>
// CHECK-NEXT:    nn.bias_add<NCHW>
// CHECK-NEXT:    nn.max_pool<NCHW>
// CHECK-NEXT:    nn.transpose {{.*}} by [0, 2, 3, 1] : (tensor<2x4x4x3xf32>)
// CHECK-NEXT:    return
func.func @neighbours_follow_to_nchw(%x: !last, %w: !spatial, %b: tensor<4xf32>) -> !pooled {
  %0 = nn.conv<NHWC> %x, %w pads = [1, 1, 1, 1] : (!last, !spatial) -> !last
  %1 = nn.bias_add<NHWC> %0, %b : (!last, tensor<4xf32>) -> !last
  %2 = nn.max_pool<NHWC> %1 kernel = [2, 2] strides = [2, 2] : (!last) -> !pooled
  return %2 : !pooled
}

// Folding would remove both transposes, and the forced format with them.
// CHECK-LABEL:  @could_fold
// CHECK-NEXT:     nn.max_pool<NCHW>
// FORCED-LABEL: @could_fold
// FORCED-NEXT:    nn.transpose {{.*}} by [0, 2, 3, 1]
// FORCED-NEXT:    nn.max_pool<NHWC>
// FORCED-NEXT:    nn.bias_add<NHWC>
// FORCED-NEXT:    nn.transpose {{.*}} by [0, 3, 1, 2]
func.func @could_fold(%x: !x, %b: tensor<4xf32>) -> !x {
  %0 = nn.max_pool<NCHW> %x kernel = [3, 3] pads = [1, 1, 1, 1] : (!x) -> !x
  %1 = nn.bias_add<NCHW> %0, %b : (!x, tensor<4xf32>) -> !x
  return %1 : !x
}
