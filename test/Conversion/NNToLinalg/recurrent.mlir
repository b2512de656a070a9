// RUN: nnopt-opt %s --convert-nn-to-linalg | FileCheck %s

// The product over all steps and every new tensor come before the loops.
// CHECK-LABEL: @gru
// CHECK:         linalg.generic {{.*}}"reduction"
// CHECK:         scf.for
// CHECK-NOT:     tensor.empty
// CHECK:         math.tanh
// CHECK-NOT:     tensor.empty
// CHECK:         return
func.func @gru(%x: tensor<?x?x3xf32>, %r: tensor<2x12x4xf32>, %w: tensor<2x12x3xf32>)
    -> tensor<?x?x2x4xf32> {
  %0:2 = nn.recurrent<gru> %x, %r input_weights(%w)
    : (tensor<?x?x3xf32>, tensor<2x12x4xf32>, tensor<2x12x3xf32>)
    -> (tensor<?x?x2x4xf32>, tensor<2x?x4xf32>)
  return %0#0 : tensor<?x?x2x4xf32>
}
