// RUN: nnopt-opt %s --convert-nn-to-dnnl="native-kernels precision=bf16" | FileCheck %s
// RUN: nnopt-opt %s --convert-nn-to-dnnl | FileCheck %s --check-prefix=F32
// RUN: not nnopt-opt %s --convert-nn-to-dnnl=precision=f8 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// RUN: not nnopt-opt %s --convert-nn-to-dnnl="precision=bf16 strict-math" 2>&1 | FileCheck %s --check-prefix=STRICT

// F32-NOT: xbf16
// UNKNOWN: unknown precision 'f8'; expected f32 or bf16
// STRICT: bf16 and strict math exclude each other

!rows = tensor<?x64xf32>
!matrix = tensor<64x64xf32>
!image = tensor<1x8x8x64xf32>

// The first product rounds its own result for the second.
// CHECK-LABEL: @chain
// CHECK:         %[[X:.*]] = dnnl.reorder {{.*}} -> tensor<?x64xbf16>
// CHECK-NOT:     dnnl.reorder
// CHECK:         %[[Y:.*]] = dnnl.matmul {{.*}}%[[X]]{{.*}} -> tensor<?x64xbf16>
// CHECK-NOT:     dnnl.reorder
// CHECK:         dnnl.matmul {{.*}}%[[Y]]{{.*}} -> tensor<?x64xf32>
func.func @chain(%x: !rows) -> !rows {
  %w = nn.constant dense<1.0> : !matrix
  %0 = nn.matmul %x, %w : (!rows, !matrix) -> !rows
  %1 = nn.matmul %0, %w : (!rows, !matrix) -> !rows
  return %1 : !rows
}

// A result that is also read as f32 is rounded separately, once for all readers.
// CHECK-LABEL: @shared
// CHECK:         %[[Y:.*]] = dnnl.matmul {{.*}} -> tensor<?x64xf32>
// CHECK:         dnnl.reorder {{.*}}%[[Y]]
// CHECK-NOT:     dnnl.reorder
// CHECK:         return %[[Y]]
func.func @shared(%x: !rows) -> (!rows, !rows, !rows) {
  %v = nn.constant dense<2.0> : !matrix
  %w = nn.constant dense<1.0> : !matrix
  %0 = nn.matmul %x, %w : (!rows, !matrix) -> !rows
  %1 = nn.matmul %0, %v : (!rows, !matrix) -> !rows
  %2 = nn.matmul %0, %w : (!rows, !matrix) -> !rows
  return %0, %1, %2 : !rows, !rows, !rows
}

// CHECK-LABEL: @convolution
// CHECK:         %[[X:.*]] = dnnl.reorder {{.*}} -> tensor<1x8x8x64xbf16>
// CHECK:         dnnl.convolution {{.*}}%[[X]]
func.func @convolution(%x: !image) -> !image {
  %w = nn.constant dense<1.0> : tensor<64x64x3x3xf32>
  %0 = nn.conv<NHWC> %x, %w pads = [1, 1, 1, 1] {dnnl.tile = array<i64: 2, 2>}
    : (!image, tensor<64x64x3x3xf32>) -> !image
  return %0 : !image
}

// CHECK-LABEL: @no_gain
// CHECK-NOT:     xbf16
func.func @no_gain(%x: !image, %rows: !rows, %given: !matrix) -> (!image, !rows, tensor<?x4xf32>) {
  %w = nn.constant dense<1.0> : tensor<64x64x3x3xf32>
  %winograd = nn.conv<NHWC> %x, %w pads = [1, 1, 1, 1] {dnnl.tile = array<i64: 4, 4>}
    : (!image, tensor<64x64x3x3xf32>) -> !image
  %d = nn.constant dense<1.0> : tensor<64x1x3x3xf32>
  %depthwise = nn.conv<NHWC> %winograd, %d pads = [1, 1, 1, 1] groups = 64
    : (!image, tensor<64x1x3x3xf32>) -> !image
  %variable = nn.matmul %rows, %given : (!rows, !matrix) -> !rows
  %n = nn.constant dense<1.0> : tensor<64x4xf32>
  %narrow = nn.matmul %rows, %n : (!rows, tensor<64x4xf32>) -> tensor<?x4xf32>
  return %depthwise, %variable, %narrow : !image, !rows, tensor<?x4xf32>
}
