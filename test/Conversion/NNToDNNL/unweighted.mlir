// RUN: nnopt-opt %s --convert-nn-to-dnnl | FileCheck %s
// RUN: nnopt-opt %s --convert-nn-to-dnnl=chain-elementwise=false | FileCheck %s --check-prefix=APART

!t = tensor<2x6x4xf32>
!v = tensor<4xf32>

// CHECK-LABEL: @batch_norm_and_activation_in_one_pass
// CHECK:         dnnl.binary ins(<src0 {{.*}}> %arg0 {{.*}} #dnnl.algorithm<binary_mul>
// CHECK-SAME:      post_ops = [#dnnl.post_op<binary_add>, #dnnl.post_op<eltwise_relu
// CHECK-NEXT:    return
// APART-LABEL: @batch_norm_and_activation_in_one_pass
// APART:         dnnl.eltwise {{.*}} #dnnl.algorithm<eltwise_relu>
// APART-NEXT:    return
func.func @batch_norm_and_activation_in_one_pass(%x: !t) -> !t {
  %p = nn.constant dense<[1.0, 2.0, 3.0, 4.0]> : !v
  %0 = nn.batch_norm<NHWC> %x, %p, %p, %p, %p epsilon = 0.1 : (!t, !v, !v, !v, !v) -> !t
  %1 = nn.relu %0 : (!t) -> !t
  return %1 : !t
}

// A second axis, a second reader and a reversed subtraction each end a chain.
// CHECK-LABEL: @chain_ends
// CHECK-NOT:     post_ops
// CHECK:         nn.sub
func.func @chain_ends(%x: !t, %v: !v, %u: tensor<6x1xf32>) -> (!t, !t) {
  %0 = nn.mul %x, %v : (!t, !v) -> !t
  %1 = nn.add %0, %u : (!t, tensor<6x1xf32>) -> !t
  %2 = nn.tanh %1 : (!t) -> !t
  %3 = nn.sub %v, %2 : (!v, !t) -> !t
  return %1, %3 : !t, !t
}

// CHECK-LABEL: @ceil_mode
// CHECK:         dnnl.pooling {{.*}}<pooling_avg_exclude_padding>{{.*}} pad_end = array<i64: 1>
// CHECK:         nn.avg_pool
func.func @ceil_mode(%x: !t) -> (tensor<2x3x4xf32>, tensor<2x4x4xf32>) {
  %0 = nn.avg_pool<NHWC> %x kernel = [3] strides = [2] ceil_mode count_pads : (!t) -> tensor<2x3x4xf32>
  // oneDNN cannot count the padding and not the overhang.
  %1 = nn.avg_pool<NHWC> %x kernel = [3] strides = [2] pads = [1, 1] ceil_mode count_pads : (!t) -> tensor<2x4x4xf32>
  return %0, %1 : tensor<2x3x4xf32>, tensor<2x4x4xf32>
}

// CHECK-LABEL: @reductions
// CHECK:         dnnl.pooling ins(<src [2, 4, 6, 1] acdb>
// CHECK:         dnnl.reduction ins(<src [2, 24] ab>
// CHECK:         nn.reduce<mean> {{.*}} axes = [0, 2]
func.func @reductions(%x: !t) -> (tensor<2x1x4xf32>, tensor<2x1x1xf32>, tensor<1x6x1xf32>) {
  %0 = nn.reduce<mean> %x axes = [1] : (!t) -> tensor<2x1x4xf32>
  %1 = nn.reduce<sum> %x axes = [1, 2] : (!t) -> tensor<2x1x1xf32>
  %2 = nn.reduce<mean> %x axes = [0, 2] : (!t) -> tensor<1x6x1xf32>
  return %0, %1, %2 : tensor<2x1x4xf32>, tensor<2x1x1xf32>, tensor<1x6x1xf32>
}

// CHECK-LABEL: @movement
// CHECK:         dnnl.reorder ins(<src [4, 2, 6] bca> {{.*}} outs(<dst [4, 2, 6] abc>
// CHECK:         dnnl.concat ins(<src0 [2, 24] ab> {{.*}} <src1 [2, 24] ab> {{.*}} outs(<dst [2, 48] ab>
func.func @movement(%x: !t) -> (tensor<4x2x6xf32>, tensor<2x12x4xf32>) {
  %0 = nn.transpose %x by [2, 0, 1] : (!t) -> tensor<4x2x6xf32>
  %1 = nn.concat %x, %x axis = 1 : (!t, !t) -> tensor<2x12x4xf32>
  return %0, %1 : tensor<4x2x6xf32>, tensor<2x12x4xf32>
}

// CHECK-LABEL: @lrn_inference
// CHECK-NOT:     workspace
// CHECK:         dnnl.lrn
// CHECK-NOT:     workspace
// CHECK:         nn.lrn<NHWC> {{.*}} size = 4
func.func @lrn_inference(%x: !t) -> (!t, !t) {
  %0 = nn.lrn<NHWC> %x size = 3 alpha = 1.0 beta = 0.75 bias = 1.0 : (!t) -> !t
  %1 = nn.lrn<NHWC> %x size = 4 alpha = 1.0 beta = 0.75 bias = 1.0 : (!t) -> !t
  return %0, %1 : !t, !t
}

// CHECK-LABEL: @lrn_training
// CHECK:         %[[LRN:.*]]:2 = dnnl.lrn {{.*}} <workspace [96] a>
// CHECK:         dnnl.lrn_backward {{.*}} <workspace [96] a> %[[LRN]]#1
func.func @lrn_training(%x: !t, %dy: !t) -> !t {
  %0 = nn.lrn<NHWC> %x size = 3 alpha = 1.0 beta = 0.75 bias = 1.0 mode = <training> : (!t) -> !t
  %1 = nn.lrn_grad<NHWC> %x, %0, %dy size = 3 alpha = 1.0 beta = 0.75 bias = 1.0 : (!t, !t, !t) -> !t
  return %1 : !t
}
