// RUN: nnopt-opt %s --split-input-file --verify-diagnostics

func.func @pool_dynamic_kernel(%a: tensor<1x1x4xf32>) {
  // expected-error @+1 {{expects a kernel of static size (C2)}}
  %0 = nn.max_pool<NCHW> %a kernel = [-9223372036854775808]
    : (tensor<1x1x4xf32>) -> tensor<1x1x?xf32>
  return
}

// -----

func.func @pool_pads(%a: tensor<1x1x4xf32>) {
  // expected-error @+1 {{expects pads smaller than the kernel (C3)}}
  %0 = nn.max_pool<NCHW> %a kernel = [2] pads = [0, 2]
    : (tensor<1x1x4xf32>) -> tensor<1x1x5xf32>
  return
}

// -----

func.func @max_pool_window(%a: tensor<1x1x4xf32>) {
  // expected-error @+1 {{has a window of size 5 that does not fit in a padded input of size 4 (C4)}}
  %0 = nn.max_pool<NCHW> %a kernel = [5] : (tensor<1x1x4xf32>) -> tensor<1x1x?xf32>
  return
}

// -----

func.func @max_pool_indices_kernel(%a: tensor<1x1x4xf32>) {
  // expected-error @+1 {{expects 1 entries in kernel, but got 2 (C2)}}
  %0 = nn.max_pool_indices<NCHW> %a kernel = [2, 2]
    : (tensor<1x1x4xf32>) -> tensor<1x1x?xi64>
  return
}

// -----

func.func @max_pool_indices_pads(%a: tensor<1x1x4xf32>) {
  // expected-error @+1 {{expects pads smaller than the kernel (C3)}}
  %0 = nn.max_pool_indices<NCHW> %a kernel = [2] pads = [2, 0]
    : (tensor<1x1x4xf32>) -> tensor<1x1x?xi64>
  return
}

// -----

func.func @max_pool_indices_window(%a: tensor<1x1x4xf32>) {
  // expected-error @+1 {{has a window of size 5 that does not fit in a padded input of size 4 (C4)}}
  %0 = nn.max_pool_indices<NCHW> %a kernel = [5]
    : (tensor<1x1x4xf32>) -> tensor<1x1x?xi64>
  return
}

// -----

func.func @avg_pool_kernel(%a: tensor<1x1x4xf32>) {
  // expected-error @+1 {{expects 1 entries in kernel, but got 2 (C2)}}
  %0 = nn.avg_pool<NCHW> %a kernel = [2, 2] : (tensor<1x1x4xf32>) -> tensor<1x1x?xf32>
  return
}

// -----

func.func @avg_pool_pads(%a: tensor<1x1x4xf32>) {
  // expected-error @+1 {{expects pads smaller than the kernel (C3)}}
  %0 = nn.avg_pool<NCHW> %a kernel = [2] pads = [2, 0]
    : (tensor<1x1x4xf32>) -> tensor<1x1x?xf32>
  return
}

// -----

func.func @avg_pool_window(%a: tensor<1x1x4xf32>) {
  // expected-error @+1 {{has a window of size 5 that does not fit in a padded input of size 4 (C4)}}
  %0 = nn.avg_pool<NCHW> %a kernel = [5] : (tensor<1x1x4xf32>) -> tensor<1x1x?xf32>
  return
}

// -----

func.func @max_pool_grad_kernel(%a: tensor<1x1x4xf32>, %b: tensor<1x1x?xf32>) {
  // expected-error @+1 {{expects 1 entries in kernel, but got 2 (C2)}}
  %0 = nn.max_pool_grad<NCHW> %a, %b kernel = [2, 2]
    : (tensor<1x1x4xf32>, tensor<1x1x?xf32>) -> tensor<1x1x4xf32>
  return
}

// -----

func.func @max_pool_grad_pads(%a: tensor<1x1x4xf32>, %b: tensor<1x1x?xf32>) {
  // expected-error @+1 {{expects pads smaller than the kernel (C3)}}
  %0 = nn.max_pool_grad<NCHW> %a, %b kernel = [2] pads = [2, 0]
    : (tensor<1x1x4xf32>, tensor<1x1x?xf32>) -> tensor<1x1x4xf32>
  return
}

// -----

func.func @max_pool_grad_window(%a: tensor<1x1x4xf32>, %b: tensor<1x1x?xf32>) {
  // expected-error @+1 {{has a window of size 5 that does not fit in a padded input of size 4 (C4)}}
  %0 = nn.max_pool_grad<NCHW> %a, %b kernel = [5]
    : (tensor<1x1x4xf32>, tensor<1x1x?xf32>) -> tensor<1x1x4xf32>
  return
}

// -----

func.func @max_pool_grad_type(%a: tensor<1x1x4xf32>, %b: tensor<1x1x2xf32>) {
  // expected-error @+1 {{expects grad to be 'tensor<1x1x3xf32>', but got 'tensor<1x1x2xf32>' (C5)}}
  %0 = nn.max_pool_grad<NCHW> %a, %b kernel = [2]
    : (tensor<1x1x4xf32>, tensor<1x1x2xf32>) -> tensor<1x1x4xf32>
  return
}

// -----

func.func @avg_pool_grad_kernel(%a: tensor<1x1x?xf32>) {
  // expected-error @+1 {{expects 1 entries in kernel, but got 2 (C2)}}
  %0 = nn.avg_pool_grad<NCHW> %a input_size = [4] kernel = [2, 2]
    : (tensor<1x1x?xf32>) -> tensor<1x1x4xf32>
  return
}

// -----

func.func @avg_pool_grad_pads(%a: tensor<1x1x?xf32>) {
  // expected-error @+1 {{expects pads smaller than the kernel (C3)}}
  %0 = nn.avg_pool_grad<NCHW> %a input_size = [4] kernel = [2] pads = [2, 0]
    : (tensor<1x1x?xf32>) -> tensor<1x1x4xf32>
  return
}

// -----

func.func @avg_pool_grad_window(%a: tensor<1x1x?xf32>) {
  // expected-error @+1 {{has a window of size 5 that does not fit in a padded input of size 4 (C4)}}
  %0 = nn.avg_pool_grad<NCHW> %a input_size = [4] kernel = [5]
    : (tensor<1x1x?xf32>) -> tensor<1x1x4xf32>
  return
}

// -----

func.func @avg_pool_grad_type(%a: tensor<1x1x2xf32>) {
  // expected-error @+1 {{expects grad to be 'tensor<1x1x3xf32>', but got 'tensor<1x1x2xf32>' (C5)}}
  %0 = nn.avg_pool_grad<NCHW> %a input_size = [4] kernel = [2]
    : (tensor<1x1x2xf32>) -> tensor<1x1x4xf32>
  return
}

// -----

func.func @avg_pool_grad_input_size(%a: tensor<1x1x2xf32>) {
  // expected-error @+1 {{expects input_size to be from 1 to 1099511627776, but got 0 (C6)}}
  %0 = nn.avg_pool_grad<NCHW> %a input_size = [0] kernel = [2]
    : (tensor<1x1x2xf32>) -> tensor<1x1x0xf32>
  return
}
