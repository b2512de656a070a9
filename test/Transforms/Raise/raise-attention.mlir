// RUN: nnopt-opt %s --split-input-file --nn-raise=explain --verify-diagnostics | FileCheck %s

!x = tensor<?x2x5x8xf32>
!kt = tensor<?x2x8x5xf32>
!scores = tensor<?x2x5x5xf32>
!nans = tensor<?x2x5x5xi1>
!keep = tensor<5x5xi1>
!mask = tensor<5x5xf32>
!s = tensor<f32>
!flat = tensor<6x5x8xf32>
!flat_scores = tensor<6x5x5xf32>
!heads = tensor<3x2x5x5xf32>

// expected-remark @below {{attention blocks raised: 7}}
module {
// The mask is scaled as the scores are.
// CHECK-LABEL: @mask_before_scale
// CHECK: %[[KEY:.*]] = nn.transpose %arg1 by [0, 1, 3, 2]
// CHECK: %[[FACTOR:.*]] = nn.constant dense<2.500000e-01>
// CHECK: %[[MASK:.*]] = nn.mul %arg3, %[[FACTOR]]
// CHECK-NEXT: %[[Y:.*]] = nn.attention %arg0, %[[KEY]], %arg2 mask(%[[MASK]]) scale = 2.500000e-01
// CHECK-NEXT: return %[[Y]]
func.func @mask_before_scale(%q: !x, %kt: !kt, %v: !x, %mask: !mask) -> !x {
  %four = nn.constant dense<4.0> : !s
  %0 = nn.matmul %q, %kt : (!x, !kt) -> !scores
  %1 = nn.add %mask, %0 : (!mask, !scores) -> !scores
  %2 = nn.div %1, %four : (!scores, !s) -> !scores
  %3 = nn.softmax %2 axis = 3 : (!scores) -> !scores
  %4 = nn.matmul %3, %v : (!scores, !x) -> !x
  return %4 : !x
}

// PyTorch splits the scale. With no mask, no row needs its guard.
// CHECK-LABEL: @split_scale
// CHECK-NEXT: %[[Y:.*]] = nn.attention %arg0, %arg1, %arg2 scale = 2.500000e-01
// CHECK-NEXT: return %[[Y]]
func.func @split_scale(%q: !x, %k: !x, %v: !x) -> !x {
  %half = nn.constant dense<0.5> : !s
  %zero = nn.constant dense<0.0> : !s
  %0 = nn.mul %q, %half : (!x, !s) -> !x
  %1 = nn.transpose %k by [0, 1, 3, 2] : (!x) -> !kt
  %2 = nn.mul %1, %half : (!kt, !s) -> !kt
  %3 = nn.matmul %0, %2 : (!x, !kt) -> !scores
  %4 = nn.softmax %3 axis = 3 : (!scores) -> !scores
  %5 = nn.compare<ne> %4, %4 : (!scores, !scores) -> !nans
  %6 = nn.select %5, %zero, %4 : (!nans, !s, !scores) -> !scores
  %7 = nn.matmul %6, %v : (!scores, !x) -> !x
  return %7 : !x
}

// CHECK-LABEL: @guard_stays
// CHECK: %[[Y:.*]] = nn.attention %arg0, %arg1, %arg2 mask(%arg3) scale = 1.000000e+00
// CHECK-NEXT: %[[MAX:.*]] = nn.reduce<max> %arg3 axes = [1]
// CHECK-NEXT: %[[LOWEST:.*]] = nn.constant dense<0xFF800000>
// CHECK-NEXT: %[[LIVE:.*]] = nn.compare<gt> %[[MAX]], %[[LOWEST]]
// CHECK-NEXT: %[[ZERO:.*]] = nn.constant dense<0.000000e+00>
// CHECK-NEXT: %[[Z:.*]] = nn.select %[[LIVE]], %[[Y]], %[[ZERO]]
// CHECK-NEXT: return %[[Z]]
func.func @guard_stays(%q: !x, %k: !x, %v: !x, %mask: !mask) -> !x {
  %zero = nn.constant dense<0.0> : !s
  %0 = nn.matmul %q, %k transpose_rhs : (!x, !x) -> !scores
  %1 = nn.add %0, %mask : (!scores, !mask) -> !scores
  %2 = nn.softmax %1 axis = 3 : (!scores) -> !scores
  %3 = nn.compare<ne> %2, %2 : (!scores, !scores) -> !nans
  %4 = nn.select %3, %zero, %2 : (!nans, !s, !scores) -> !scores
  %5 = nn.matmul %4, %v : (!scores, !x) -> !x
  return %5 : !x
}

// CHECK-LABEL: @masked_fill
// CHECK-DAG: %[[ZERO:.*]] = nn.constant dense<0.000000e+00>
// CHECK-DAG: %[[FILL:.*]] = nn.constant dense<-1.000000e+30>
// CHECK: %[[MASK:.*]] = nn.select %arg3, %[[FILL]], %[[ZERO]]
// CHECK-NEXT: nn.attention %arg0, %arg1, %arg2 mask(%[[MASK]])
func.func @masked_fill(%q: !x, %k: !x, %v: !x, %drop: !keep) -> !x {
  %fill = nn.constant dense<-1.0e9> : !s
  %0 = nn.matmul %q, %k transpose_rhs : (!x, !x) -> !scores
  %1 = nn.select %drop, %fill, %0 : (!keep, !s, !scores) -> !scores
  %2 = nn.softmax %1 axis = 3 : (!scores) -> !scores
  %3 = nn.matmul %2, %v : (!scores, !x) -> !x
  return %3 : !x
}

// tf2onnx writes a select as two products, and an einsum may swap its operands.
// CHECK-LABEL: @tf2onnx
// CHECK: %[[MASK:.*]] = nn.mul
// CHECK-NEXT: %[[Y:.*]] = nn.attention %arg0, %arg1, %arg2 mask(%[[MASK]])
// CHECK-NEXT: return %[[Y]]
func.func @tf2onnx(%q: !x, %k: !x, %v: !x, %keep: !keep) -> !x {
  %false = nn.constant dense<false> : tensor<i1>
  %fill = nn.constant dense<-2.0e38> : !s
  %drop = nn.compare<eq> %keep, %false : (!keep, tensor<i1>) -> !keep
  %kept = nn.cast %keep to f32 : (!keep) -> !mask
  %dropped = nn.cast %drop to f32 : (!keep) -> !mask
  %filled = nn.mul %dropped, %fill : (!mask, !s) -> !mask
  %0 = nn.matmul %k, %q transpose_rhs : (!x, !x) -> !scores
  %1 = nn.transpose %0 by [0, 1, 3, 2] : (!scores) -> !scores
  %2 = nn.mul %kept, %1 : (!mask, !scores) -> !scores
  %3 = nn.add %2, %filled : (!scores, !mask) -> !scores
  %4 = nn.softmax %3 axis = 3 : (!scores) -> !scores
  %5 = nn.matmul %4, %v : (!scores, !x) -> !x
  return %5 : !x
}

// Masking the weights again matters only in a row that is masked entirely.
// CHECK-LABEL: @masked_twice
// CHECK: %[[KEPT:.*]] = nn.cast %arg3
// CHECK: %[[Y:.*]] = nn.attention
// CHECK-NEXT: nn.reduce<max> %[[KEPT]] axes = [1]
// CHECK: nn.select %{{.*}}, %[[Y]],
func.func @masked_twice(%q: !x, %k: !x, %v: !x, %keep: !keep) -> !x {
  %false = nn.constant dense<false> : tensor<i1>
  %fill = nn.constant dense<-2.0e38> : !s
  %drop = nn.compare<eq> %keep, %false : (!keep, tensor<i1>) -> !keep
  %kept = nn.cast %keep to f32 : (!keep) -> !mask
  %dropped = nn.cast %drop to f32 : (!keep) -> !mask
  %filled = nn.mul %dropped, %fill : (!mask, !s) -> !mask
  %0 = nn.matmul %q, %k transpose_rhs : (!x, !x) -> !scores
  %1 = nn.mul %kept, %0 : (!mask, !scores) -> !scores
  %2 = nn.add %1, %filled : (!scores, !mask) -> !scores
  %3 = nn.softmax %2 axis = 3 : (!scores) -> !scores
  %4 = nn.mul %kept, %3 : (!mask, !scores) -> !scores
  %5 = nn.matmul %4, %v : (!scores, !x) -> !x
  return %5 : !x
}

// The heads are part of the batch, except where the mask is added.
// CHECK-LABEL: @flattened_heads
// CHECK-NEXT: %[[Q:.*]] = nn.reshape %arg0 to [3, 2, 5, 8]
// CHECK-NEXT: %[[K:.*]] = nn.reshape %arg1 to [3, 2, 5, 8]
// CHECK-NEXT: %[[V:.*]] = nn.reshape %arg2 to [3, 2, 5, 8]
// CHECK-NEXT: %[[Y:.*]] = nn.attention %[[Q]], %[[K]], %[[V]] mask(%arg3)
// CHECK-NEXT: %[[Z:.*]] = nn.reshape %[[Y]] to [6, 5, 8]
// CHECK-NEXT: return %[[Z]]
func.func @flattened_heads(%q: !flat, %k: !flat, %v: !flat, %mask: tensor<3x1x1x5xf32>) -> !flat {
  %0 = nn.matmul %q, %k transpose_rhs : (!flat, !flat) -> !flat_scores
  %1 = nn.reshape %0 to [3, 2, 5, 5] : (!flat_scores) -> !heads
  %2 = nn.add %1, %mask : (!heads, tensor<3x1x1x5xf32>) -> !heads
  %3 = nn.softmax %2 axis = 3 : (!heads) -> !heads
  %4 = nn.reshape %3 to [6, 5, 5] : (!heads) -> !flat_scores
  %5 = nn.matmul %4, %v : (!flat_scores, !flat) -> !flat
  return %5 : !flat
}
}

// -----

!x = tensor<4x4xf32>
!batch = tensor<3x4x4xf32>
!s = tensor<f32>

// CHECK-LABEL: @wrong_axis
// CHECK-NOT: nn.attention
func.func @wrong_axis(%q: !x, %k: !x, %v: !x) -> !x {
  %0 = nn.matmul %q, %k : (!x, !x) -> !x
  // expected-remark @below {{not raised to attention: the softmax is not along the last axis}}
  %1 = nn.softmax %0 axis = 0 : (!x) -> !x
  %2 = nn.matmul %1, %v : (!x, !x) -> !x
  return %2 : !x
}

func.func @weights_are_returned(%q: !x, %k: !x, %v: !x) -> (!x, !x) {
  %0 = nn.matmul %q, %k : (!x, !x) -> !x
  // expected-remark @below {{is also used by func.return}}
  %1 = nn.softmax %0 axis = 1 : (!x) -> !x
  %2 = nn.matmul %1, %v : (!x, !x) -> !x
  return %1, %2 : !x, !x
}

func.func @weights_on_the_right(%q: !x, %k: !x, %v: !x) -> !x {
  %0 = nn.matmul %q, %k : (!x, !x) -> !x
  // expected-remark @below {{its result is not the left operand of}}
  %1 = nn.softmax %0 axis = 1 : (!x) -> !x
  %2 = nn.matmul %v, %1 : (!x, !x) -> !x
  return %2 : !x
}

func.func @mask_enlarges(%q: !x, %k: !x, %v: !x, %mask: !batch) -> !batch {
  %0 = nn.matmul %q, %k : (!x, !x) -> !x
  %1 = nn.add %0, %mask : (!x, !batch) -> !batch
  // expected-remark @below {{its mask broadcasts the scores to a larger shape}}
  %2 = nn.softmax %1 axis = 2 : (!batch) -> !batch
  %3 = nn.matmul %2, %v : (!batch, !x) -> !batch
  return %3 : !batch
}

func.func @high_fill(%q: !x, %k: !x, %v: !x, %keep: tensor<4xi1>) -> !x {
  %fill = nn.constant dense<-1.0e4> : !s
  %0 = nn.matmul %q, %k : (!x, !x) -> !x
  %1 = nn.select %keep, %0, %fill : (tensor<4xi1>, !x, !s) -> !x
  // expected-remark @below {{it selects a value that is too high to be added instead}}
  %2 = nn.softmax %1 axis = 1 : (!x) -> !x
  %3 = nn.matmul %2, %v : (!x, !x) -> !x
  return %3 : !x
}

func.func @scale_per_key(%q: !x, %k: !x, %v: !x, %scales: tensor<4xf32>) -> !x {
  %0 = nn.matmul %q, %k : (!x, !x) -> !x
  %1 = nn.mul %0, %scales : (!x, tensor<4xf32>) -> !x
  // expected-remark @below {{it multiplies the scores by a tensor}}
  %2 = nn.softmax %1 axis = 1 : (!x) -> !x
  %3 = nn.matmul %2, %v : (!x, !x) -> !x
  return %3 : !x
}

func.func @rows_are_joined(%q: !x, %k: !x, %v: tensor<8x4xf32>) -> tensor<2x4xf32> {
  %0 = nn.matmul %q, %k : (!x, !x) -> !x
  %1 = nn.reshape %0 to [2, 8] : (!x) -> tensor<2x8xf32>
  // expected-remark @below {{it reshapes the rows or columns of the scores}}
  %2 = nn.softmax %1 axis = 1 : (tensor<2x8xf32>) -> tensor<2x8xf32>
  %3 = nn.matmul %2, %v : (tensor<2x8xf32>, tensor<8x4xf32>) -> tensor<2x4xf32>
  return %3 : tensor<2x4xf32>
}

func.func @two_devices(%q: !x, %k: !x, %v: !x) -> !x {
  %0 = nn.matmul %q, %k {device = "gpu"} : (!x, !x) -> !x
  // expected-remark @below {{its pieces are on different devices}}
  %1 = nn.softmax %0 axis = 1 : (!x) -> !x
  %2 = nn.matmul %1, %v : (!x, !x) -> !x
  return %2 : !x
}

// Neither a classifier nor a log softmax is a near miss.
func.func @no_attention(%x: !x, %w: !x) -> (!x, !x) {
  %0 = nn.matmul %x, %w : (!x, !x) -> !x
  %1 = nn.softmax %0 axis = 1 : (!x) -> !x
  %2 = nn.matmul %w, %x : (!x, !x) -> !x
  %3 = nn.softmax %2 axis = 1 log : (!x) -> !x
  %4 = nn.matmul %3, %w : (!x, !x) -> !x
  return %1, %4 : !x, !x
}

func.func @weights_are_transposed(%q: !x, %k: !x, %v: !x) -> !x {
  %0 = nn.matmul %q, %k : (!x, !x) -> !x
  // expected-remark @below {{its result is not the left operand of}}
  %1 = nn.softmax %0 axis = 1 : (!x) -> !x
  %2 = nn.matmul %1, %v transpose_lhs : (!x, !x) -> !x
  return %2 : !x
}

func.func @mask_is_transposed(%q: !x, %k: !x, %v: !x, %mask: !x) -> !x {
  %0 = nn.matmul %q, %k : (!x, !x) -> !x
  %1 = nn.add %0, %mask : (!x, !x) -> !x
  %2 = nn.transpose %1 by [1, 0] : (!x) -> !x
  // expected-remark @below {{it transposes the scores}}
  %3 = nn.softmax %2 axis = 1 : (!x) -> !x
  %4 = nn.matmul %3, %v : (!x, !x) -> !x
  return %4 : !x
}

func.func @fill_is_scaled(%q: !x, %k: !x, %v: !x, %keep: tensor<4xi1>) -> !x {
  %fill = nn.constant dense<-1.0e9> : !s
  %scale = nn.constant dense<1.0e-9> : !s
  %0 = nn.matmul %q, %k : (!x, !x) -> !x
  %1 = nn.select %keep, %0, %fill : (tensor<4xi1>, !x, !s) -> !x
  %2 = nn.mul %1, %scale : (!x, !s) -> !x
  // expected-remark @below {{it scales the value that it selects}}
  %3 = nn.softmax %2 axis = 1 : (!x) -> !x
  %4 = nn.matmul %3, %v : (!x, !x) -> !x
  return %4 : !x
}

!nested = tensor<1x3x4x4xf32>
func.func @reshaped_broadcast(%q: !batch, %k: !x, %v: !nested) -> !nested {
  %0 = nn.matmul %q, %k : (!batch, !x) -> !batch
  %1 = nn.reshape %0 to [1, 3, 4, 4] : (!batch) -> !nested
  // expected-remark @below {{it reshapes between products that broadcast}}
  %2 = nn.softmax %1 axis = 3 : (!nested) -> !nested
  %3 = nn.matmul %2, %v : (!nested, !nested) -> !nested
  return %3 : !nested
}
