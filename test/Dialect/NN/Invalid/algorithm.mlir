// RUN: nnopt-opt %s --split-input-file --verify-diagnostics

func.func @dft_parts(%a: tensor<8x1xf32>) {
  // expected-error @+1 {{expects signals of pairs of numbers, but got 'tensor<8x1xf32>' (C2)}}
  %0 = nn.dft %a
    : (tensor<8x1xf32>) -> tensor<8x1xf32>
  return
}

// -----

func.func @det_square(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{expects square matrices, but got 'tensor<2x3xf32>' (C2)}}
  %0 = nn.det %a
    : (tensor<2x3xf32>) -> tensor<f32>
  return
}

// -----

func.func @linear_attention_element(%a: tensor<1x3x1x1x2xf32>, %b: tensor<1x3x1x2xf32>, %c: tensor<1x3x1x4xf32>, %d: tensor<1x1x2x4xf64>, %e: tensor<1x3x1x2xf32>) {
  // expected-error @+1 {{(C2)}}
  %0:2 = nn.linear_attention %a, %b, %c, %d, %e
    : (tensor<1x3x1x1x2xf32>, tensor<1x3x1x2xf32>, tensor<1x3x1x4xf32>, tensor<1x1x2x4xf64>, tensor<1x3x1x2xf32>) -> (tensor<1x3x1x1x4xf32>, tensor<1x1x2x4xf32>)
  return
}

// -----

func.func @linear_attention_state(%a: tensor<1x3x1x1x2xf32>, %b: tensor<1x3x1x2xf32>, %c: tensor<1x3x1x4xf32>, %d: tensor<1x1x4x2xf32>, %e: tensor<1x3x1x2xf32>) {
  // expected-error @+1 {{'tensor<1x1x4x2xf32>' (C3)}}
  %0:2 = nn.linear_attention %a, %b, %c, %d, %e
    : (tensor<1x3x1x1x2xf32>, tensor<1x3x1x2xf32>, tensor<1x3x1x4xf32>, tensor<1x1x4x2xf32>, tensor<1x3x1x2xf32>) -> (tensor<1x3x1x1x4xf32>, tensor<1x1x2x4xf32>)
  return
}
