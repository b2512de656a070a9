// RUN: nnopt-opt %s --convert-nn-to-dnnl=native-kernels | FileCheck %s --check-prefixes=CHECK,NATIVE
// RUN: nnopt-opt %s --convert-nn-to-dnnl="kernels=onednn explain" 2> %t | FileCheck %s --check-prefixes=CHECK,ONEDNN
// RUN: FileCheck %s --check-prefix=REASON < %t

!x = tensor<5x2x3xf32>
!y = tensor<5x2x1x4xf32>
!state = tensor<1x2x4xf32>

// CHECK-LABEL: @lstm
// NATIVE:        native.convolution
// NATIVE:        native.recurrence ins(<src [5, 2, 16] abc>
// NATIVE-SAME:     vanilla_lstm{{.*}} reverse
// ONEDNN:        dnnl.rnn ins(<src [5, 2, 3] abc> {{.*}} <weights_layer [1, 1, 3, 4, 4] abdec>
// ONEDNN-SAME:     <bias [1, 1, 4, 4] abcd> {{.*}} <src_iter [1, 1, 2, 4] abcd> {{.*}} <src_iter_c [1, 1, 2, 4] abcd>
// ONEDNN-SAME:     vanilla_lstm{{.*}} reverse
func.func @lstm(%x: !x, %r: tensor<1x16x4xf32>, %h: !state) -> !y {
  %w = nn.constant dense<0.5> : tensor<1x16x3xf32>
  %0:3 = nn.recurrent<lstm> %x, %r input_weights(%w) initial_hidden(%h) reverse
    : (!x, tensor<1x16x4xf32>, tensor<1x16x3xf32>, !state) -> (!y, !state, !state)
  return %0#0 : !y
}

// CHECK-LABEL: @masked
// CHECK:         dnnl.matmul
// NATIVE:        native.recurrence {{.*}} <mask [5, 2] ab>
// ONEDNN:        nn.recurrent<rnn> %{{[^ ]*}}, %arg1 mask(%arg3) :
// REASON:        oneDNN has no mask, clip or coupled gates
func.func @masked(%x: !x, %r: tensor<1x4x4xf32>, %w: tensor<1x4x3xf32>, %m: tensor<5x2xf32>) -> !y {
  %0:2 = nn.recurrent<rnn> %x, %r input_weights(%w) mask(%m)
    : (!x, tensor<1x4x4xf32>, tensor<1x4x3xf32>, tensor<5x2xf32>) -> (!y, !state)
  return %0#0 : !y
}

// CHECK-LABEL: @rare_activation
// CHECK:         dnnl.matmul
// CHECK:         nn.recurrent<rnn>
// REASON:        oneDNN's cell lacks its activations
func.func @rare_activation(%x: !x, %r: tensor<1x4x4xf32>, %w: tensor<1x4x3xf32>) -> !y {
  %0:2 = nn.recurrent<rnn> %x, %r input_weights(%w) activations = [#nn.gate<softsign>]
    : (!x, tensor<1x4x4xf32>, tensor<1x4x3xf32>) -> (!y, !state)
  return %0#0 : !y
}
