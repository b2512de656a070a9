// RUN: nnopt-opt %s --nn-optimize | FileCheck %s
// RUN: nnopt-opt %s --nn-optimize --nn-lower-to-llvm | FileCheck %s --check-prefix=LLVM --implicit-check-not=malloc
// RUN: nnopt-opt %s --nn-lower-to-llvm=use-dnnl=false | FileCheck %s --check-prefix=PLAIN --implicit-check-not=nnoptRtExecute

!t = tensor<1x16x8x6xf32>
!w = tensor<16x16x3x3xf32>
!v = tensor<16xf32>

// CHECK-LABEL: func.func @main
// CHECK-NOT:     nn.batch_norm
// CHECK:         %[[X:.*]] = nn.transpose %arg0
// CHECK-NOT:     nn.transpose
// CHECK:         nn.fused_conv<NHWC> %[[X]]{{.*}} then [relu]
// CHECK-NOT:     nn.transpose
// CHECK:         nn.fused_conv<NHWC> {{.*}} then [add(%[[X]]), relu]
// CHECK-NEXT:    nn.transpose
// CHECK-NEXT:    return

// LLVM:         llvm.func @main.load(%arg0: !llvm.ptr, %arg1: !llvm.ptr) -> i32
// LLVM-COUNT-4:   llvm.call @nnoptRtAddKernel
// LLVM:         llvm.func @main(%arg0: !llvm.ptr, %arg1: !llvm.ptr) -> i32
// LLVM-NOT:       nn.weight
// LLVM-COUNT-4:   llvm.call @nnoptRtExecute

// PLAIN: llvm.call @nnoptRtParallelFor
func.func @main(%x: !t) -> !t {
  %w = nn.constant dense<0.5> : !w
  %p = nn.constant dense<2.0> : !v
  %0 = nn.conv<NCHW> %x, %w pads = [1, 1, 1, 1] : (!t, !w) -> !t
  %1 = nn.batch_norm<NCHW> %0, %p, %p, %p, %p epsilon = 0.1 : (!t, !v, !v, !v, !v) -> !t
  %2 = nn.relu %1 : (!t) -> !t
  %3 = nn.conv<NCHW> %2, %w pads = [1, 1, 1, 1] : (!t, !w) -> !t
  %4 = nn.batch_norm<NCHW> %3, %p, %p, %p, %p epsilon = 0.1 : (!t, !v, !v, !v, !v) -> !t
  %5 = nn.add %x, %4 : (!t, !t) -> !t
  %6 = nn.relu %5 : (!t) -> !t
  return %6 : !t
}
