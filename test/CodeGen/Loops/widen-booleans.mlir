// RUN: nnopt-opt %s --nn-widen-booleans | FileCheck %s

// CHECK:      %[[BYTE:.*]] = llvm.load %arg0 : !llvm.ptr -> i8
// CHECK:      %[[BIT:.*]] = llvm.icmp "ne" %[[BYTE]]
// CHECK-NEXT: %[[WIDE:.*]] = llvm.zext %[[BIT]] : i1 to i8
// CHECK-NEXT: llvm.store %[[WIDE]], %arg1
// CHECK-NEXT: llvm.load %arg0 : !llvm.ptr -> i16
llvm.func @copy(%from: !llvm.ptr, %to: !llvm.ptr) -> i16 {
  %0 = llvm.load %from : !llvm.ptr -> i1
  llvm.store %0, %to : i1, !llvm.ptr
  %1 = llvm.load %from : !llvm.ptr -> i16
  llvm.return %1 : i16
}
