// The kernels that have no cost model are ours only where rows are few or fill
// their vectors.

// DEFINE: %{convert} = nnopt-opt %s --convert-nn-to-dnnl
// RUN: %{convert}="native-kernels onednn-first devices=cpu:avx512" | FileCheck %s --check-prefixes=CHECK,AVX512
// RUN: %{convert}="native-kernels onednn-first devices=cpu:avx2" | FileCheck %s --check-prefixes=CHECK,AVX2
// RUN: %{convert}="native-kernels" | FileCheck %s --check-prefix=OURS --implicit-check-not=dnnl.pooling --implicit-check-not=dnnl.eltwise --implicit-check-not=dnnl.layer_normalization

// OURS: native.pooling

!whole = tensor<1x56x56x32xf32>
!ragged = tensor<1x56x56x24xf32>

// CHECK-LABEL: @pooling
// CHECK: native.pooling
// AVX512: dnnl.pooling
// AVX2: native.pooling
func.func @pooling(%a: !whole, %b: !ragged) -> (!whole, !ragged) {
  %0 = nn.max_pool<NHWC> %a kernel = [3, 3] pads = [1, 1, 1, 1] : !whole
  %1 = nn.max_pool<NHWC> %b kernel = [3, 3] pads = [1, 1, 1, 1] : !ragged
  return %0, %1 : !whole, !ragged
}

// CHECK-LABEL: @pooling_keeps_nan
// CHECK: native.pooling
func.func @pooling_keeps_nan(%x: !ragged) -> !ragged attributes {nn.keep_nan} {
  %0 = nn.max_pool<NHWC> %x kernel = [3, 3] pads = [1, 1, 1, 1] : !ragged
  return %0 : !ragged
}

// CHECK-LABEL: @ragged_rows
// AVX512: dnnl.pooling
// AVX512: dnnl.eltwise
// AVX2: native.pooling
// AVX2: native.map
func.func @ragged_rows(%x: !ragged) -> (tensor<1x1x1x24xf32>, !ragged) {
  %0 = nn.reduce<mean> %x axes = [1, 2] : (!ragged) -> tensor<1x1x1x24xf32>
  %1 = nn.relu %x : !ragged
  return %0, %1 : tensor<1x1x1x24xf32>, !ragged
}

// CHECK-LABEL: @norms
// CHECK: native.rms_normalization
// CHECK: dnnl.layer_normalization
func.func @norms(%a: tensor<4x384xf32>, %b: tensor<512x384xf32>) -> (tensor<4x384xf32>, tensor<512x384xf32>) {
  %0 = nn.rms_norm %a axis = 1 epsilon = 1.0e-6 : tensor<4x384xf32>
  %1 = nn.rms_norm %b axis = 1 epsilon = 1.0e-6 : tensor<512x384xf32>
  return %0, %1 : tensor<4x384xf32>, tensor<512x384xf32>
}

// CHECK-LABEL: @norm_of_a_sum
// CHECK: native.rms_normalization {{.*}}<addend
func.func @norm_of_a_sum(%a: tensor<512x384xf32>, %b: tensor<512x384xf32>) -> tensor<512x384xf32> {
  %0 = nn.add %a, %b : tensor<512x384xf32>
  %1 = nn.rms_norm %0 axis = 1 epsilon = 1.0e-6 : tensor<512x384xf32>
  return %1 : tensor<512x384xf32>
}
