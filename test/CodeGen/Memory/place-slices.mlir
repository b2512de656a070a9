// RUN: nnopt-opt %s --nn-place-slices | FileCheck %s

!whole = memref<2x3x16xf32>
!piece = memref<2x3x8xf32>
!right = memref<2x3x8xf32, strided<[48, 16, 1], offset: 8>>

// CHECK-LABEL: @in_place
// CHECK:         %[[SLICE:.*]] = memref.subview
// CHECK-NEXT:    native.map ins(<{{.*}}> %[[SLICE]]
func.func @in_place(%y: !piece) {
  %whole = memref.alloc() : !whole
  %slice = memref.subview %whole[0, 0, 8] [2, 3, 8] [1, 1, 1] : !whole to !right
  %a = memref.alloc() : !piece
  linalg.copy ins(%slice : !right) outs(%a : !piece)
  native.map ins(<src [1, 8, 6, 1] acdb> %a : !piece) outs(<dst [1, 8, 6, 1] acdb> %y : !piece)
  return
}

// CHECK-LABEL: @source_overwritten
// CHECK:         linalg.copy
func.func @source_overwritten(%x: !whole, %y: !piece) {
  %whole = memref.alloc() : !whole
  %slice = memref.subview %whole[0, 0, 8] [2, 3, 8] [1, 1, 1] : !whole to !right
  %a = memref.alloc() : !piece
  linalg.copy ins(%slice : !right) outs(%a : !piece)
  memref.copy %x, %whole : !whole to !whole
  native.map ins(<src [1, 8, 6, 1] acdb> %a : !piece) outs(<dst [1, 8, 6, 1] acdb> %y : !piece)
  return
}

// CHECK-LABEL: @kernel_overwrites_source
// CHECK:         linalg.copy
func.func @kernel_overwrites_source() {
  %whole = memref.alloc() : !whole
  %slice = memref.subview %whole[0, 0, 8] [2, 3, 8] [1, 1, 1] : !whole to !right
  %a = memref.alloc() : !piece
  linalg.copy ins(%slice : !right) outs(%a : !piece)
  native.map ins(<src [1, 8, 6, 1] acdb> %a : !piece) outs(<dst [1, 8, 6, 1] acdb> %slice : !right)
  return
}

// An argument may be a donated buffer that the kernel also writes.
// CHECK-LABEL: @slice_of_argument
// CHECK:         linalg.copy
func.func @slice_of_argument(%x: !whole, %y: !piece) {
  %slice = memref.subview %x[0, 0, 8] [2, 3, 8] [1, 1, 1] : !whole to !right
  %a = memref.alloc() : !piece
  linalg.copy ins(%slice : !right) outs(%a : !piece)
  native.map ins(<src [1, 8, 6, 1] acdb> %a : !piece) outs(<dst [1, 8, 6, 1] acdb> %y : !piece)
  return
}

// CHECK-LABEL: @copy_is_written
// CHECK:         linalg.copy
func.func @copy_is_written(%x: !piece) {
  %whole = memref.alloc() : !whole
  %slice = memref.subview %whole[0, 0, 8] [2, 3, 8] [1, 1, 1] : !whole to !right
  %a = memref.alloc() : !piece
  linalg.copy ins(%slice : !right) outs(%a : !piece)
  native.map ins(<src [1, 8, 6, 1] acdb> %x : !piece) outs(<dst [1, 8, 6, 1] acdb> %a : !piece)
  return
}

// CHECK-LABEL: @primitive
// CHECK:         linalg.copy
func.func @primitive(%y: !piece) {
  %whole = memref.alloc() : !whole
  %slice = memref.subview %whole[0, 0, 8] [2, 3, 8] [1, 1, 1] : !whole to !right
  %a = memref.alloc() : !piece
  linalg.copy ins(%slice : !right) outs(%a : !piece)
  dnnl.reorder ins(<src [1, 8, 6, 1] acdb> %a : !piece) outs(<dst [1, 8, 6, 1] abcd> %y : !piece)
  return
}

!open = memref<2x?x8xf32>
!view = memref<2x?x8xf32, strided<[?, 16, 1]>>

// The types cannot tell all the rows from some of them.
// CHECK-LABEL: @open_rows
// CHECK:         %[[ALL:.*]] = memref.subview
// CHECK-NEXT:    native.map ins(<{{.*}}> %[[ALL]]
// CHECK:         linalg.copy
func.func @open_rows(%all: index, %some: index, %y: !open) {
  %whole = memref.alloc(%all) : memref<2x?x16xf32>
  %0 = memref.subview %whole[0, 0, 0] [2, %all, 8] [1, 1, 1] : memref<2x?x16xf32> to !view
  %a = memref.alloc(%all) : !open
  linalg.copy ins(%0 : !view) outs(%a : !open)
  native.map ins(<src [2, 8, %all, 1] acdb> %a : !open) outs(<dst [2, 8, %all, 1] acdb> %y : !open)
    {dnnl.typical_sizes = array<i64: 4, 4>}
  %1 = memref.subview %whole[0, 0, 0] [2, %some, 8] [1, 1, 1] : memref<2x?x16xf32> to !view
  %b = memref.alloc(%some) : !open
  linalg.copy ins(%1 : !view) outs(%b : !open)
  native.map ins(<src [2, 8, %some, 1] acdb> %b : !open) outs(<dst [2, 8, %some, 1] acdb> %y : !open)
    {dnnl.typical_sizes = array<i64: 4, 4>}
  return
}
