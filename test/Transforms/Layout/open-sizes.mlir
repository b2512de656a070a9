// DEFINE: %{assign} = nnopt-opt %s --mlir-print-local-scope --nn-resolve-sizes
// RUN: %{assign} --nn-layout-assignment='devices=cpu:avx2 target=dnnl' | FileCheck %s
// RUN: %{assign} --nn-layout-assignment='devices=cpu:avx2 target=dnnl force-data-format=nChw8c' \
// RUN:   | not grep dnnl.block

!x = tensor<?x?x?x512xf32>
!w = tensor<512x512x3x3xf32>

// CHECK-LABEL: @tile_follows_the_typical_shape
// CHECK: nn.conv<NHWC> %arg0{{.*}} {dnnl.tile = array<i64: {{[46]}}, {{[46]}}>}
// CHECK: nn.conv<NHWC> %arg1{{.*}} {dnnl.tile = array<i64: 2, 2>}
func.func @tile_follows_the_typical_shape(%x: !x {nn.typical_shape = array<i64: 1, 96, 96, 512>},
                                          %y: !x {nn.typical_shape = array<i64: 1, 7, 7, 512>}) -> (!x, !x) {
  %w = nn.constant dense<0.0> : !w
  %0 = nn.conv<NHWC> %x, %w pads = [1, 1, 1, 1] : (!x, !w) -> !x
  %1 = nn.conv<NHWC> %y, %w pads = [1, 1, 1, 1] : (!x, !w) -> !x
  return %0, %1 : !x, !x
}

!planes = tensor<?x512x?x?xf32>

// The argument's transpose comes after the prologue, and sizes move with their
// dimensions.
// CHECK-LABEL: @sizes_are_permuted
// CHECK-NOT: nn.transpose
// CHECK: %[[H:.*]] = tensor.dim %arg0, %c2
// CHECK-NOT: nn.transpose
// CHECK: %[[TWICE:.*]] = arith.muli %[[H]], %c2
// CHECK: nn.transpose %arg0
// CHECK-NOT: {{cf.assert|nn.transpose}}
// CHECK: nn.resize<floor> %{{.*}} sizes = [-1, %[[TWICE]], -1, -1]
// CHECK-NEXT: nn.conv<NHWC>
func.func @sizes_are_permuted(%x: !planes) -> !planes {
  %c2 = arith.constant 2 : index
  %w = nn.constant dense<0.0> : !w
  %0 = nn.conv<NCHW> %x, %w pads = [1, 1, 1, 1] : (!planes, !w) -> !planes
  %h = tensor.dim %0, %c2 : !planes
  %twice = arith.muli %h, %c2 : index
  %1 = nn.resize<floor> %0 sizes = [-1, -1, %twice, -1] steps = [1, 1, 1, 1] offsets = [0, 0, 0, 0]
    divisors = [1, 1, 2, 1] : !planes
  %2 = nn.conv<NCHW> %1, %w pads = [1, 1, 1, 1] : (!planes, !w) -> !planes
  return %2 : !planes
}
