// RUN: nnopt-opt %s --split-input-file --nn-raise=explain --verify-diagnostics | FileCheck %s

!x = tensor<?x8xf32>
!s = tensor<f32>
!h = tensor<4xf16>

// expected-remark @below {{GELUs raised: 5}}
// expected-remark @below {{SiLUs raised: 1}}
// expected-remark @below {{hard swishes raised: 2}}
module {
// The input is itself a product, which must not be taken for a piece.
// CHECK-LABEL: @gelu_torch
// CHECK: %[[X:.*]] = nn.mul %arg0,
// CHECK-NEXT: %[[Y:.*]] = nn.gelu %[[X]]
// CHECK-NEXT: return %[[Y]]
func.func @gelu_torch(%a: !x) -> !x {
  %root = nn.constant dense<1.41421354> : !s
  %one = nn.constant dense<1.0> : !s
  %half = nn.constant dense<0.5> : !s
  %x = nn.mul %a, %half : (!x, !s) -> !x
  %0 = nn.div %x, %root : (!x, !s) -> !x
  %1 = nn.erf %0 : (!x) -> !x
  %2 = nn.add %1, %one : (!x, !s) -> !x
  %3 = nn.mul %x, %2 : (!x, !x) -> !x
  %4 = nn.mul %3, %half : (!x, !s) -> !x
  return %4 : !x
}

// TensorFlow writes erfc(-x / sqrt(2)). The root here is an expression.
// CHECK-LABEL: @gelu_complement
// CHECK-NEXT: %[[Y:.*]] = nn.gelu %arg0 {device = "cpu"}
// CHECK-NEXT: return %[[Y]]
func.func @gelu_complement(%x: !x) -> !x {
  %integer = nn.constant dense<2> : tensor<i64>
  %two = nn.cast %integer to f32 : (tensor<i64>) -> !s
  %root = nn.rsqrt %two : (!s) -> !s
  %one = nn.constant dense<1.0> : !s
  %0 = nn.div %x, %two {device = "cpu"} : (!x, !s) -> !x
  %1 = nn.neg %x {device = "cpu"} : (!x) -> !x
  %2 = nn.mul %1, %root {device = "cpu"} : (!x, !s) -> !x
  %3 = nn.erf %2 {device = "cpu"} : (!x) -> !x
  %4 = nn.sub %one, %3 {device = "cpu"} : (!s, !x) -> !x
  %5 = nn.mul %0, %4 {device = "cpu"} : (!x, !x) -> !x
  return %5 : !x
}

// CHECK-LABEL: @gelu_f16
// CHECK-NEXT: %[[Y:.*]] = nn.gelu %arg0
// CHECK-NEXT: return %[[Y]]
func.func @gelu_f16(%x: !h) -> !h {
  %root = nn.constant dense<1.4140625> : !h
  %half = nn.constant dense<0.5> : !h
  %0 = nn.div %x, %root : (!h, !h) -> !h
  %1 = nn.erf %0 : (!h) -> !h
  %2 = nn.mul %1, %half : (!h, !h) -> !h
  %3 = nn.add %2, %half : (!h, !h) -> !h
  %4 = nn.mul %3, %x : (!h, !h) -> !h
  return %4 : !h
}

// CHECK-LABEL: @gelu_tanh_power
// CHECK-NEXT: %[[Y:.*]] = nn.gelu_tanh %arg0
// CHECK-NEXT: return %[[Y]]
func.func @gelu_tanh_power(%x: !x) -> !x {
  %three = nn.constant dense<3.0> : !s
  %cubic = nn.constant dense<0.044715> : !s
  %linear = nn.constant dense<0.797884583> : !s
  %one = nn.constant dense<1.0> : !s
  %half = nn.constant dense<0.5> : !s
  %0 = nn.mul %x, %half : (!x, !s) -> !x
  %1 = nn.pow %x, %three : (!x, !s) -> !x
  %2 = nn.mul %1, %cubic : (!x, !s) -> !x
  %3 = nn.add %x, %2 : (!x, !x) -> !x
  %4 = nn.mul %3, %linear : (!x, !s) -> !x
  %5 = nn.tanh %4 : (!x) -> !x
  %6 = nn.add %5, %one : (!x, !s) -> !x
  %7 = nn.mul %0, %6 : (!x, !x) -> !x
  return %7 : !x
}

// CHECK-LABEL: @gelu_tanh_factored
// CHECK-NEXT: %[[Y:.*]] = nn.gelu_tanh %arg0
// CHECK-NEXT: return %[[Y]]
func.func @gelu_tanh_factored(%x: !x) -> !x {
  %cubic = nn.constant dense<0.044715> : !s
  %linear = nn.constant dense<0.797884583> : !s
  %one = nn.constant dense<1.0> : !s
  %half = nn.constant dense<0.5> : !s
  %0 = nn.mul %cubic, %x : (!s, !x) -> !x
  %1 = nn.mul %0, %x : (!x, !x) -> !x
  %2 = nn.add %one, %1 : (!s, !x) -> !x
  %3 = nn.mul %x, %linear : (!x, !s) -> !x
  %4 = nn.mul %3, %2 : (!x, !x) -> !x
  %5 = nn.tanh %4 : (!x) -> !x
  %6 = nn.add %one, %5 : (!s, !x) -> !x
  %7 = nn.mul %x, %6 : (!x, !x) -> !x
  %8 = nn.mul %half, %7 : (!s, !x) -> !x
  return %8 : !x
}

// The second product gates another tensor, and stays.
// CHECK-LABEL: @silu
// CHECK-NEXT: %[[Y:.*]] = nn.silu %arg0
// CHECK-NEXT: nn.mul %[[Y]], %arg1
func.func @silu(%x: !x, %up: !x) -> !x {
  %0 = nn.sigmoid %x : (!x) -> !x
  %1 = nn.mul %0, %x : (!x, !x) -> !x
  %2 = nn.mul %1, %up : (!x, !x) -> !x
  return %2 : !x
}

// CHECK-LABEL: @hard_swish
// CHECK-NEXT: %[[Y:.*]] = nn.hard_swish %arg0
// CHECK-NEXT: %[[Z:.*]] = nn.hard_swish %[[Y]]
// CHECK-NEXT: return %[[Z]]
func.func @hard_swish(%x: !x) -> !x {
  %three = nn.constant dense<3.0> : !s
  %six = nn.constant dense<6.0> : !s
  %0 = nn.hard_sigmoid %x alpha = 0.166666672 beta = 0.5 : (!x) -> !x
  %y = nn.mul %x, %0 : (!x, !x) -> !x
  %1 = nn.add %y, %three : (!x, !s) -> !x
  %2 = nn.clip %1 low = 0.0 high = 6.0 : (!x) -> !x
  %3 = nn.mul %y, %2 : (!x, !x) -> !x
  %4 = nn.div %3, %six : (!x, !s) -> !x
  return %4 : !x
}
}

// -----

!x = tensor<1x8xf32>
!wide = tensor<3x8xf32>
!s = tensor<f32>

// CHECK-LABEL: @wrong_constants
// CHECK-NOT: {{nn.gelu|nn.silu|nn.hard_swish}}
func.func @wrong_constants(%x: !x) -> (!x, !x, !x) {
  %root = nn.constant dense<1.414> : !s
  %half = nn.constant dense<0.5> : !s
  %0 = nn.div %x, %root : (!x, !s) -> !x
  // expected-remark @below {{not raised to a GELU: its constants or terms are not those of one}}
  %1 = nn.erf %0 : (!x) -> !x
  %2 = nn.mul %1, %half : (!x, !s) -> !x
  %3 = nn.add %2, %half : (!x, !s) -> !x
  %4 = nn.mul %3, %x : (!x, !x) -> !x
  %5 = nn.mul %x, %root : (!x, !s) -> !x
  // expected-remark @below {{not raised to a SiLU: its constants}}
  %6 = nn.sigmoid %5 : (!x) -> !x
  %7 = nn.mul %x, %6 : (!x, !x) -> !x
  // expected-remark @below {{not raised to a hard swish: its constants}}
  %8 = nn.hard_sigmoid %x alpha = 0.2 beta = 0.5 : (!x) -> !x
  %9 = nn.mul %x, %8 : (!x, !x) -> !x
  return %4, %7, %9 : !x, !x, !x
}

func.func @gate_is_returned(%x: !x) -> (!x, !x) {
  // expected-remark @below {{is also used by func.return}}
  %0 = nn.sigmoid %x : (!x) -> !x
  %1 = nn.mul %x, %0 : (!x, !x) -> !x
  return %0, %1 : !x, !x
}

func.func @constant_enlarges(%x: !x) -> !wide {
  %ones = nn.constant dense<1.0> : !wide
  %0 = nn.mul %x, %ones : (!x, !wide) -> !wide
  // expected-remark @below {{its result has another shape than its input}}
  %1 = nn.sigmoid %0 : (!wide) -> !wide
  %2 = nn.mul %x, %1 : (!x, !wide) -> !wide
  return %2 : !wide
}

func.func @two_devices(%x: !x) -> !x {
  // expected-remark @below {{its pieces are on different devices}}
  %0 = nn.sigmoid %x {device = "gpu"} : (!x) -> !x
  %1 = nn.mul %x, %0 : (!x, !x) -> !x
  return %1 : !x
}

// A gate from another tensor is no near miss.
func.func @gated_linear_unit(%x: !x, %gate: !x) -> !x {
  %0 = nn.sigmoid %gate : (!x) -> !x
  %1 = nn.mul %x, %0 : (!x, !x) -> !x
  return %1 : !x
}
