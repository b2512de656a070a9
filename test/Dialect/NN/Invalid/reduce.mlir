// RUN: nnopt-opt %s --split-input-file --verify-diagnostics

func.func @reduce_flags(%a: tensor<2xi1>) {
  // expected-error @+1 {{can reduce i1 only with 'max' or 'min' (C2)}}
  %0 = nn.reduce<sum> %a axes = [0] : (tensor<2xi1>) -> tensor<1xi1>
  return
}

// -----

func.func @reduce_axis(%a: tensor<2xf32>) {
  // expected-error @+1 {{axis 1 is out of range for rank 1 (C3)}}
  %0 = nn.reduce<sum> %a axes = [1] : (tensor<2xf32>) -> tensor<1xf32>
  return
}

// -----

func.func @reduce_order(%a: tensor<2x4xf32>) {
  // expected-error @+1 {{expects distinct axes in ascending order (C4)}}
  %0 = nn.reduce<sum> %a axes = [1, 0] : (tensor<2x4xf32>) -> tensor<1x1xf32>
  return
}

// -----

func.func @arg_reduce_axis(%a: tensor<2xf32>) {
  // expected-error @+1 {{axis 1 is out of range for rank 1 (C2)}}
  %0 = nn.arg_reduce<max> %a axis = 1 : (tensor<2xf32>) -> tensor<1xi64>
  return
}

// -----

func.func @arg_reduce_empty(%a: tensor<0xf32>) {
  // expected-error @+1 {{cannot choose 1 of the elements along axis 0 of 'tensor<0xf32>' (C3)}}
  %0 = nn.arg_reduce<max> %a axis = 0 : (tensor<0xf32>) -> tensor<1xi64>
  return
}

// -----

func.func @arg_reduce_kind(%a: tensor<2xf32>) {
  // expected-error @+1 {{expects the kind 'max' or 'min' (C4)}}
  %0 = nn.arg_reduce<sum> %a axis = 0 : (tensor<2xf32>) -> tensor<1xi64>
  return
}

// -----

func.func @cumsum_axis(%a: tensor<2xf32>) {
  // expected-error @+1 {{axis 1 is out of range for rank 1 (C2)}}
  %0 = nn.cumsum %a axis = 1 : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @top_k_axis(%a: tensor<2xf32>) {
  // expected-error @+1 {{axis 1 is out of range for rank 1 (C2)}}
  %0:2 = nn.top_k %a axis = 1 k = 1 : (tensor<2xf32>) -> (tensor<1xf32>, tensor<1xi64>)
  return
}

// -----

func.func @top_k_count(%a: tensor<2xf32>) {
  // expected-error @+1 {{cannot choose 3 of the elements along axis 0 of 'tensor<2xf32>' (C3)}}
  %0:2 = nn.top_k %a axis = 0 k = 3 : (tensor<2xf32>) -> (tensor<3xf32>, tensor<3xi64>)
  return
}

// -----

func.func @cumprod_axis(%a: tensor<2xf32>) {
  // expected-error @+1 {{axis 1 is out of range for rank 1 (C2)}}
  %0 = nn.cumprod %a axis = 1
    : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @log_cumsum_exp_axis(%a: tensor<2xf32>) {
  // expected-error @+1 {{axis 1 is out of range for rank 1 (C2)}}
  %0 = nn.log_cumsum_exp %a axis = 1
    : (tensor<2xf32>) -> tensor<2xf32>
  return
}
