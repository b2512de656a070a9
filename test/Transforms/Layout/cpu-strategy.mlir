// RUN: nnopt-opt %s --nn-layout-assignment='devices=cpu:avx2 strategy=per-op' \
// RUN:   | FileCheck %s --check-prefix=PER-OP
// RUN: nnopt-opt %s --nn-layout-assignment='devices=cpu:avx2 strategy=global' \
// RUN:   | FileCheck %s --check-prefix=GLOBAL --implicit-check-not=nn.transpose

// Pooling is cheaper in NHWC, but by less than the transposes cost.
// PER-OP: nn.transpose
// PER-OP: nn.max_pool<NHWC>
// PER-OP: nn.transpose
// GLOBAL: nn.max_pool<NCHW>
func.func @lone_pool(%x: tensor<1x16x8x8xf32>) -> tensor<1x16x4x4xf32> {
  %0 = nn.max_pool<NCHW> %x kernel = [2, 2] strides = [2, 2]
    : (tensor<1x16x8x8xf32>) -> tensor<1x16x4x4xf32>
  return %0 : tensor<1x16x4x4xf32>
}
