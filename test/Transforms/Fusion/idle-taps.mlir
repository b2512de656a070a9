// RUN: nnopt-opt %s --nn-fuse | FileCheck %s

!line = tensor<1x1x4xf32>
!filter = tensor<1x1x3xf32>

// CHECK-LABEL: @both_ends
// CHECK: %[[W:.*]] = nn.constant dense<2.0{{.*}}> : tensor<1x1x1xf32>
// CHECK: nn.conv<NCHW> %arg0, %[[W]] {{.*}}pads = [0, 0]
func.func @both_ends(%x: !line) -> !line {
  %w = nn.constant dense<[[[1.0, 2.0, 3.0]]]> : !filter
  %0 = nn.conv<NCHW> %x, %w dilations = [4] pads = [4, 4] : (!line, !filter) -> !line
  return %0 : !line
}

// CHECK-LABEL: @causal
// CHECK: %[[W:.*]] = nn.constant dense<{{\[+}}2.0{{[^,]*}}, 3.0{{.*}}> : tensor<1x1x2xf32>
// CHECK: nn.conv<NCHW> %arg0, %[[W]] {{.*}}pads = [3, 0]
func.func @causal(%x: !line) -> !line {
  %w = nn.constant dense<[[[1.0, 2.0, 3.0]]]> : !filter
  %0 = nn.conv<NCHW> %x, %w dilations = [3] pads = [6, 0] : (!line, !filter) -> !line
  return %0 : !line
}

// The outer taps just reach the image, a weight is infinite, the size is open, the filter is not constant.
// CHECK-LABEL: @refusals
// CHECK: pads = [3, 3]
// CHECK-COUNT-3: pads = [4, 4]
func.func @refusals(%x: !line, %open: tensor<1x1x?xf32>, %given: !filter)
    -> (!line, !line, tensor<1x1x?xf32>, !line) {
  %w = nn.constant dense<[[[1.0, 2.0, 3.0]]]> : !filter
  %infinite = nn.constant dense<[[[0x7F800000, 2.0, 3.0]]]> : !filter
  %0 = nn.conv<NCHW> %x, %w dilations = [3] pads = [3, 3] : (!line, !filter) -> !line
  %1 = nn.conv<NCHW> %x, %infinite dilations = [4] pads = [4, 4] : (!line, !filter) -> !line
  %2 = nn.conv<NCHW> %open, %w dilations = [4] pads = [4, 4] : (tensor<1x1x?xf32>, !filter) -> tensor<1x1x?xf32>
  %3 = nn.conv<NCHW> %x, %given dilations = [4] pads = [4, 4] : (!line, !filter) -> !line
  return %0, %1, %2, %3 : !line, !line, tensor<1x1x?xf32>, !line
}
