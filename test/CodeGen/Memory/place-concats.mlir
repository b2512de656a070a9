// RUN: nnopt-opt %s --nn-place-concats | FileCheck %s

!piece = memref<6x8xf32>
!pair = memref<6x16xf32>

// CHECK-LABEL: @in_place
// CHECK-NEXT:    %[[WHOLE:.*]] = memref.alloc() : memref<6x16xf32>
// CHECK-DAG:     %[[LEFT:.*]] = memref.subview %[[WHOLE]][0, 0] [6, 8]
// CHECK-DAG:     %[[RIGHT:.*]] = memref.subview %[[WHOLE]][0, 8] [6, 8]
// CHECK-NEXT:    native.map {{.*}} outs(<{{.*}}> %[[LEFT]]
// An argument cannot move, so it is copied.
// CHECK-NEXT:    native.map ins(<{{.*}}> %arg0 {{.*}} outs(<{{.*}}> %[[RIGHT]]
// CHECK-NEXT:    return
func.func @in_place(%x: !piece) {
  %a = memref.alloc() : !piece
  native.map ins(<src [1, 8, 6, 1] acdb> %x : !piece) outs(<dst [1, 8, 6, 1] acdb> %a : !piece)
  %whole = memref.alloc() : !pair
  dnnl.concat ins(<src0 [6, 8] ab> %a : !piece, <src1 [6, 8] ab> %x : !piece)
    outs(<dst [6, 16] ab> %whole : !pair) {axis = 1}
  return
}

// CHECK-LABEL: @piece_overwritten_later
// CHECK-NOT:     memref.subview
func.func @piece_overwritten_later(%x: !piece) {
  %a = memref.alloc() : !piece
  %whole = memref.alloc() : !pair
  dnnl.concat ins(<src0 [6, 8] ab> %a : !piece, <src1 [6, 8] ab> %x : !piece)
    outs(<dst [6, 16] ab> %whole : !pair) {axis = 1}
  native.map ins(<src [1, 8, 6, 1] acdb> %x : !piece) outs(<dst [1, 8, 6, 1] acdb> %a : !piece)
  return
}

// CHECK-LABEL: @whole_overwritten
// CHECK-NOT:     memref.subview
func.func @whole_overwritten(%x: !piece, %y: !pair) {
  %a = memref.alloc() : !piece
  %whole = memref.alloc() : !pair
  dnnl.concat ins(<src0 [6, 8] ab> %a : !piece, <src1 [6, 8] ab> %x : !piece)
    outs(<dst [6, 16] ab> %whole : !pair) {axis = 1}
  native.map ins(<src [1, 16, 6, 1] acdb> %y : !pair) outs(<dst [1, 16, 6, 1] acdb> %whole : !pair)
  return
}

// CHECK-LABEL: @users_that_take_no_slice
// CHECK-NOT:     memref.subview
func.func @users_that_take_no_slice(%x: !piece) {
  %a = memref.alloc() : !piece
  %b = memref.alloc() : !piece
  dnnl.reorder ins(<src [6, 8] ba> %x : !piece) outs(<dst [6, 8] ab> %a : !piece)
  native.map ins(<src [1, 48, 1, 1] acdb> %x : !piece) outs(<dst [1, 48, 1, 1] acdb> %b : !piece)
  %whole = memref.alloc() : !pair
  dnnl.concat ins(<src0 [6, 8] ab> %a : !piece, <src1 [6, 8] ab> %b : !piece)
    outs(<dst [6, 16] ab> %whole : !pair) {axis = 1}
  return
}

// CHECK-LABEL: @repeated_piece
// CHECK-NOT:     memref.subview
func.func @repeated_piece() {
  %a = memref.alloc() : !piece
  %whole = memref.alloc() : !pair
  dnnl.concat ins(<src0 [6, 8] ab> %a : !piece, <src1 [6, 8] ab> %a : !piece)
    outs(<dst [6, 16] ab> %whole : !pair) {axis = 1}
  return
}

// CHECK-LABEL: @user_without_a_pitch
// CHECK-NOT:     memref.subview
func.func @user_without_a_pitch(%x: !piece) {
  %a = memref.alloc() : !piece
  dnnl.reorder ins(<src [1, 8, 6, 1] abcd> %x : !piece) outs(<dst [1, 8, 6, 1] acdb> %a : !piece)
  %whole = memref.alloc() : !pair
  dnnl.concat ins(<src0 [6, 8] ab> %a : !piece, <src1 [6, 8] ab> %x : !piece)
    outs(<dst [6, 16] ab> %whole : !pair) {axis = 1}
  return
}

// CHECK-LABEL: @whole_is_given
// CHECK-NOT:     memref.subview
func.func @whole_is_given(%x: !piece, %whole: !pair) {
  %a = memref.alloc() : !piece
  dnnl.concat ins(<src0 [6, 8] ab> %a : !piece, <src1 [6, 8] ab> %x : !piece)
    outs(<dst [6, 16] ab> %whole : !pair) {axis = 1}
  return
}

// The second concatenation stays oneDNN's, which takes no slice.
// CHECK-LABEL: @piece_joined_again
// CHECK-NOT:     memref.subview
func.func @piece_joined_again(%x: !piece, %given: !pair) {
  %a = memref.alloc() : !piece
  %whole = memref.alloc() : !pair
  dnnl.concat ins(<src0 [6, 8] ab> %a : !piece, <src1 [6, 8] ab> %x : !piece)
    outs(<dst [6, 16] ab> %whole : !pair) {axis = 1}
  dnnl.concat ins(<src0 [6, 8] ab> %a : !piece, <src1 [6, 8] ab> %x : !piece)
    outs(<dst [6, 16] ab> %given : !pair) {axis = 1}
  return
}

// CHECK-LABEL: @piece_overwritten_in_a_branch
// CHECK-NOT:     memref.subview
func.func @piece_overwritten_in_a_branch(%x: !piece, %flag: i1) {
  %a = memref.alloc() : !piece
  %whole = memref.alloc() : !pair
  dnnl.concat ins(<src0 [6, 8] ab> %a : !piece, <src1 [6, 8] ab> %x : !piece)
    outs(<dst [6, 16] ab> %whole : !pair) {axis = 1}
  scf.if %flag {
    native.map ins(<src [1, 8, 6, 1] acdb> %x : !piece) outs(<dst [1, 8, 6, 1] acdb> %a : !piece)
  }
  return
}
