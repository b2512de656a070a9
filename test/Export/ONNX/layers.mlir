// RUN: split-file %s %t
// RUN: %export %t/fused.mlir -o %t/1.onnx
// RUN: %export %t/raised.mlir -o %t/2.onnx --opset=24
// RUN: %export %t/raised.mlir -o %t/3.onnx --opset=12
// RUN: %show %t/1.onnx %t/2.onnx %t/3.onnx | FileCheck %s
// RUN: not %export %t/gradient.mlir -o %t/4.onnx 2>&1 | FileCheck %s --check-prefix=REFUSED

//--- fused.mlir
!x = tensor<1x8x4xf32>
!m = tensor<4x4xf32>
func.func @main(%x: !x, %w: tensor<4x4x1xf32>, %b: tensor<4xf32>, %m: !m) -> (!x, !m) {
  // Between the two layers, the transposes cancel.
  // CHECK:      in %0 %1 %2 %3
  // CHECK-NEXT: %4 = Transpose(%0) perm=[0, 2, 1]
  // CHECK-NEXT: %5 = Conv(%4, %1)
  // CHECK-NEXT: %6 = Conv(%5, %1, %2)
  // CHECK-NEXT: %7 = Transpose(%6) perm=[0, 2, 1]
  // CHECK-NEXT: %8 = Add(%7, %0)
  // CHECK-NEXT: %9 = Clip(%8, 0.0, 6.0)
  %0 = nn.conv<NHWC> %x, %w : (!x, tensor<4x4x1xf32>) -> !x
  %1 = nn.fused_conv<NHWC> %0, %w bias(%b) then [add(%x), clip(0.0, 6.0)]
    : (!x, tensor<4x4x1xf32>, tensor<4xf32>, !x) -> !x
  // CHECK-NEXT: Gemm(%3, %3, %2) transA=0 transB=1
  %2 = nn.matmul %m, %m transpose_rhs : !m
  %3 = nn.bias_add<NHWC> %2, %b : (!m, tensor<4xf32>) -> !m
  return %1, %3 : !x, !m
}

//--- raised.mlir
// CHECK:      in %0 %1
// CHECK-NEXT: HardSwish(%0)
// CHECK-NEXT: Swish(
// CHECK-NEXT: RMSNormalization(%3, %1) axis=-1
// CHECK-NEXT: Softmax(%4) axis=0
// CHECK-NEXT: out

// CHECK:      in %0 %1
// CHECK-NEXT: %2 = HardSigmoid(%0)
// CHECK-NEXT: %3 = Mul(%0, %2)
// CHECK-NEXT: %4 = Sigmoid(%3)
// CHECK-NEXT: %5 = Mul(%3, %4)
// CHECK-NEXT: Pow(%5, 2.0)
// CHECK:      Div(%5,
// CHECK-NEXT: Mul(%{{.*}}, %1)
// CHECK-NEXT: Transpose(
// CHECK-NEXT: Softmax({{.*}}) axis=1
// CHECK-NEXT: Transpose(
!x = tensor<3x4xf32>
func.func @main(%x: !x, %gamma: tensor<4xf32>) -> !x {
  %0 = nn.hard_swish %x : !x
  %1 = nn.silu %0 : !x
  %2 = nn.rms_norm %1 scale(%gamma) axis = 1 epsilon = 1.0e-6 : (!x, tensor<4xf32>) -> !x
  %3 = nn.softmax %2 axis = 0 : !x
  return %3 : !x
}

//--- gradient.mlir
// REFUSED: error: node 'db': cannot export 'nn.bias_grad' to ONNX: no operator computes it
func.func @main(%dy: tensor<2x4xf32>) -> tensor<4xf32> {
  %0 = nn.bias_grad<NCHW> %dy : (tensor<2x4xf32>) -> tensor<4xf32> loc("db")
  return %0 : tensor<4xf32>
}
