// RUN: nnopt-opt %s --nn-expand-tosa --split-input-file --verify-diagnostics

func.func @matmul(%a: tensor<1x2x3xi8>, %b: tensor<1x4x2xi8>, %z: tensor<1xi8>) {
  // expected-error @+1 {{cannot make 'tensor<1x2x2xi32>' from 'tensor<1x2x3xi8>' and 'tensor<1x4x2xi8>'}}
  %0 = tosa.matmul %a, %b, %z, %z : (tensor<1x2x3xi8>, tensor<1x4x2xi8>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x2x2xi32>
  return
}

// -----

func.func @dense(%x: tensor<1x3x3x2xi8>, %w: tensor<3x1x1x4xi8>, %b: tensor<1xi32>, %z: tensor<1xi8>) {
  // expected-error @+1 {{cannot make}}
  %0 = tosa.conv2d %x, %w, %b, %z, %z {acc_type = i32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x3x3x2xi8>, tensor<3x1x1x4xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x3x3x3xi32>
  return
}

// -----

func.func @depthwise(%x: tensor<1x3x3x2xi8>, %w: tensor<1x1x3x1xi8>, %b: tensor<1xi32>, %z: tensor<1xi8>) {
  // expected-error @+1 {{cannot make}}
  %0 = tosa.depthwise_conv2d %x, %w, %b, %z, %z {acc_type = i32, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
    : (tensor<1x3x3x2xi8>, tensor<1x1x3x1xi8>, tensor<1xi32>, tensor<1xi8>, tensor<1xi8>) -> tensor<1x3x3x3xi32>
  return
}
