// RUN: nnopt-opt %s --nn-resolve-sizes --nn-fuse | FileCheck %s

!x = tensor<?x?x4xf32>
!flat = tensor<?x4xf32>
!w = tensor<4x4xf32>

// CHECK-LABEL: @restored_rows
// CHECK: %[[X:.*]] = nn.reshape %arg0
// CHECK-NEXT: %[[Y:.*]] = nn.fused_matmul %[[X]], %arg1 bias(%arg2) then [add(%{{.*}})]
// CHECK-NEXT: %[[Z:.*]] = nn.reshape %[[Y]] to [%{{.*}}, %{{.*}}, 4]
// CHECK-NEXT: return %[[Z]]
func.func @restored_rows(%x: !x, %w: !w, %bias: tensor<4xf32>) -> !x {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %b = tensor.dim %x, %c0 : !x
  %n = tensor.dim %x, %c1 : !x
  %0 = nn.reshape %x to [-1, 4] : (!x) -> !flat
  %1 = nn.matmul %0, %w : (!flat, !w) -> !flat
  %2 = nn.reshape %1 to [%b, %n, 4] : (!flat) -> !x
  %3 = nn.add %2, %bias : (!x, tensor<4xf32>) -> !x
  %4 = nn.add %3, %x : !x
  return %4 : !x
}

// The addend has the type of the product, but only one sequence's rows.
// CHECK-LABEL: @addend_per_position
// CHECK: nn.matmul
// CHECK-NEXT: nn.reshape
// CHECK-NEXT: nn.add
func.func @addend_per_position(%x: !x, %w: !w, %positions: !flat) -> !x {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %b = tensor.dim %x, %c0 : !x
  %n = tensor.dim %x, %c1 : !x
  %0 = nn.reshape %x to [-1, 4] : (!x) -> !flat
  %1 = nn.matmul %0, %w : (!flat, !w) -> !flat
  %2 = nn.reshape %1 to [%b, %n, 4] : (!flat) -> !x
  %3 = nn.add %2, %positions : (!x, !flat) -> !x
  return %3 : !x
}

!image = tensor<?x?x?x4xf32>
!planes = tensor<?x4x?x?xf32>
!lines = tensor<?x4x?xf32>

// CHECK-LABEL: @image_to_tokens
// CHECK-NOT: nn.transpose
// CHECK: %[[TOKENS:.*]] = nn.reshape %arg0 to [%{{.*}}, %{{.*}}, 4]
// CHECK-NEXT: %[[ROWS:.*]] = nn.matmul %[[TOKENS]], %arg1 :
// CHECK-NEXT: return %[[TOKENS]], %[[ROWS]]
func.func @image_to_tokens(%x: !image, %w: !w) -> (!x, !x) {
  %0 = nn.transpose %x by [0, 3, 1, 2] : (!image) -> !planes
  %1 = nn.reshape %0 to [d0, 4, -1] : (!planes) -> !lines
  %2 = nn.transpose %1 by [0, 2, 1] : (!lines) -> !x
  %3 = nn.matmul %1, %w transpose_lhs : (!lines, !w) -> !x
  return %2, %3 : !x, !x
}

// The tokens go down the columns, or start with the sequence.
// CHECK-LABEL: @tokens_in_another_order
// CHECK-COUNT-4: nn.transpose
func.func @tokens_in_another_order(%x: !image) -> (!x, !x) {
  %0 = nn.transpose %x by [0, 3, 2, 1] : (!image) -> !planes
  %1 = nn.reshape %0 to [d0, 4, -1] : (!planes) -> !lines
  %2 = nn.transpose %1 by [0, 2, 1] : (!lines) -> !x
  %3 = nn.transpose %x by [0, 3, 1, 2] : (!image) -> !planes
  %4 = nn.reshape %3 to [d0, 4, -1] : (!planes) -> !lines
  %5 = nn.transpose %4 by [2, 0, 1] : (!lines) -> !x
  return %2, %5 : !x, !x
}

!mask = tensor<?xf32>
!s = tensor<f32>

// CHECK-LABEL: @repeated_masks
// CHECK: %[[SAME:.*]] = nn.select
// CHECK: %[[OTHER:.*]] = nn.select
// CHECK-NEXT: return %[[SAME]], %[[SAME]], %[[OTHER]]
func.func @repeated_masks(%keep: tensor<?xi1>) -> (!mask, !mask, !mask) {
  %zero = nn.constant dense<0.0> : !s
  %low = nn.constant dense<-1.0e30> : !s
  %again = nn.constant dense<-1.0e30> : !s
  %negative = nn.constant dense<-0.0> : !s
  %0 = nn.select %keep, %zero, %low : (tensor<?xi1>, !s, !s) -> !mask
  %1 = nn.select %keep, %zero, %again : (tensor<?xi1>, !s, !s) -> !mask
  %2 = nn.select %keep, %negative, %low : (tensor<?xi1>, !s, !s) -> !mask
  return %0, %1, %2 : !mask, !mask, !mask
}

// CHECK-LABEL: @instance_norm
// CHECK-NOT: nn.layer_norm
// CHECK-COUNT-2: nn.reduce<mean> %{{.*}} axes = [2, 3]
// CHECK-NOT: nn.layer_norm
// CHECK: return
func.func @instance_norm(%x: !image) -> !planes {
  %0 = nn.transpose %x by [0, 3, 1, 2] : (!image) -> !planes
  %1 = nn.layer_norm %0 axis = 2 epsilon = 0.5 : !planes
  return %1 : !planes
}

// CHECK-LABEL: @group_norm
// CHECK-NOT: nn.layer_norm
// CHECK: nn.reduce<mean> %{{.*}} axes = [2] : (tensor<?x2x2xf32>)
// CHECK-NOT: nn.layer_norm
// CHECK: return
func.func @group_norm(%x: !planes) -> !planes {
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %h = tensor.dim %x, %c2 : !planes
  %w = tensor.dim %x, %c3 : !planes
  %0 = nn.reshape %x to [d0, 2, -1] : (!planes) -> tensor<?x2x?xf32>
  %1 = nn.layer_norm %0 axis = 2 epsilon = 0.5 : tensor<?x2x?xf32>
  %2 = nn.reshape %1 to [d0, 4, %h, %w] : (tensor<?x2x?xf32>) -> !planes
  return %2 : !planes
}

// The first normalises tokens, and the second all the channels together.
// CHECK-LABEL: @other_norms
// CHECK-COUNT-2: nn.layer_norm
func.func @other_norms(%x: tensor<?x2x4xf32>, %y: !planes) -> (tensor<?x2x4xf32>, !planes) {
  %0 = nn.relu %x : tensor<?x2x4xf32>
  %1 = nn.layer_norm %0 axis = 2 epsilon = 0.5 : tensor<?x2x4xf32>
  %2 = nn.relu %y : !planes
  %3 = nn.layer_norm %2 axis = 1 epsilon = 0.5 : !planes
  return %1, %3 : tensor<?x2x4xf32>, !planes
}

// CHECK-LABEL: @outer_product
// CHECK: nn.mul %arg0, %arg1
// CHECK: nn.matmul %arg1, %arg0
func.func @outer_product(%column: tensor<?x1xf32>, %row: tensor<1x?xf32>) -> (tensor<?x?xf32>, tensor<1x1xf32>) {
  %0 = nn.matmul %column, %row : (tensor<?x1xf32>, tensor<1x?xf32>) -> tensor<?x?xf32>
  %1 = nn.matmul %row, %column : (tensor<1x?xf32>, tensor<?x1xf32>) -> tensor<1x1xf32>
  return %0, %1 : tensor<?x?xf32>, tensor<1x1xf32>
}

// CHECK-LABEL: @activation_of_tokens
// CHECK: nn.fused_conv<NCHW> %arg0, %arg1 then [gelu]
// CHECK-NEXT: nn.reshape
// CHECK-NEXT: return
func.func @activation_of_tokens(%x: !planes, %w: tensor<4x4x1x1xf32>) -> !lines {
  %0 = nn.conv<NCHW> %x, %w : (!planes, tensor<4x4x1x1xf32>) -> !planes
  %1 = nn.reshape %0 to [d0, 4, -1] : (!planes) -> !lines
  %2 = nn.gelu %1 : !lines
  return %2 : !lines
}
