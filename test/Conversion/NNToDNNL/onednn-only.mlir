// RUN: nnopt-opt %s --convert-nn-to-dnnl='native-kernels kernels=onednn' \
// RUN:   | FileCheck %s --implicit-check-not=native.
// RUN: nnopt-opt %s --convert-nn-to-dnnl=disable=native.attention | FileCheck %s --check-prefix=ONE

!rows = tensor<2x5x8xf32>

// CHECK-LABEL: @norms
// CHECK:         dnnl.layer_normalization ins(<src [10, 8] ab> {{.*}}, <scale [8] a> {{.*}}, <shift [8] a>
// CHECK-NOT:       rms
// CHECK:         dnnl.layer_normalization ins(<src [2, 40] ab> {{.*}} rms}
// ONE-LABEL: @norms
// ONE:         native.layer_normalization
// ONE:         native.rms_normalization
func.func @norms(%x: !rows, %v: tensor<8xf32>) -> !rows {
  %0 = nn.layer_norm %x scale(%v) bias(%v) axis = 2 epsilon = 1.0e-5
    : (!rows, tensor<8xf32>, tensor<8xf32>) -> !rows
  %1 = nn.rms_norm %0 axis = 1 epsilon = 1.0e-5 : (!rows) -> !rows
  return %1 : !rows
}

// CHECK-LABEL: @attention
// CHECK:         dnnl.matmul {{.*}} <weights [2, 8, 5] acb> {{.*}}post_op<binary_mul>, #dnnl.post_op<binary_add>]
// CHECK:         dnnl.softmax
// CHECK:         dnnl.matmul
// CHECK:         nn.reduce
// ONE-LABEL: @attention
// ONE:         dnnl.softmax
func.func @attention(%x: !rows, %mask: tensor<5xf32>) -> !rows {
  %0 = nn.attention %x, %x, %x mask(%mask) scale = 0.125
    : (!rows, !rows, !rows, tensor<5xf32>) -> !rows
  return %0 : !rows
}

// A generated softmax keeps NaN itself.
// CHECK-LABEL: @keeps_nan
// CHECK:         nn.softmax
// CHECK-NOT:     nn.reduce
func.func @keeps_nan(%x: !rows) -> !rows attributes {nn.keep_nan} {
  %0 = nn.attention %x, %x, %x scale = 0.125 : (!rows, !rows, !rows) -> !rows
  return %0 : !rows
}
