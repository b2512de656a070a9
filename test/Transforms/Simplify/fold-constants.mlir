// RUN: nnopt-opt %s --nn-fold-constants=explain --verify-diagnostics | FileCheck %s

!v = tensor<2xf32>
!x = tensor<2x2xf32>
!huge = tensor<100000x100000xf32>

// expected-remark @below {{ops folded into constants: 12}}
// expected-remark @below {{pairs of reshapes or transposes merged: 2}}
module {
// CHECK-LABEL: @arithmetic
// CHECK-NEXT: nn.constant dense<{{\[}}[41, 70], [70, 120]]> : tensor<2x2xi32>
// CHECK-NEXT: return
func.func @arithmetic() -> tensor<2x2xi32> {
  %a = nn.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !x
  %b = nn.constant dense<[9.0, 16.0]> : !v
  %0 = nn.sqrt %b : (!v) -> !v
  %1 = nn.add %a, %0 : (!x, !v) -> !x
  %2 = nn.matmul %1, %1 transpose_rhs : (!x, !x) -> !x
  %c = nn.constant dense<[[-11.0, -2.0], [-2.0, 20.0]]> : !x
  %3 = nn.add %2, %c : (!x, !x) -> !x
  %4 = nn.cast %3 to i32 : (!x) -> tensor<2x2xi32>
  return %4 : tensor<2x2xi32>
}

// CHECK-LABEL: @shapes
// CHECK-NEXT: nn.constant dense<[2, 4, 1, 3, 7]> : tensor<5xi32>
// CHECK-NEXT: return
func.func @shapes() -> tensor<5xi32> {
  %a = nn.constant dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>
  %0 = nn.transpose %a by [1, 0] : (tensor<2x2xi32>) -> tensor<2x2xi32>
  %1 = nn.reshape %0 to [4] : (tensor<2x2xi32>) -> tensor<4xi32>
  %2:2 = nn.split %1 axis = 0 sizes = [2, 2] : (tensor<4xi32>) -> (tensor<2xi32>, tensor<2xi32>)
  %3 = nn.concat %2#1, %2#0 axis = 0 : (tensor<2xi32>, tensor<2xi32>) -> tensor<4xi32>
  %4 = nn.pad %3 low = [0] high = [1] value(7 : i32) : (tensor<4xi32>) -> tensor<5xi32>
  return %4 : tensor<5xi32>
}

// CHECK-LABEL: @shared_weight
// CHECK-NEXT: %[[OLD:.*]] = nn.constant dense<[1.000000e+00, 2.000000e+00]>
// CHECK-NEXT: %[[NEW:.*]] = nn.constant dense<[-1.000000e+00, -2.000000e+00]>
// CHECK-NEXT: return %[[OLD]], %[[NEW]]
func.func @shared_weight() -> (!v, !v) {
  %w = nn.constant dense<[1.0, 2.0]> : !v
  %0 = nn.neg %w : (!v) -> !v
  return %w, %0 : !v, !v
}

// CHECK-LABEL: @huge_splat_stays_a_splat
// CHECK-NEXT: nn.constant dense<4.000000e+00> : tensor<100000x100000xf32>
// CHECK-NEXT: return
func.func @huge_splat_stays_a_splat() -> !huge {
  %a = nn.constant dense<2.0> : !huge
  %0 = nn.mul %a, %a : (!huge, !huge) -> !huge
  return %0 : !huge
}

// CHECK-LABEL: @would_blow_up
// CHECK: nn.pad
// CHECK: nn.add
func.func @would_blow_up() -> (tensor<1000000xf32>, tensor<1000000x2xf32>) {
  %a = nn.constant dense<[1.0, 2.0]> : !v
  %b = nn.constant dense<1.0> : tensor<1000000x1xf32>
  // expected-remark @below {{not folded: it would grow 8 bytes of constants to 4000000}}
  %0 = nn.pad %a low = [0] high = [999998] value(0.0 : f32) : (!v) -> tensor<1000000xf32>
  // expected-remark @below {{not folded: it would grow 12 bytes of constants to 8000000}}
  %1 = nn.add %a, %b : (!v, tensor<1000000x1xf32>) -> tensor<1000000x2xf32>
  return %0, %1 : tensor<1000000xf32>, tensor<1000000x2xf32>
}

// CHECK-LABEL: @dynamic_result
// CHECK: nn.neg
func.func @dynamic_result() -> tensor<?xf32> {
  %a = nn.constant dense<[1.0, 2.0]> : !v
  // expected-remark @below {{not folded: its result is declared with a dynamic shape}}
  %0 = nn.neg %a : (!v) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: @pairs
// CHECK-NEXT: %[[Y:.*]] = nn.reshape %arg0 to [4, 1]
// CHECK-NEXT: return %[[Y]]
func.func @pairs(%x: !x) -> tensor<4x1xf32> {
  %0 = nn.transpose %x by [1, 0] : (!x) -> !x
  %1 = nn.transpose %0 by [1, 0] : (!x) -> !x
  %2 = nn.reshape %1 to [4] : (!x) -> tensor<4xf32>
  %3 = nn.reshape %2 to [4, 1] : (tensor<4xf32>) -> tensor<4x1xf32>
  return %3 : tensor<4x1xf32>
}

// CHECK-LABEL: @pair_on_two_devices
// CHECK-COUNT-2: nn.transpose
func.func @pair_on_two_devices(%x: !x) -> !x {
  %0 = nn.transpose %x by [1, 0] {device = "gpu"} : (!x) -> !x
  // expected-remark @below {{they are on different devices}}
  %1 = nn.transpose %0 by [1, 0] : (!x) -> !x
  return %1 : !x
}
}
