// RUN: nnopt-opt %s --nn-mark-layers | FileCheck %s

// CHECK-LABEL: func.func @f(%arg0: !llvm.ptr {nn.context}
// CHECK-SAME:    {bytes = 64 : i64, flops = 8 : i64, format = "plain", nodes = ["a", "b"], op = "linalg.exp", shapes = "2x4 -> 2x4"}
// CHECK-SAME:    {bytes = 104 : i64, flops = 48 : i64, format = "plain", kernel = 0 : i64, nodes = ["c"], op = "dnnl.matmul", shapes = "2x3, 3x4 -> 2x4"}
// CHECK:         linalg.exp
// CHECK:         call @nnoptRtEndLayer(%arg0, %c0_i64)
// CHECK:         dnnl.matmul
// CHECK:         call @nnoptRtEndLayer(%arg0, %c1_i64)
func.func @f(%x: memref<2x3xf32>, %w: memref<3x4xf32>, %y: memref<2x4xf32>) {
  linalg.exp ins(%y : memref<2x4xf32>) outs(%y : memref<2x4xf32>) loc(fused["a", "b"])
  dnnl.matmul ins(<src [2, 3] ab> %x : memref<2x3xf32>, <weights [3, 4] ab> %w : memref<3x4xf32>)
              outs(<dst [2, 4] ab> %y : memref<2x4xf32>) loc("c")
  return
}

// CHECK-LABEL: func.func @open(
// CHECK:         call @nnoptRtEndLayer(
// CHECK:         call @nnoptRtNoteSize(%arg0, %c1_i64
func.func @open(%y: memref<?x4xf32>) {
  linalg.exp ins(%y : memref<?x4xf32>) outs(%y : memref<?x4xf32>)
  return
}
