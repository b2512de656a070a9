// RUN: nnopt-opt %s --nn-infer-shapes --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @chain
// CHECK-SAME: -> tensor<2x12xf32>
// CHECK-NEXT: nn.relu {{.*}} : tensor<2x3x4xf32>
// CHECK-NEXT: nn.reshape {{.*}} -> tensor<2x12xf32>
// CHECK-NEXT: return
func.func @chain(%x: tensor<2x3x4xf32>) -> tensor<?x?xf32> {
  %0 = nn.relu %x : (tensor<2x3x4xf32>) -> tensor<?x?x?xf32>
  %1 = nn.reshape %0 to [d0, -1] : (tensor<?x?x?xf32>) -> tensor<?x?xf32>
  return %1 : tensor<?x?xf32>
}

// CHECK-LABEL: @joins_with_the_declared_type
// CHECK-SAME: -> tensor<2x3xf32>
func.func @joins_with_the_declared_type(%x: tensor<2x?xf32>) -> tensor<?x3xf32> {
  %0 = nn.relu %x : (tensor<2x?xf32>) -> tensor<?x3xf32>
  return %0 : tensor<?x3xf32>
}

// CHECK-LABEL: @looks_through_casts
// CHECK-SAME: -> tensor<2xf32>
// CHECK-NEXT: nn.relu %arg0
func.func @looks_through_casts(%x: tensor<2xf32>) -> tensor<?xf32> {
  %0 = tensor.cast %x : tensor<2xf32> to tensor<?xf32>
  %1 = nn.relu %0 : (tensor<?xf32>) -> tensor<?xf32>
  return %1 : tensor<?xf32>
}

// CHECK-LABEL: @callee
// CHECK-SAME: -> tensor<?xf32>
// CHECK-NEXT: %[[Y:.*]] = nn.relu {{.*}} : tensor<2xf32>
// CHECK-NEXT: %[[CAST:.*]] = tensor.cast %[[Y]]
// CHECK-NEXT: return %[[CAST]]
func.func @callee(%x: tensor<2xf32>, %unused: tensor<?xf32>) -> tensor<?xf32> {
  %0 = nn.relu %x : (tensor<2xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: @foreign_user
// CHECK-SAME: -> (tensor<?xf32>, tensor<2xf32>)
// CHECK-NEXT: %[[Y:.*]] = nn.relu
// CHECK-NEXT: %[[CAST:.*]] = tensor.cast %[[Y]]
// CHECK-NEXT: %[[Z:.*]] = call @callee(%arg0, %[[CAST]])
// CHECK-NEXT: return %[[Z]], %[[Y]]
func.func @foreign_user(%x: tensor<2xf32>) -> (tensor<?xf32>, tensor<?xf32>) {
  %0 = nn.relu %x : (tensor<2xf32>) -> tensor<?xf32>
  %1 = call @callee(%x, %0) : (tensor<2xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %1, %0 : tensor<?xf32>, tensor<?xf32>
}

// -----

func.func @contradicts_a_result(%x: tensor<2xf32>) -> tensor<3xf32> {
  %0 = nn.relu %x : (tensor<2xf32>) -> tensor<?xf32>
  // expected-error @below {{is declared to return 'tensor<3xf32>', but its operands give 'tensor<2xf32>'}}
  %1 = nn.relu %0 : (tensor<?xf32>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}

// -----

func.func @contradicts_an_operand(%x: tensor<2xf32>, %y: tensor<3xf32>) -> tensor<3xf32> {
  %0 = nn.relu %x : (tensor<2xf32>) -> tensor<?xf32>
  // expected-error @below {{cannot broadcast the shapes [2] and [3]}}
  %1 = nn.add %0, %y : (tensor<?xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}
