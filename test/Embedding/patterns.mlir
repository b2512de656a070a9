// RUN: nnopt-patterns-test %s simplify | FileCheck %s
// RUN: nnopt-patterns-test %s lower | FileCheck %s --check-prefix=LINALG --implicit-check-not=nn.

!t = tensor<?x4xf32>
!image = tensor<1x1x3x3xf32>
!one = tensor<1x1x1x1xf32>

// CHECK-LABEL: @identity
// CHECK-NEXT:    return %arg0
func.func @identity(%x: !t) -> !t {
  %0 = nn.identity %x : (!t) -> !t
  return %0 : !t
}

// CHECK-LABEL: @raise
// CHECK-NEXT:    nn.silu %arg0
// CHECK-NEXT:    return
func.func @raise(%x: !t) -> !t {
  %0 = nn.sigmoid %x : (!t) -> !t
  %1 = nn.mul %x, %0 : (!t, !t) -> !t
  return %1 : !t
}

// CHECK-LABEL: @fold
// CHECK-NEXT:    %[[FILTER:.*]] = nn.constant dense<1.200000e+01>
// CHECK-NEXT:    nn.conv<NCHW> %arg0, %[[FILTER]]
// CHECK-NEXT:    return
// LINALG-LABEL: @fold
// LINALG:         linalg.conv_2d_nchw_fchw
func.func @fold(%x: !image) -> !image {
  %three = nn.constant dense<3.0> : !one
  %two = nn.constant dense<2.0> : !one
  %four = nn.mul %two, %two : (!one, !one) -> !one
  %0 = nn.conv<NCHW> %x, %three : (!image, !one) -> !image
  %1 = nn.mul %0, %four : (!image, !one) -> !image
  return %1 : !image
}

// LINALG-LABEL: @unsigned(%arg0: tensor<4xi8>,
// LINALG:         arith.maxui
func.func @unsigned(%x: tensor<4xui8>, %y: tensor<4xui8>) -> tensor<4xui8> {
  %0 = nn.max %x, %y : (tensor<4xui8>, tensor<4xui8>) -> tensor<4xui8>
  return %0 : tensor<4xui8>
}
