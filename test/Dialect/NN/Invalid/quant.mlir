// RUN: nnopt-opt %s --split-input-file --verify-diagnostics

func.func @quantize_axis(%x: tensor<2x5xf32>, %s: tensor<5xf32>) {
  // expected-error @+1 {{axis 2 is out of range for rank 2 (C2)}}
  %0 = nn.quantize %x, %s to i8 axis = 2 : (tensor<2x5xf32>, tensor<5xf32>) -> tensor<2x5xi8>
  return
}

// -----

func.func @quantize_block_alone(%x: tensor<2x5xf32>, %s: tensor<f32>) {
  // expected-error @+1 {{expects a block of 1 to 2^40 elements along an axis (C3)}}
  %0 = nn.quantize %x, %s to i8 block = 2 : (tensor<2x5xf32>, tensor<f32>) -> tensor<2x5xi8>
  return
}

// -----

func.func @quantize_empty_block(%x: tensor<2x5xf32>, %s: tensor<f32>) {
  // expected-error @+1 {{expects a block of 1 to 2^40 elements along an axis (C3)}}
  %0 = nn.quantize %x, %s to i8 axis = 1 block = 0 : (tensor<2x5xf32>, tensor<f32>) -> tensor<2x5xi8>
  return
}

// -----

func.func @quantize_no_axis(%x: tensor<2x5xf32>, %s: tensor<5xf32>) {
  // expected-error @+1 {{expects each parameter to be 'tensor<f32>', but got 'tensor<5xf32>' (C4)}}
  %0 = nn.quantize %x, %s to i8 : (tensor<2x5xf32>, tensor<5xf32>) -> tensor<2x5xi8>
  return
}

// -----

func.func @quantize_blocks(%x: tensor<2x5xf32>, %s: tensor<2x2xf32>) {
  // expected-error @+1 {{expects each parameter to be 'tensor<2x3xf32>', but got 'tensor<2x2xf32>' (C4)}}
  %0 = nn.quantize %x, %s to i8 axis = 1 block = 2 : (tensor<2x5xf32>, tensor<2x2xf32>) -> tensor<2x5xi8>
  return
}

// -----

func.func @quantize_zero_length(%x: tensor<2x5xf32>, %s: tensor<5xf32>, %z: tensor<2xi8>) {
  // expected-error @+1 {{expects each parameter to be 'tensor<5xi8>', but got 'tensor<2xi8>' (C4)}}
  %0 = nn.quantize %x, %s, %z to i8 axis = 1 : (tensor<2x5xf32>, tensor<5xf32>, tensor<2xi8>) -> tensor<2x5xi8>
  return
}

// -----

func.func @quantize_zero_type(%x: tensor<2x5xf32>, %s: tensor<f32>, %z: tensor<ui8>) {
  // expected-error @+1 {{expects a zero point of 'i8', but got 'tensor<ui8>' (C5)}}
  %0 = nn.quantize %x, %s, %z to i8 : (tensor<2x5xf32>, tensor<f32>, tensor<ui8>) -> tensor<2x5xi8>
  return
}

// -----

func.func @quantize_scale_type(%x: tensor<2x5xf32>, %s: tensor<f16>) {
  // expected-error @+1 {{expects a scale of 'f32', but got 'tensor<f16>' (C5)}}
  %0 = nn.quantize %x, %s to i8 : (tensor<2x5xf32>, tensor<f16>) -> tensor<2x5xi8>
  return
}

// -----

func.func @quantize_bits(%x: tensor<2x5xf32>, %s: tensor<f32>) {
  // expected-error @+1 {{expects at least 2 bits, and fewer than 'i8' has (C6)}}
  %0 = nn.quantize %x, %s to i8 bits = 8 : (tensor<2x5xf32>, tensor<f32>) -> tensor<2x5xi8>
  return
}

// -----

func.func @dequantize_axis(%x: tensor<2x5xi8>, %s: tensor<5xf32>) {
  // expected-error @+1 {{axis 2 is out of range for rank 2 (C2)}}
  %0 = nn.dequantize %x, %s axis = 2 : (tensor<2x5xi8>, tensor<5xf32>) -> tensor<2x5xf32>
  return
}

// -----

func.func @dequantize_block_alone(%x: tensor<2x5xi8>, %s: tensor<f32>) {
  // expected-error @+1 {{expects a block of 1 to 2^40 elements along an axis (C3)}}
  %0 = nn.dequantize %x, %s block = 2 : (tensor<2x5xi8>, tensor<f32>) -> tensor<2x5xf32>
  return
}

// -----

func.func @dequantize_empty_block(%x: tensor<2x5xi8>, %s: tensor<f32>) {
  // expected-error @+1 {{expects a block of 1 to 2^40 elements along an axis (C3)}}
  %0 = nn.dequantize %x, %s axis = 1 block = 0 : (tensor<2x5xi8>, tensor<f32>) -> tensor<2x5xf32>
  return
}

// -----

func.func @dequantize_no_axis(%x: tensor<2x5xi8>, %s: tensor<5xf32>) {
  // expected-error @+1 {{expects each parameter to be 'tensor<f32>', but got 'tensor<5xf32>' (C4)}}
  %0 = nn.dequantize %x, %s : (tensor<2x5xi8>, tensor<5xf32>) -> tensor<2x5xf32>
  return
}

// -----

func.func @dequantize_blocks(%x: tensor<2x5xi8>, %s: tensor<2x2xf32>) {
  // expected-error @+1 {{expects each parameter to be 'tensor<2x3xf32>', but got 'tensor<2x2xf32>' (C4)}}
  %0 = nn.dequantize %x, %s axis = 1 block = 2 : (tensor<2x5xi8>, tensor<2x2xf32>) -> tensor<2x5xf32>
  return
}

// -----

func.func @dequantize_zero_length(%x: tensor<2x5xi8>, %s: tensor<5xf32>, %z: tensor<2xi8>) {
  // expected-error @+1 {{expects each parameter to be 'tensor<5xi8>', but got 'tensor<2xi8>' (C4)}}
  %0 = nn.dequantize %x, %s, %z axis = 1 : (tensor<2x5xi8>, tensor<5xf32>, tensor<2xi8>) -> tensor<2x5xf32>
  return
}

// -----

func.func @dequantize_zero_type(%x: tensor<2x5xi8>, %s: tensor<f32>, %z: tensor<ui8>) {
  // expected-error @+1 {{expects a zero point of 'i8', but got 'tensor<ui8>' (C5)}}
  %0 = nn.dequantize %x, %s, %z : (tensor<2x5xi8>, tensor<f32>, tensor<ui8>) -> tensor<2x5xf32>
  return
}

// -----

func.func @unpack_bits(%x: tensor<2x3xui8>) {
  // expected-error @+1 {{expects 2 or 4 bits, but got 3 (C2)}}
  %0 = nn.unpack %x bits = 3 size = 6 : (tensor<2x3xui8>) -> tensor<2x6xui8>
  return
}

// -----

func.func @unpack_size(%x: tensor<2x3xui8>) {
  // expected-error @+1 {{cannot find 7 integers of 4 bits in each row of 'tensor<2x3xui8>' (C3)}}
  %0 = nn.unpack %x bits = 4 size = 7 : (tensor<2x3xui8>) -> tensor<2x7xui8>
  return
}

// -----

func.func @unpack_open(%x: tensor<?xui8>) {
  // expected-error @+1 {{cannot find 2 integers of 4 bits in each row of 'tensor<?xui8>' (C3)}}
  %0 = nn.unpack %x bits = 4 size = 2 : (tensor<?xui8>) -> tensor<2xui8>
  return
}
