// RUN: nnopt-opt %s --convert-parallel-to-runtime | FileCheck %s

// CHECK-LABEL: func.func @f(
// CHECK:         call @nnoptRtParallelFor(%arg0, %c768_i64,
// Too small to be worth the threads.
// CHECK-NOT:     nnoptRtParallelFor
// CHECK:         call @f.task_0(%c0{{.*}}, %c256{{.*}},
func.func @f(%context: !llvm.ptr {nn.context}, %x: memref<3x256x256xf32>, %value: f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c256 = arith.constant 256 : index
  scf.parallel (%i, %j, %k) = (%c0, %c0, %c0) to (%c3, %c256, %c256) step (%c1, %c1, %c1) {
    memref.store %value, %x[%i, %j, %k] : memref<3x256x256xf32>
  }
  scf.parallel (%i) = (%c0) to (%c256) step (%c1) {
    memref.store %value, %x[%c0, %c0, %i] : memref<3x256x256xf32>
  }
  return
}

// CHECK-LABEL: func.func private @f.task
// CHECK:         scf.for %[[PIECE:.*]] = %arg0 to %arg1
// CHECK:           %[[J:.*]] = arith.remui %[[PIECE]], %c256
// CHECK:           %[[I:.*]] = arith.divui %[[PIECE]], %c256
// CHECK:           scf.for %[[K:.*]] = %c0{{.*}} to %c256
// CHECK-NEXT:        memref.store {{.*}}[%[[I]], %[[J]], %[[K]]]
