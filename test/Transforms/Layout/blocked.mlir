// DEFINE: %{blocked} = FileCheck %s --check-prefixes=CHECK,BLOCKED --implicit-check-not=dnnl.block
// DEFINE: %{plain} = FileCheck %s --implicit-check-not=dnnl.block

// RUN: nnopt-opt %s --nn-layout-assignment='target=dnnl devices=cpu:avx2' | %{blocked} -DBLOCK=8
// RUN: nnopt-opt %s --nn-layout-assignment='target=dnnl devices=cpu:avx512' | %{blocked} -DBLOCK=16
// RUN: nnopt-opt %s --nn-layout-assignment='target=dnnl devices=cpu:avx512,cpu:avx2' | %{blocked} -DBLOCK=8
// RUN: nnopt-opt %s --nn-layout-assignment='target=dnnl devices=cpu:avx2 force-data-format=nChw16c' | %{blocked} -DBLOCK=16
// RUN: nnopt-opt %s --nn-layout-assignment='target=dnnl devices=cpu:avx2' --nn-move-transposes | %{blocked} -DBLOCK=8

// RUN: nnopt-opt %s --nn-layout-assignment='devices=cpu:avx2' | %{plain}
// RUN: nnopt-opt %s --nn-layout-assignment='devices=cpu:avx512 target=generic' | %{plain}
// RUN: nnopt-opt %s --nn-layout-assignment='target=dnnl devices=cpu:generic' | %{plain}
// RUN: nnopt-opt %s --nn-layout-assignment='target=dnnl devices=cpu:avx2,gpu:sm_70' | %{plain}
// RUN: nnopt-opt %s --nn-layout-assignment='target=dnnl devices=cpu:avx2 force-data-format=NCHW' | %{plain}
// RUN: nnopt-opt %s --nn-layout-assignment='target=dnnl devices=cpu:avx2 force-data-format=NHWC' | %{plain}

// Assigning again forgets the earlier blocks.
// RUN: nnopt-opt %s --nn-layout-assignment='target=dnnl devices=cpu:avx2' --nn-layout-assignment=devices=cpu:avx2 | %{plain}

!x = tensor<1x64x28x28xf32>
!depthwise = tensor<64x1x3x3xf32>
!pointwise = tensor<64x64x1x1xf32>

// Separable convolutions are where blocks gain most. The types stay NCHW.
// CHECK-LABEL: @separable
// BLOCKED-NEXT:  nn.conv<NCHW> {{.*}} {dnnl.block = [[BLOCK]] : i64} {{.*}} -> tensor<1x64x28x28xf32>
// BLOCKED-NEXT:  nn.relu {{.*}} {dnnl.block = [[BLOCK]] : i64}
// BLOCKED-NEXT:  nn.conv<NCHW> {{.*}} {dnnl.block = [[BLOCK]] : i64}
// BLOCKED-NEXT:  nn.add {{.*}} {dnnl.block = [[BLOCK]] : i64}
// BLOCKED-NEXT:  nn.conv<NCHW> {{.*}} {dnnl.block = [[BLOCK]] : i64}
// BLOCKED-NEXT:  return
func.func @separable(%x: !x, %d: !depthwise, %p: !pointwise) -> !x {
  %0 = nn.conv<NCHW> %x, %d pads = [1, 1, 1, 1] groups = 64 : (!x, !depthwise) -> !x
  %1 = nn.relu %0 : (!x) -> !x
  %2 = nn.conv<NCHW> %1, %p : (!x, !pointwise) -> !x
  %3 = nn.add %2, %0 : (!x, !x) -> !x
  %4 = nn.conv<NCHW> %3, %d pads = [1, 1, 1, 1] groups = 64 : (!x, !depthwise) -> !x
  return %4 : !x
}

// A block would hold channels of several groups.
// CHECK-LABEL: @narrow_groups
func.func @narrow_groups(%x: !x, %w: tensor<64x4x3x3xf32>) -> !x {
  %0 = nn.conv<NCHW> %x, %w pads = [1, 1, 1, 1] groups = 16 : (!x, tensor<64x4x3x3xf32>) -> !x
  return %0 : !x
}

!dynamic = tensor<?x64x28x28xf32>

// oneDNN is given only static shapes.
// CHECK-LABEL: @dynamic
func.func @dynamic(%x: !dynamic, %d: !depthwise) -> !dynamic {
  %0 = nn.conv<NCHW> %x, %d pads = [1, 1, 1, 1] groups = 64 : (!dynamic, !depthwise) -> !dynamic
  return %0 : !dynamic
}
