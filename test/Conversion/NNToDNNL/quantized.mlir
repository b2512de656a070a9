// RUN: nnopt-opt %s --convert-nn-to-dnnl=native-kernels | FileCheck %s
// RUN: nnopt-opt %s --convert-nn-to-dnnl="kernels=onednn explain" 2>%t \
// RUN:   | FileCheck %s --check-prefix=ONEDNN --implicit-check-not=native.
// RUN: FileCheck %s --check-prefix=WHY < %t

!s = tensor<f32>
!z = tensor<ui8>
!bytes = tensor<1x4x4x2xui8>
!floats = tensor<1x4x4x2xf32>
!w = tensor<2x2x1x1xi8>
!filter = tensor<2x2x1x1xf32>

// CHECK-LABEL: @residual
// CHECK:      native.quantized_convolution
// CHECK-SAME: addend_scale = 5.000000e-01
// CHECK-SAME: dst_min = 3
// CHECK-SAME: product_scale = 2.500000e-01
// CHECK-NEXT: return
// ONEDNN-LABEL: @residual
// ONEDNN:      dnnl.quantized_convolution
// ONEDNN-NEXT: return
func.func @residual(%x: !bytes) -> !bytes {
  %s = nn.constant dense<0.5> : !s
  %fine = nn.constant dense<0.25> : !s
  %z = nn.constant dense<3> : !z
  %w = nn.constant dense<2> : !w
  %0 = nn.dequantize %x, %s, %z : (!bytes, !s, !z) -> !floats
  %1 = nn.dequantize %w, %s : (!w, !s) -> !filter
  %2 = nn.conv<NHWC> %0, %1 : (!floats, !filter) -> !floats
  %3 = nn.quantize %2, %fine, %z to ui8 : (!floats, !s, !z) -> !bytes
  %4 = nn.dequantize %3, %fine, %z : (!bytes, !s, !z) -> !floats
  %5 = nn.add %4, %0 : !floats
  %6 = nn.relu %5 : !floats
  %7 = nn.quantize %6, %s, %z to ui8 : (!floats, !s, !z) -> !bytes
  return %7 : !bytes
}

// CHECK-LABEL: @floats_are_needed_too
// CHECK:      native.quantized_convolution
// CHECK-NOT:  dst_scale
// CHECK:      nn.quantize
func.func @floats_are_needed_too(%x: !bytes) -> (!floats, !bytes) {
  %s = nn.constant dense<0.5> : !s
  %w = nn.constant dense<2> : !w
  %0 = nn.dequantize %x, %s : (!bytes, !s) -> !floats
  %1 = nn.dequantize %w, %s : (!w, !s) -> !filter
  %2 = nn.conv<NHWC> %0, %1 : (!floats, !filter) -> !floats
  %3 = nn.quantize %2, %s to ui8 : (!floats, !s) -> !bytes
  return %2, %3 : !floats, !bytes
}

// CHECK-LABEL: @weights_with_a_zero_point
// CHECK: native.quantized_convolution {{.*}}weights_zero_point
// ONEDNN-LABEL: @weights_with_a_zero_point
// ONEDNN: dnnl.convolution
// WHY-DAG: runs dequantised: oneDNN takes no zero point for weights
func.func @weights_with_a_zero_point(%x: !bytes) -> !floats {
  %s = nn.constant dense<0.5> : !s
  %z = nn.constant dense<1> : tensor<i8>
  %w = nn.constant dense<2> : !w
  %0 = nn.dequantize %x, %s : (!bytes, !s) -> !floats
  %1 = nn.dequantize %w, %s, %z : (!w, !s, tensor<i8>) -> !filter
  %2 = nn.conv<NHWC> %0, %1 : (!floats, !filter) -> !floats
  return %2 : !floats
}

// CHECK-LABEL: @channels_first
// CHECK-NOT: quantized_convolution
// CHECK: return
// WHY-DAG: runs dequantised: its channels are not last
func.func @channels_first(%x: tensor<1x2x4x4xui8>) -> tensor<1x2x4x4xf32> {
  %s = nn.constant dense<0.5> : !s
  %w = nn.constant dense<2> : !w
  %0 = nn.dequantize %x, %s : (tensor<1x2x4x4xui8>, !s) -> tensor<1x2x4x4xf32>
  %1 = nn.dequantize %w, %s : (!w, !s) -> !filter
  %2 = nn.conv<NCHW> %0, %1 : (tensor<1x2x4x4xf32>, !filter) -> tensor<1x2x4x4xf32>
  return %2 : tensor<1x2x4x4xf32>
}

// CHECK-LABEL: @dynamic
// CHECK: native.dynamic_quantize
// ONEDNN-LABEL: @dynamic
// ONEDNN: nn.dynamic_quantize
func.func @dynamic(%x: !floats) -> (!bytes, !s, !z) {
  %0:3 = nn.dynamic_quantize %x : (!floats) -> (!bytes, !s, !z)
  return %0#0, %0#1, %0#2 : !bytes, !s, !z
}
