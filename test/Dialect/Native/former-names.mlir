// RUN: nnopt-opt %s | FileCheck %s --check-prefixes=CHECK,READ
// RUN: nnopt-opt %s --emit-bytecode | nnopt-opt | FileCheck %s --check-prefixes=CHECK,READ
// RUN: nnopt-opt %s --dnnl-fuse | FileCheck %s --check-prefixes=CHECK,REPLACED
// RUN: nnopt-opt %s --nn-bufferize --convert-dnnl-to-runtime | FileCheck %s --check-prefix=LOWERED

// LOWERED-DAG: "native_map %src=f32:1x8x1x1:acdb %dst=f32:1x8x1x1:acdb
// LOWERED-DAG: "native_rms_normalization %src=f32:1x8x1x1:acdb %dst=f32:1x8x1x1:acdb epsilon=0.5

// CHECK-LABEL: @custom_form
// CHECK:         = native.map ins(
func.func @custom_form(%x: tensor<8xf32>) -> tensor<8xf32> {
  %empty = tensor.empty() : tensor<8xf32>
  %0 = dnnl.native_map ins(<src [1, 8, 1, 1] acdb> %x : tensor<8xf32>)
                       outs(<dst [1, 8, 1, 1] acdb> %empty : tensor<8xf32>) -> tensor<8xf32>
  return %0 : tensor<8xf32>
}

// CHECK-LABEL: @generic_form
// READ:          = "dnnl.native_rms_normalization"(
// REPLACED:      = native.rms_normalization ins({{.*}} {epsilon = 5.000000e-01 : f32}
func.func @generic_form(%x: tensor<8xf32>) -> tensor<8xf32> {
  %empty = tensor.empty() : tensor<8xf32>
  %0 = "dnnl.native_rms_normalization"(%x, %empty) <{
    epsilon = 0.5 : f32, input_views = [#dnnl.view<src [1, 8, 1, 1] acdb>],
    operandSegmentSizes = array<i32: 1, 1>, output_views = [#dnnl.view<dst [1, 8, 1, 1] acdb>]
  }> : (tensor<8xf32>, tensor<8xf32>) -> tensor<8xf32>
  return %0 : tensor<8xf32>
}
