// RUN: nnopt-opt %s --split-input-file --verify-diagnostics

func.func @bias_rank(%a: tensor<4xf32>, %b: tensor<4xf32>) {
  // expected-error @+1 {{expects rank 2 or more, but got 'tensor<4xf32>' (C2)}}
  %0 = nn.bias_add<NCHW> %a, %b : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @bias_add_types(%a: tensor<2x4xf32>, %b: tensor<4xf16>) {
  // expected-error @+1 {{mixes the element types 'f32' and 'f16' (C3)}}
  %0 = nn.bias_add<NCHW> %a, %b : (tensor<2x4xf32>, tensor<4xf16>) -> tensor<2x4xf32>
  return
}

// -----

func.func @bias_add_channels(%a: tensor<2x4xf32>, %b: tensor<2xf32>) {
  // expected-error @+1 {{expects bias to have one element per channel, but got 'tensor<2xf32>' (C4)}}
  %0 = nn.bias_add<NCHW> %a, %b : (tensor<2x4xf32>, tensor<2xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @batch_norm_rank(%a: tensor<4xf32>) {
  // expected-error @+1 {{expects rank 2 or more, but got 'tensor<4xf32>' (C2)}}
  %0 = nn.batch_norm<NCHW> %a, %a, %a, %a, %a epsilon = 0.1 : tensor<4xf32>
  return
}

// -----

func.func @batch_norm_types(
    %a: tensor<2x4xf64>, %b: tensor<4xf32>, %c: tensor<4xf32>,
    %d: tensor<4xf32>, %e: tensor<4xf32>) {
  // expected-error @+1 {{cannot use 'f32' parameters with 'f64' data (C3)}}
  %0 = nn.batch_norm<NCHW> %a, %b, %c, %d, %e epsilon = 0.1
    : (tensor<2x4xf64>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<2x4xf64>
  return
}

// -----

func.func @batch_norm_channels(
    %a: tensor<2x4xf32>, %b: tensor<4xf32>, %c: tensor<4xf32>,
    %d: tensor<3xf32>, %e: tensor<4xf32>) {
  // expected-error @+1 {{expects each parameter to have one element per channel, but got 'tensor<3xf32>' (C4)}}
  %0 = nn.batch_norm<NCHW> %a, %b, %c, %d, %e epsilon = 0.1
    : (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<3xf32>, tensor<4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @batch_norm_mode(
    %a: tensor<2x4xf32>, %b: tensor<4xf32>, %c: tensor<4xf32>,
    %d: tensor<4xf32>, %e: tensor<4xf32>) {
  // expected-error @+1 {{expects mode 'inference' or 'training' (C5)}}
  %0 = nn.batch_norm<NCHW> %a, %b, %c, %d, %e epsilon = 0.1 mode = <always>
    : (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @lrn_rank(%a: tensor<2x4xf32>) {
  // expected-error @+1 {{expects rank 3 or more, but got 'tensor<2x4xf32>' (C2)}}
  %0 = nn.lrn<NCHW> %a size = 3 alpha = 1.0 beta = 1.0 bias = 1.0
    : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @lrn_size(%a: tensor<2x4x4xf32>) {
  // expected-error @+1 {{expects a size from 1 to 1048576 (C3)}}
  %0 = nn.lrn<NCHW> %a size = 0 alpha = 1.0 beta = 1.0 bias = 1.0
    : (tensor<2x4x4xf32>) -> tensor<2x4x4xf32>
  return
}

// -----

func.func @lrn_mode(%a: tensor<2x4x4xf32>) {
  // expected-error @+1 {{expects mode 'inference' or 'training' (C4)}}
  %0 = nn.lrn<NCHW> %a size = 3 alpha = 1.0 beta = 1.0 bias = 1.0 mode = <always>
    : tensor<2x4x4xf32>
  return
}

// -----

func.func @softmax_axis(%a: tensor<2x4xf32>) {
  // expected-error @+1 {{axis -1 is out of range for rank 2 (C2)}}
  %0 = nn.softmax %a axis = -1 : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @lrn_grad_rank(%a: tensor<2x4xf32>) {
  // expected-error @+1 {{expects rank 3 or more, but got 'tensor<2x4xf32>' (C2)}}
  %0 = nn.lrn_grad<NCHW> %a, %a, %a size = 3 alpha = 1.0 beta = 1.0 bias = 1.0
    : tensor<2x4xf32>
  return
}

// -----

func.func @lrn_grad_size(%a: tensor<2x4x4xf32>) {
  // expected-error @+1 {{expects a size from 1 to 1048576 (C3)}}
  %0 = nn.lrn_grad<NCHW> %a, %a, %a size = 0 alpha = 1.0 beta = 1.0 bias = 1.0
    : tensor<2x4x4xf32>
  return
}

// -----

func.func @lrn_grad_type(%a: tensor<2x4x4xf32>, %b: tensor<2x4x3xf32>) {
  // expected-error @+1 {{expects forward to be 'tensor<2x4x4xf32>', but got 'tensor<2x4x3xf32>' (C4)}}
  %0 = nn.lrn_grad<NCHW> %a, %b, %a size = 3 alpha = 1.0 beta = 1.0 bias = 1.0
    : (tensor<2x4x4xf32>, tensor<2x4x3xf32>, tensor<2x4x4xf32>) -> tensor<2x4x4xf32>
  return
}

// -----

func.func @gradient_of_inference_lrn(%a: tensor<1x4x4xf32>) {
  %0 = nn.lrn<NCHW> %a size = 3 alpha = 1.0 beta = 1.0 bias = 1.0
    : (tensor<1x4x4xf32>) -> tensor<1x4x4xf32>
  %1 = nn.identity %0 : (tensor<1x4x4xf32>) -> tensor<1x4x4xf32>
  // expected-error @+1 {{is the gradient of an inference-mode 'nn.lrn' (C5)}}
  %2 = nn.lrn_grad<NCHW> %a, %1, %a size = 3 alpha = 1.0 beta = 1.0 bias = 1.0
    : (tensor<1x4x4xf32>, tensor<1x4x4xf32>, tensor<1x4x4xf32>) -> tensor<1x4x4xf32>
  return
}

// -----

func.func @gradient_of_other_lrn(%a: tensor<1x4x4xf32>) {
  %0 = nn.lrn<NCHW> %a size = 5 alpha = 1.0 beta = 1.0 bias = 1.0 mode = <training>
    : (tensor<1x4x4xf32>) -> tensor<1x4x4xf32>
  %1 = nn.identity %0 : (tensor<1x4x4xf32>) -> tensor<1x4x4xf32>
  // expected-error @+1 {{has other parameters than its 'nn.lrn' (C6)}}
  %2 = nn.lrn_grad<NCHW> %a, %1, %a size = 3 alpha = 1.0 beta = 1.0 bias = 1.0
    : (tensor<1x4x4xf32>, tensor<1x4x4xf32>, tensor<1x4x4xf32>) -> tensor<1x4x4xf32>
  return
}

// -----

func.func @layer_norm_axis(%a: tensor<2x4xf32>) {
  // expected-error @+1 {{axis 2 is out of range for rank 2 (C2)}}
  %0 = nn.layer_norm %a axis = 2 epsilon = 0.1 : tensor<2x4xf32>
  return
}

// -----

func.func @layer_norm_types(%a: tensor<2x4xf32>, %b: tensor<4xf16>) {
  // expected-error @+1 {{mixes the element types 'f32' and 'f16' (C3)}}
  %0 = nn.layer_norm %a scale(%b) axis = 1 epsilon = 0.1
    : (tensor<2x4xf32>, tensor<4xf16>) -> tensor<2x4xf32>
  return
}

// -----

func.func @layer_norm_scale(%a: tensor<2x4xf32>) {
  // expected-error @+1 {{expects parameters that broadcast to 'tensor<4xf32>', but got 'tensor<2x4xf32>' (C4)}}
  %0 = nn.layer_norm %a scale(%a) axis = 1 epsilon = 0.1
    : (tensor<2x4xf32>, tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @rms_norm_axis(%a: tensor<2x4xf32>) {
  // expected-error @+1 {{axis 2 is out of range for rank 2 (C2)}}
  %0 = nn.rms_norm %a axis = 2 epsilon = 0.1 : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @rms_norm_types(%a: tensor<2x4xf32>, %b: tensor<4xf16>) {
  // expected-error @+1 {{mixes the element types 'f32' and 'f16' (C3)}}
  %0 = nn.rms_norm %a scale(%b) axis = 1 epsilon = 0.1
    : (tensor<2x4xf32>, tensor<4xf16>) -> tensor<2x4xf32>
  return
}

// -----

func.func @rms_norm_scale(%a: tensor<2x4xf32>, %b: tensor<2xf32>) {
  // expected-error @+1 {{expects parameters that broadcast to 'tensor<4xf32>', but got 'tensor<2xf32>' (C4)}}
  %0 = nn.rms_norm %a scale(%b) axis = 1 epsilon = 0.1
    : (tensor<2x4xf32>, tensor<2xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @bias_grad_rank(%a: tensor<4xf32>) {
  // expected-error @+1 {{expects rank 2 or more, but got 'tensor<4xf32>' (C2)}}
  %0 = nn.bias_grad<NCHW> %a : tensor<4xf32>
  return
}

// -----

func.func @batch_norm_grad_rank(%a: tensor<4xf32>) {
  // expected-error @+1 {{expects rank 2 or more, but got 'tensor<4xf32>' (C2)}}
  %0:3 = nn.batch_norm_grad<NCHW> %a, %a, %a, %a, %a epsilon = 0.1 : tensor<4xf32>
  return
}

// -----

func.func @batch_norm_grad_types(%a: tensor<2x4xf32>, %b: tensor<4xf32>, %c: tensor<4xf16>) {
  // expected-error @+1 {{mixes the element types 'f32' and 'f16' (C3)}}
  %0:3 = nn.batch_norm_grad<NCHW> %a, %a, %b, %b, %c epsilon = 0.1
    : (tensor<2x4xf32>, tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf16>) -> (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>)
  return
}

// -----

func.func @batch_norm_grad_channels(%a: tensor<2x4xf32>, %b: tensor<4xf32>, %c: tensor<3xf32>) {
  // expected-error @+1 {{expects each parameter to have one element per channel, but got 'tensor<3xf32>' (C4)}}
  %0:3 = nn.batch_norm_grad<NCHW> %a, %a, %b, %b, %c epsilon = 0.1
    : (tensor<2x4xf32>, tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<3xf32>) -> (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>)
  return
}

// -----

func.func @batch_norm_grad_type(%a: tensor<2x4xf32>, %b: tensor<3x4xf32>, %c: tensor<4xf32>) {
  // expected-error @+1 {{expects grad to be 'tensor<2x4xf32>', but got 'tensor<3x4xf32>' (C5)}}
  %0:3 = nn.batch_norm_grad<NCHW> %a, %b, %c, %c, %c epsilon = 0.1
    : (tensor<2x4xf32>, tensor<3x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>)
  return
}
