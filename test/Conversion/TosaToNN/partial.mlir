// RUN: nnopt-opt %s --convert-tosa-to-nn=explain --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @other_meanings
// CHECK-NOT: nn.
func.func @other_meanings(%x: tensor<?x4xf32>, %y: tensor<?x4xf32>, %i: tensor<4xi32>, %h: tensor<1x2x2x1xf16>)
    -> (tensor<?x4xf32>, tensor<?x4xi32>, tensor<4xi32>, tensor<1x1x1x1xf16>) {
  %shift = "tosa.const"() <{values = dense<1> : tensor<1xi8>}> : () -> tensor<1xi8>
  %z = "tosa.const"() <{values = dense<0.0> : tensor<1xf16>}> : () -> tensor<1xf16>
  // expected-remark @+1 {{a dynamic dimension may broadcast at run time}}
  %0 = tosa.add %x, %y : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
  // expected-remark @+1 {{it rounds to the nearest integer}}
  %1 = tosa.cast %x : (tensor<?x4xf32>) -> tensor<?x4xi32>
  // expected-remark @+1 {{it shifts or widens its product}}
  %2 = tosa.mul %i, %i, %shift : (tensor<4xi32>, tensor<4xi32>, tensor<1xi8>) -> tensor<4xi32>
  // expected-remark @+1 {{it accumulates in another type}}
  %3 = tosa.avg_pool2d %h, %z, %z {acc_type = f16, kernel = array<i64: 2, 2>, pad = array<i64: 0, 0, 0, 0>, stride = array<i64: 1, 1>}
    : (tensor<1x2x2x1xf16>, tensor<1xf16>, tensor<1xf16>) -> tensor<1x1x1x1xf16>
  return %0, %1, %2, %3 : tensor<?x4xf32>, tensor<?x4xi32>, tensor<4xi32>, tensor<1x1x1x1xf16>
}

// -----

// The loop swaps two of the tensors that it carries.
// CHECK-LABEL: func.func private @step
// CHECK:         nn.matmul
// CHECK-LABEL: @control_flow
// CHECK:         tosa.while_loop
// CHECK:           nn.compare<gt>
// CHECK:           call @step
// CHECK:         tosa.cond_if
// CHECK:           nn.tanh
// CHECK:           nn.abs
!t = tensor<1x4x4xf32>
func.func private @step(%x: !t, %y: !t) -> !t {
  %z = "tosa.const"() <{values = dense<0.0> : tensor<1xf32>}> : () -> tensor<1xf32>
  %0 = tosa.matmul %x, %y, %z, %z : (!t, !t, tensor<1xf32>, tensor<1xf32>) -> !t
  %1 = tosa.sin %0 : (!t) -> !t
  return %1 : !t
}

func.func @control_flow(%x: tensor<1x4x4xf32>, %y: tensor<1x4x4xf32>, %flag: tensor<i1>) -> (!t, !t) {
  %zero = "tosa.const"() <{values = dense<0> : tensor<i32>}> : () -> tensor<i32>
  %0:3 = "tosa.while_loop"(%zero, %x, %y) ({
  ^bb0(%i: tensor<i32>, %a: !t, %b: !t):
    %end = "tosa.const"() <{values = dense<3> : tensor<i32>}> : () -> tensor<i32>
    %more = tosa.greater %end, %i : (tensor<i32>, tensor<i32>) -> tensor<i1>
    tosa.yield %more : tensor<i1>
  }, {
  ^bb0(%i: tensor<i32>, %a: !t, %b: !t):
    %one = "tosa.const"() <{values = dense<1> : tensor<i32>}> : () -> tensor<i32>
    %next = tosa.add %i, %one : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %c = func.call @step(%a, %b) : (!t, !t) -> !t
    tosa.yield %next, %c, %a : tensor<i32>, !t, !t
  }) : (tensor<i32>, !t, !t) -> (tensor<i32>, !t, !t)
  %1 = "tosa.cond_if"(%flag, %0#1) ({
  ^bb0(%a: !t):
    %r = tosa.tanh %a : (!t) -> !t
    tosa.yield %r : !t
  }, {
  ^bb0(%a: !t):
    %r = tosa.abs %a : (!t) -> !t
    tosa.yield %r : !t
  }) : (tensor<i1>, !t) -> !t
  return %1, %0#2 : !t, !t
}
