// RUN: nnopt-opt %s --nn-poll-loops | FileCheck %s
// RUN: nnopt-opt %s --nn-poll-loops --nn-poll-loops | FileCheck %s

// CHECK-LABEL: @layers
// CHECK:         nn.sin
// CHECK-NEXT:    rt.poll
// CHECK-NEXT:    scf.yield
func.func @layers(%n: index, %x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = scf.for %i = %n to %n step %n iter_args(%h = %x) -> tensor<4xf32> {
    %1 = nn.sin %h : tensor<4xf32>
    scf.yield %1 : tensor<4xf32>
  }
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @may_never_end
// CHECK:         do
// CHECK-NEXT:      rt.poll
// CHECK-NEXT:      scf.yield
func.func @may_never_end(%more: i1) {
  scf.while : () -> () {
    scf.condition(%more)
  } do {
    scf.yield
  }
  return
}

// CHECK-LABEL: @swaps
// CHECK:         rt.poll
func.func @swaps(%n: index, %x: tensor<4xf32>, %y: tensor<4xf32>) -> tensor<4xf32> {
  %0:2 = scf.for %i = %n to %n step %n iter_args(%a = %x, %b = %y) -> (tensor<4xf32>, tensor<4xf32>) {
    scf.yield %b, %a : tensor<4xf32>, tensor<4xf32>
  }
  return %0#0 : tensor<4xf32>
}

// CHECK-LABEL: @computes_elements
// CHECK-NOT:     rt.poll
func.func @computes_elements(%n: index, %value: f32, %x: tensor<4xf32>) -> tensor<4xf32> {
  %0 = scf.for %i = %n to %n step %n iter_args(%h = %x) -> tensor<4xf32> {
    %1 = tensor.insert %value into %h[%i] : tensor<4xf32>
    scf.yield %1 : tensor<4xf32>
  }
  return %0 : tensor<4xf32>
}
