// RUN: nnopt-opt %s --nn-assume-sizes | FileCheck %s

// The scores are assumed not to be repeated. The mask still may be.
// CHECK-LABEL: @masked_scores
// CHECK: cf.assert {{.*}} {nn.assumption}
// CHECK-NOT: nn.assumption
// CHECK: %[[SCORES:.*]] = nn.matmul
// CHECK: %[[MASK:.*]] = nn.broadcast %arg2
// CHECK: nn.add %[[SCORES]], %[[MASK]]
func.func @masked_scores(%x: tensor<?x8xf32>, %w: tensor<8x4xf32>,
                         %mask: tensor<?x4xf32>) -> tensor<?x4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = tensor.dim %x, %c0 : tensor<?x8xf32>
  %m = tensor.dim %mask, %c0 : tensor<?x4xf32>
  %one = arith.cmpi eq, %n, %c1 : index
  %rows = arith.select %one, %m, %n : index
  %0 = nn.matmul %x, %w : (tensor<?x8xf32>, tensor<8x4xf32>) -> tensor<?x4xf32>
  %1 = nn.broadcast %0 to [%rows, 4] : tensor<?x4xf32>
  %2 = nn.broadcast %mask to [%rows, 4] : tensor<?x4xf32>
  %3 = nn.add %1, %2 : tensor<?x4xf32>
  return %3 : tensor<?x4xf32>
}

// CHECK-LABEL: @outer_product_is_no_layer
// CHECK-NOT: nn.assumption
// CHECK: nn.broadcast
func.func @outer_product_is_no_layer(%x: tensor<?x1xf32>, %w: tensor<1x4xf32>) -> tensor<5x4xf32> {
  %0 = nn.matmul %x, %w : (tensor<?x1xf32>, tensor<1x4xf32>) -> tensor<?x4xf32>
  %1 = nn.broadcast %0 to [5, 4] : (tensor<?x4xf32>) -> tensor<5x4xf32>
  return %1 : tensor<5x4xf32>
}

// CHECK-LABEL: @static_one_is_repeated
// CHECK-NOT: nn.assumption
// CHECK: nn.broadcast
func.func @static_one_is_repeated(%x: tensor<?x1x8xf32>, %w: tensor<8x4xf32>) -> tensor<?x5x4xf32> {
  %0 = nn.matmul %x, %w : (tensor<?x1x8xf32>, tensor<8x4xf32>) -> tensor<?x1x4xf32>
  %1 = nn.broadcast %0 to [-1, 5, 4] : (tensor<?x1x4xf32>) -> tensor<?x5x4xf32>
  return %1 : tensor<?x5x4xf32>
}

!cache = tensor<?x4xf32>

// One check then serves both layers, and it is still an error to fail it.
// CHECK-LABEL: @caches_have_one_length
// CHECK: cf.assert {{.*}} {nn.assumption}
// CHECK: cf.assert %{{.*}}, "first is too long"{{$}}
// CHECK-NOT: cf.assert
// CHECK: return
func.func @caches_have_one_length(%a: !cache, %b: !cache, %new: !cache) -> (!cache, !cache) {
  %c0 = arith.constant 0 : index
  %limit = arith.constant 1024 : index
  %m = tensor.dim %a, %c0 : !cache
  %n = tensor.dim %b, %c0 : !cache
  %0 = arith.cmpi sle, %m, %limit : index
  cf.assert %0, "first is too long"
  %1 = arith.cmpi sle, %n, %limit : index
  cf.assert %1, "second is too long"
  %2 = nn.concat %a, %new axis = 0 : !cache
  %3 = nn.concat %b, %new axis = 0 : !cache
  return %2, %3 : !cache, !cache
}

// CHECK-LABEL: @joined_inputs_are_no_caches
// CHECK-NOT: nn.assumption
// CHECK: return
func.func @joined_inputs_are_no_caches(%a: !cache, %b: !cache, %new: !cache) -> (!cache, !cache) {
  %0 = nn.concat %a, %new axis = 0 : !cache
  %1 = nn.concat %b, %new axis = 0 : !cache
  %2 = nn.relu %1 : !cache
  return %0, %2 : !cache, !cache
}

// CHECK-LABEL: @caches_must_differ
// CHECK-NOT: nn.assumption
// CHECK: cf.assert %{{.*}}"{{$}}
// CHECK-NOT: nn.assumption
// CHECK: return
func.func @caches_must_differ(%a: !cache, %b: !cache, %new: tensor<1x4xf32>) -> (!cache, !cache, !cache) {
  %0 = nn.concat %a, %new axis = 0 : (!cache, tensor<1x4xf32>) -> !cache
  %1 = nn.concat %b, %new axis = 0 : (!cache, tensor<1x4xf32>) -> !cache
  %2 = nn.add %0, %b : !cache
  return %0, %1, %2 : !cache, !cache, !cache
}

// CHECK-LABEL: @likely_choice
// CHECK: cf.assert {{.*}} {nn.assumption}
// CHECK: %[[HOLDS:.*]] = tensor.extract %arg0[]
// CHECK: cf.assert %[[HOLDS]], {{.*}} {nn.assumption}
// CHECK-NEXT: return %arg1
func.func @likely_choice(%holds: tensor<i1>, %x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %y, %c0 : tensor<?xf32>
  %0 = nn.slice %x starts = [0] sizes = [%n] steps = [1] : tensor<?xf32>
  %1 = nn.relu %y : tensor<?xf32>
  %2 = nn.select %holds, %0, %1 {nn.likely} : (tensor<i1>, tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
  return %2 : tensor<?xf32>
}

// The first is not marked, the second chooses by element, and the third is always cut.
// CHECK-LABEL: @choices_that_stay
// CHECK-NOT: nn.assumption
// CHECK-COUNT-3: nn.select
func.func @choices_that_stay(%holds: tensor<i1>, %each: tensor<2xi1>, %x: tensor<2xf32>, %long: tensor<3xf32>)
    -> (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) {
  %cut = nn.slice %long starts = [0] sizes = [2] steps = [1] : (tensor<3xf32>) -> tensor<2xf32>
  %y = nn.relu %x : tensor<2xf32>
  %0 = nn.select %holds, %x, %y : (tensor<i1>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %1 = nn.select %each, %x, %y {nn.likely} : (tensor<2xi1>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %2 = nn.select %holds, %cut, %y {nn.likely} : (tensor<i1>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %0, %1, %2 : tensor<2xf32>, tensor<2xf32>, tensor<2xf32>
}
