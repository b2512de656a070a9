// RUN: nnopt-opt %s --convert-nn-to-linalg --mlir-print-local-scope \
// RUN:   | FileCheck %s --implicit-check-not=nn.
// RUN: nnopt-opt %s --convert-nn-to-linalg --canonicalize \
// RUN:   --linalg-fuse-elementwise-ops --one-shot-bufferize -o /dev/null

// CHECK-LABEL: @identity(
// CHECK: cf.assert {{.*}}dim('arg0', 0) must equal 2"
// CHECK-NEXT: tensor.cast %arg0 : tensor<?x3xf32> to tensor<2x?xf32>
func.func @identity(%a: tensor<?x3xf32>) -> tensor<2x?xf32> {
  %0 = nn.identity %a : (tensor<?x3xf32>) -> tensor<2x?xf32>
  return %0 : tensor<2x?xf32>
}

// CHECK-LABEL: @collapse(
// CHECK-NEXT: tensor.collapse_shape %arg0{{.*}}into tensor<6x4xf32>
// CHECK-NEXT: return
func.func @collapse(%a: tensor<2x3x4xf32>) -> tensor<6x4xf32> {
  %0 = nn.reshape %a to [6, 4] : (tensor<2x3x4xf32>) -> tensor<6x4xf32>
  return %0 : tensor<6x4xf32>
}

// CHECK-LABEL: @expand(
// CHECK-NEXT: tensor.expand_shape %arg0{{.*}}into tensor<2x3x4xf32>
// CHECK-NEXT: return
func.func @expand(%a: tensor<6x4xf32>) -> tensor<2x3x4xf32> {
  %0 = nn.reshape %a to [2, -1, 4] : (tensor<6x4xf32>) -> tensor<2x3x4xf32>
  return %0 : tensor<2x3x4xf32>
}

// CHECK-LABEL: @regroup(
// CHECK-NEXT: tensor.collapse_shape %arg0{{.*}}into tensor<6xf32>
// CHECK-NEXT: tensor.expand_shape{{.*}}into tensor<3x2xf32>
func.func @regroup(%a: tensor<2x3xf32>) -> tensor<3x2xf32> {
  %0 = nn.reshape %a to [3, 2] : (tensor<2x3xf32>) -> tensor<3x2xf32>
  return %0 : tensor<3x2xf32>
}

// CHECK-LABEL: @to_rank_0(
// CHECK: tensor.cast{{.*}}to tensor<1x1xf32>
// CHECK-NEXT: tensor.collapse_shape{{.*}}into tensor<f32>
func.func @to_rank_0(%a: tensor<?x1xf32>) -> tensor<f32> {
  %0 = nn.reshape %a to [] : (tensor<?x1xf32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// CHECK-LABEL: @from_rank_0(
// CHECK-NEXT: tensor.expand_shape %arg0 []
func.func @from_rank_0(%a: tensor<f32>) -> tensor<1x1xf32> {
  %0 = nn.reshape %a to [1, 1] : (tensor<f32>) -> tensor<1x1xf32>
  return %0 : tensor<1x1xf32>
}

// CHECK-LABEL: @dynamic_batch(
// CHECK: %[[JOINED:.*]] = tensor.collapse_shape %arg0 {{\[}}[0], [1, 2]]
// CHECK-NEXT: return %[[JOINED]]
func.func @dynamic_batch(%a: tensor<?x4x5xf32>) -> tensor<?x20xf32> {
  %0 = nn.reshape %a to [d0, -1] : (tensor<?x4x5xf32>) -> tensor<?x20xf32>
  return %0 : tensor<?x20xf32>
}

// CHECK-LABEL: @dynamic_reshape(
// CHECK: %[[COPIED:.*]] = tensor.dim %arg0, %c1
// CHECK: arith.divsi
// CHECK: %[[REST:.*]] = arith.select
// CHECK: %[[SHAPE:.*]] = tensor.from_elements %[[COPIED]], %[[REST]], %c2
// CHECK: tensor.reshape %arg0(%[[SHAPE]])
func.func @dynamic_reshape(%a: tensor<?x?x4xf32>) -> tensor<?x?x2xf32> {
  %0 = nn.reshape %a to [d1, -1, 2] : (tensor<?x?x4xf32>) -> tensor<?x?x2xf32>
  return %0 : tensor<?x?x2xf32>
}

// CHECK-LABEL: @transpose(
// CHECK: linalg.transpose{{.*}}tensor<4x2x?xf32>) permutation = [2, 0, 1]
func.func @transpose(%a: tensor<2x?x4xf32>) -> tensor<4x2x?xf32> {
  %0 = nn.transpose %a by [2, 0, 1] : (tensor<2x?x4xf32>) -> tensor<4x2x?xf32>
  return %0 : tensor<4x2x?xf32>
}

// CHECK-LABEL: @pad(
// CHECK: tensor.pad %arg0 low[0, 1] high[3, 2]
// CHECK: tensor.yield %c7_i8
func.func @pad(%a: tensor<?x3xi8>) -> tensor<?x6xi8> {
  %0 = nn.pad %a low = [0, 1] high = [3, 2] value(7 : i8)
    : (tensor<?x3xi8>) -> tensor<?x6xi8>
  return %0 : tensor<?x6xi8>
}

// CHECK-LABEL: @pad_of_nothing(
// CHECK: linalg.fill ins(%c7_i8
func.func @pad_of_nothing(%a: tensor<0xi8>) -> tensor<2xi8> {
  %0 = nn.pad %a low = [0] high = [2] value(7 : i8) : (tensor<0xi8>) -> tensor<2xi8>
  return %0 : tensor<2xi8>
}

// CHECK-LABEL: @slice(
// CHECK: tensor.extract_slice %arg0[0, 1] [%dim, 2] [1, 3]
func.func @slice(%a: tensor<?x5xf32>) -> tensor<?x2xf32> {
  %0 = nn.slice %a starts = [0, 1] sizes = [-1, 2] steps = [1, 3]
    : (tensor<?x5xf32>) -> tensor<?x2xf32>
  return %0 : tensor<?x2xf32>
}

// CHECK-LABEL: @reversed_slice(
// CHECK: %[[I:.*]] = linalg.index 0
// CHECK: %[[OFFSET:.*]] = arith.muli %[[I]], %c-2
// CHECK: %[[INDEX:.*]] = arith.addi %[[OFFSET]], %c4
// CHECK: tensor.extract %arg0[%[[INDEX]]]
func.func @reversed_slice(%a: tensor<5xf32>) -> tensor<3xf32> {
  %0 = nn.slice %a starts = [4] sizes = [3] steps = [-2]
    : (tensor<5xf32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: @concat(
// CHECK: tensor.concat dim(1) %arg0, %arg1 :
func.func @concat(%a: tensor<2x3xf32>, %b: tensor<?x?xf32>, %c: tensor<2x0xf32>)
    -> tensor<2x?xf32> {
  %0 = nn.concat %a, %b, %c axis = 1
    : (tensor<2x3xf32>, tensor<?x?xf32>, tensor<2x0xf32>) -> tensor<2x?xf32>
  return %0 : tensor<2x?xf32>
}

// CHECK-LABEL: @split(
// CHECK-NEXT: tensor.extract_slice %arg0[0, 0] [2, 3] [1, 1]
// CHECK-NEXT: tensor.extract_slice %arg0[0, 3] [2, 4] [1, 1]
// CHECK-NEXT: tensor.empty() : tensor<2x0xf32>
func.func @split(%a: tensor<2x7xf32>)
    -> (tensor<2x3xf32>, tensor<2x4xf32>, tensor<2x0xf32>) {
  %0:3 = nn.split %a axis = 1 sizes = [3, 4, 0]
    : (tensor<2x7xf32>) -> (tensor<2x3xf32>, tensor<2x4xf32>, tensor<2x0xf32>)
  return %0#0, %0#1, %0#2 : tensor<2x3xf32>, tensor<2x4xf32>, tensor<2x0xf32>
}

// CHECK-LABEL: @constant_and_foreign_op(
// CHECK-NEXT: %[[C:.*]] = arith.constant dense_resource<weights> : tensor<2xf32>
// CHECK-NEXT: %[[SUM:.*]] = linalg.add ins(%[[C]], %[[C]] :
// CHECK-NEXT: return %[[SUM]]
func.func @constant_and_foreign_op() -> tensor<2xf32> {
  %0 = nn.constant dense_resource<weights> : tensor<2xf32>
  %1 = nn.identity %0 : (tensor<2xf32>) -> tensor<2xf32>
  %2 = linalg.add ins(%0, %1 : tensor<2xf32>, tensor<2xf32>) outs(%1 : tensor<2xf32>) -> tensor<2xf32>
  %3 = nn.identity %2 : (tensor<2xf32>) -> tensor<2xf32>
  return %3 : tensor<2xf32>
}

{-# dialect_resources: {builtin: {weights: "0x040000000000803F00000040"}} #-}

// CHECK-LABEL: @iota(
// CHECK: linalg.index 0
// CHECK: arith.index_cast
func.func @iota() -> tensor<5xi64> {
  %0 = nn.iota size = 5 : () -> tensor<5xi64>
  return %0 : tensor<5xi64>
}

// CHECK-LABEL: @broadcast(
// CHECK: linalg.generic{{.*}}-> (d1, 0)>
func.func @broadcast(%a: tensor<?x1xi1>) -> tensor<2x?x4xi1> {
  %0 = nn.broadcast %a to [2, -1, 4] : (tensor<?x1xi1>) -> tensor<2x?x4xi1>
  return %0 : tensor<2x?x4xi1>
}

// CHECK-LABEL: @pad_reflect(
// CHECK-NOT: cf.assert
// CHECK: linalg.generic
// CHECK-NOT: arith.remsi
// CHECK: tensor.extract %arg0
func.func @pad_reflect(%a: tensor<?x3xf32>) -> tensor<?x6xf32> {
  %0 = nn.pad %a low = [0, 2] high = [0, 1] mode = <reflect> : (tensor<?x3xf32>) -> tensor<?x6xf32>
  return %0 : tensor<?x6xf32>
}

// CHECK-LABEL: @pad_wrap(
// CHECK: cf.assert %{{.*}}, "the sizes do not fit: dim('arg0', 0) must be at least 1"
// CHECK: arith.remsi
// CHECK: tensor.extract %arg0
func.func @pad_wrap(%a: tensor<?xf32>) -> tensor<?xf32> {
  %0 = nn.pad %a low = [4] high = [1] mode = <wrap> : (tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
