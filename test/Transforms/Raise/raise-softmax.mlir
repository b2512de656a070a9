// RUN: nnopt-opt %s --nn-raise=explain --verify-diagnostics | FileCheck %s

!x = tensor<?x4x4xf32>
!r = tensor<?x1x4xf32>
!c = tensor<?x4x1xf32>

// expected-remark @below {{softmaxes raised: 2}}
module {
// CHECK-LABEL: @stable
// CHECK-NEXT: %[[Y:.*]] = nn.softmax %arg0 axis = 1
// CHECK-NEXT: return %[[Y]]
func.func @stable(%x: !x) -> !x {
  %max = nn.reduce<max> %x axes = [1] : (!x) -> !r
  %0 = nn.sub %x, %max : (!x, !r) -> !x
  %1 = nn.exp %0 : (!x) -> !x
  %sum = nn.reduce<sum> %1 axes = [1] : (!x) -> !r
  %2 = nn.div %1, %sum : (!x, !r) -> !x
  return %2 : !x
}

// A maximum along another axis changes the result, so its subtraction stays.
// CHECK-LABEL: @other_maximum
// CHECK: %[[X:.*]] = nn.sub
// CHECK-NEXT: %[[Y:.*]] = nn.softmax %[[X]] axis = 1
// CHECK-NEXT: return %[[Y]]
func.func @other_maximum(%x: !x) -> !x {
  %max = nn.reduce<max> %x axes = [2] : (!x) -> !c
  %0 = nn.sub %x, %max : (!x, !c) -> !x
  %1 = nn.exp %0 : (!x) -> !x
  %sum = nn.reduce<sum> %1 axes = [1] : (!x) -> !r
  %2 = nn.reciprocal %sum : (!r) -> !r
  %3 = nn.mul %2, %1 : (!r, !x) -> !x
  return %3 : !x
}

// CHECK-LABEL: @padded_sum
// CHECK-NOT: nn.softmax
func.func @padded_sum(%x: !x) -> !x {
  %one = nn.constant dense<1.0> : tensor<f32>
  %0 = nn.exp %x : (!x) -> !x
  // expected-remark @below {{not raised to a softmax: the exponentials are not divided by their sum}}
  %sum = nn.reduce<sum> %0 axes = [1] : (!x) -> !r
  %1 = nn.add %sum, %one : (!r, tensor<f32>) -> !r
  %2 = nn.div %0, %1 : (!x, !r) -> !x
  return %2 : !x
}

func.func @two_axes(%x: !x) -> !x {
  %0 = nn.exp %x : (!x) -> !x
  // expected-remark @below {{it does not sum along exactly one axis}}
  %sum = nn.reduce<sum> %0 axes = [1, 2] : (!x) -> tensor<?x1x1xf32>
  %1 = nn.div %0, %sum : (!x, tensor<?x1x1xf32>) -> !x
  return %1 : !x
}

func.func @sum_is_returned(%x: !x) -> (!x, !r) {
  %0 = nn.exp %x : (!x) -> !x
  // expected-remark @below {{is also used by func.return}}
  %sum = nn.reduce<sum> %0 axes = [1] : (!x) -> !r
  %1 = nn.div %0, %sum : (!x, !r) -> !x
  return %1, %sum : !x, !r
}
}
