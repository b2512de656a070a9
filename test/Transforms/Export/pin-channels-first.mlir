// RUN: nnopt-opt %s --nn-pin-channels-first | FileCheck %s
// RUN: nnopt-opt %s --nn-optimize-for-onnx | FileCheck %s --check-prefix=ALL

// CHECK-LABEL: @channels_last
// CHECK-NEXT: nn.transpose %arg0 by [0, 2, 1]
// CHECK-NEXT: nn.max_pool<NCHW> {{.*}} {nn.assigned}
// CHECK-NEXT: nn.transpose {{.*}} by [0, 2, 1]
// CHECK-NEXT: nn.bias_add<NHWC> %{{.*}}, %arg1 :
!x = tensor<1x8x4xf32>
func.func @channels_last(%x: !x, %b: tensor<4xf32>) -> !x {
  %0 = nn.max_pool<NHWC> %x kernel = [3] pads = [1, 1] : !x
  %1 = nn.bias_add<NHWC> %0, %b : (!x, tensor<4xf32>) -> !x
  return %1 : !x
}

// Unpinned, the pooling would take both transposes in.
// ALL-LABEL: @stays_first
// ALL-NEXT: nn.transpose
// ALL-NEXT: nn.max_pool<NCHW>
// ALL-NEXT: nn.transpose
func.func @stays_first(%x: !x) -> !x {
  %0 = nn.transpose %x by [0, 2, 1] : (!x) -> tensor<1x4x8xf32>
  %1 = nn.max_pool<NCHW> %0 kernel = [3] pads = [1, 1] : tensor<1x4x8xf32>
  %2 = nn.transpose %1 by [0, 2, 1] : (tensor<1x4x8xf32>) -> !x
  return %2 : !x
}
