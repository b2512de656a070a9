// RUN: nnopt-opt %s --nn-resolve-sizes --nn-fuse | FileCheck %s

!q = tensor<?x6x?x4xf32>
!cache = tensor<?x2x?x4xf32>
!single = tensor<?x2x1x?x4xf32>
!groups = tensor<?x2x3x?x4xf32>
!mask = tensor<?x1x?x?xf32>
!joined = tensor<?x?x6x4xf32>

// CHECK-LABEL: @grouped_queries
// CHECK: %[[PRESENT:.*]] = nn.concat %arg1, %arg2 axis = 2
// CHECK-NEXT: %[[K:.*]] = nn.reshape %[[PRESENT]]
// CHECK-NEXT: %[[Q:.*]] = nn.reshape %arg0 {{.*}} -> tensor<?x2x3x?x4xf32>
// CHECK-NEXT: %[[MASK:.*]] = nn.reshape %arg3 {{.*}} -> tensor<?x1x1x?x?xf32>
// CHECK-NEXT: %[[Y:.*]] = nn.attention %[[Q]], %[[K]], %[[K]] mask(%[[MASK]])
// CHECK-NEXT: nn.transpose %[[Y]] by [0, 3, 1, 2, 4]
// CHECK-NEXT: nn.reshape
// CHECK-NEXT: return %{{.*}}, %[[PRESENT]]
func.func @grouped_queries(%q: !q, %past: !cache, %new: !cache, %mask: !mask) -> (!joined, !cache) {
  %present = nn.concat %past, %new axis = 2 : (!cache, !cache) -> !cache
  %0 = nn.reshape %present to [d0, 2, 1, d2, 4] : (!cache) -> !single
  %1 = nn.broadcast %0 to [-1, 2, 3, -1, 4] : (!single) -> !groups
  %2 = nn.reshape %1 to [d0, 6, d3, 4] : (!groups) -> !q
  %3 = nn.attention %q, %2, %2 mask(%mask) scale = 0.5 : (!q, !q, !q, !mask) -> !q
  %4 = nn.transpose %3 by [0, 2, 1, 3] : (!q) -> !joined
  return %4, %present : !joined, !cache
}

// All the heads come in turn, and then all of them again.
// CHECK-LABEL: @tiled_heads
// CHECK: nn.broadcast
// CHECK: nn.attention %arg0
func.func @tiled_heads(%q: !q, %k: tensor<?x1x2x?x4xf32>) -> !q {
  %0 = nn.broadcast %k to [-1, 3, 2, -1, 4] : (tensor<?x1x2x?x4xf32>) -> tensor<?x3x2x?x4xf32>
  %1 = nn.reshape %0 to [d0, 6, d3, 4] : (tensor<?x3x2x?x4xf32>) -> !q
  %2 = nn.attention %q, %1, %1 scale = 0.5 : !q
  return %2 : !q
}

// CHECK-LABEL: @batch_and_keys_swapped
// CHECK: nn.broadcast
// CHECK: nn.attention %arg0
func.func @batch_and_keys_swapped(%q: !q, %k: !single) -> !q {
  %0 = nn.broadcast %k to [-1, 2, 3, -1, 4] : (!single) -> !groups
  %1 = nn.reshape %0 to [d3, 6, d0, 4] : (!groups) -> !q
  %2 = nn.attention %q, %1, %1 scale = 0.5 : !q
  return %2 : !q
}

!x = tensor<?x4xf32>
!half = tensor<?x2xf32>

// The key and the value reach the attention through caches, and the query
// through a rotation.
// CHECK-LABEL: @step
// CHECK: nn.matmul %arg0, %{{.*}} -> tensor<?x12xf32>
// CHECK-NOT: nn.matmul
// CHECK: nn.mul {{.*}} : (tensor<?x1x2x2xf32>, tensor<?x2x2x2xf32>)
// CHECK-NEXT: nn.reduce<sum> %{{.*}} axes = [2]
// CHECK-NEXT: %[[Q:.*]] = nn.reshape
// CHECK-NEXT: %[[K:.*]] = nn.concat %arg3
// CHECK-NEXT: %[[V:.*]] = nn.concat %arg4
// CHECK-NEXT: nn.attention %[[Q]], %[[K]], %[[V]]
func.func @step(%x: !x, %cos: !x, %sin: !x, %keys: !x, %values: !x) -> (!x, !x, !x) {
  %wq = nn.constant dense<[[1., 0., 0., 0.], [0., 1., 0., 0.], [0., 0., 1., 0.], [0., 0., 0., 1.]]> : tensor<4x4xf32>
  %wk = nn.constant dense<[[2., 0., 0., 0.], [0., 2., 0., 0.], [0., 0., 2., 0.], [0., 0., 0., 2.]]> : tensor<4x4xf32>
  %wv = nn.constant dense<[[3., 0., 0., 0.], [0., 3., 0., 0.], [0., 0., 3., 0.], [0., 0., 0., 3.]]> : tensor<4x4xf32>
  %q = nn.matmul %x, %wq : (!x, tensor<4x4xf32>) -> !x
  %k = nn.matmul %x, %wk : (!x, tensor<4x4xf32>) -> !x
  %v = nn.matmul %x, %wv : (!x, tensor<4x4xf32>) -> !x
  %first = nn.slice %q starts = [0, 0] sizes = [-1, 2] steps = [1, 1] : (!x) -> !half
  %second = nn.slice %q starts = [0, 2] sizes = [-1, 2] steps = [1, 1] : (!x) -> !half
  %0 = nn.neg %second : !half
  %1 = nn.concat %0, %first axis = 1 : (!half, !half) -> !x
  %2 = nn.mul %1, %sin : !x
  %3 = nn.mul %q, %cos : !x
  %4 = nn.add %3, %2 : !x
  %5 = nn.concat %keys, %k axis = 0 : !x
  %6 = nn.concat %values, %v axis = 0 : !x
  %7 = nn.attention %4, %5, %6 scale = 0.5 : !x
  return %7, %5, %6 : !x, !x, !x
}

// CHECK-LABEL: @rotation_by_halves
// CHECK: %[[NEGATED:.*]] = nn.neg %arg2
// CHECK-NEXT: nn.concat %arg1, %[[NEGATED]], %arg2, %arg1 axis = 1
// CHECK: nn.reduce<sum>
func.func @rotation_by_halves(%x: !x, %cos: !half, %sin: !half) -> !x {
  %first, %second = nn.split %x axis = 1 sizes = [2, 2] : (!x) -> (!half, !half)
  %0 = nn.mul %cos, %first : !half
  %1 = nn.mul %sin, %second : !half
  %2 = nn.sub %0, %1 : !half
  %3 = nn.mul %second, %cos : !half
  %4 = nn.mul %first, %sin : !half
  %5 = nn.add %3, %4 : !half
  %6 = nn.concat %2, %5 axis = 1 : (!half, !half) -> !x
  return %6 : !x
}

// CHECK-LABEL: @halves_are_not_swapped
// CHECK-NOT: nn.reduce
// CHECK: return
func.func @halves_are_not_swapped(%x: !x, %cos: !x, %sin: !x) -> !x {
  %first, %second = nn.split %x axis = 1 sizes = [2, 2] : (!x) -> (!half, !half)
  %0 = nn.neg %first : !half
  %1 = nn.concat %0, %second axis = 1 : (!half, !half) -> !x
  %2 = nn.mul %1, %sin : !x
  %3 = nn.mul %x, %cos : !x
  %4 = nn.add %3, %2 : !x
  return %4 : !x
}

// CHECK-LABEL: @one_angle_for_a_row
// CHECK-NOT: nn.reduce
// CHECK: return
func.func @one_angle_for_a_row(%x: !x, %cos: tensor<?x1xf32>, %sin: tensor<?x1xf32>) -> !x {
  %first, %second = nn.split %x axis = 1 sizes = [2, 2] : (!x) -> (!half, !half)
  %0 = nn.neg %second : !half
  %1 = nn.concat %0, %first axis = 1 : (!half, !half) -> !x
  %2 = nn.mul %1, %sin : (!x, tensor<?x1xf32>) -> !x
  %3 = nn.mul %x, %cos : (!x, tensor<?x1xf32>) -> !x
  %4 = nn.add %3, %2 : !x
  return %4 : !x
}
