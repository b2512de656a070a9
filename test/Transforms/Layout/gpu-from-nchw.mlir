// The format that each op takes on GPUs, starting from NCHW. Each group of ops
// either KEEPs it or must MOVE to NHWC:
//
//   CONV   convolutions other than PLAIN
//   PLAIN  1x1 convolutions with strides and dilations of 1
//   TRAIN  gradients, and training batch norm
//   FREE   ops with no preference

// DEFINE: %{type} =
// DEFINE: %{assign} = sed 's/^!t = f32/!t = %{type}/' %s | nnopt-opt --nn-layout-assignment
// DEFINE: %{check} = FileCheck %s -DT=%{type} --check-prefixes=CHECK
// DEFINE: %{tensor-cores} = %{check},CONV-MOVE,PLAIN-MOVE,TRAIN-MOVE,FREE-KEEP
// DEFINE: %{plain-cores} = %{check},CONV-KEEP,PLAIN-MOVE,TRAIN-KEEP,FREE-KEEP
// DEFINE: %{other-types} = %{check},CONV-KEEP,PLAIN-KEEP,TRAIN-KEEP,FREE-KEEP
// DEFINE: %{all-nchw} = %{check},CONV-KEEP,PLAIN-KEEP,TRAIN-KEEP,FREE-KEEP
// DEFINE: %{all-nhwc} = %{check},CONV-MOVE,PLAIN-MOVE,TRAIN-MOVE,FREE-MOVE

// REDEFINE: %{type} = f16
// RUN: %{assign}='devices=gpu:sm_60' | %{plain-cores}
// RUN: %{assign}='devices=gpu:sm_70' | %{tensor-cores}
// RUN: %{assign}='devices=gpu:sm_90' | %{tensor-cores}
// RUN: %{assign}='devices=cpu:avx2,gpu:sm_70,gpu:sm_90' | %{tensor-cores}
// RUN: %{assign}='devices=gpu:sm_60,gpu:sm_90' | %{plain-cores}
// RUN: %{assign}='devices=gpu:sm_90,gpu:sm_60' | %{plain-cores}
// RUN: %{assign}='devices=gpu' | %{plain-cores}
// RUN: %{assign}='devices=gpu,gpu:sm_90' | %{plain-cores}
// RUN: %{assign}='devices=gpu:sm_70 force-data-format=NCHW' | %{all-nchw}

// REDEFINE: %{type} = f32
// RUN: %{assign}='devices=gpu:sm_60' | %{plain-cores}
// RUN: %{assign}='devices=gpu:sm_70' | %{plain-cores}
// RUN: %{assign}='devices=gpu:sm_90' | %{plain-cores}
// RUN: %{assign}='devices=gpu:sm_70 allow-tf32' | %{plain-cores}
// RUN: %{assign}='devices=gpu:sm_90 allow-tf32' | %{tensor-cores}
// RUN: %{assign}='devices=gpu:sm_80 allow-tf32' | %{tensor-cores}
// RUN: %{assign}='devices=gpu:sm_75,gpu:sm_90 allow-tf32' | %{plain-cores}
// RUN: %{assign}='devices=gpu:sm_70 force-data-format=NHWC' | %{all-nhwc}
// RUN: %{assign}='devices=cpu:avx2 force-data-format=NHWC' | %{all-nhwc}

// REDEFINE: %{type} = bf16
// RUN: %{assign}='devices=gpu:sm_60' | %{other-types}
// RUN: %{assign}='devices=gpu:sm_70' | %{other-types}
// RUN: %{assign}='devices=gpu:sm_90' | %{tensor-cores}
// RUN: %{assign}='devices=gpu:sm_80' | %{tensor-cores}
// RUN: %{assign}='devices=gpu:sm_75,gpu:sm_90' | %{other-types}

// REDEFINE: %{type} = f64
// RUN: %{assign}='devices=gpu:sm_60' | %{other-types}
// RUN: %{assign}='devices=gpu:sm_70' | %{other-types}
// RUN: %{assign}='devices=gpu:sm_90 allow-tf32' | %{other-types}

!t = f32

// CHECK-LABEL: @conv(
// CONV-KEEP-NEXT: nn.conv<NCHW>
// CONV-KEEP-NEXT: return
// CONV-MOVE-NEXT: %[[X:.*]] = nn.transpose %arg0 by [0, 2, 3, 1] {{.*}} -> tensor<2x8x6x3x[[T]]>
// CONV-MOVE-NEXT: nn.conv<NHWC> %[[X]]{{.*}} -> tensor<2x6x4x4x[[T]]>
// CONV-MOVE-NEXT: nn.transpose {{.*}} by [0, 3, 1, 2] {{.*}} -> tensor<2x4x6x4x[[T]]>
// CONV-MOVE-NEXT: return
func.func @conv(%x: tensor<2x3x8x6x!t>, %w: tensor<4x3x3x3x!t>) -> tensor<2x4x6x4x!t> {
  %0 = nn.conv<NCHW> %x, %w
    : (tensor<2x3x8x6x!t>, tensor<4x3x3x3x!t>) -> tensor<2x4x6x4x!t>
  return %0 : tensor<2x4x6x4x!t>
}

// CHECK-LABEL: @fused_conv(
// CONV-KEEP-NEXT: nn.fused_conv<NCHW>
// CONV-KEEP-NEXT: return
// CONV-MOVE-DAG:  %[[X:.*]] = nn.transpose %arg0 by [0, 2, 3, 1] {{.*}} -> tensor<2x8x6x3x[[T]]>
// CONV-MOVE-DAG:  %[[R:.*]] = nn.transpose %arg3 by [0, 2, 3, 1] {{.*}} -> tensor<2x6x4x4x[[T]]>
// CONV-MOVE-NEXT: nn.fused_conv<NHWC> %[[X]]{{.*}}%[[R]]{{.*}} -> tensor<2x6x4x4x[[T]]>
// CONV-MOVE-NEXT: nn.transpose {{.*}} by [0, 3, 1, 2] {{.*}} -> tensor<2x4x6x4x[[T]]>
// CONV-MOVE-NEXT: return
func.func @fused_conv(%x: tensor<2x3x8x6x!t>, %w: tensor<4x3x3x3x!t>, %b: tensor<4x!t>, %r: tensor<2x4x6x4x!t>) -> tensor<2x4x6x4x!t> {
  %0 = nn.fused_conv<NCHW> %x, %w bias(%b) then [add(%r), relu]
    : (tensor<2x3x8x6x!t>, tensor<4x3x3x3x!t>, tensor<4x!t>, tensor<2x4x6x4x!t>) -> tensor<2x4x6x4x!t>
  return %0 : tensor<2x4x6x4x!t>
}

// CHECK-LABEL: @strided_1x1(
// CONV-KEEP-NEXT: nn.conv<NCHW>
// CONV-KEEP-NEXT: return
// CONV-MOVE-NEXT: %[[X:.*]] = nn.transpose %arg0 by [0, 2, 3, 1] {{.*}} -> tensor<2x8x6x3x[[T]]>
// CONV-MOVE-NEXT: nn.conv<NHWC> %[[X]]{{.*}} -> tensor<2x8x3x4x[[T]]>
// CONV-MOVE-NEXT: nn.transpose {{.*}} by [0, 3, 1, 2] {{.*}} -> tensor<2x4x8x3x[[T]]>
// CONV-MOVE-NEXT: return
func.func @strided_1x1(%x: tensor<2x3x8x6x!t>, %w: tensor<4x3x1x1x!t>) -> tensor<2x4x8x3x!t> {
  %0 = nn.conv<NCHW> %x, %w strides = [1, 2]
    : (tensor<2x3x8x6x!t>, tensor<4x3x1x1x!t>) -> tensor<2x4x8x3x!t>
  return %0 : tensor<2x4x8x3x!t>
}

// CHECK-LABEL: @dilated_1x1(
// CONV-KEEP-NEXT: nn.conv<NCHW>
// CONV-KEEP-NEXT: return
// CONV-MOVE-NEXT: %[[X:.*]] = nn.transpose %arg0 by [0, 2, 3, 1] {{.*}} -> tensor<2x8x6x3x[[T]]>
// CONV-MOVE-NEXT: nn.conv<NHWC> %[[X]]{{.*}} -> tensor<2x8x6x4x[[T]]>
// CONV-MOVE-NEXT: nn.transpose {{.*}} by [0, 3, 1, 2] {{.*}} -> tensor<2x4x8x6x[[T]]>
// CONV-MOVE-NEXT: return
func.func @dilated_1x1(%x: tensor<2x3x8x6x!t>, %w: tensor<4x3x1x1x!t>) -> tensor<2x4x8x6x!t> {
  %0 = nn.conv<NCHW> %x, %w dilations = [2, 1]
    : (tensor<2x3x8x6x!t>, tensor<4x3x1x1x!t>) -> tensor<2x4x8x6x!t>
  return %0 : tensor<2x4x8x6x!t>
}

// CHECK-LABEL: @conv_1x3(
// CONV-KEEP-NEXT: nn.conv<NCHW>
// CONV-KEEP-NEXT: return
// CONV-MOVE-NEXT: %[[X:.*]] = nn.transpose %arg0 by [0, 2, 3, 1] {{.*}} -> tensor<2x8x6x3x[[T]]>
// CONV-MOVE-NEXT: nn.conv<NHWC> %[[X]]{{.*}} -> tensor<2x8x4x4x[[T]]>
// CONV-MOVE-NEXT: nn.transpose {{.*}} by [0, 3, 1, 2] {{.*}} -> tensor<2x4x8x4x[[T]]>
// CONV-MOVE-NEXT: return
func.func @conv_1x3(%x: tensor<2x3x8x6x!t>, %w: tensor<4x3x1x3x!t>) -> tensor<2x4x8x4x!t> {
  %0 = nn.conv<NCHW> %x, %w
    : (tensor<2x3x8x6x!t>, tensor<4x3x1x3x!t>) -> tensor<2x4x8x4x!t>
  return %0 : tensor<2x4x8x4x!t>
}

// CHECK-LABEL: @plain_1x1(
// PLAIN-KEEP-NEXT: nn.conv<NCHW>
// PLAIN-KEEP-NEXT: return
// PLAIN-MOVE-NEXT: %[[X:.*]] = nn.transpose %arg0 by [0, 2, 3, 1] {{.*}} -> tensor<2x8x6x3x[[T]]>
// PLAIN-MOVE-NEXT: nn.conv<NHWC> %[[X]]{{.*}} -> tensor<2x8x6x4x[[T]]>
// PLAIN-MOVE-NEXT: nn.transpose {{.*}} by [0, 3, 1, 2] {{.*}} -> tensor<2x4x8x6x[[T]]>
// PLAIN-MOVE-NEXT: return
func.func @plain_1x1(%x: tensor<2x3x8x6x!t>, %w: tensor<4x3x1x1x!t>) -> tensor<2x4x8x6x!t> {
  %0 = nn.conv<NCHW> %x, %w
    : (tensor<2x3x8x6x!t>, tensor<4x3x1x1x!t>) -> tensor<2x4x8x6x!t>
  return %0 : tensor<2x4x8x6x!t>
}

// CHECK-LABEL: @padded_fused_1x1(
// PLAIN-KEEP-NEXT: nn.fused_conv<NCHW>
// PLAIN-KEEP-NEXT: return
// PLAIN-MOVE-NEXT: %[[X:.*]] = nn.transpose %arg0 by [0, 2, 3, 1] {{.*}} -> tensor<2x8x6x3x[[T]]>
// PLAIN-MOVE-NEXT: nn.fused_conv<NHWC> %[[X]]{{.*}} -> tensor<2x9x7x4x[[T]]>
// PLAIN-MOVE-NEXT: nn.transpose {{.*}} by [0, 3, 1, 2] {{.*}} -> tensor<2x4x9x7x[[T]]>
// PLAIN-MOVE-NEXT: return
func.func @padded_fused_1x1(%x: tensor<2x3x8x6x!t>, %w: tensor<4x3x1x1x!t>) -> tensor<2x4x9x7x!t> {
  %0 = nn.fused_conv<NCHW> %x, %w then [relu] pads = [1, 0, 0, 1]
    : (tensor<2x3x8x6x!t>, tensor<4x3x1x1x!t>) -> tensor<2x4x9x7x!t>
  return %0 : tensor<2x4x9x7x!t>
}

// CHECK-LABEL: @input_grad_1x1(
// TRAIN-KEEP-NEXT: nn.conv_input_grad<NCHW>
// TRAIN-KEEP-NEXT: return
// TRAIN-MOVE-NEXT: %[[DY:.*]] = nn.transpose %arg0 by [0, 2, 3, 1] {{.*}} -> tensor<2x8x6x4x[[T]]>
// TRAIN-MOVE-NEXT: nn.conv_input_grad<NHWC> %[[DY]]{{.*}} -> tensor<2x8x6x3x[[T]]>
// TRAIN-MOVE-NEXT: nn.transpose {{.*}} by [0, 3, 1, 2] {{.*}} -> tensor<2x3x8x6x[[T]]>
// TRAIN-MOVE-NEXT: return
func.func @input_grad_1x1(%dy: tensor<2x4x8x6x!t>, %w: tensor<4x3x1x1x!t>) -> tensor<2x3x8x6x!t> {
  %0 = nn.conv_input_grad<NCHW> %dy, %w input_size = [8, 6]
    : (tensor<2x4x8x6x!t>, tensor<4x3x1x1x!t>) -> tensor<2x3x8x6x!t>
  return %0 : tensor<2x3x8x6x!t>
}

// CHECK-LABEL: @filter_grad_1x1(
// TRAIN-KEEP-NEXT: nn.conv_filter_grad<NCHW>
// TRAIN-KEEP-NEXT: return
// TRAIN-MOVE-DAG:  %[[X:.*]] = nn.transpose %arg0 by [0, 2, 3, 1] {{.*}} -> tensor<2x8x6x3x[[T]]>
// TRAIN-MOVE-DAG:  %[[DY:.*]] = nn.transpose %arg1 by [0, 2, 3, 1] {{.*}} -> tensor<2x8x6x4x[[T]]>
// TRAIN-MOVE-NEXT: nn.conv_filter_grad<NHWC> %[[X]]{{.*}}%[[DY]]{{.*}} -> tensor<4x3x1x1x[[T]]>
// TRAIN-MOVE-NEXT: return
func.func @filter_grad_1x1(%x: tensor<2x3x8x6x!t>, %dy: tensor<2x4x8x6x!t>) -> tensor<4x3x1x1x!t> {
  %0 = nn.conv_filter_grad<NCHW> %x, %dy kernel = [1, 1]
    : (tensor<2x3x8x6x!t>, tensor<2x4x8x6x!t>) -> tensor<4x3x1x1x!t>
  return %0 : tensor<4x3x1x1x!t>
}

// CHECK-LABEL: @training_batch_norm(
// TRAIN-KEEP-NEXT: nn.batch_norm<NCHW>
// TRAIN-KEEP-NEXT: return
// TRAIN-MOVE-NEXT: %[[X:.*]] = nn.transpose %arg0 by [0, 2, 3, 1] {{.*}} -> tensor<2x8x6x3x[[T]]>
// TRAIN-MOVE-NEXT: nn.batch_norm<NHWC> %[[X]]{{.*}} -> (tensor<2x8x6x3x[[T]]>
// TRAIN-MOVE-NEXT: nn.transpose {{.*}} by [0, 3, 1, 2] {{.*}} -> tensor<2x3x8x6x[[T]]>
// TRAIN-MOVE-NEXT: return
func.func @training_batch_norm(%x: tensor<2x3x8x6x!t>, %p: tensor<3x!t>) -> tensor<2x3x8x6x!t> {
  %0:5 = nn.batch_norm<NCHW> %x, %p, %p, %p, %p epsilon = 0.1 mode = <training>
    : (tensor<2x3x8x6x!t>, tensor<3x!t>, tensor<3x!t>, tensor<3x!t>, tensor<3x!t>)
    -> (tensor<2x3x8x6x!t>, tensor<3x!t>, tensor<3x!t>, tensor<3x!t>, tensor<3x!t>)
  return %0#0 : tensor<2x3x8x6x!t>
}

// CHECK-LABEL: @batch_norm_grad(
// TRAIN-KEEP-NEXT: nn.batch_norm_grad<NCHW>
// TRAIN-KEEP-NEXT: return
// TRAIN-MOVE-DAG:  %[[X:.*]] = nn.transpose %arg0 by [0, 2, 3, 1] {{.*}} -> tensor<2x8x6x3x[[T]]>
// TRAIN-MOVE-DAG:  %[[DY:.*]] = nn.transpose %arg1 by [0, 2, 3, 1] {{.*}} -> tensor<2x8x6x3x[[T]]>
// TRAIN-MOVE-NEXT: nn.batch_norm_grad<NHWC> %[[X]]{{.*}}%[[DY]]{{.*}} -> (tensor<2x8x6x3x[[T]]>
// TRAIN-MOVE-NEXT: nn.transpose {{.*}} by [0, 3, 1, 2] {{.*}} -> tensor<2x3x8x6x[[T]]>
// TRAIN-MOVE-NEXT: return
func.func @batch_norm_grad(%x: tensor<2x3x8x6x!t>, %dy: tensor<2x3x8x6x!t>, %p: tensor<3x!t>) -> tensor<2x3x8x6x!t> {
  %0:3 = nn.batch_norm_grad<NCHW> %x, %dy, %p, %p, %p epsilon = 0.1
    : (tensor<2x3x8x6x!t>, tensor<2x3x8x6x!t>, tensor<3x!t>, tensor<3x!t>, tensor<3x!t>)
    -> (tensor<2x3x8x6x!t>, tensor<3x!t>, tensor<3x!t>)
  return %0#0 : tensor<2x3x8x6x!t>
}

// CHECK-LABEL: @inference_batch_norm(
// FREE-KEEP-NEXT: nn.batch_norm<NCHW>
// FREE-KEEP-NEXT: return
// FREE-MOVE-NEXT: %[[X:.*]] = nn.transpose %arg0 by [0, 2, 3, 1] {{.*}} -> tensor<2x8x6x3x[[T]]>
// FREE-MOVE-NEXT: nn.batch_norm<NHWC> %[[X]]{{.*}} -> tensor<2x8x6x3x[[T]]>
// FREE-MOVE-NEXT: nn.transpose {{.*}} by [0, 3, 1, 2] {{.*}} -> tensor<2x3x8x6x[[T]]>
// FREE-MOVE-NEXT: return
func.func @inference_batch_norm(%x: tensor<2x3x8x6x!t>, %p: tensor<3x!t>) -> tensor<2x3x8x6x!t> {
  %0 = nn.batch_norm<NCHW> %x, %p, %p, %p, %p epsilon = 0.1
    : (tensor<2x3x8x6x!t>, tensor<3x!t>, tensor<3x!t>, tensor<3x!t>, tensor<3x!t>) -> tensor<2x3x8x6x!t>
  return %0 : tensor<2x3x8x6x!t>
}

// CHECK-LABEL: @bias_add(
// FREE-KEEP-NEXT: nn.bias_add<NCHW>
// FREE-KEEP-NEXT: return
// FREE-MOVE-NEXT: %[[X:.*]] = nn.transpose %arg0 by [0, 2, 3, 1] {{.*}} -> tensor<2x8x6x3x[[T]]>
// FREE-MOVE-NEXT: nn.bias_add<NHWC> %[[X]]{{.*}} -> tensor<2x8x6x3x[[T]]>
// FREE-MOVE-NEXT: nn.transpose {{.*}} by [0, 3, 1, 2] {{.*}} -> tensor<2x3x8x6x[[T]]>
// FREE-MOVE-NEXT: return
func.func @bias_add(%x: tensor<2x3x8x6x!t>, %p: tensor<3x!t>) -> tensor<2x3x8x6x!t> {
  %0 = nn.bias_add<NCHW> %x, %p
    : (tensor<2x3x8x6x!t>, tensor<3x!t>) -> tensor<2x3x8x6x!t>
  return %0 : tensor<2x3x8x6x!t>
}

// CHECK-LABEL: @max_pool(
// FREE-KEEP-NEXT: nn.max_pool<NCHW>
// FREE-KEEP-NEXT: return
// FREE-MOVE-NEXT: %[[X:.*]] = nn.transpose %arg0 by [0, 2, 3, 1] {{.*}} -> tensor<2x8x6x3x[[T]]>
// FREE-MOVE-NEXT: nn.max_pool<NHWC> %[[X]]{{.*}} -> tensor<2x7x5x3x[[T]]>
// FREE-MOVE-NEXT: nn.transpose {{.*}} by [0, 3, 1, 2] {{.*}} -> tensor<2x3x7x5x[[T]]>
// FREE-MOVE-NEXT: return
func.func @max_pool(%x: tensor<2x3x8x6x!t>) -> tensor<2x3x7x5x!t> {
  %0 = nn.max_pool<NCHW> %x kernel = [2, 2]
    : (tensor<2x3x8x6x!t>) -> tensor<2x3x7x5x!t>
  return %0 : tensor<2x3x7x5x!t>
}
