// RUN: nnopt-opt %s --convert-nn-to-dnnl=explain --verify-diagnostics -o /dev/null

// An op that is converted, or that takes no time, gets no remark.
func.func @converted(%x: tensor<4x8xf32>) -> tensor<32xf32> {
  %0 = nn.relu %x : tensor<4x8xf32>
  %1 = "nn.reshape"(%0) {shape = array<i64: 32>} : (tensor<4x8xf32>) -> tensor<32xf32>
  return %1 : tensor<32xf32>
}

func.func @types(%i: tensor<4x4xi32>, %d: tensor<0x4xf32>, %f: tensor<4x4xf64>) -> (tensor<4x4xi32>, tensor<0x4xf32>, tensor<4x4xf64>) {
  // expected-remark @below {{nn.add at line 12 runs as a generated loop: the kernels take only f32, f16 and bf16}}
  %0 = nn.add %i, %i : tensor<4x4xi32>
  // expected-remark @below {{a tensor is empty}}
  %1 = nn.relu %d : tensor<0x4xf32>
  // expected-remark @below {{the kernels take only f32, f16 and bf16}}
  %2 = "nn.attention"(%f, %f, %f) {scale = 1.0 : f32} : (tensor<4x4xf64>, tensor<4x4xf64>, tensor<4x4xf64>) -> tensor<4x4xf64>
  return %0, %1, %2 : tensor<4x4xi32>, tensor<0x4xf32>, tensor<4x4xf64>
}

func.func @elementwise(%x: tensor<2x3x4xf32>, %y: tensor<3x4xf32>) -> tensor<2x3x4xf16> {
  // expected-remark @below {{no kernel computes this function}}
  %0 = nn.sin %x : tensor<2x3x4xf32>
  // expected-remark @below {{only a reference kernel for such a broadcast}}
  %1 = nn.add %0, %y : (tensor<2x3x4xf32>, tensor<3x4xf32>) -> tensor<2x3x4xf32>
  // expected-remark @below {{there is no kernel for nn.cast}}
  %2 = "nn.cast"(%1) {to = f16} : (tensor<2x3x4xf32>) -> tensor<2x3x4xf16>
  return %2 : tensor<2x3x4xf16>
}

func.func @dilated(%x: tensor<1x8x9x9xf32>) -> tensor<1x8x5x5xf32> {
  // expected-remark @below {{only a reference kernel for dilated windows}}
  %0 = nn.max_pool<NCHW> %x kernel = [3, 3] dilations = [2, 2] : (tensor<1x8x9x9xf32>) -> tensor<1x8x5x5xf32>
  return %0 : tensor<1x8x5x5xf32>
}

func.func @nan(%x: tensor<4x8xf32>) -> tensor<4x8xf32> attributes {nn.keep_nan} {
  // expected-remark @below {{it must keep NaN}}
  %0 = nn.relu %x : tensor<4x8xf32>
  return %0 : tensor<4x8xf32>
}
