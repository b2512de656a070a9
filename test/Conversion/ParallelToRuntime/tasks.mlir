// RUN: nnopt-opt %s --convert-parallel-to-runtime --split-input-file | FileCheck %s --implicit-check-not=cf.assert

// Loops that differ only in their addresses share a task, and a stack slot.
// CHECK-LABEL: func.func @identical(
// CHECK:         %[[SLOT:.*]] = llvm.alloca
// CHECK:         call @identical.task({{.*}}, %[[SLOT]])
// CHECK:         call @identical.task({{.*}}, %[[SLOT]])
// CHECK:       func.func private @identical.task(
// CHECK:       func.func private @identical.loop0({{.*}}: !llvm.ptr {llvm.noalias})
// CHECK-NOT:   func.func private
func.func @identical(%context: !llvm.ptr {nn.context}, %x: memref<8xindex>,
                     %y: memref<8xindex, strided<[1], offset: 3>>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.for %i = %c0 to %c8 step %c1 {
    memref.store %i, %x[%i] : memref<8xindex>
  }
  scf.for %i = %c0 to %c8 step %c1 {
    memref.store %i, %y[%i] : memref<8xindex, strided<[1], offset: 3>>
  }
  return
}

// -----

// CHECK-LABEL: func.func @aliases(
// CHECK-NOT:   llvm.noalias
func.func @aliases(%context: !llvm.ptr {nn.context}, %x: memref<9xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  %tail = memref.subview %x[1] [8] [1] : memref<9xf32> to memref<8xf32, strided<[1], offset: 1>>
  scf.for %i = %c0 to %c8 step %c1 {
    %0 = memref.load %x[%i] : memref<9xf32>
    memref.store %0, %tail[%i] : memref<8xf32, strided<[1], offset: 1>>
  }
  return
}

// -----

// CHECK:       @nnopt.failure{{[0-9A-F]+}}("'lookup': out of range\00")
// CHECK-LABEL: func.func private @assertion.loop0(
// CHECK:         scf.for
// CHECK:           arith.andi
// CHECK:         }
// CHECK:         call @nnoptRtCheck(
func.func @assertion(%context: !llvm.ptr {nn.context}, %x: memref<8xi1>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  scf.parallel (%i) = (%c0) to (%c8) step (%c1) {
    %0 = memref.load %x[%i] : memref<8xi1>
    cf.assert %0, "out of range" loc("lookup")
  }
  return
}
