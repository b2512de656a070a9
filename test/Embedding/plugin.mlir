// DEFINE: %{opt} = mlir-opt %s --load-dialect-plugin=%build/lib/NNOptPlugin.so
// RUN: %{opt} --load-pass-plugin=%build/lib/NNOptPlugin.so \
// RUN:   --pass-pipeline='builtin.module(nn-optimize,convert-nn-to-linalg)' -o %t
// RUN: FileCheck %s --implicit-check-not=nn. < %t

// What comes out needs no plugin, and is what nnopt-opt gives.
// RUN: mlir-opt %t -o %t.stock
// RUN: nnopt-opt %s --nn-optimize --convert-nn-to-linalg | mlir-opt | diff %t.stock -

// The dialect plugin brings the passes too.
// RUN: %{opt} --pass-pipeline='builtin.module(nn-optimize{force-data-format=NHWC},nn-lower-to-llvm)' \
// RUN:   | FileCheck %s --check-prefix=LLVM

!t = tensor<1x4x8x6xf32>
!w = tensor<4x4x3x3xf32>
!v = tensor<4xf32>

// The batch norm, whose scale is 3 / sqrt(3 + 1), has gone into the filter.
// CHECK-LABEL: func.func @main
// CHECK:         arith.constant dense<7.500000e-01> : tensor<4x4x3x3xf32>
// CHECK:         linalg.conv_2d
// CHECK-NOT:     sqrt
// LLVM:          llvm.call @nnoptRtExecute
func.func @main(%x: !t) -> !t {
  %w = nn.constant dense<0.5> : !w
  %p = nn.constant dense<3.0> : !v
  %0 = nn.conv<NCHW> %x, %w pads = [1, 1, 1, 1] : (!t, !w) -> !t
  %1 = nn.batch_norm<NCHW> %0, %p, %p, %p, %p epsilon = 1.0 : (!t, !v, !v, !v, !v) -> !t
  %2 = nn.relu %1 : (!t) -> !t
  return %2 : !t
}
