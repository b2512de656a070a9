// RUN: nnopt-opt %s --split-input-file --nn-raise=explain --verify-diagnostics | FileCheck %s

!x = tensor<?x5x8xf32>
!rows = tensor<?x5x1xf32>
!planes = tensor<?x1x1xf32>
!v = tensor<8xf32>
!s = tensor<f32>

// expected-remark @below {{layer norms raised: 3}}
// expected-remark @below {{RMS norms raised: 2}}
module {
// CHECK-LABEL: @torch
// CHECK-NEXT: %[[Y:.*]] = nn.layer_norm %arg0 scale(%arg1) bias(%arg2) axis = 2 epsilon = 2.500000e-01
// CHECK-NEXT: return %[[Y]]
func.func @torch(%x: !x, %gamma: !v, %beta: !v) -> !x {
  %two = nn.constant dense<2.0> : !s
  %eps = nn.constant dense<0.25> : !s
  %mean = nn.reduce<mean> %x axes = [2] : (!x) -> !rows
  %0 = nn.sub %x, %mean : (!x, !rows) -> !x
  %1 = nn.pow %0, %two : (!x, !s) -> !x
  %2 = nn.reduce<mean> %1 axes = [2] : (!x) -> !rows
  %3 = nn.add %2, %eps : (!rows, !s) -> !rows
  %4 = nn.sqrt %3 : (!rows) -> !rows
  %5 = nn.div %0, %4 : (!x, !rows) -> !x
  %6 = nn.mul %5, %gamma : (!x, !v) -> !x
  %7 = nn.add %beta, %6 : (!v, !x) -> !x
  return %7 : !x
}

// The variance is corrected and clamped, and the mean goes into the shift.
// CHECK-LABEL: @tensorflow
// CHECK-NEXT: %[[Y:.*]] = nn.layer_norm %arg0 scale(%arg1) bias(%arg2) axis = 2 epsilon = 2.500000e-01
// CHECK-NEXT: return %[[Y]]
func.func @tensorflow(%x: !x, %gamma: !v, %beta: !v) -> !x {
  %zero = nn.constant dense<0.0> : !s
  %eps = nn.constant dense<0.25> : !s
  %mean = nn.reduce<mean> %x axes = [2] : (!x) -> !rows
  %0 = nn.sub %x, %mean : (!x, !rows) -> !x
  %1 = nn.mul %0, %0 : (!x, !x) -> !x
  %2 = nn.reduce<mean> %0 axes = [2] : (!x) -> !rows
  %3 = nn.mul %2, %2 : (!rows, !rows) -> !rows
  %4 = nn.reduce<mean> %1 axes = [2] : (!x) -> !rows
  %5 = nn.sub %4, %3 : (!rows, !rows) -> !rows
  %6 = nn.max %5, %zero : (!rows, !s) -> !rows
  %7 = nn.add %6, %eps : (!rows, !s) -> !rows
  %8 = nn.sqrt %7 : (!rows) -> !rows
  %9 = nn.reciprocal %8 : (!rows) -> !rows
  %scale = nn.mul %9, %gamma : (!rows, !v) -> !x
  %10 = nn.mul %mean, %scale : (!rows, !x) -> !x
  %11 = nn.sub %beta, %10 : (!v, !x) -> !x
  %12 = nn.mul %x, %scale : (!x, !x) -> !x
  %13 = nn.add %12, %11 : (!x, !x) -> !x
  return %13 : !x
}

// The mean is a sum whose axes are dropped and put back. The last add is a
// residual, and no bias.
// CHECK-LABEL: @two_axes
// CHECK-NEXT: %[[Y:.*]] = nn.layer_norm %arg0 axis = 1 epsilon = 0.000000e+00
// CHECK-NEXT: nn.add %[[Y]], %arg0
func.func @two_axes(%x: !x) -> !x {
  %count = nn.constant dense<40.0> : !s
  %sum = nn.reduce<sum> %x axes = [1, 2] : (!x) -> !planes
  %flat = nn.reshape %sum to [d0] : (!planes) -> tensor<?xf32>
  %kept = nn.reshape %flat to [d0, 1, 1] : (tensor<?xf32>) -> !planes
  %mean = nn.div %kept, %count : (!planes, !s) -> !planes
  %0 = nn.sub %x, %mean : (!x, !planes) -> !x
  %1 = nn.mul %0, %0 : (!x, !x) -> !x
  %2 = nn.reduce<mean> %1 axes = [1, 2] : (!x) -> !planes
  %3 = nn.rsqrt %2 : (!planes) -> !planes
  %4 = nn.mul %0, %3 : (!x, !planes) -> !x
  %5 = nn.add %4, %x : (!x, !x) -> !x
  return %5 : !x
}

// An RMS norm has no bias.
// CHECK-LABEL: @llama
// CHECK-NEXT: %[[Y:.*]] = nn.rms_norm %arg0 scale(%arg1) axis = 2 epsilon = 2.500000e-01
// CHECK-NEXT: nn.add %[[Y]], %arg2
func.func @llama(%x: !x, %gamma: !v, %beta: !v) -> !x {
  %one = nn.constant dense<1.0> : !s
  %two = nn.constant dense<2.0> : !s
  %eps = nn.constant dense<0.25> : !s
  %0 = nn.pow %x, %two : (!x, !s) -> !x
  %1 = nn.reduce<mean> %0 axes = [2] : (!x) -> !rows
  %2 = nn.add %1, %eps : (!rows, !s) -> !rows
  %3 = nn.sqrt %2 : (!rows) -> !rows
  %4 = nn.div %one, %3 : (!s, !rows) -> !rows
  %5 = nn.mul %x, %4 : (!x, !rows) -> !x
  %6 = nn.mul %gamma, %5 : (!v, !x) -> !x
  %7 = nn.add %6, %beta : (!x, !v) -> !x
  return %7 : !x
}

// CHECK-LABEL: @difference_with_uniform_scale
// CHECK-NEXT: %[[X:.*]] = nn.sub %arg0, %arg1
// CHECK-NEXT: %[[SCALE:.*]] = nn.constant dense<3.000000e+00> : tensor<8xf32>
// CHECK-NEXT: %[[Y:.*]] = nn.rms_norm %[[X]] scale(%[[SCALE]]) axis = 2
// CHECK-NEXT: return %[[Y]]
func.func @difference_with_uniform_scale(%a: !x, %b: !x) -> !x {
  %gamma = nn.constant dense<3.0> : !v
  %x = nn.sub %a, %b : (!x, !x) -> !x
  %0 = nn.mul %x, %x : (!x, !x) -> !x
  %1 = nn.reduce<mean> %0 axes = [2] : (!x) -> !rows
  %2 = nn.rsqrt %1 : (!rows) -> !rows
  %3 = nn.mul %2, %gamma : (!rows, !v) -> !x
  %4 = nn.mul %x, %3 : (!x, !x) -> !x
  return %4 : !x
}
}

// -----

!x = tensor<4x4xf32>
!rows = tensor<4x1xf32>
!columns = tensor<1x4xf32>
!s = tensor<f32>

// CHECK-LABEL: @first_axis
// CHECK-NOT: {{nn.layer_norm|nn.rms_norm}}
func.func @first_axis(%x: !x) -> !x {
  %mean = nn.reduce<mean> %x axes = [0] : (!x) -> !columns
  %0 = nn.sub %x, %mean : (!x, !columns) -> !x
  %1 = nn.mul %0, %0 : (!x, !x) -> !x
  %2 = nn.reduce<mean> %1 axes = [0] : (!x) -> !columns
  // expected-remark @below {{not raised to a layer norm: its axes are not the last ones}}
  %3 = nn.sqrt %2 : (!columns) -> !columns
  %4 = nn.div %0, %3 : (!x, !columns) -> !x
  return %4 : !x
}

func.func @epsilon_outside(%x: !x) -> !x {
  %eps = nn.constant dense<0.25> : !s
  %0 = nn.mul %x, %x : (!x, !x) -> !x
  %1 = nn.reduce<mean> %0 axes = [1] : (!x) -> !rows
  // expected-remark @below {{not raised to an RMS norm: it does not divide its input}}
  %2 = nn.sqrt %1 : (!rows) -> !rows
  %3 = nn.add %2, %eps : (!rows, !s) -> !rows
  %4 = nn.div %x, %3 : (!x, !rows) -> !x
  return %4 : !x
}

func.func @epsilon_is_given(%x: !x, %eps: !s) -> !x {
  %0 = nn.mul %x, %x : (!x, !x) -> !x
  %1 = nn.reduce<mean> %0 axes = [1] : (!x) -> !rows
  %2 = nn.add %1, %eps : (!rows, !s) -> !rows
  // expected-remark @below {{its epsilon is not one f32 constant}}
  %3 = nn.sqrt %2 : (!rows) -> !rows
  %4 = nn.div %x, %3 : (!x, !rows) -> !x
  return %4 : !x
}

func.func @unbiased_variance(%x: !x) -> !x {
  %three = nn.constant dense<3.0> : !s
  %mean = nn.reduce<mean> %x axes = [1] : (!x) -> !rows
  %0 = nn.sub %x, %mean : (!x, !rows) -> !x
  %1 = nn.mul %0, %0 : (!x, !x) -> !x
  %2 = nn.reduce<sum> %1 axes = [1] : (!x) -> !rows
  %3 = nn.div %2, %three : (!rows, !s) -> !rows
  // expected-remark @below {{it is not the root of a variance or a mean square}}
  %4 = nn.sqrt %3 : (!rows) -> !rows
  %5 = nn.div %0, %4 : (!x, !rows) -> !x
  return %5 : !x
}

// Without its reduced axis, the statistic of row i meets column i.
func.func @statistic_out_of_line(%x: !x) -> !x {
  %0 = nn.mul %x, %x : (!x, !x) -> !x
  %1 = nn.reduce<mean> %0 axes = [1] : (!x) -> !rows
  %2 = nn.reshape %1 to [4] : (!rows) -> tensor<4xf32>
  // expected-remark @below {{it is not the root of a variance or a mean square}}
  %3 = nn.sqrt %2 : (tensor<4xf32>) -> tensor<4xf32>
  %4 = nn.div %x, %3 : (!x, tensor<4xf32>) -> !x
  return %4 : !x
}

func.func @scale_per_row(%x: !x, %gamma: !rows) -> !x {
  %0 = nn.mul %x, %x : (!x, !x) -> !x
  %1 = nn.reduce<mean> %0 axes = [1] : (!x) -> !rows
  // expected-remark @below {{its scale or bias is not one tensor along the normalised axes}}
  %2 = nn.sqrt %1 : (!rows) -> !rows
  %3 = nn.div %gamma, %2 : (!rows, !rows) -> !rows
  %4 = nn.mul %x, %3 : (!x, !rows) -> !x
  return %4 : !x
}

func.func @mean_is_returned(%x: !x) -> (!x, !rows) {
  %mean = nn.reduce<mean> %x axes = [1] : (!x) -> !rows
  %0 = nn.sub %x, %mean : (!x, !rows) -> !x
  %1 = nn.mul %0, %0 : (!x, !x) -> !x
  %2 = nn.reduce<mean> %1 axes = [1] : (!x) -> !rows
  // expected-remark @below {{is also used by func.return}}
  %3 = nn.sqrt %2 : (!rows) -> !rows
  %4 = nn.div %0, %3 : (!x, !rows) -> !x
  return %4, %mean : !x, !rows
}

func.func @mean_along_another_axis(%x: !x) -> !x {
  %mean = nn.reduce<mean> %x axes = [0] : (!x) -> !columns
  %0 = nn.mul %x, %x : (!x, !x) -> !x
  %1 = nn.reduce<mean> %0 axes = [1] : (!x) -> !rows
  %2 = nn.mul %mean, %mean : (!columns, !columns) -> !columns
  %3 = nn.sub %1, %2 : (!rows, !columns) -> !x
  // expected-remark @below {{it is not the root of a variance or a mean square}}
  %4 = nn.sqrt %3 : (!x) -> !x
  %5 = nn.sub %x, %mean : (!x, !columns) -> !x
  %6 = nn.div %5, %4 : (!x, !x) -> !x
  return %6 : !x
}

// -----

!x = tensor<2x2xf32>
!v = tensor<2xf32>

// The product scales the bias too.
// CHECK-LABEL: @scale_after_bias
// CHECK-NEXT: nn.layer_norm %arg0 bias(%arg1)
// CHECK-NEXT: nn.mul
func.func @scale_after_bias(%x: !x, %beta: !v, %gamma: !v) -> !x {
  %0 = nn.layer_norm %x bias(%beta) axis = 1 epsilon = 0.25 : (!x, !v) -> !x
  %1 = nn.mul %0, %gamma : (!x, !v) -> !x
  return %1 : !x
}

// CHECK-LABEL: @later_scale_per_row
// CHECK: nn.rms_norm %arg0 axis = 1
// CHECK-NEXT: nn.mul
func.func @later_scale_per_row(%x: !x) -> !x {
  %gamma = nn.constant dense<[[2.0], [3.0]]> : tensor<2x1xf32>
  %0 = nn.rms_norm %x axis = 1 epsilon = 0.25 : (!x) -> !x
  %1 = nn.mul %0, %gamma : (!x, tensor<2x1xf32>) -> !x
  return %1 : !x
}
