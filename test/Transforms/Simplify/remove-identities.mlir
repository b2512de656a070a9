// RUN: nnopt-opt %s --nn-remove-identities=explain --verify-diagnostics | FileCheck %s

!x = tensor<2x2xf32>
!m = tensor<2x2xi1>
!d = tensor<?x?xf32>

// expected-remark @below {{identities removed: 13}}
// expected-remark @below {{dropouts bypassed: 3}}
module {
// CHECK-LABEL: @from_argument_to_return
// CHECK-NEXT: return %arg0
func.func @from_argument_to_return(%x: !x, %empty: tensor<0x2xf32>) -> !x {
  %0 = nn.identity %x : (!x) -> !x
  %1 = nn.cast %0 to f32 : (!x) -> !x
  %2 = nn.reshape %1 to [2, -1] : (!x) -> !x
  %3 = nn.transpose %2 by [0, 1] : (!x) -> !x
  %4 = nn.pad %3 low = [0, 0] high = [0, 0] value(1.0 : f32) : (!x) -> !x
  %5 = nn.slice %4 starts = [0, 0] sizes = [2, -1] steps = [1, 1] : (!x) -> !x
  %6 = nn.concat %5 axis = 0 : (!x) -> !x
  %7 = nn.concat %empty, %6 axis = 0 : (tensor<0x2xf32>, !x) -> !x
  %8 = nn.split %7 axis = 0 sizes = [2] : (!x) -> !x
  return %8 : !x
}

// CHECK-LABEL: @of_a_weight
// CHECK-NEXT: %[[W:.*]] = nn.constant
// CHECK-NEXT: return %[[W]]
func.func @of_a_weight() -> !x {
  %w = nn.constant dense<1.0> : !x
  %0 = nn.identity %w : (!x) -> !x
  return %0 : !x
}

// CHECK-LABEL: @second_result_of_a_split
// CHECK-NEXT: %[[PARTS:.*]]:2 = nn.split
// CHECK-NEXT: return %[[PARTS]]#1
func.func @second_result_of_a_split(%x: tensor<4x2xf32>) -> !x {
  %0:2 = nn.split %x axis = 0 sizes = [2, 2] : (tensor<4x2xf32>) -> (!x, !x)
  %1 = nn.identity %0#1 : (!x) -> !x
  return %1 : !x
}

// CHECK-LABEL: @dynamic_reshapes
// CHECK-NEXT: %[[Y:.*]] = nn.reshape %arg0 to [d1, d0]
// CHECK-NEXT: return %[[Y]]
func.func @dynamic_reshapes(%x: !d) -> !d {
  %0 = nn.reshape %x to [d0, d1] : (!d) -> !d
  %1 = nn.reshape %0 to [d0, -1] : (!d) -> !d
  %2 = nn.reshape %1 to [d1, d0] : (!d) -> !d
  return %2 : !d
}

// CHECK-LABEL: @same_type_but_other_values
// CHECK-NEXT: nn.transpose
// CHECK-NEXT: nn.slice
// CHECK-NEXT: nn.cast
// CHECK-NEXT: nn.cast
// CHECK-NEXT: nn.pad
func.func @same_type_but_other_values(%x: !x, %y: !d) -> (!x, !d) {
  %0 = nn.transpose %x by [1, 0] : (!x) -> !x
  %1 = nn.slice %0 starts = [0, 1] sizes = [2, 2] steps = [1, -1] : (!x) -> !x
  %2 = nn.cast %1 to f16 : (!x) -> tensor<2x2xf16>
  %3 = nn.cast %2 to f32 : (tensor<2x2xf16>) -> !x
  %4 = nn.pad %y low = [0, 0] high = [0, 1] value(0.0 : f32) : (!d) -> !d
  return %3, %4 : !x, !d
}

// CHECK-LABEL: @other_declared_type
// CHECK-NEXT: nn.identity
func.func @other_declared_type(%x: !x) -> !d {
  // expected-remark @below {{not removed: its result is declared with another shape}}
  %0 = nn.identity %x : (!x) -> !d
  return %0 : !d
}

// CHECK-LABEL: @inactive_dropouts
// CHECK-NEXT: %[[MASK:.*]] = nn.constant dense<true> : tensor<2x2xi1>
// CHECK-NEXT: return %arg0, %[[MASK]]
func.func @inactive_dropouts(%x: !x, %seed: tensor<i64>) -> (!x, !m) {
  %0:2 = nn.dropout %x ratio = 0.5 : (!x) -> (!x, !m)
  %1:2 = nn.dropout %0#0, %seed ratio = 0.0 mode = <always> : (!x, tensor<i64>) -> (!x, !m)
  return %1#0, %1#1 : !x, !m
}

// CHECK-LABEL: @dynamic_mask
// CHECK-NEXT: %{{.*}}, %[[MASK:.*]] = nn.dropout
// CHECK-NEXT: return %arg0, %[[MASK]]
func.func @dynamic_mask(%x: !d) -> (!d, tensor<?x?xi1>) {
  // expected-remark @below {{not removed: its mask is used and has a dynamic shape}}
  %0:2 = nn.dropout %x ratio = 0.5 : (!d) -> (!d, tensor<?x?xi1>)
  return %0#0, %0#1 : !d, tensor<?x?xi1>
}

// CHECK-LABEL: @active_dropouts
// CHECK-NEXT: nn.dropout {{.*}} <training>
// CHECK-NEXT: nn.dropout {{.*}} <always>
func.func @active_dropouts(%x: !x, %seed: tensor<i64>) -> !x {
  // expected-remark @below {{not removed: it is active in mode 'training'}}
  %0:2 = nn.dropout %x, %seed ratio = 0.5 mode = <training> : (!x, tensor<i64>) -> (!x, !m)
  // expected-remark @below {{not removed: it is active in mode 'always'}}
  %1:2 = nn.dropout %0#0, %seed ratio = 0.5 mode = <always> : (!x, tensor<i64>) -> (!x, !m)
  return %1#0 : !x
}
}
