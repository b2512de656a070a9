// RUN: nnopt-opt %s --nn-simplify-quantization | FileCheck %s
// RUN: nnopt-opt %s --nn-simplify-quantization=explain 2>&1 >/dev/null \
// RUN:   | FileCheck %s --check-prefix=WHY

!s = tensor<f32>
!z = tensor<ui8>
!bytes = tensor<1x2x4x4xui8>
!floats = tensor<1x2x4x4xf32>
!fewBytes = tensor<1x2x2x2xui8>
!fewFloats = tensor<1x2x2x2xf32>

// CHECK-LABEL: @pool_between_equal_scales
// CHECK-NEXT: %[[Y:.*]] = nn.max_pool<NCHW> %arg0
// CHECK-NEXT: return %[[Y]]
func.func @pool_between_equal_scales(%x: !bytes) -> !fewBytes {
  %s = nn.constant dense<0.5> : !s
  %z = nn.constant dense<3> : !z
  %0 = nn.dequantize %x, %s, %z : (!bytes, !s, !z) -> !floats
  %1 = nn.max_pool<NCHW> %0 kernel = [2, 2] strides = [2, 2] : (!floats) -> !fewFloats
  %2 = nn.quantize %1, %s, %z to ui8 : (!fewFloats, !s, !z) -> !fewBytes
  return %2 : !fewBytes
}

// A negative scale would make the greatest float the least integer.
// CHECK-LABEL: @pool_with_unknown_scale
// CHECK-NEXT: nn.dequantize
// CHECK-NEXT: nn.max_pool
// CHECK-NEXT: nn.quantize
// WHY-DAG: its scale is not known to be positive
// WHY-DAG: its scale is not one positive constant
func.func @pool_with_unknown_scale(%x: !bytes, %s: !s) -> !fewBytes {
  %0 = nn.dequantize %x, %s : (!bytes, !s) -> !floats
  %1 = nn.max_pool<NCHW> %0 kernel = [2, 2] strides = [2, 2] : (!floats) -> !fewFloats
  %2 = nn.quantize %1, %s to ui8 : (!fewFloats, !s) -> !fewBytes
  return %2 : !fewBytes
}

// CHECK-LABEL: @other_zero_point
// CHECK: nn.dequantize
// CHECK-NEXT: nn.quantize
func.func @other_zero_point(%x: !bytes) -> !bytes {
  %s = nn.constant dense<0.5> : !s
  %z = nn.constant dense<3> : !z
  %0 = nn.dequantize %x, %s, %z : (!bytes, !s, !z) -> !floats
  %1 = nn.quantize %0, %s to ui8 : (!floats, !s) -> !bytes
  return %1 : !bytes
}

// CHECK-LABEL: @scale_along_an_axis
// CHECK-NEXT: nn.dequantize %arg0, %arg1 axis = 0
// CHECK-NEXT: %[[T:.*]] = nn.transpose %arg0
// CHECK-NEXT: nn.dequantize %[[T]], %arg1 axis = 1
// CHECK-NEXT: nn.reshape %{{.*}} -> tensor<6xf32>
// WHY-DAG: its scale varies
func.func @scale_along_an_axis(%x: tensor<2x3xi8>, %s: tensor<2xf32>)
    -> (tensor<3x2xf32>, tensor<6xf32>) {
  %0 = nn.dequantize %x, %s axis = 0 : (tensor<2x3xi8>, tensor<2xf32>) -> tensor<2x3xf32>
  %1 = nn.transpose %0 by [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  %2 = nn.reshape %0 to [6] : (tensor<2x3xf32>) -> tensor<6xf32>
  return %1, %2 : tensor<3x2xf32>, tensor<6xf32>
}

// CHECK-LABEL: @concat
// CHECK: %[[Q:.*]] = nn.quantize %arg1
// CHECK-NEXT: nn.concat %arg0, %[[Q]]
func.func @concat(%x: !bytes, %y: !floats) -> tensor<2x2x4x4xui8> {
  %s = nn.constant dense<0.5> : !s
  %0 = nn.dequantize %x, %s : (!bytes, !s) -> !floats
  %1 = nn.concat %0, %y axis = 0 : (!floats, !floats) -> tensor<2x2x4x4xf32>
  %2 = nn.quantize %1, %s to ui8 : (tensor<2x2x4x4xf32>, !s) -> tensor<2x2x4x4xui8>
  return %2 : tensor<2x2x4x4xui8>
}

// CHECK-LABEL: @rounded_before_relu
// CHECK: %[[Y:.*]] = nn.relu %arg0
// CHECK-NEXT: nn.quantize %[[Y]]
// CHECK-NEXT: return
func.func @rounded_before_relu(%x: !floats) -> !bytes {
  %s = nn.constant dense<0.5> : !s
  %z = nn.constant dense<3> : !z
  %0 = nn.quantize %x, %s, %z to ui8 : (!floats, !s, !z) -> !bytes
  %1 = nn.dequantize %0, %s, %z : (!bytes, !s, !z) -> !floats
  %2 = nn.relu %1 : !floats
  %3 = nn.quantize %2, %s, %z to ui8 : (!floats, !s, !z) -> !bytes
  return %3 : !bytes
}

// CHECK-LABEL: @rounding_stays
// CHECK: nn.quantize
// CHECK-NEXT: nn.dequantize
func.func @rounding_stays(%x: !floats) -> !floats {
  %s = nn.constant dense<0.5> : !s
  %0 = nn.quantize %x, %s to ui8 : (!floats, !s) -> !bytes
  %1 = nn.dequantize %0, %s : (!bytes, !s) -> !floats
  return %1 : !floats
}

// CHECK-LABEL: @signed_bytes_between_floats
// CHECK: %[[Z:.*]] = nn.constant dense<125> : tensor<ui8>
// CHECK: nn.quantize %arg0, %{{.*}}, %[[Z]] to ui8
// CHECK: %[[SAME:.*]] = nn.constant dense<125> : tensor<ui8>
// CHECK: nn.dequantize %{{.*}}, %{{.*}}, %[[SAME]]
func.func @signed_bytes_between_floats(%x: tensor<4xf32>) -> tensor<4xf32> {
  %s = nn.constant dense<0.5> : !s
  %z = nn.constant dense<-3> : tensor<i8>
  %0 = nn.quantize %x, %s, %z to i8 : (tensor<4xf32>, !s, tensor<i8>) -> tensor<4xi8>
  %1 = nn.dequantize %0, %s, %z : (tensor<4xi8>, !s, tensor<i8>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}

// CHECK-LABEL: @signed_bytes_are_returned
// CHECK-NOT: ui8
// CHECK: return
func.func @signed_bytes_are_returned(%x: tensor<4xf32>) -> (tensor<4xi8>, tensor<4xf32>) {
  %s = nn.constant dense<0.5> : !s
  %0 = nn.quantize %x, %s to i8 : (tensor<4xf32>, !s) -> tensor<4xi8>
  %1 = nn.dequantize %0, %s : (tensor<4xi8>, !s) -> tensor<4xf32>
  return %0, %1 : tensor<4xi8>, tensor<4xf32>
}
