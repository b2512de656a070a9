// RUN: nnopt-opt %s --split-input-file --verify-diagnostics

func.func @nonzero_rank(%a: tensor<2x2xi1>) {
  // expected-error @+1 {{expects 'mask' of rank 1, but got 'tensor<2x2xi1>' (C2)}}
  %0:2 = nn.nonzero %a
    : (tensor<2x2xi1>) -> (tensor<2x2xi64>, tensor<i64>)
  return
}

// -----

func.func @sort_rows_rank(%a: tensor<2xf32>) {
  // expected-error @+1 {{expects 'input' of rank 2, but got 'tensor<2xf32>' (C2)}}
  %0 = nn.sort_rows %a
    : (tensor<2xf32>) -> tensor<2xi64>
  return
}

// -----

func.func @suppress_boxes(%a: tensor<2x3xf32>, %b: tensor<2xi64>, %c: tensor<i64>, %d: tensor<f32>) {
  // expected-error @+1 {{expects boxes of four numbers each, but got 'tensor<2x3xf32>' (C2)}}
  %0 = nn.suppress_overlaps %a, %b, %c, %d
    : (tensor<2x3xf32>, tensor<2xi64>, tensor<i64>, tensor<f32>) -> tensor<2xi1>
  return
}

// -----

func.func @suppress_groups(%a: tensor<2x4xf32>, %b: tensor<3xi64>, %c: tensor<i64>, %d: tensor<f32>) {
  // expected-error @+1 {{'tensor<3xi64>' (C2)}}
  %0 = nn.suppress_overlaps %a, %b, %c, %d
    : (tensor<2x4xf32>, tensor<3xi64>, tensor<i64>, tensor<f32>) -> tensor<2xi1>
  return
}

// -----

func.func @suppress_threshold(%a: tensor<2x4xf32>, %b: tensor<2xi64>, %c: tensor<i64>, %d: tensor<f64>) {
  // expected-error @+1 {{(C3)}}
  %0 = nn.suppress_overlaps %a, %b, %c, %d
    : (tensor<2x4xf32>, tensor<2xi64>, tensor<i64>, tensor<f64>) -> tensor<2xi1>
  return
}

// -----

func.func @roi_rank(%a: tensor<4x4x1xf32>, %b: tensor<2x4xf32>, %c: tensor<2xi64>) {
  // expected-error @+1 {{expects 'images' of rank 4, but got 'tensor<4x4x1xf32>' (C2)}}
  %0 = nn.roi_pool<max> %a, %b, %c bins = [2, 2] samples = 0
    : (tensor<4x4x1xf32>, tensor<2x4xf32>, tensor<2xi64>) -> tensor<2x2x2x1xf32>
  return
}

// -----

func.func @roi_batch(%a: tensor<1x4x4x1xf32>, %b: tensor<2x4xf32>, %c: tensor<3xi64>) {
  // expected-error @+1 {{'tensor<3xi64>' (C3)}}
  %0 = nn.roi_pool<max> %a, %b, %c bins = [2, 2] samples = 0
    : (tensor<1x4x4x1xf32>, tensor<2x4xf32>, tensor<3xi64>) -> tensor<2x2x2x1xf32>
  return
}

// -----

func.func @roi_element(%a: tensor<1x4x4x1xf32>, %b: tensor<2x4xf64>, %c: tensor<2xi64>) {
  // expected-error @+1 {{(C4)}}
  %0 = nn.roi_pool<max> %a, %b, %c bins = [2, 2] samples = 0
    : (tensor<1x4x4x1xf32>, tensor<2x4xf64>, tensor<2xi64>) -> tensor<2x2x2x1xf32>
  return
}

// -----

func.func @roi_bins(%a: tensor<1x4x4x1xf32>, %b: tensor<2x4xf32>, %c: tensor<2xi64>) {
  // expected-error @+1 {{from 0 to as many samples (C5)}}
  %0 = nn.roi_pool<max> %a, %b, %c bins = [2, 0] samples = 0
    : (tensor<1x4x4x1xf32>, tensor<2x4xf32>, tensor<2xi64>) -> tensor<2x2x0x1xf32>
  return
}

// -----

func.func @roi_samples(%a: tensor<1x4x4x1xf32>, %b: tensor<2x4xf32>, %c: tensor<2xi64>) {
  // expected-error @+1 {{from 0 to as many samples (C5)}}
  %0 = nn.roi_pool<max> %a, %b, %c bins = [2, 2] samples = -1
    : (tensor<1x4x4x1xf32>, tensor<2x4xf32>, tensor<2xi64>) -> tensor<2x2x2x1xf32>
  return
}
