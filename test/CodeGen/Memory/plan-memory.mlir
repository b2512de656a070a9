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

func.func @dynamic(%n: index) {
  // expected-error @+1 {{cannot plan a 'memref<?xf32>' that is not static and plain}}
  %a = memref.alloc(%n) : memref<?xf32>
  return
}

// -----

func.func @escapes() -> memref<4xf32> {
  // expected-error @+1 {{that is returned or freed}}
  %a = memref.alloc() : memref<4xf32>
  return %a : memref<4xf32>
}

// -----

func.func @nested(%flag: i1) {
  scf.if %flag {
    // expected-error @+1 {{that is allocated under control flow}}
    %a = memref.alloc() : memref<4xf32>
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
