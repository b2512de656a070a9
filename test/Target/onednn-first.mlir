// A native kernel must be 5% faster than oneDNN's, with what it saves its
// neighbours. The tuning files fix the times.

// RUN: split-file %s %t
// DEFINE: %{assign} = nnopt-opt %t/model.mlir --nn-layout-assignment
// DEFINE: %{options} = devices=cpu:generic target=dnnl
// RUN: %{assign}="%{options} tuning=%t/ahead.json" | FileCheck %s --check-prefixes=CHECK,NATIVE,FUSED
// RUN: %{assign}="%{options} tuning=%t/tie.json" | FileCheck %s --check-prefixes=CHECK,ONEDNN,FUSED
// RUN: %{assign}="%{options} tuning=%t/ahead.json kernels=onednn" | FileCheck %s --implicit-check-not=dnnl.tile
// RUN: %{assign}="%{options} tuning=%t/tie.json onednn-first=false" | FileCheck %s --check-prefixes=CHECK,NATIVE,FUSED
// RUN: not %{assign}="kernels=ours" 2>&1 | FileCheck %s --check-prefix=ERROR

// CHECK-LABEL: @alone
// NATIVE: nn.conv<NHWC> {{.*}}dnnl.tile = array<i64: 1, 1>
// ONEDNN-NOT: dnnl.tile
// CHECK-LABEL: @after_relu
// FUSED: nn.conv<NHWC> {{.*}}dnnl.tile = array<i64: 1, 1>
// CHECK-LABEL: @before_concat
// FUSED: nn.conv<NHWC> {{.*}}dnnl.tile = array<i64: 1, 1>
// ERROR: unknown kernels 'ours'; expected auto or onednn

//--- model.mlir
!image = tensor<1x56x56x64xf32>
!filter = tensor<64x64x1x1xf32>

func.func @alone(%x: !image) -> !image {
  %w = nn.constant dense<0.5> : !filter
  %y = nn.conv<NHWC> %x, %w : (!image, !filter) -> !image
  return %y : !image
}

func.func @after_relu(%x: !image) -> !image {
  %w = nn.constant dense<0.5> : !filter
  %r = nn.relu %x : !image
  %y = nn.conv<NHWC> %r, %w : (!image, !filter) -> !image
  return %y : !image
}

func.func @before_concat(%x: !image) -> tensor<1x56x56x128xf32> {
  %w = nn.constant dense<0.5> : !filter
  %y = nn.conv<NHWC> %x, %w : (!image, !filter) -> !image
  %z = "nn.concat"(%x, %y) {axis = 3} : (!image, !image) -> tensor<1x56x56x128xf32>
  return %z : tensor<1x56x56x128xf32>
}

//--- ahead.json
{"version": 1, "cpu": "any", "threads": 1, "microseconds": {
  "f32 1x64x56x56 * 64x64x1x1 strides=1,1 dilations=1,1 pads=0,0,0,0":
    {"NCHW": 900, "NHWC": 212, "direct": 200}}}

//--- tie.json
{"version": 1, "cpu": "any", "threads": 1, "microseconds": {
  "f32 1x64x56x56 * 64x64x1x1 strides=1,1 dilations=1,1 pads=0,0,0,0":
    {"NCHW": 900, "NHWC": 208, "direct": 200}}}
