// RUN: nnopt-opt %s --convert-nn-to-dnnl="native-kernels devices=cpu:avx512" \
// RUN:   | FileCheck %s --implicit-check-not="tile = array<i64: 1, 2>"
// RUN: nnopt-opt %s --convert-nn-to-dnnl="native-kernels strict-math" | FileCheck %s --check-prefix=OFF
// RUN: nnopt-opt %s --convert-nn-to-dnnl="native-kernels disable=strassen" | FileCheck %s --check-prefix=OFF

// OFF-NOT: tile = array<i64: 1, 2>

!square = tensor<384x384xf32>
!filter = tensor<384x384x1x1xf32>

// CHECK-LABEL: @large
// CHECK:         native.convolution {{.*}} tile = array<i64: 1, 2>
// CHECK:         native.convolution {{.*}} tile = array<i64: 1, 2>
func.func @large(%x: tensor<1x10x10x384xf32>) -> tensor<1x10x10x384xf32> {
  %w = nn.constant dense<0.0> : !filter
  %m = nn.constant dense<0.0> : !square
  %0 = nn.conv<NHWC> %x, %w {dnnl.tile = array<i64: 1, 1>}
    : (tensor<1x10x10x384xf32>, !filter) -> tensor<1x10x10x384xf32>
  %1 = nn.matmul %0, %m : (tensor<1x10x10x384xf32>, !square) -> tensor<1x10x10x384xf32>
  return %1 : tensor<1x10x10x384xf32>
}

// CHECK-LABEL: @few_or_open_rows
func.func @few_or_open_rows(%x: tensor<64x384xf32>, %y: tensor<?x384xf32>)
    -> (tensor<64x384xf32>, tensor<?x384xf32>) {
  %m = nn.constant dense<0.0> : !square
  %0 = nn.matmul %x, %m : (tensor<64x384xf32>, !square) -> tensor<64x384xf32>
  %1 = nn.matmul %y, %m : (tensor<?x384xf32>, !square) -> tensor<?x384xf32>
  return %0, %1 : tensor<64x384xf32>, tensor<?x384xf32>
}

// Zeros fill up the channels, as long as that leaves some of the gain.
// CHECK-LABEL: @ragged_channels
// CHECK:         native.convolution {{.*}} tile = array<i64: 1, 2>
func.func @ragged_channels(%x: !square, %y: tensor<384x392xf32>)
    -> (tensor<384x400xf32>, tensor<384x392xf32>) {
  %m = nn.constant dense<0.0> : tensor<384x400xf32>
  %n = nn.constant dense<0.0> : tensor<392x392xf32>
  %0 = nn.matmul %x, %m : (!square, tensor<384x400xf32>) -> tensor<384x400xf32>
  %1 = nn.matmul %y, %n : (tensor<384x392xf32>, tensor<392x392xf32>) -> tensor<384x392xf32>
  return %0, %1 : tensor<384x400xf32>, tensor<384x392xf32>
}

!image = tensor<1x16x16x384xf32>

// CHECK-LABEL: @open_padding
// CHECK-NOT:     nn.pad
// CHECK:         native.convolution
func.func @open_padding(%x: tensor<1x?x16x384xf32>) -> !image {
  %c1 = arith.constant 1 : index
  %c16 = arith.constant 16 : index
  %height = tensor.dim %x, %c1 : tensor<1x?x16x384xf32>
  %missing = arith.subi %c16, %height : index
  %w = nn.constant dense<0.0> : !filter
  %0 = nn.pad %x low = [0, 0, 0, 0] high = [0, %missing, 0, 0] value(0.0 : f32)
    : (tensor<1x?x16x384xf32>) -> !image
  %1 = nn.conv<NHWC> %0, %w {dnnl.tile = array<i64: 1, 1>} : (!image, !filter) -> !image
  return %1 : !image
}

// Weights of one sign promise results of that sign.
// CHECK-LABEL: @one_sign
func.func @one_sign(%x: !square) -> !square {
  %m = nn.constant dense<1.0> : !square
  %0 = nn.matmul %x, %m : (!square, !square) -> !square
  return %0 : !square
}
