// RUN: nnopt-opt %s --convert-parallel-to-runtime --split-input-file | FileCheck %s

// A flat memref travels as an address, and the run weighs the work.
// CHECK-LABEL: func.func @dynamic_count(
// CHECK:         %[[SIZE:.*]] = memref.dim
// CHECK:         %[[WORK:.*]] = arith.muli %[[SIZE]]
// CHECK:         %[[COUNT:.*]] = arith.index_cast %[[SIZE]]
// CHECK:         %[[STEPS:.*]] = arith.index_cast %[[WORK]]
// CHECK:         call @nnoptRtSizedFor(%arg0, %[[COUNT]], %[[STEPS]],
// CHECK-LABEL: func.func private @dynamic_count.loop0(
// CHECK-SAME:    !llvm.ptr {llvm.noalias}
func.func @dynamic_count(%context: !llvm.ptr {nn.context}, %x: memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %n = memref.dim %x, %c0 : memref<?xf32>
  scf.parallel (%i) = (%c0) to (%n) step (%c1) {
    memref.store %zero, %x[%i] : memref<?xf32>
  }
  return
}

// -----

// CHECK:       llvm.mlir.global private constant @[[MESSAGE:.*]]("'sum': too short\00")
// CHECK-LABEL: func.func @assertions(
// CHECK:         %[[TEXT:.*]] = llvm.mlir.addressof @[[MESSAGE]]
// CHECK:         call @nnoptRtRequire(%arg0, %{{.*}}, %[[TEXT]])
// CHECK:         call @nnoptRtAssume(%arg0, %{{.*}})
func.func @assertions(%context: !llvm.ptr {nn.context}, %fits: i1, %isUsual: i1) {
  cf.assert %fits, "too short" loc("sum")
  cf.assert %isUsual, "unusual" {nn.assumption}
  return
}
