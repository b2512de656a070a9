// RUN: split-file %s %t
// RUN: %export %t/reshapes.mlir -o %t/1.onnx
// RUN: %export %t/slices.mlir -o %t/2.onnx
// RUN: %export %t/broadcasts.mlir -o %t/3.onnx
// RUN: %show %t/1.onnx %t/2.onnx %t/3.onnx | FileCheck %s

//--- reshapes.mlir
!x = tensor<?x?x6xf32>
func.func @main(%x: !x) -> (tensor<?x?x2x3xf32>, tensor<?x6xf32>, tensor<?x1x?x6xf32>, tensor<?x?x3xf32>) {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  // CHECK:      in %0
  // CHECK-NEXT: Reshape(%0, [0, 0, 2, 3])
  %0 = nn.reshape %x to [d0, d1, 2, 3] : (!x) -> tensor<?x?x2x3xf32>
  // Unlike a Flatten, this shows every runtime the length of a row.
  // CHECK-NEXT: Reshape(%0, [-1, 6])
  %1 = nn.reshape %x to [-1, 6] : (!x) -> tensor<?x6xf32>
  // CHECK-NEXT: Unsqueeze(%0, [1])
  %2 = nn.reshape %x to [d0, 1, d1, 6] : (!x) -> tensor<?x1x?x6xf32>
  // A -1 would fail on an empty batch.
  // CHECK:      Mul(%{{.*}}, [2])
  // CHECK-NEXT: %[[SHAPE:.*]] = Concat(
  // CHECK-NEXT: Reshape(%0, %[[SHAPE]]) allowzero=1
  %n = tensor.dim %x, %c1 : !x
  %twice = arith.muli %n, %c2 : index
  %3 = nn.reshape %x to [d0, %twice, 3] : (!x) -> tensor<?x?x3xf32>
  return %0, %1, %2, %3 : tensor<?x?x2x3xf32>, tensor<?x6xf32>, tensor<?x1x?x6xf32>, tensor<?x?x3xf32>
}

//--- slices.mlir
!x = tensor<?x4xf32>
func.func @main(%x: !x) -> (!x, tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %n = tensor.dim %x, %c0 : !x
  %rest = arith.subi %n, %c3 : index
  // CHECK:      in %0
  // CHECK-NEXT: Slice(%0, [1], [-2], [0], [1])
  %0 = nn.slice %x starts = [1, 0] sizes = [%rest, 4] steps = [1, 1] : (!x) -> !x
  // CHECK-NEXT: Gather(%0, 2) axis=1
  // CHECK-NEXT: out
  %1 = nn.slice %x starts = [0, 2] sizes = [-1, 1] steps = [1, 1] : (!x) -> tensor<?x1xf32>
  %2 = nn.reshape %1 to [d0] : (tensor<?x1xf32>) -> tensor<?xf32>
  return %0, %2 : !x, tensor<?xf32>
}

//--- broadcasts.mlir
!x = tensor<?xf32>
func.func @main(%x: !x, %y: !x) -> (!x, !x) {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : !x
  %wide = nn.broadcast %y to [%n] : (!x) -> !x
  // The other operand has the size, so the Add broadcasts. The Neg would not.
  // CHECK:      in %0 %1
  // CHECK:      %[[WIDE:.*]] = Expand(%1,
  // CHECK-NEXT: Add(%0, %1)
  // CHECK-NEXT: Neg(%[[WIDE]])
  %0 = nn.add %x, %wide : !x
  %1 = nn.neg %wide : !x
  return %0, %1 : !x, !x
}
