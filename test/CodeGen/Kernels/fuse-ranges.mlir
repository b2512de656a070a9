// RUN: nnopt-opt %s --convert-nn-to-dnnl=native-kernels --dnnl-fuse | FileCheck %s

!x = tensor<3x8xf32>
!bytes = tensor<3x8xui8>
!s = tensor<f32>
!z = tensor<ui8>

// CHECK-LABEL: @after_a_layer
// CHECK: %[[Y:.*]]:2 = native.quantized_convolution {{.*}}<range [2] a>
// CHECK: native.dynamic_quantize {{.*}}%[[Y]]#0{{.*}}%[[Y]]#1
// CHECK: return %[[Y]]#0
func.func @after_a_layer(%x: !bytes, %s: !s) -> (!x, !bytes) {
  %w = nn.constant dense<2> : tensor<8x8xi8>
  %half = nn.constant dense<0.5> : !s
  %0 = nn.dequantize %x, %s : (!bytes, !s) -> !x
  %1 = nn.dequantize %w, %half : (tensor<8x8xi8>, !s) -> tensor<8x8xf32>
  %2 = nn.matmul %0, %1 : (!x, tensor<8x8xf32>) -> !x
  %3:3 = nn.dynamic_quantize %2 : (!x) -> (!bytes, !s, !z)
  return %2, %3#0 : !x, !bytes
}

// CHECK-LABEL: @after_another_kernel
// CHECK-NOT: range
// CHECK: return
func.func @after_another_kernel(%x: !x) -> !bytes {
  %0 = nn.softmax %x axis = 1 : !x
  %1:3 = nn.dynamic_quantize %0 : (!x) -> (!bytes, !s, !z)
  return %1#0 : !bytes
}
