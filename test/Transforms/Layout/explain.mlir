// RUN: nnopt-opt %s --nn-layout-assignment='devices=gpu:sm_70 explain' --verify-diagnostics -o %t
// RUN: sed /expected-/d %s | nnopt-opt --nn-layout-assignment=devices=gpu:sm_70 2>&1 | FileCheck %s --check-prefix=QUIET
// RUN: nnopt-opt %s --nn-optimize='devices=gpu:sm_70 explain' -o %t 2>&1 | FileCheck %s

// QUIET-NOT: remark
// CHECK-COUNT-2: remark: a transpose of

!x = tensor<2x3x8x6xf16>
!y = tensor<2x4x6x4xf16>

// expected-remark@+3 {{layout cost, in bytes transposed: 960}}
// expected-remark@+2 {{data formats changed: 1}}
// expected-remark@+1 {{transposes added: 2}}
module {
  // expected-remark@+1 {{a transpose of 'tensor<2x3x8x6xf16>' (576 bytes) stays between argument 0 and nn.conv at line 18 (NHWC)}}
  func.func @f(%x: !x, %w: tensor<4x3x3x3xf16>) -> !y {
    // The remarks look past the ReLU, which forces nothing.
    %0 = nn.conv<NCHW> %x, %w : (!x, tensor<4x3x3x3xf16>) -> !y
    // expected-remark@+1 {{a transpose of 'tensor<2x6x4x4xf16>' (384 bytes) stays between nn.conv at line 18 (NHWC) and the result}}
    %1 = nn.relu %0 : (!y) -> !y
    return %1 : !y
  }
}
