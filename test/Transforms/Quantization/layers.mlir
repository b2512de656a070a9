// RUN: nnopt-opt %s --nn-simplify-quantization --nn-fuse | FileCheck %s
// RUN: nnopt-opt %s --nn-simplify-quantization=explain 2>&1 >/dev/null \
// RUN:   | FileCheck %s --check-prefix=WHY

!s = tensor<f32>
!x = tensor<3x2xui8>
!w = tensor<2x2xi8>
!v = tensor<2xf32>
!y = tensor<3x2xf32>
!sums = tensor<3x2xi32>

// CHECK-LABEL: @scaled_sums
// CHECK-NOT: f64
// CHECK: %[[X:.*]] = nn.dequantize %arg0, %arg1
// CHECK-NEXT: %[[W:.*]] = nn.dequantize %{{.*}} axis = 1
// CHECK-NEXT: %[[Y:.*]] = nn.matmul %[[X]], %[[W]]
// CHECK-NEXT: return %[[Y]]
func.func @scaled_sums(%x: !x, %scale: !s) -> !y {
  %one = nn.constant dense<1.0> : tensor<f64>
  %w = nn.constant dense<[[1, 2], [3, 4]]> : !w
  %columns = nn.constant dense<[0.5, 2.0]> : !v
  %0 = nn.dequantize %x, %one : (!x, tensor<f64>) -> tensor<3x2xf64>
  %1 = nn.dequantize %w, %one : (!w, tensor<f64>) -> tensor<2x2xf64>
  %2 = nn.matmul %0, %1 : (tensor<3x2xf64>, tensor<2x2xf64>) -> tensor<3x2xf64>
  %3 = nn.cast %2 to i64 : (tensor<3x2xf64>) -> tensor<3x2xi64>
  %4 = nn.cast %3 to i32 : (tensor<3x2xi64>) -> !sums
  %5 = nn.cast %4 to f32 : (!sums) -> !y
  %6 = nn.mul %scale, %columns : (!s, !v) -> !v
  %7 = nn.mul %5, %6 : (!y, !v) -> !y
  return %7 : !y
}

// The cast to an integer would drop a fraction.
// CHECK-LABEL: @sums_of_halves
// CHECK: nn.cast %{{.*}} to i32
// CHECK: nn.mul
func.func @sums_of_halves(%x: !x, %scale: !s) -> !y {
  %half = nn.constant dense<0.5> : tensor<f64>
  %w = nn.constant dense<[[1, 2], [3, 4]]> : !w
  %0 = nn.dequantize %x, %half : (!x, tensor<f64>) -> tensor<3x2xf64>
  %1 = nn.dequantize %w, %half : (!w, tensor<f64>) -> tensor<2x2xf64>
  %2 = nn.matmul %0, %1 : (tensor<3x2xf64>, tensor<2x2xf64>) -> tensor<3x2xf64>
  %3 = nn.cast %2 to i64 : (tensor<3x2xf64>) -> tensor<3x2xi64>
  %4 = nn.cast %3 to i32 : (tensor<3x2xi64>) -> !sums
  %5 = nn.cast %4 to f32 : (!sums) -> !y
  %6 = nn.mul %5, %scale : (!y, !s) -> !y
  return %6 : !y
}

// CHECK-LABEL: @only_weights_are_quantised
// CHECK-NEXT: %[[W:.*]] = nn.constant dense<{{.*}}> : tensor<2x1x1xf32>
// CHECK-NEXT: nn.conv<NCHW> %arg0, %[[W]]
// WHY-DAG: runs dequantised: its input is not quantised
func.func @only_weights_are_quantised(%x: tensor<1x1x4xf32>) -> tensor<1x2x4xf32> {
  %s = nn.constant dense<0.5> : !s
  %w = nn.constant dense<[[[1]], [[2]]]> : tensor<2x1x1xi8>
  %0 = nn.dequantize %w, %s : (tensor<2x1x1xi8>, !s) -> tensor<2x1x1xf32>
  %1 = nn.conv<NCHW> %x, %0 : (tensor<1x1x4xf32>, tensor<2x1x1xf32>) -> tensor<1x2x4xf32>
  return %1 : tensor<1x2x4xf32>
}

// WHY-DAG: runs dequantised: the scale of its weights varies within a channel of the result
func.func @scaled_by_row(%x: !x, %s: !s) -> !y {
  %w = nn.constant dense<[[1, 2], [3, 4]]> : !w
  %rows = nn.constant dense<[0.5, 2.0]> : !v
  %0 = nn.dequantize %x, %s : (!x, !s) -> !y
  %1 = nn.dequantize %w, %rows axis = 0 : (!w, !v) -> tensor<2x2xf32>
  %2 = nn.matmul %0, %1 : (!y, tensor<2x2xf32>) -> !y
  return %2 : !y
}

// CHECK-LABEL: @projections
// CHECK-DAG: %[[W:.*]] = nn.constant dense<{{\[}}[1, 2, 5, 6, 9, 8], [3, 4, 7, 8, 7, 6]]>
// CHECK-DAG: %[[S:.*]] = nn.constant dense<[5.000000e-01, 5.000000e-01, 2.000000e+00, 4.000000e+00, 5.000000e-01, 5.000000e-01]>
// CHECK: %[[ALL:.*]] = nn.dequantize %[[W]], %[[S]], %{{.*}} axis = 1
// CHECK-NEXT: nn.matmul %{{.*}}, %[[ALL]]
// CHECK-NOT: nn.matmul
// CHECK: nn.attention
func.func @projections(%x: !y) -> !y {
  %s = nn.constant dense<0.5> : !s
  %columns = nn.constant dense<[2.0, 4.0]> : !v
  %wq = nn.constant dense<[[1, 2], [3, 4]]> : !w
  %wk = nn.constant dense<[[5, 6], [7, 8]]> : !w
  %wv = nn.constant dense<[[9, 8], [7, 6]]> : !w
  %bytes, %scale, %zero = nn.dynamic_quantize %x : (!y) -> (!x, !s, tensor<ui8>)
  %0 = nn.dequantize %bytes, %scale, %zero : (!x, !s, tensor<ui8>) -> !y
  %1 = nn.dequantize %wq, %s : (!w, !s) -> tensor<2x2xf32>
  %2 = nn.dequantize %wk, %columns axis = 1 : (!w, !v) -> tensor<2x2xf32>
  %3 = nn.dequantize %wv, %s : (!w, !s) -> tensor<2x2xf32>
  %q = nn.matmul %0, %1 : (!y, tensor<2x2xf32>) -> !y
  %k = nn.matmul %0, %2 : (!y, tensor<2x2xf32>) -> !y
  %v = nn.matmul %0, %3 : (!y, tensor<2x2xf32>) -> !y
  %4 = nn.attention %q, %k, %v scale = 1.0 : (!y, !y, !y) -> !y
  return %4 : !y
}

!image = tensor<1x3x4xf32>

// CHECK-LABEL: @averages
// CHECK-DAG: %[[ONES:.*]] = nn.constant dense<1> : tensor<3x1x3xi8>
// CHECK-DAG: %[[THIRD:.*]] = nn.constant dense<0.333{{.*}}> : tensor<f32>
// CHECK: %[[W:.*]] = nn.dequantize %[[ONES]], %[[THIRD]]
// CHECK-NEXT: nn.conv<NCHW> %{{.*}}, %[[W]] pads = [1, 1] groups = 3
// CHECK-NEXT: nn.avg_pool
// CHECK-NEXT: nn.avg_pool<NCHW> %arg1
// WHY-DAG: runs dequantised: its divisor may vary from window to window
func.func @averages(%x: tensor<1x3x4xui8>, %floats: !image) -> (!image, !image, !image) {
  %s = nn.constant dense<0.5> : !s
  %0 = nn.dequantize %x, %s : (tensor<1x3x4xui8>, !s) -> !image
  %1 = nn.avg_pool<NCHW> %0 kernel = [3] pads = [1, 1] count_pads : !image
  %2 = nn.avg_pool<NCHW> %0 kernel = [3] pads = [1, 1] : !image
  %3 = nn.avg_pool<NCHW> %floats kernel = [3] pads = [1, 1] count_pads : !image
  return %1, %2, %3 : !image, !image, !image
}

// WHY-DAG: runs dequantised: it is transposed
func.func @transposed(%x: tensor<1x3x4xui8>, %s: !s, %w: tensor<3x3x1xf32>) -> !image {
  %0 = nn.dequantize %x, %s : (tensor<1x3x4xui8>, !s) -> !image
  %1 = nn.conv_transpose<NCHW> %0, %w : (!image, tensor<3x3x1xf32>) -> !image
  return %1 : !image
}
