// RUN: %export %s -o %t.onnx
// RUN: %show %t.onnx | FileCheck %s

!x = tensor<2xf32>
func.func @main(%x: !x, %w: !x, %flag: tensor<i1>) -> !x {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c7 = arith.constant 7 : index
  %taken = tensor.extract %flag[] : tensor<i1>
  // The loop runs four times, and does not carry what stays the same.
  // CHECK:      in %0 %1 %2
  // CHECK-NEXT: = Loop(4, True, %0)
  // CHECK-NEXT:   in %{{[0-9]+}} %{{[0-9]+}} %[[SUM:[0-9]+]]{{$}}
  %0:2 = scf.for %i = %c0 to %c7 step %c2 iter_args(%sum = %x, %same = %w) -> (!x, !x) {
    // CHECK:      = If(%2)
    // CHECK-NEXT:   in
    // CHECK-NEXT:   Add(%[[SUM]], %1)
    // CHECK:        in
    // CHECK-NEXT:   Identity(%[[SUM]])
    %1 = scf.if %taken -> !x {
      %2 = nn.add %sum, %same : !x
      scf.yield %2 : !x
    } else {
      scf.yield %sum : !x
    }
    scf.yield %1, %same : !x, !x
  }
  return %0#0 : !x
}
