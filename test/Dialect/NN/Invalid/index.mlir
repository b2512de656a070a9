// RUN: nnopt-opt %s --split-input-file --verify-diagnostics

func.func @gather_scalar(%a: tensor<f32>, %b: tensor<i64>) {
  // expected-error @+1 {{axis 0 is out of range for rank 0 (C2)}}
  %0 = nn.gather %a, %b axis = 0 : (tensor<f32>, tensor<i64>) -> tensor<f32>
  return
}

// -----

func.func @gather_elements_axis(%a: tensor<2xf32>, %b: tensor<2xi64>) {
  // expected-error @+1 {{axis 1 is out of range for rank 1 (C2)}}
  %0 = nn.gather_elements %a, %b axis = 1
    : (tensor<2xf32>, tensor<2xi64>) -> tensor<2xf32>
  return
}

// -----

func.func @gather_elements_rank(%a: tensor<2x2xf32>, %b: tensor<2xi64>) {
  // expected-error @+1 {{expects indices with the rank of 'tensor<2x2xf32>', but got 'tensor<2xi64>' (C3)}}
  %0 = nn.gather_elements %a, %b axis = 0 : (tensor<2x2xf32>, tensor<2xi64>) -> tensor<2xf32>
  return
}

// -----

func.func @gather_elements_reach(%a: tensor<2x2xf32>, %b: tensor<2x3xi64>) {
  // expected-error @+1 {{has indices 'tensor<2x3xi64>' that reach outside dimension 1 of 'tensor<2x2xf32>' (C4)}}
  %0 = nn.gather_elements %a, %b axis = 0 : (tensor<2x2xf32>, tensor<2x3xi64>) -> tensor<2x3xf32>
  return
}

// -----

func.func @gather_nd_dynamic(%a: tensor<2xf32>, %b: tensor<?xi64>) {
  // expected-error @+1 {{expects indices with a static last dimension, but got 'tensor<?xi64>' (C2)}}
  %0 = nn.gather_nd %a, %b batch_dims = 0 : (tensor<2xf32>, tensor<?xi64>) -> tensor<f32>
  return
}

// -----

func.func @gather_nd_tuple(%a: tensor<2xf32>, %b: tensor<2xi64>) {
  // expected-error @+1 {{indexes 2 dimensions of 'tensor<2xf32>' (C3)}}
  %0 = nn.gather_nd %a, %b batch_dims = 0 : (tensor<2xf32>, tensor<2xi64>) -> tensor<f32>
  return
}

// -----

func.func @gather_nd_batch_dims(%a: tensor<2x2xf32>, %b: tensor<1xi64>) {
  // expected-error @+1 {{expects batch_dims from 0 to 0 (C4)}}
  %0 = nn.gather_nd %a, %b batch_dims = 1 : (tensor<2x2xf32>, tensor<1xi64>) -> tensor<f32>
  return
}

// -----

func.func @gather_nd_batch(%a: tensor<2x2xf32>, %b: tensor<3x1xi64>) {
  // expected-error @+1 {{expects 'tensor<2x2xf32>' and 'tensor<3x1xi64>' to share their batch dimensions (C5)}}
  %0 = nn.gather_nd %a, %b batch_dims = 1 : (tensor<2x2xf32>, tensor<3x1xi64>) -> tensor<3xf32>
  return
}

// -----

func.func @scatter_nd_dynamic(%a: tensor<2xf32>, %b: tensor<?xi64>, %c: tensor<f32>) {
  // expected-error @+1 {{expects indices with a static last dimension, but got 'tensor<?xi64>' (C2)}}
  %0 = nn.scatter_nd %a, %b, %c
    : (tensor<2xf32>, tensor<?xi64>, tensor<f32>) -> tensor<2xf32>
  return
}

// -----

func.func @scatter_nd_tuple(%a: tensor<2xf32>, %b: tensor<2xi64>, %c: tensor<f32>) {
  // expected-error @+1 {{indexes 2 dimensions of 'tensor<2xf32>' (C3)}}
  %0 = nn.scatter_nd %a, %b, %c
    : (tensor<2xf32>, tensor<2xi64>, tensor<f32>) -> tensor<2xf32>
  return
}

// -----

func.func @scatter_mean(%a: tensor<2xf32>, %b: tensor<2x1xi64>) {
  // expected-error @+1 {{expects a reduction other than 'mean' (C4)}}
  %0 = nn.scatter_nd %a, %b, %a reduction = <mean>
    : (tensor<2xf32>, tensor<2x1xi64>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @scatter_flags(%a: tensor<2xi1>, %b: tensor<2x1xi64>) {
  // expected-error @+1 {{can reduce i1 only with 'max' or 'min' (C5)}}
  %0 = nn.scatter_nd %a, %b, %a reduction = <sum>
    : (tensor<2xi1>, tensor<2x1xi64>, tensor<2xi1>) -> tensor<2xi1>
  return
}

// -----

func.func @scatter_updates(%a: tensor<2xf32>, %b: tensor<3x1xi64>) {
  // expected-error @+1 {{expects updates to be 'tensor<3xf32>', but got 'tensor<2xf32>' (C6)}}
  %0 = nn.scatter_nd %a, %b, %a : (tensor<2xf32>, tensor<3x1xi64>, tensor<2xf32>) -> tensor<2xf32>
  return
}
