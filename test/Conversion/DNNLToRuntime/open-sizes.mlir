// RUN: nnopt-opt %s --convert-dnnl-to-runtime | FileCheck %s

// CHECK-DAG: @f.kernel0("native_map %src=f32:1x8x1x$0:acdb %dst=f32:1x8x1x$0:acdb:24 typical=5\00")
// CHECK-DAG: @f.kernel1("native_pooling %src=f32:1x8x1x$0:acdb %dst=f32:1x8x1x1:acdb {{.*}} kernel=1,$0 {{.*}} typical=5\00")
// CHECK-DAG: @f.kernel2("native_map %src=f32:1x8x1x$0:acdb:$1 %dst=f32:1x8x1x$0:acdb typical=5,8\00")

!rows = memref<?x8xf32>
!slice = memref<?x8xf32, strided<[24, 1], offset: 8>>
!open_slice = memref<?x8xf32, strided<[?, 1], offset: ?>>

// Kernels with the same sizes share an array, which is filled once.
// CHECK-LABEL: func.func @f(
// CHECK:         %[[ROWS:.*]] = arith.index_cast %arg5 : index to i64
// CHECK-NEXT:    %[[SLOT:.*]] = llvm.getelementptr %[[SIZES:.*]][0]
// CHECK-NEXT:    llvm.store volatile %[[ROWS]], %[[SLOT]]
// CHECK-NEXT:    call @nnoptRtExecuteSized(%arg0, %c0_i64, %{{.*}}, %[[SIZES]])
// CHECK-NOT:     arith.index_cast %arg5
// CHECK:         call @nnoptRtExecuteSized(%arg0, %c1_i64{{.*}}, %[[SIZES]])
// CHECK:         %[[STRIDES:[^ ]*]]:2 = memref.extract_strided_metadata %arg3
// CHECK:         arith.index_cast %arg5
// CHECK:         arith.index_cast %[[STRIDES]]#0
// CHECK:         call @nnoptRtExecuteSized(%arg0, %c2_i64
func.func @f(%x: !rows, %slice: !slice, %open: !open_slice, %mean: memref<8xf32>, %n: index) {
  native.map ins(<src [1, 8, 1, %n] acdb> %x : !rows) outs(<dst [1, 8, 1, %n] acdb> %slice : !slice)
             {dnnl.typical_sizes = array<i64: 5, 5>}
  native.pooling ins(<src [1, 8, 1, %n] acdb> %x : !rows) outs(<dst [1, 8, 1, 1] acdb> %mean : memref<8xf32>)
    with(kernel = [1, %n]) {
      dnnl.typical_sizes = array<i64: 5, 5>, algorithm = #dnnl.algorithm<pooling_avg_include_padding>,
      strides = array<i64: 1, 1>, dilations = array<i64: 1, 1>,
      pad_begin = array<i64: 0, 0>, pad_end = array<i64: 0, 0>}
  native.map ins(<src [1, 8, 1, %n] acdb> %open : !open_slice) outs(<dst [1, 8, 1, %n] acdb> %x : !rows)
             {dnnl.typical_sizes = array<i64: 5, 5>}
  return
}
