// RUN: nnopt-opt %s --convert-nn-to-linalg --allow-unregistered-dialect | FileCheck %s

// CHECK-LABEL: @constants(%arg0: tensor<2xi8>) -> tensor<2xi8>
// CHECK: arith.constant dense<[1, -56]> : tensor<2xi8>
// CHECK: arith.constant dense_resource<bytes> : tensor<2xi8>
// CHECK-COUNT-2: arith.divui
func.func @constants(%a: tensor<2xui8>) -> tensor<2xui8> {
  %b = nn.constant dense<[1, 200]> : tensor<2xui8>
  %c = nn.constant dense_resource<bytes> : tensor<2xui8>
  %0 = nn.div %a, %b : (tensor<2xui8>, tensor<2xui8>) -> tensor<2xui8>
  %1 = nn.div %0, %c : (tensor<2xui8>, tensor<2xui8>) -> tensor<2xui8>
  return %1 : tensor<2xui8>
}

// CHECK-LABEL: @other_dialects(
// CHECK: %[[IN:.*]] = builtin.unrealized_conversion_cast %arg0 : tensor<2xi8> to tensor<2xui8>
// CHECK: %[[OUT:.*]] = "other.op"(%[[IN]]) : (tensor<2xui8>) -> tensor<2xui8>
// CHECK: %[[BACK:.*]] = builtin.unrealized_conversion_cast %[[OUT]] : tensor<2xui8> to tensor<2xi8>
// CHECK: call @constants(%[[BACK]]) : (tensor<2xi8>) -> tensor<2xi8>
func.func @other_dialects(%a: tensor<2xui8>) -> tensor<2xui8> {
  %0 = "other.op"(%a) : (tensor<2xui8>) -> tensor<2xui8>
  %1 = call @constants(%0) : (tensor<2xui8>) -> tensor<2xui8>
  return %1 : tensor<2xui8>
}

{-# dialect_resources: {builtin: {bytes: "0x0100000001C8"}} #-}
