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

// CHECK-LABEL: @ragged_columns
func.func @ragged_columns(%x: !square) -> tensor<384x400xf32> {
  %m = nn.constant dense<0.0> : tensor<384x400xf32>
  %0 = nn.matmul %x, %m : (!square, tensor<384x400xf32>) -> tensor<384x400xf32>
  return %0 : tensor<384x400xf32>
}

// Weights of one sign promise results of that sign.
// CHECK-LABEL: @one_sign
func.func @one_sign(%x: !square) -> !square {
  %m = nn.constant dense<1.0> : !square
  %0 = nn.matmul %x, %m : (!square, !square) -> !square
  return %0 : !square
}
