// RUN: nnopt-opt %s --nn-fuse=explain --verify-diagnostics | FileCheck %s

!x = tensor<?x5x2xf32>
!y = tensor<?x5x1xf32>
!w = tensor<1x2xf32>
!b = tensor<1xf32>
!pair = tensor<2x2xf32>
!square = tensor<32x32xf32>

// expected-remark @below {{biases merged: 1}}
// expected-remark @below {{projections merged for attention: 3}}
// expected-remark @below {{ops merged as post-ops: 1}}
module {
// The columns follow the attention's operands, and a missing bias is zero.
// CHECK-LABEL: @self_attention
// CHECK-NEXT: %[[W:.*]] = nn.constant dense<{{\[}}[1.{{.*}}, 2.{{.*}}], [3.{{.*}}, 4.{{.*}}], [5.{{.*}}, 6.{{.*}}]]>
// CHECK-NEXT: %[[B:.*]] = nn.constant dense<[7.000000e+00, 0.000000e+00, 0.000000e+00]>
// CHECK-NEXT: %[[ALL:.*]] = nn.fused_matmul %arg0, %[[W]] bias(%[[B]]) transpose_rhs
// CHECK-NEXT: %[[Q:.*]] = nn.slice %[[ALL]] starts = [0, 0, 0] sizes = [-1, -1, 1]
// CHECK-NEXT: %[[K:.*]] = nn.slice %[[ALL]] starts = [0, 0, 1] sizes = [-1, -1, 1]
// CHECK-NEXT: %[[V:.*]] = nn.slice %[[ALL]] starts = [0, 0, 2] sizes = [-1, -1, 1]
// CHECK-NEXT: %[[HEADS:.*]] = nn.reshape %[[V]]
// CHECK-NEXT: nn.attention %[[Q]], %[[K]], %[[HEADS]]
func.func @self_attention(%x: !x) -> !y {
  %wq = nn.constant dense<[[1.0, 2.0]]> : !w
  %wk = nn.constant dense<[[3.0, 4.0]]> : !w
  %wv = nn.constant dense<[[5.0, 6.0]]> : !w
  %b = nn.constant dense<7.0> : !b
  %0 = nn.matmul %x, %wv transpose_rhs : (!x, !w) -> !y
  %v = nn.reshape %0 to [d0, 5, 1] : (!y) -> !y
  %k = nn.matmul %x, %wk transpose_rhs : (!x, !w) -> !y
  %1 = nn.matmul %x, %wq transpose_rhs : (!x, !w) -> !y
  %q = nn.add %1, %b : (!y, !b) -> !y
  %2 = nn.attention %q, %k, %v scale = 1.0 : (!y, !y, !y) -> !y
  return %2 : !y
}

// CHECK-LABEL: @post_op
// CHECK-NOT: nn.slice
// CHECK: then [silu]
// CHECK-NOT: nn.slice
func.func @post_op(%q: !y, %x: !x) -> !y {
  %wk = nn.constant dense<[[3.0, 4.0]]> : !w
  %wv = nn.constant dense<[[5.0, 6.0]]> : !w
  %k = nn.matmul %x, %wk transpose_rhs : (!x, !w) -> !y
  %0 = nn.matmul %x, %wv transpose_rhs : (!x, !w) -> !y
  %v = nn.silu %0 : (!y) -> !y
  // expected-remark @below {{one has post-ops}}
  %1 = nn.attention %q, %k, %v scale = 1.0 : (!y, !y, !y) -> !y
  return %1 : !y
}

func.func @given_weights(%q: !y, %x: !x, %wv: !w) -> !y {
  %wk = nn.constant dense<[[3.0, 4.0]]> : !w
  %k = nn.matmul %x, %wk transpose_rhs : (!x, !w) -> !y
  %v = nn.matmul %x, %wv transpose_rhs : (!x, !w) -> !y
  // expected-remark @below {{their weights are not constant matrices}}
  %0 = nn.attention %q, %k, %v scale = 1.0 : (!y, !y, !y) -> !y
  return %0 : !y
}

func.func @shared_weights(%q: !y, %x: !x) -> !y {
  %w = nn.constant dense<[[3.0, 4.0]]> : !w
  %k = nn.matmul %x, %w transpose_rhs : (!x, !w) -> !y
  %v = nn.matmul %x, %w transpose_rhs : (!x, !w) -> !y
  // expected-remark @below {{their weights are shared}}
  %0 = nn.attention %q, %k, %v scale = 1.0 : (!y, !y, !y) -> !y
  return %0 : !y
}

// Such weights are too large to be concatenated at compile time.
// CHECK-LABEL: @splat_weights
// CHECK-NOT: nn.concat
func.func @splat_weights(%q: !square, %x: !square) -> !square {
  %wk = nn.constant dense<1.0> : !square
  %k = nn.matmul %x, %wk : (!square, !square) -> !square
  %wv = nn.constant dense<2.0> : !square
  %v = nn.matmul %x, %wv : (!square, !square) -> !square
  // expected-remark @below {{their weights are a splat}}
  %0 = nn.attention %q, %k, %v scale = 1.0 : (!square, !square, !square) -> !square
  return %0 : !square
}

func.func @one_is_transposed(%q: !pair, %x: !pair) -> (!pair, !pair) {
  %w0 = nn.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : !pair
  %w1 = nn.constant dense<[[2.0, 3.0], [4.0, 5.0]]> : !pair
  %w2 = nn.constant dense<[[3.0, 4.0], [5.0, 6.0]]> : !pair
  %w3 = nn.constant dense<[[4.0, 5.0], [6.0, 7.0]]> : !pair
  %0 = nn.matmul %x, %w0 : (!pair, !pair) -> !pair
  %1 = nn.matmul %x, %w1 transpose_lhs : (!pair, !pair) -> !pair
  // expected-remark @below {{they lay out their operands differently}}
  %2 = nn.attention %q, %0, %1 scale = 1.0 : (!pair, !pair, !pair) -> !pair
  %3 = nn.matmul %x, %w2 : (!pair, !pair) -> !pair
  %4 = nn.matmul %x, %w3 transpose_rhs : (!pair, !pair) -> !pair
  // expected-remark @below {{they lay out their operands differently}}
  %5 = nn.attention %q, %3, %4 scale = 1.0 : (!pair, !pair, !pair) -> !pair
  return %2, %5 : !pair, !pair
}

func.func @two_devices(%q: !y, %x: !x) -> !y {
  %wk = nn.constant dense<[[3.0, 4.0]]> : !w
  %wv = nn.constant dense<[[5.0, 6.0]]> : !w
  %k = nn.matmul %x, %wk transpose_rhs {device = "gpu"} : (!x, !w) -> !y
  %v = nn.matmul %x, %wv transpose_rhs : (!x, !w) -> !y
  // expected-remark @below {{they are on different devices}}
  %0 = nn.attention %q, %k, %v scale = 1.0 : (!y, !y, !y) -> !y
  return %0 : !y
}

func.func @two_inputs(%q: !y, %x: !x, %other: !x) -> !y {
  %wk = nn.constant dense<[[3.0, 4.0]]> : !w
  %wv = nn.constant dense<[[5.0, 6.0]]> : !w
  %k = nn.matmul %x, %wk transpose_rhs : (!x, !w) -> !y
  %v = nn.matmul %other, %wv transpose_rhs : (!x, !w) -> !y
  %0 = nn.attention %q, %k, %v scale = 1.0 : (!y, !y, !y) -> !y
  return %0 : !y
}
}
