// RUN: nnopt-opt %s --split-input-file --verify-diagnostics

func.func @conv_dynamic_filter(%a: tensor<1x4x8xf32>, %b: tensor<?x4x1xf32>) {
  // expected-error @+1 {{expects a static filter with the rank of 'tensor<1x4x8xf32>', but got 'tensor<?x4x1xf32>' (C2)}}
  %0 = nn.conv<NCHW> %a, %b : (tensor<1x4x8xf32>, tensor<?x4x1xf32>) -> tensor<1x?x8xf32>
  return
}

// -----

func.func @conv_rank(%a: tensor<1x4xf32>, %b: tensor<3x4xf32>) {
  // expected-error @+1 {{expects rank 3, 4 or 5, but got 2 (C3)}}
  %0 = nn.conv<NCHW> %a, %b : (tensor<1x4xf32>, tensor<3x4xf32>) -> tensor<1x3xf32>
  return
}

// -----

func.func @conv_pad_count(%a: tensor<1x4x8xf32>, %b: tensor<3x4x1xf32>) {
  // expected-error @+1 {{expects 2 entries in pads, but got 1 (C3)}}
  %0 = nn.conv<NCHW> %a, %b pads = [1]
    : (tensor<1x4x8xf32>, tensor<3x4x1xf32>) -> tensor<1x3x8xf32>
  return
}

// -----

func.func @conv_stride(%a: tensor<1x4x8xf32>, %b: tensor<3x4x1xf32>) {
  // expected-error @+1 {{expects strides to be from 1 to 1048576, but got 0 (C3)}}
  %0 = nn.conv<NCHW> %a, %b strides = [0]
    : (tensor<1x4x8xf32>, tensor<3x4x1xf32>) -> tensor<1x3x8xf32>
  return
}

// -----

func.func @conv_types(%a: tensor<1x4x8xf32>, %b: tensor<4x4x1xf16>) {
  // expected-error @+1 {{mixes the element types 'f32' and 'f16' (C4)}}
  %0 = nn.conv<NCHW> %a, %b : (tensor<1x4x8xf32>, tensor<4x4x1xf16>) -> tensor<1x4x8xf32>
  return
}

// -----

func.func @conv_groups(%a: tensor<1x4x8xf32>, %b: tensor<3x2x1xf32>) {
  // expected-error @+1 {{cannot divide its channels into 2 groups (C5)}}
  %0 = nn.conv<NCHW> %a, %b groups = 2
    : (tensor<1x4x8xf32>, tensor<3x2x1xf32>) -> tensor<1x3x8xf32>
  return
}

// -----

func.func @conv_channels(%a: tensor<1x4x8xf32>, %b: tensor<3x2x1xf32>) {
  // expected-error @+1 {{has a filter for 2 channels, but an input with 4 (C6)}}
  %0 = nn.conv<NCHW> %a, %b : (tensor<1x4x8xf32>, tensor<3x2x1xf32>) -> tensor<1x3x8xf32>
  return
}

// -----

func.func @conv_window(%a: tensor<1x4x8xf32>, %b: tensor<3x4x3xf32>) {
  // expected-error @+1 {{has a window of size 9 that does not fit in a padded input of size 8 (C7)}}
  %0 = nn.conv<NCHW> %a, %b dilations = [4]
    : (tensor<1x4x8xf32>, tensor<3x4x3xf32>) -> tensor<1x3x?xf32>
  return
}

// -----

func.func @conv_transpose_filter(%a: tensor<1x4x8xf32>, %b: tensor<4x4xf32>) {
  // expected-error @+1 {{expects a static filter with the rank of 'tensor<1x4x8xf32>', but got 'tensor<4x4xf32>' (C2)}}
  %0 = nn.conv_transpose<NCHW> %a, %b
    : (tensor<1x4x8xf32>, tensor<4x4xf32>) -> tensor<1x4x8xf32>
  return
}

// -----

func.func @conv_transpose_stride(%a: tensor<1x4x8xf32>, %b: tensor<4x4x1xf32>) {
  // expected-error @+1 {{expects strides to be from 1 to 1048576, but got 0 (C3)}}
  %0 = nn.conv_transpose<NCHW> %a, %b strides = [0]
    : (tensor<1x4x8xf32>, tensor<4x4x1xf32>) -> tensor<1x4x8xf32>
  return
}

// -----

func.func @conv_transpose_types(%a: tensor<1x4x8xf32>, %b: tensor<4x4x1xf16>) {
  // expected-error @+1 {{mixes the element types 'f32' and 'f16' (C4)}}
  %0 = nn.conv_transpose<NCHW> %a, %b
    : (tensor<1x4x8xf32>, tensor<4x4x1xf16>) -> tensor<1x4x8xf32>
  return
}

// -----

func.func @conv_transpose_groups(%a: tensor<1x4x8xf32>, %b: tensor<4x4x1xf32>) {
  // expected-error @+1 {{cannot divide its channels into 3 groups (C5)}}
  %0 = nn.conv_transpose<NCHW> %a, %b groups = 3
    : (tensor<1x4x8xf32>, tensor<4x4x1xf32>) -> tensor<1x4x8xf32>
  return
}

// -----

func.func @conv_transpose_channels(%a: tensor<1x4x8xf32>, %b: tensor<2x2x1xf32>) {
  // expected-error @+1 {{has a filter for 2 channels, but an input with 4 (C6)}}
  %0 = nn.conv_transpose<NCHW> %a, %b
    : (tensor<1x4x8xf32>, tensor<2x2x1xf32>) -> tensor<1x2x8xf32>
  return
}

// -----

func.func @output_padding(%a: tensor<1x4x8xf32>, %b: tensor<4x3x1xf32>) {
  // expected-error @+1 {{expects an output_padding from 0 to 1048576 per spatial dimension (C7)}}
  %0 = nn.conv_transpose<NCHW> %a, %b output_padding = [-1]
    : (tensor<1x4x8xf32>, tensor<4x3x1xf32>) -> tensor<1x3x?xf32>
  return
}

// -----

func.func @cropped_away(%a: tensor<1x4x8xf32>, %b: tensor<4x3x1xf32>) {
  // expected-error @+1 {{has pads that crop its whole result (C8)}}
  %0 = nn.conv_transpose<NCHW> %a, %b pads = [4, 4]
    : (tensor<1x4x8xf32>, tensor<4x3x1xf32>) -> tensor<1x3x?xf32>
  return
}

// -----

func.func @conv_input_grad_filter(%a: tensor<1x4x8xf32>, %b: tensor<4x4xf32>) {
  // expected-error @+1 {{expects a static filter with the rank of 'tensor<1x4x8xf32>', but got 'tensor<4x4xf32>' (C2)}}
  %0 = nn.conv_input_grad<NCHW> %a, %b input_size = [8]
    : (tensor<1x4x8xf32>, tensor<4x4xf32>) -> tensor<1x4x8xf32>
  return
}

// -----

func.func @conv_input_grad_stride(%a: tensor<1x4x8xf32>, %b: tensor<4x4x1xf32>) {
  // expected-error @+1 {{expects strides to be from 1 to 1048576, but got 0 (C3)}}
  %0 = nn.conv_input_grad<NCHW> %a, %b input_size = [8] strides = [0]
    : (tensor<1x4x8xf32>, tensor<4x4x1xf32>) -> tensor<1x4x8xf32>
  return
}

// -----

func.func @conv_input_grad_types(%a: tensor<1x4x8xf32>, %b: tensor<4x4x1xf16>) {
  // expected-error @+1 {{mixes the element types 'f32' and 'f16' (C4)}}
  %0 = nn.conv_input_grad<NCHW> %a, %b input_size = [8]
    : (tensor<1x4x8xf32>, tensor<4x4x1xf16>) -> tensor<1x4x8xf32>
  return
}

// -----

func.func @conv_input_grad_groups(%a: tensor<1x4x8xf32>, %b: tensor<4x4x1xf32>) {
  // expected-error @+1 {{cannot divide its channels into 3 groups (C5)}}
  %0 = nn.conv_input_grad<NCHW> %a, %b input_size = [8] groups = 3
    : (tensor<1x4x8xf32>, tensor<4x4x1xf32>) -> tensor<1x4x8xf32>
  return
}

// -----

func.func @input_size(%a: tensor<1x4x6xf32>, %b: tensor<4x3x3xf32>) {
  // expected-error @+1 {{expects 1 entries in input_size, but got 2 (C6)}}
  %0 = nn.conv_input_grad<NCHW> %a, %b input_size = [8, 8]
    : (tensor<1x4x6xf32>, tensor<4x3x3xf32>) -> tensor<1x3x8xf32>
  return
}

// -----

func.func @conv_input_grad_window(%a: tensor<1x4x8xf32>, %b: tensor<4x4x9xf32>) {
  // expected-error @+1 {{has a window of size 9 that does not fit in a padded input of size 8 (C7)}}
  %0 = nn.conv_input_grad<NCHW> %a, %b input_size = [8]
    : (tensor<1x4x8xf32>, tensor<4x4x9xf32>) -> tensor<1x4x?xf32>
  return
}

// -----

func.func @input_grad_type(%a: tensor<1x4x5xf32>, %b: tensor<4x3x3xf32>) {
  // expected-error @+1 {{expects grad to be 'tensor<1x4x6xf32>', but got 'tensor<1x4x5xf32>' (C8)}}
  %0 = nn.conv_input_grad<NCHW> %a, %b input_size = [8]
    : (tensor<1x4x5xf32>, tensor<4x3x3xf32>) -> tensor<1x3x8xf32>
  return
}

// -----

func.func @conv_filter_grad_rank(%a: tensor<1x4x8xf32>, %b: tensor<1x4xf32>) {
  // expected-error @+1 {{expects rank 3, 4 or 5, but got 2 (C2)}}
  %0 = nn.conv_filter_grad<NCHW> %a, %b kernel = [3]
    : (tensor<1x4x8xf32>, tensor<1x4xf32>) -> tensor<4x4x3xf32>
  return
}

// -----

func.func @filter_grad_channels(%a: tensor<1x?x8xf32>, %b: tensor<1x4x6xf32>) {
  // expected-error @+1 {{expects static numbers of channels (C3)}}
  %0 = nn.conv_filter_grad<NCHW> %a, %b kernel = [3]
    : (tensor<1x?x8xf32>, tensor<1x4x6xf32>) -> tensor<4x?x3xf32>
  return
}

// -----

func.func @conv_filter_grad_groups(%a: tensor<1x4x8xf32>, %b: tensor<1x4x6xf32>) {
  // expected-error @+1 {{cannot divide its channels into 3 groups (C4)}}
  %0 = nn.conv_filter_grad<NCHW> %a, %b kernel = [3] groups = 3
    : (tensor<1x4x8xf32>, tensor<1x4x6xf32>) -> tensor<4x1x3xf32>
  return
}

// -----

func.func @conv_filter_grad_window(%a: tensor<1x4x8xf32>, %b: tensor<1x4x1xf32>) {
  // expected-error @+1 {{has a window of size 9 that does not fit in a padded input of size 8 (C5)}}
  %0 = nn.conv_filter_grad<NCHW> %a, %b kernel = [9]
    : (tensor<1x4x8xf32>, tensor<1x4x1xf32>) -> tensor<4x4x9xf32>
  return
}

// -----

func.func @conv_filter_grad_type(%a: tensor<1x4x8xf32>, %b: tensor<1x4x5xf32>) {
  // expected-error @+1 {{expects grad to be 'tensor<1x4x6xf32>', but got 'tensor<1x4x5xf32>' (C6)}}
  %0 = nn.conv_filter_grad<NCHW> %a, %b kernel = [3]
    : (tensor<1x4x8xf32>, tensor<1x4x5xf32>) -> tensor<4x4x3xf32>
  return
}

// -----

func.func @fused_conv_filter(%a: tensor<1x4x8xf32>, %b: tensor<4x4xf32>) {
  // expected-error @+1 {{expects a static filter with the rank of 'tensor<1x4x8xf32>', but got 'tensor<4x4xf32>' (C2)}}
  %0 = nn.fused_conv<NCHW> %a, %b
    : (tensor<1x4x8xf32>, tensor<4x4xf32>) -> tensor<1x4x8xf32>
  return
}

// -----

func.func @fused_conv_stride(%a: tensor<1x4x8xf32>, %b: tensor<4x4x1xf32>) {
  // expected-error @+1 {{expects strides to be from 1 to 1048576, but got 0 (C3)}}
  %0 = nn.fused_conv<NCHW> %a, %b strides = [0]
    : (tensor<1x4x8xf32>, tensor<4x4x1xf32>) -> tensor<1x4x8xf32>
  return
}

// -----

func.func @fused_conv_types(%a: tensor<1x4x8xf32>, %b: tensor<4x4x1xf16>) {
  // expected-error @+1 {{mixes the element types 'f32' and 'f16' (C4)}}
  %0 = nn.fused_conv<NCHW> %a, %b
    : (tensor<1x4x8xf32>, tensor<4x4x1xf16>) -> tensor<1x4x8xf32>
  return
}

// -----

func.func @fused_conv_groups(%a: tensor<1x4x8xf32>, %b: tensor<4x4x1xf32>) {
  // expected-error @+1 {{cannot divide its channels into 3 groups (C5)}}
  %0 = nn.fused_conv<NCHW> %a, %b groups = 3
    : (tensor<1x4x8xf32>, tensor<4x4x1xf32>) -> tensor<1x4x8xf32>
  return
}

// -----

func.func @fused_conv_channels(%a: tensor<1x4x8xf32>, %b: tensor<2x2x1xf32>) {
  // expected-error @+1 {{has a filter for 2 channels, but an input with 4 (C6)}}
  %0 = nn.fused_conv<NCHW> %a, %b
    : (tensor<1x4x8xf32>, tensor<2x2x1xf32>) -> tensor<1x2x8xf32>
  return
}

// -----

func.func @fused_conv_window(%a: tensor<1x4x8xf32>, %b: tensor<4x4x9xf32>) {
  // expected-error @+1 {{has a window of size 9 that does not fit in a padded input of size 8 (C7)}}
  %0 = nn.fused_conv<NCHW> %a, %b
    : (tensor<1x4x8xf32>, tensor<4x4x9xf32>) -> tensor<1x4x?xf32>
  return
}

// -----

func.func @fused_bias(%a: tensor<1x4x8xf32>, %b: tensor<3x4x1xf32>, %c: tensor<4xf32>) {
  // expected-error @+1 {{expects bias to have one element per channel, but got 'tensor<4xf32>' (C8)}}
  %0 = nn.fused_conv<NCHW> %a, %b bias(%c)
    : (tensor<1x4x8xf32>, tensor<3x4x1xf32>, tensor<4xf32>) -> tensor<1x3x8xf32>
  return
}

// -----

func.func @fused_conv_post_operand(%a: tensor<1x4x8xf32>, %b: tensor<4x4x1xf32>, %c: tensor<1x4x7xf32>) {
  // expected-error @+1 {{post-operand 'tensor<1x4x7xf32>' must have the rank of 'tensor<1x4x8xf32>' and broadcast to it (C9)}}
  %0 = nn.fused_conv<NCHW> %a, %b then [add(%c)]
    : (tensor<1x4x8xf32>, tensor<4x4x1xf32>, tensor<1x4x7xf32>) -> tensor<1x4x8xf32>
  return
}
