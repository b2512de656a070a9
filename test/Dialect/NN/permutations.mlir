// RUN: nnopt-opt %s --nn-move-transposes=direction=begin | FileCheck %s
// RUN: nnopt-opt %s --nn-move-transposes=direction=end | FileCheck %s

// Each op is between two transposes, which cancel if it can absorb them.

// CHECK-LABEL: @compare(
// CHECK-NEXT: nn.compare<lt> %arg0, %arg1 :
// CHECK-NEXT: return
func.func @compare(%a: tensor<?x3x4xf32>, %b: tensor<f32>) -> tensor<?x3x4xi1> {
  %ta = nn.transpose %a by [1, 2, 0] : (tensor<?x3x4xf32>) -> tensor<3x4x?xf32>
  %0 = nn.compare<lt> %ta, %b : (tensor<3x4x?xf32>, tensor<f32>) -> tensor<3x4x?xi1>
  %1 = nn.transpose %0 by [2, 0, 1] : (tensor<3x4x?xi1>) -> tensor<?x3x4xi1>
  return %1 : tensor<?x3x4xi1>
}

// CHECK-LABEL: @select(
// CHECK-NEXT: nn.select %arg0, %arg1, %arg2 :
// CHECK-NEXT: return
func.func @select(%a: tensor<?x3x4xi1>, %b: tensor<?x3x4xf32>, %c: tensor<f32>)
    -> tensor<?x3x4xf32> {
  %ta = nn.transpose %a by [1, 2, 0] : (tensor<?x3x4xi1>) -> tensor<3x4x?xi1>
  %tb = nn.transpose %b by [1, 2, 0] : (tensor<?x3x4xf32>) -> tensor<3x4x?xf32>
  %0 = nn.select %ta, %tb, %c
    : (tensor<3x4x?xi1>, tensor<3x4x?xf32>, tensor<f32>) -> tensor<3x4x?xf32>
  %1 = nn.transpose %0 by [2, 0, 1] : (tensor<3x4x?xf32>) -> tensor<?x3x4xf32>
  return %1 : tensor<?x3x4xf32>
}

// CHECK-LABEL: @broadcast(
// CHECK-NEXT: nn.broadcast %arg0 to [5, 3, 4] :
// CHECK-NEXT: return
func.func @broadcast(%a: tensor<1x3x4xf32>) -> tensor<5x3x4xf32> {
  %ta = nn.transpose %a by [1, 2, 0] : (tensor<1x3x4xf32>) -> tensor<3x4x1xf32>
  %0 = nn.broadcast %ta to [3, 4, 5] : (tensor<3x4x1xf32>) -> tensor<3x4x5xf32>
  %1 = nn.transpose %0 by [2, 0, 1] : (tensor<3x4x5xf32>) -> tensor<5x3x4xf32>
  return %1 : tensor<5x3x4xf32>
}

// CHECK-LABEL: @pad(
// CHECK-NEXT: nn.pad %arg0 low = [0, 1, 2] high = [0, 0, 0] mode = <edge> :
// CHECK-NEXT: return
func.func @pad(%a: tensor<?x3x4xf32>) -> tensor<?x4x6xf32> {
  %ta = nn.transpose %a by [1, 2, 0] : (tensor<?x3x4xf32>) -> tensor<3x4x?xf32>
  %0 = nn.pad %ta low = [1, 2, 0] high = [0, 0, 0] mode = <edge>
    : (tensor<3x4x?xf32>) -> tensor<4x6x?xf32>
  %1 = nn.transpose %0 by [2, 0, 1] : (tensor<4x6x?xf32>) -> tensor<?x4x6xf32>
  return %1 : tensor<?x4x6xf32>
}

// CHECK-LABEL: @gather(
// CHECK-NEXT: nn.gather %arg0, %arg1 axis = 1 :
// CHECK-NEXT: return
func.func @gather(%a: tensor<?x3x4xf32>, %b: tensor<5xi64>) -> tensor<?x5x4xf32> {
  %ta = nn.transpose %a by [1, 2, 0] : (tensor<?x3x4xf32>) -> tensor<3x4x?xf32>
  %0 = nn.gather %ta, %b axis = 0 : (tensor<3x4x?xf32>, tensor<5xi64>) -> tensor<5x4x?xf32>
  %1 = nn.transpose %0 by [2, 0, 1] : (tensor<5x4x?xf32>) -> tensor<?x5x4xf32>
  return %1 : tensor<?x5x4xf32>
}

// CHECK-LABEL: @gather_elements(
// CHECK-NEXT: nn.gather_elements %arg0, %arg1 axis = 1 :
// CHECK-NEXT: return
func.func @gather_elements(%a: tensor<?x3x4xf32>, %b: tensor<?x5x4xi64>) -> tensor<?x5x4xf32> {
  %ta = nn.transpose %a by [1, 2, 0] : (tensor<?x3x4xf32>) -> tensor<3x4x?xf32>
  %tb = nn.transpose %b by [1, 2, 0] : (tensor<?x5x4xi64>) -> tensor<5x4x?xi64>
  %0 = nn.gather_elements %ta, %tb axis = 0
    : (tensor<3x4x?xf32>, tensor<5x4x?xi64>) -> tensor<5x4x?xf32>
  %1 = nn.transpose %0 by [2, 0, 1] : (tensor<5x4x?xf32>) -> tensor<?x5x4xf32>
  return %1 : tensor<?x5x4xf32>
}

// CHECK-LABEL: @arg_reduce(
// CHECK-NEXT: nn.arg_reduce<max> %arg0 axis = 1 :
// CHECK-NEXT: return
func.func @arg_reduce(%a: tensor<?x3x4xf32>) -> tensor<?x1x4xi64> {
  %ta = nn.transpose %a by [1, 2, 0] : (tensor<?x3x4xf32>) -> tensor<3x4x?xf32>
  %0 = nn.arg_reduce<max> %ta axis = 0 : (tensor<3x4x?xf32>) -> tensor<1x4x?xi64>
  %1 = nn.transpose %0 by [2, 0, 1] : (tensor<1x4x?xi64>) -> tensor<?x1x4xi64>
  return %1 : tensor<?x1x4xi64>
}

// CHECK-LABEL: @cumsum(
// CHECK-NEXT: nn.cumsum %arg0 axis = 0 reverse :
// CHECK-NEXT: return
func.func @cumsum(%a: tensor<?x3x4xf32>) -> tensor<?x3x4xf32> {
  %ta = nn.transpose %a by [1, 2, 0] : (tensor<?x3x4xf32>) -> tensor<3x4x?xf32>
  %0 = nn.cumsum %ta axis = 2 reverse : (tensor<3x4x?xf32>) -> tensor<3x4x?xf32>
  %1 = nn.transpose %0 by [2, 0, 1] : (tensor<3x4x?xf32>) -> tensor<?x3x4xf32>
  return %1 : tensor<?x3x4xf32>
}

// CHECK-LABEL: @top_k(
// CHECK-NEXT: nn.top_k %arg0 axis = 2 k = 2 :
// CHECK-NEXT: return
func.func @top_k(%a: tensor<?x3x4xf32>) -> (tensor<?x3x2xf32>, tensor<?x3x2xi64>) {
  %ta = nn.transpose %a by [1, 2, 0] : (tensor<?x3x4xf32>) -> tensor<3x4x?xf32>
  %0:2 = nn.top_k %ta axis = 1 k = 2 : (tensor<3x4x?xf32>) -> (tensor<3x2x?xf32>, tensor<3x2x?xi64>)
  %1 = nn.transpose %0#0 by [2, 0, 1] : (tensor<3x2x?xf32>) -> tensor<?x3x2xf32>
  %2 = nn.transpose %0#1 by [2, 0, 1] : (tensor<3x2x?xi64>) -> tensor<?x3x2xi64>
  return %1, %2 : tensor<?x3x2xf32>, tensor<?x3x2xi64>
}

// CHECK-LABEL: @log_softmax(
// CHECK-NEXT: nn.softmax %arg0 axis = 2 log :
// CHECK-NEXT: return
func.func @log_softmax(%a: tensor<?x3x4xf32>) -> tensor<?x3x4xf32> {
  %ta = nn.transpose %a by [1, 2, 0] : (tensor<?x3x4xf32>) -> tensor<3x4x?xf32>
  %0 = nn.softmax %ta axis = 1 log : (tensor<3x4x?xf32>) -> tensor<3x4x?xf32>
  %1 = nn.transpose %0 by [2, 0, 1] : (tensor<3x4x?xf32>) -> tensor<?x3x4xf32>
  return %1 : tensor<?x3x4xf32>
}

// CHECK-LABEL: @max_pool_indices(
// CHECK-NEXT: nn.max_pool_indices<NHWC> %arg0 kernel = [2] :
// CHECK-NEXT: return
func.func @max_pool_indices(%a: tensor<?x3x4xf32>) -> tensor<?x2x4xi64> {
  %ta = nn.transpose %a by [0, 2, 1] : (tensor<?x3x4xf32>) -> tensor<?x4x3xf32>
  %0 = nn.max_pool_indices<NCHW> %ta kernel = [2] : (tensor<?x4x3xf32>) -> tensor<?x4x2xi64>
  %1 = nn.transpose %0 by [0, 2, 1] : (tensor<?x4x2xi64>) -> tensor<?x2x4xi64>
  return %1 : tensor<?x2x4xi64>
}

// CHECK-LABEL: @layer_norm(
// CHECK-NEXT: nn.layer_norm %arg0 scale(%arg1) axis = 2 epsilon = 1.250000e-01 :
// CHECK-NEXT: return
func.func @layer_norm(%a: tensor<?x3x4xf32>, %b: tensor<4xf32>) -> tensor<?x3x4xf32> {
  %ta = nn.transpose %a by [1, 0, 2] : (tensor<?x3x4xf32>) -> tensor<3x?x4xf32>
  %0 = nn.layer_norm %ta scale(%b) axis = 2 epsilon = 0.125
    : (tensor<3x?x4xf32>, tensor<4xf32>) -> tensor<3x?x4xf32>
  %1 = nn.transpose %0 by [1, 0, 2] : (tensor<3x?x4xf32>) -> tensor<?x3x4xf32>
  return %1 : tensor<?x3x4xf32>
}

// CHECK-LABEL: @normalised_dimensions_stay(
// CHECK-NEXT: nn.transpose
// CHECK-NEXT: nn.rms_norm
// CHECK-NEXT: nn.transpose
func.func @normalised_dimensions_stay(%a: tensor<?x3x4xf32>) -> tensor<?x3x4xf32> {
  %ta = nn.transpose %a by [1, 2, 0] : (tensor<?x3x4xf32>) -> tensor<3x4x?xf32>
  %0 = nn.rms_norm %ta axis = 2 epsilon = 0.125 : (tensor<3x4x?xf32>) -> tensor<3x4x?xf32>
  %1 = nn.transpose %0 by [2, 0, 1] : (tensor<3x4x?xf32>) -> tensor<?x3x4xf32>
  return %1 : tensor<?x3x4xf32>
}

// CHECK-LABEL: @attention(
// CHECK-NEXT: nn.attention %arg0, %arg0, %arg0 scale = 1.250000e-01 :
// CHECK-NEXT: return
func.func @attention(%a: tensor<2x3x4x5xf32>) -> tensor<2x3x4x5xf32> {
  %ta = nn.transpose %a by [1, 0, 2, 3] : (tensor<2x3x4x5xf32>) -> tensor<3x2x4x5xf32>
  %0 = nn.attention %ta, %ta, %ta scale = 0.125
    : (tensor<3x2x4x5xf32>, tensor<3x2x4x5xf32>, tensor<3x2x4x5xf32>) -> tensor<3x2x4x5xf32>
  %1 = nn.transpose %0 by [1, 0, 2, 3] : (tensor<3x2x4x5xf32>) -> tensor<2x3x4x5xf32>
  return %1 : tensor<2x3x4x5xf32>
}

// CHECK-LABEL: @heads_stay(
// CHECK-NEXT: nn.transpose
// CHECK-NEXT: nn.attention
// CHECK-NEXT: nn.transpose
func.func @heads_stay(%a: tensor<2x3x4x5xf32>) -> tensor<2x3x4x5xf32> {
  %ta = nn.transpose %a by [0, 2, 1, 3] : (tensor<2x3x4x5xf32>) -> tensor<2x4x3x5xf32>
  %0 = nn.attention %ta, %ta, %ta scale = 0.125
    : (tensor<2x4x3x5xf32>, tensor<2x4x3x5xf32>, tensor<2x4x3x5xf32>) -> tensor<2x4x3x5xf32>
  %1 = nn.transpose %0 by [0, 2, 1, 3] : (tensor<2x4x3x5xf32>) -> tensor<2x3x4x5xf32>
  return %1 : tensor<2x3x4x5xf32>
}

// CHECK-LABEL: @gather_that_changes_rank(
// CHECK-NEXT: nn.transpose
// CHECK-NEXT: nn.gather
// CHECK-NEXT: nn.transpose
func.func @gather_that_changes_rank(%a: tensor<2x3x4xf32>, %b: tensor<i64>) -> tensor<3x4xf32> {
  %0 = nn.transpose %a by [0, 2, 1] : (tensor<2x3x4xf32>) -> tensor<2x4x3xf32>
  %1 = nn.gather %0, %b axis = 0 : (tensor<2x4x3xf32>, tensor<i64>) -> tensor<4x3xf32>
  %2 = nn.transpose %1 by [1, 0] : (tensor<4x3xf32>) -> tensor<3x4xf32>
  return %2 : tensor<3x4xf32>
}

// CHECK-LABEL: @broadcast_that_changes_rank(
// CHECK-NEXT: nn.broadcast %arg0 to [2, 3]
// CHECK-NEXT: nn.transpose
func.func @broadcast_that_changes_rank(%a: tensor<3xf32>) -> tensor<3x2xf32> {
  %0 = nn.broadcast %a to [2, 3] : (tensor<3xf32>) -> tensor<2x3xf32>
  %1 = nn.transpose %0 by [1, 0] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  return %1 : tensor<3x2xf32>
}
