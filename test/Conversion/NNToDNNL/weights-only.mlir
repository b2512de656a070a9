// RUN: nnopt-opt %s --convert-nn-to-dnnl=native-kernels | FileCheck %s
// RUN: nnopt-opt %s --convert-nn-to-dnnl='native-kernels strict-math' \
// RUN:   | FileCheck %s --check-prefix=STRICT --implicit-check-not=src_bits
// RUN: nnopt-opt %s --convert-nn-to-dnnl='kernels=onednn explain' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ONEDNN

// CHECK-LABEL: @rounded
// CHECK-NOT: nn.unpack
// CHECK: native.dequantizing_matmul
// CHECK-SAME: bits = 4 : i64, block = 16 : i64, {{.*}}src_bits = 8 : i64, zero_point = 8
// STRICT: native.dequantizing_matmul
// ONEDNN: gets its weights as floats: native.dequantizing_matmul is turned off
// ONEDNN: nn.constant dense<-1.0{{.*}}> : tensor<5x32xf32>
// ONEDNN-NOT: nn.dequantize
// ONEDNN: dnnl.matmul
func.func @rounded(%x: tensor<?x32xf32>) -> tensor<?x5xf32> {
  %bytes = nn.constant dense<51> : tensor<5x16xui8>
  %scales = nn.constant dense<0.2> : tensor<5x2xf32>
  %zero = nn.constant dense<8> : tensor<ui8>
  %0 = nn.unpack %bytes bits = 4 size = 32 : (tensor<5x16xui8>) -> tensor<5x32xui8>
  %1 = nn.dequantize %0, %scales, %zero axis = 1 block = 16 {nn.allow_rounding}
    : (tensor<5x32xui8>, tensor<5x2xf32>, tensor<ui8>) -> tensor<5x32xf32>
  %2 = nn.matmul %x, %1 transpose_rhs : (tensor<?x32xf32>, tensor<5x32xf32>) -> tensor<?x5xf32>
  return %2 : tensor<?x5xf32>
}

// A post-op that the kernel lacks follows it.
// CHECK-LABEL: @post_ops
// CHECK: native.dequantizing_matmul
// CHECK-SAME: zero_points
// CHECK-SAME: eltwise_relu
// CHECK-NOT: src_bits
// CHECK: binary_div
func.func @post_ops(%x: tensor<3x32xf32>, %y: tensor<3x5xf32>) -> tensor<3x5xf32> {
  %bytes = nn.constant dense<51> : tensor<5x32xui8>
  %scales = nn.constant dense<0.5> : tensor<5x2xf32>
  %zeros = nn.constant dense<8> : tensor<5x2xui8>
  %0 = nn.dequantize %bytes, %scales, %zeros axis = 1 block = 16
    : (tensor<5x32xui8>, tensor<5x2xf32>, tensor<5x2xui8>) -> tensor<5x32xf32>
  %1 = nn.fused_matmul %x, %0 then [relu, div(%y)] transpose_rhs
    : (tensor<3x32xf32>, tensor<5x32xf32>, tensor<3x5xf32>) -> tensor<3x5xf32>
  return %1 : tensor<3x5xf32>
}
