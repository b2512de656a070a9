// DEFINE: %{assign} = nnopt-opt %s --mlir-print-local-scope
// RUN: %{assign} --nn-layout-assignment='devices=cpu:avx2 target=dnnl' | FileCheck %s
// RUN: %{assign} --nn-layout-assignment='devices=cpu:avx2 target=dnnl strict-math' \
// RUN:   | FileCheck %s --check-prefix=STRICT --implicit-check-not='array<i64: {{[2-9]}}'
// RUN: %{assign} --nn-layout-assignment='devices=cpu:avx2 target=dnnl native-kernels=false' \
// RUN:   | not grep dnnl.tile
// RUN: %{assign} --nn-layout-assignment='devices=cpu:avx2' | not grep dnnl.tile
// RUN: %{assign} --nn-layout-assignment='devices=gpu:sm_70 target=dnnl' | not grep dnnl.tile

// STRICT: dnnl.tile = array<i64: 1, 1>

!large = tensor<1x56x56x128xf32>
!small = tensor<1x7x7x512xf32>
!w = tensor<128x128x3x3xf32>

// Large tiles save the most arithmetic, but have the most weights to fetch.
// CHECK-LABEL: @tile_follows_the_map
// CHECK:         nn.conv<NHWC> %arg0{{.*}} {dnnl.tile = array<i64: {{[46]}}, {{[46]}}>}
// CHECK:         nn.conv<NHWC> %arg1{{.*}} {dnnl.tile = array<i64: 2, 2>}
func.func @tile_follows_the_map(%x: !large, %y: !small) -> (!large, !small) {
  %w = nn.constant dense<0.0> : !w
  %v = nn.constant dense<0.0> : tensor<512x512x3x3xf32>
  %0 = nn.conv<NHWC> %x, %w pads = [1, 1, 1, 1] : (!large, !w) -> !large
  %1 = nn.conv<NHWC> %y, %v pads = [1, 1, 1, 1] : (!small, tensor<512x512x3x3xf32>) -> !small
  return %0, %1 : !large, !small
}

// CHECK-LABEL: @one_dimension
// CHECK:         dnnl.tile = array<i64: 1, 4>
func.func @one_dimension(%x: !large) -> !large {
  %w = nn.constant dense<0.0> : tensor<128x128x1x7xf32>
  %0 = nn.conv<NHWC> %x, %w pads = [0, 3, 0, 3] : (!large, tensor<128x128x1x7xf32>) -> !large
  return %0 : !large
}

// CHECK-LABEL: @no_winograd_with_a_stride
// CHECK: dnnl.tile = array<i64: 1, 1>
func.func @no_winograd_with_a_stride(%x: !large) -> tensor<1x27x27x128xf32> {
  %w = nn.constant dense<0.0> : !w
  %0 = nn.conv<NHWC> %x, %w strides = [2, 2] : (!large, !w) -> tensor<1x27x27x128xf32>
  return %0 : tensor<1x27x27x128xf32>
}

// A large dilation leaves most of each tile outside the image.
// CHECK-LABEL: @dilations
// CHECK: dilations = [2, 2] {{.*}}dnnl.tile = array<i64: {{[46], [46]}}>
// CHECK: dilations = [50, 50]
// CHECK-NOT: array<i64: {{[246]}}
func.func @dilations(%x: !large) -> !large {
  %w = nn.constant dense<0.0> : !w
  %0 = nn.conv<NHWC> %x, %w dilations = [2, 2] pads = [2, 2, 2, 2] : (!large, !w) -> !large
  %1 = nn.conv<NHWC> %0, %w dilations = [50, 50] pads = [50, 50, 50, 50] : (!large, !w) -> !large
  return %1 : !large
}

// CHECK-LABEL: @no_winograd_under_a_local_bound
// CHECK-COUNT-3: dnnl.tile = array<i64: 1, 1>
func.func @no_winograd_under_a_local_bound(%x: !large) -> !large {
  %positive = nn.constant dense<1.0> : !w
  %negative = nn.constant dense<-1.0> : !w
  %zero = nn.constant dense<0.0> : !w
  %0 = nn.conv<NHWC> %x, %positive pads = [1, 1, 1, 1] : (!large, !w) -> !large
  %1 = nn.conv<NHWC> %0, %negative pads = [1, 1, 1, 1] : (!large, !w) -> !large
  %2 = nn.conv<NHWC> %1, %zero pads = [1, 1, 1, 1] {nn.local_bound} : (!large, !w) -> !large
  return %2 : !large
}

// CHECK-LABEL: @left_to_onednn
// CHECK-NOT:     dnnl.tile
func.func @left_to_onednn(%x: !large, %given: !w) -> (!large, !large) {
  %w = nn.constant dense<1.0> : !w
  %0 = nn.conv<NHWC> %x, %given pads = [1, 1, 1, 1] : (!large, !w) -> !large
  %1 = nn.fused_conv<NHWC> %x, %w then [sub(%x)] pads = [1, 1, 1, 1] : (!large, !w, !large) -> !large
  return %0, %1 : !large, !large
}
