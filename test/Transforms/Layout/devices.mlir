// RUN: nnopt-opt %s --split-input-file --nn-layout-assignment | FileCheck %s --check-prefixes=CHECK,LISTED
// RUN: nnopt-opt %s --split-input-file --nn-layout-assignment=devices=gpu:sm_60 | FileCheck %s --check-prefixes=CHECK,SM60
// RUN: nnopt-opt %s --split-input-file --nn-optimize=devices=gpu:sm_60 | FileCheck %s --check-prefixes=CHECK,SM60
// RUN: nnopt-opt %s --split-input-file --nn-layout-assignment='devices=cpu:avx2 strategy=per-op' | FileCheck %s --check-prefixes=CHECK,CPU
// RUN: nnopt-opt %s --split-input-file --nn-layout-assignment=force-data-format=NHWC | FileCheck %s --check-prefixes=CHECK,FORCED
// RUN: nnopt-opt %s --split-input-file --pass-pipeline='builtin.module(func.func(nn-layout-assignment))' | FileCheck %s --check-prefixes=CHECK,LISTED
// RUN: nnopt-opt %s --split-input-file --nn-layout-assignment=devices=cuda:1:sm_60 | FileCheck %s --check-prefixes=CHECK,SM60
// RUN: nnopt-opt %s --split-input-file --nn-layout-assignment=devices=cpu,gpu:sm_90 -o %t
// RUN: nnopt-opt %s --split-input-file --nn-layout-assignment=devices=/cpu:0,GPU:sm_90a | diff %t -
// RUN: nnopt-opt %s --split-input-file --nn-layout-assignment=devices=gpu -o %t
// RUN: nnopt-opt %s --split-input-file --nn-layout-assignment=devices=gpu:0,cuda,/job:a/device:GPU:1 | diff %t -

!first = tensor<2x3x8x6xf16>
!last = tensor<2x8x6x3xf16>
!p = tensor<3xf32>

module attributes {nn.devices = ["cpu:avx2", "gpu:sm_70"]} {
  // CHECK-LABEL: @channels_first
  // LISTED:        nn.batch_norm<NHWC>
  // SM60-NEXT:     nn.batch_norm<NCHW>
  // CPU-NEXT:      nn.batch_norm<NCHW>
  // FORCED:        nn.batch_norm<NHWC>
  func.func @channels_first(%x: !first, %p: !p) -> (!first, !p) {
    %0:5 = nn.batch_norm<NCHW> %x, %p, %p, %p, %p epsilon = 0.1 mode = <training>
      : (!first, !p, !p, !p, !p) -> (!first, !p, !p, !p, !p)
    return %0#0, %0#1 : !first, !p
  }

  // CHECK-LABEL: @channels_last
  // LISTED-NEXT:   nn.batch_norm_grad<NHWC>
  // SM60:          nn.batch_norm_grad<NCHW>
  // CPU-NEXT:      nn.batch_norm_grad<NHWC>
  // FORCED-NEXT:   nn.batch_norm_grad<NHWC>
  func.func @channels_last(%x: !last, %p: !p) -> !last {
    %0:3 = nn.batch_norm_grad<NHWC> %x, %x, %p, %p, %p epsilon = 0.1
      : (!last, !last, !p, !p, !p) -> (!last, !p, !p)
    return %0#0 : !last
  }

  // CHECK-LABEL: @pinned_to_the_cpu
  // LISTED-NEXT:   nn.batch_norm_grad<NCHW>
  // FORCED:        nn.batch_norm_grad<NHWC> {{.*}}device = "cpu"
  func.func @pinned_to_the_cpu(%x: !first, %p: !p) -> !first {
    %0:3 = nn.batch_norm_grad<NCHW> %x, %x, %p, %p, %p epsilon = 0.1 {device = "cpu"}
      : (!first, !first, !p, !p, !p) -> (!first, !p, !p)
    return %0#0 : !first
  }

  // CHECK-LABEL: @pinned_to_the_listed_gpus
  // LISTED:        nn.batch_norm_grad<NHWC> {{.*}}device = "gpu"
  // SM60-NEXT:     nn.batch_norm_grad<NCHW>
  // CPU-NEXT:      nn.batch_norm_grad<NCHW>
  func.func @pinned_to_the_listed_gpus(%x: !first, %p: !p) -> !first {
    %0:3 = nn.batch_norm_grad<NCHW> %x, %x, %p, %p, %p epsilon = 0.1 {device = "gpu"}
      : (!first, !first, !p, !p, !p) -> (!first, !p, !p)
    return %0#0 : !first
  }
}

// -----

!first = tensor<2x3x8x6xf16>
!p = tensor<3xf32>

// Only the op that is sure to have tensor cores moves.
module attributes {nn.devices = ["gpu:sm_60", "gpu:sm_90"]} {
  // CHECK-LABEL: @pinned_to_one_gpu
  // LISTED:        nn.batch_norm_grad<NCHW>
  // LISTED:        nn.batch_norm_grad<NHWC> {{.*}}device = "gpu:sm_90"
  func.func @pinned_to_one_gpu(%x: !first, %p: !p) -> !first {
    %0:3 = nn.batch_norm_grad<NCHW> %x, %x, %p, %p, %p epsilon = 0.1
      : (!first, !first, !p, !p, !p) -> (!first, !p, !p)
    %1:3 = nn.batch_norm_grad<NCHW> %0#0, %x, %p, %p, %p epsilon = 0.1 {device = "gpu:sm_90"}
      : (!first, !first, !p, !p, !p) -> (!first, !p, !p)
    return %1#0 : !first
  }
}

// -----

!x = tensor<1x56x56x64xf32>
!w = tensor<64x64x3x3xf32>

// A GPU wants this convolution in NCHW, where a CPU's kernel is much slower.
module attributes {nn.devices = ["cpu:avx2", "gpu:sm_70"]} {
  // CHECK-LABEL: @conv
  // LISTED:        nn.conv<NCHW>
  // CPU-NEXT:      nn.conv<NHWC>
  func.func @conv(%x: !x, %w: !w) -> !x {
    %0 = nn.conv<NHWC> %x, %w pads = [1, 1, 1, 1] : (!x, !w) -> !x
    return %0 : !x
  }

  // CHECK-LABEL: @conv_on_the_cpu
  // LISTED-NEXT:   nn.conv<NHWC>
  func.func @conv_on_the_cpu(%x: !x, %w: !w) -> !x {
    %0 = nn.conv<NHWC> %x, %w pads = [1, 1, 1, 1] {device = "cpu"} : (!x, !w) -> !x
    return %0 : !x
  }
}
