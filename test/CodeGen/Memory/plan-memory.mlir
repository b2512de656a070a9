// RUN: nnopt-opt %s --nn-plan-memory --split-input-file --verify-diagnostics | FileCheck %s

// The third buffer takes the first one's place. All three are allocated at once,
// but life begins at the first use.
// CHECK-LABEL: @reuses
// CHECK-SAME:    %[[ARENA:[^:]*]]: memref<256xi8> {nn.arena}
// CHECK:         memref.view %[[ARENA]][%c0]
// CHECK:         memref.view %[[ARENA]][%c128]
// CHECK:         memref.view %[[ARENA]][%c0{{.*}}]
// CHECK-NOT:     memref.alloc
func.func @reuses(%x: memref<20xf32>) {
  %a = memref.alloc() : memref<20xf32>
  %b = memref.alloc() : memref<20xf32>
  %c = memref.alloc() : memref<20xf32>
  memref.copy %x, %a : memref<20xf32> to memref<20xf32>
  memref.copy %a, %b : memref<20xf32> to memref<20xf32>
  memref.copy %b, %c : memref<20xf32> to memref<20xf32>
  memref.copy %c, %x : memref<20xf32> to memref<20xf32>
  return
}

// -----

// CHECK-LABEL: @a_view_keeps_its_buffer_alive
// CHECK-SAME:    memref<128xi8> {nn.arena}
func.func @a_view_keeps_its_buffer_alive(%x: memref<16xf32>, %y: memref<4x4xf32>) {
  %a = memref.alloc() : memref<16xf32>
  memref.copy %x, %a : memref<16xf32> to memref<16xf32>
  %view = memref.expand_shape %a [[0, 1]] output_shape [4, 4] : memref<16xf32> into memref<4x4xf32>
  %b = memref.alloc() : memref<16xf32>
  memref.copy %x, %b : memref<16xf32> to memref<16xf32>
  memref.copy %view, %y : memref<4x4xf32> to memref<4x4xf32>
  return
}

// -----

// Each iteration reads what the one before left in both buffers.
// CHECK-LABEL: @alive_throughout_a_loop
// CHECK-SAME:    memref<128xi8> {nn.arena}
func.func @alive_throughout_a_loop(%x: memref<16xf32>, %n: index) {
  %a = memref.alloc() : memref<16xf32>
  %b = memref.alloc() : memref<16xf32>
  scf.for %i = %n to %n step %n {
    memref.copy %a, %x : memref<16xf32> to memref<16xf32>
    memref.copy %x, %b : memref<16xf32> to memref<16xf32>
  }
  return
}

// -----

// CHECK-LABEL: @alive_until_a_loop
// CHECK-SAME:    memref<128xi8> {nn.arena}
func.func @alive_until_a_loop(%x: memref<16xf32>, %n: index) {
  %a = memref.alloc() : memref<16xf32>
  memref.copy %x, %a : memref<16xf32> to memref<16xf32>
  %b = memref.alloc() : memref<16xf32>
  memref.copy %x, %b : memref<16xf32> to memref<16xf32>
  scf.for %i = %n to %n step %n {
    memref.copy %a, %x : memref<16xf32> to memref<16xf32>
  }
  return
}

// -----

// The larger buffer is placed first, though it starts later.
// CHECK-LABEL: @larger_within_smaller
// CHECK-SAME:    memref<192xi8> {nn.arena}
func.func @larger_within_smaller(%x: memref<16xf32>, %y: memref<32xf32>) {
  %a = memref.alloc() : memref<16xf32>
  %b = memref.alloc() : memref<32xf32>
  memref.copy %x, %a : memref<16xf32> to memref<16xf32>
  memref.copy %y, %b : memref<32xf32> to memref<32xf32>
  memref.copy %a, %x : memref<16xf32> to memref<16xf32>
  return
}

// -----

// CHECK-LABEL: @a_view_reads_its_shape
// CHECK-SAME:    memref<128xi8> {nn.arena}
func.func @a_view_reads_its_shape(%x: memref<16xf32>, %sizes: memref<2xi64>) {
  %shape = memref.alloc() : memref<2xi64>
  memref.copy %sizes, %shape : memref<2xi64> to memref<2xi64>
  %b = memref.alloc() : memref<16xf32>
  memref.copy %x, %b : memref<16xf32> to memref<16xf32>
  %view = memref.reshape %x(%shape) : (memref<16xf32>, memref<2xi64>) -> memref<?x?xf32>
  return
}

// -----

func.func @elsewhere() {
  // expected-error @+1 {{that has a layout or a memory space}}
  %a = memref.alloc() : memref<4xf32, 1>
  return
}

// -----

// The first and the last buffer share a slot, which only the larger needs to
// reserve.
// CHECK-LABEL: @slots
// CHECK-DAG:     %[[SHARED:.*]] = rt.reserve 0 for memref<?x8xf32>
// CHECK-DAG:     %[[OWN:.*]] = rt.reserve 1 for memref<?x4xf32>
// CHECK-NOT:     rt.reserve
// CHECK:         memref.view %[[SHARED]]{{.*}} to memref<?x4xf32>
// CHECK:         memref.view %[[OWN]]{{.*}} to memref<?x4xf32>
// CHECK:         memref.view %[[SHARED]]{{.*}} to memref<?x8xf32>
func.func @slots(%x: memref<?x4xf32>) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %x, %c0 : memref<?x4xf32>
  %a = memref.alloc(%n) : memref<?x4xf32>
  memref.copy %x, %a : memref<?x4xf32> to memref<?x4xf32>
  %b = memref.alloc(%n) : memref<?x4xf32>
  memref.copy %a, %b : memref<?x4xf32> to memref<?x4xf32>
  %c = memref.alloc(%n) : memref<?x8xf32>
  %half = memref.subview %c[0, 0] [%n, 4] [1, 1] : memref<?x8xf32> to memref<?x4xf32, strided<[8, 1]>>
  memref.copy %b, %half : memref<?x4xf32> to memref<?x4xf32, strided<[8, 1]>>
  return
}

// -----

// Reserving may lose a slot's contents, so the second buffer cannot have the
// first one's, although it is not used until that is free.
// CHECK-LABEL: @sizes_from_data
// CHECK:         memref.load
// CHECK:         rt.reserve 0
// CHECK:         linalg.fill
// CHECK:         rt.reserve 1
func.func @sizes_from_data(%x: memref<index>, %value: f32) {
  %n = memref.load %x[] : memref<index>
  %a = memref.alloc(%n) : memref<?xf32>
  linalg.fill ins(%value : f32) outs(%a : memref<?xf32>)
  %b = memref.alloc(%n) : memref<?xf32>
  linalg.exp ins(%a : memref<?xf32>) outs(%a : memref<?xf32>)
  linalg.fill ins(%value : f32) outs(%b : memref<?xf32>)
  return
}

// -----

func.func @escapes() -> memref<4xf32> {
  // expected-error @+1 {{that is returned or freed}}
  %a = memref.alloc() : memref<4xf32>
  return %a : memref<4xf32>
}

// -----

// A loop that only computes elements has no buffers of its own.
func.func @nested(%n: index) {
  scf.for %i = %n to %n step %n {
    // expected-error @+1 {{that is allocated under control flow}}
    %a = memref.alloc() : memref<4xf32>
  }
  return
}

// -----

// Only one side of a branch runs, so the two share their memory.
// CHECK-LABEL: @branches
// CHECK-SAME:    memref<128xi8> {nn.arena}
func.func @branches(%flag: i1, %x: memref<32xf32>) {
  scf.if %flag {
    %a = memref.alloc() : memref<32xf32>
    memref.copy %x, %a : memref<32xf32> to memref<32xf32>
  } else {
    %b = memref.alloc() : memref<32xf32>
    memref.copy %x, %b : memref<32xf32> to memref<32xf32>
  }
  return
}

// -----

// The next iteration reads %a again, so %b may not take its place.
// CHECK-LABEL: @lives_through_a_loop
// CHECK-SAME:    memref<256xi8> {nn.arena}
func.func @lives_through_a_loop(%n: index, %x: memref<32xf32>) {
  %a = memref.alloc() : memref<32xf32>
  memref.copy %x, %a : memref<32xf32> to memref<32xf32>
  scf.for %i = %n to %n step %n {
    memref.copy %a, %x : memref<32xf32> to memref<32xf32>
    %b = memref.alloc() : memref<32xf32>
    memref.copy %x, %b : memref<32xf32> to memref<32xf32>
    rt.poll
  }
  return
}

// -----

// CHECK-LABEL: @an_i48_takes_eight_bytes
// CHECK-SAME:    memref<256xi8> {nn.arena}
func.func @an_i48_takes_eight_bytes(%x: memref<32xi48>) {
  %a = memref.alloc() : memref<32xi48>
  memref.copy %x, %a : memref<32xi48> to memref<32xi48>
  return
}
