// RUN: nnopt-opt %s --nn-lower-allocations --nn-pack-arguments --split-input-file --verify-diagnostics \
// RUN:   | FileCheck %s

// CHECK:       llvm.mlir.global private constant @[[NODE:.*]]("'layer': \00")
// CHECK-LABEL: func.func @requests(
// CHECK-SAME:    %[[CONTEXT:[^:]*]]: !llvm.ptr
// CHECK:         call @nnoptRtGetSize(%[[CONTEXT]], %c0_i64{{.*}}, %c1_i64
// CHECK:         %[[NAME:.*]] = llvm.mlir.addressof @[[NODE]]
// CHECK:         call @nnoptRtReserve(%[[CONTEXT]], %c3_i64{{.*}}, %c2_i64{{.*}}, %c2_i64{{.*}}, %[[NAME]])
// CHECK:         call @nnoptRtAllocateOutput(%[[CONTEXT]], %c1_i64
// CHECK:         call @nnoptRtGetCapacity(%[[CONTEXT]], %c1_i64
func.func @requests(%context: !llvm.ptr {nn.context}, %x: memref<7x?xi8>) {
  %c1 = arith.constant 1 : index
  %n = memref.dim %x, %c1 : memref<7x?xi8>
  %bytes = rt.reserve 3 for memref<7x?xf16>(%n) : memref<?xi8> loc("layer")
  %output = rt.allocate_output 1(%n) : memref<?xindex> loc("layer")
  %room = rt.capacity 1
  memref.store %room, %output[%c1] : memref<?xindex>
  return
}

// -----

func.func @missing_size() {
  // expected-error @+1 {{expects a size for each dynamic dimension}}
  %0 = rt.allocate_output 0() : memref<?xf32>
  return
}

// -----

func.func @strided() {
  // expected-error @+1 {{expects a memref with no layout or memory space}}
  %0 = rt.reserve 0 for memref<4xf32, strided<[2]>>() : memref<?xi8>
  return
}
