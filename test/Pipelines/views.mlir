// Reshapes and contiguous slices copy nothing: each function has only the layers that compute.
// RUN: nnopt-opt %s --nn-lower-to-llvm --split-input-file | FileCheck %s --implicit-check-not=linalg.copy
// RUN: nnopt-opt %s --nn-lower-to-llvm=fuse-elementwise=false --split-input-file | FileCheck %s --implicit-check-not=linalg.copy

// CHECK-LABEL:   llvm.func @around_a_loop(
// CHECK-COUNT-1:   llvm.call @nnoptRtEndLayer
// CHECK-NOT:       llvm.call @nnoptRtEndLayer
func.func @around_a_loop(%x: tensor<8x6xi32>) -> tensor<2x12xi32> {
  %0 = nn.slice %x starts = [2, 0] sizes = [4, 6] steps = [1, 1] : (tensor<8x6xi32>) -> tensor<4x6xi32>
  %1 = nn.reshape %0 to [3, 8] : (tensor<4x6xi32>) -> tensor<3x8xi32>
  %2 = nn.neg %1 : (tensor<3x8xi32>) -> tensor<3x8xi32>
  %3 = nn.reshape %2 to [2, 12] : (tensor<3x8xi32>) -> tensor<2x12xi32>
  return %3 : tensor<2x12xi32>
}

// -----

// CHECK-LABEL:   llvm.func @around_kernels(
// CHECK-COUNT-2:   llvm.call @nnoptRtEndLayer
// CHECK-NOT:       llvm.call @nnoptRtEndLayer
func.func @around_kernels(%x: tensor<8x6xf32>, %w: tensor<6x6xf32>, %v: tensor<8x4xf32>) -> tensor<12xf32> {
  %0 = nn.matmul %x, %w : (tensor<8x6xf32>, tensor<6x6xf32>) -> tensor<8x6xf32>
  %1 = nn.slice %0 starts = [2, 0] sizes = [4, 6] steps = [1, 1] : (tensor<8x6xf32>) -> tensor<4x6xf32>
  %2 = nn.reshape %1 to [3, 8] : (tensor<4x6xf32>) -> tensor<3x8xf32>
  %3 = nn.matmul %2, %v : (tensor<3x8xf32>, tensor<8x4xf32>) -> tensor<3x4xf32>
  %4 = nn.reshape %3 to [12] : (tensor<3x4xf32>) -> tensor<12xf32>
  return %4 : tensor<12xf32>
}
