// RUN: nnopt-opt %s > %t
// RUN: nnopt-opt %s --nn-raise=explain --verify-diagnostics | diff %t -

!x = tensor<2x3x3x3xf32>
!v = tensor<3xf32>
!h = tensor<3x1xf32>
!c = tensor<3x1x1xf32>
!s = tensor<f32>

func.func @along_the_height(%x: !x, %mean: !h, %var: !h) -> !x {
  %eps = nn.constant dense<0.25> : !s
  %0 = nn.add %var, %eps : (!h, !s) -> !h
  %1 = nn.rsqrt %0 : (!h) -> !h
  %2 = nn.sub %x, %mean : (!x, !h) -> !x
  // expected-remark @below {{not raised to a batch norm: its parameters do not all lie along axis 1 or all along the last}}
  %3 = nn.mul %2, %1 : (!x, !h) -> !x
  return %3 : !x
}

func.func @scale_and_shift_on_two_axes(%x: !x, %beta: !v, %mean: !v, %var: !v) -> !x {
  %eps = nn.constant dense<0.25> : !s
  %0 = nn.add %var, %eps : (!v, !s) -> !v
  %s = nn.rsqrt %0 : (!v) -> !v
  %1 = nn.mul %mean, %s : (!v, !v) -> !v
  %2 = nn.sub %beta, %1 : (!v, !v) -> !v
  %3 = nn.reshape %2 to [3, 1, 1] : (!v) -> !c
  %4 = nn.mul %x, %s : (!x, !v) -> !x
  // expected-remark @below {{do not all lie along axis 1 or all along the last}}
  %5 = nn.add %4, %3 : (!x, !c) -> !x
  return %5 : !x
}

func.func @gamma_across_the_variance(%x: !x, %gamma: !v, %mean: !c, %var: !c) -> !x {
  %eps = nn.constant dense<0.25> : !s
  %0 = nn.add %var, %eps : (!c, !s) -> !c
  %1 = nn.rsqrt %0 : (!c) -> !c
  %s = nn.mul %1, %gamma : (!c, !v) -> tensor<3x1x3xf32>
  %2 = nn.sub %x, %mean : (!x, !c) -> !x
  // expected-remark @below {{do not all lie along axis 1 or all along the last}}
  %3 = nn.mul %2, %s : (!x, tensor<3x1x3xf32>) -> !x
  return %3 : !x
}

func.func @short_variance(%x: !x, %gamma: !v, %mean: !v, %var: tensor<1xf32>) -> !x {
  %eps = nn.constant dense<0.25> : !s
  %0 = nn.add %var, %eps : (tensor<1xf32>, !s) -> tensor<1xf32>
  %1 = nn.rsqrt %0 : (tensor<1xf32>) -> tensor<1xf32>
  %s = nn.mul %1, %gamma : (tensor<1xf32>, !v) -> !v
  %2 = nn.sub %x, %mean : (!x, !v) -> !x
  // expected-remark @below {{a parameter does not have one element per channel}}
  %3 = nn.mul %2, %s : (!x, !v) -> !x
  return %3 : !x
}

func.func @broadcasts_the_input(%x: tensor<2x3x3x1xf32>, %mean: !v, %var: !v) -> !x {
  %eps = nn.constant dense<0.25> : !s
  %0 = nn.add %var, %eps : (!v, !s) -> !v
  %1 = nn.rsqrt %0 : (!v) -> !v
  %2 = nn.sub %x, %mean : (tensor<2x3x3x1xf32>, !v) -> !x
  // expected-remark @below {{its parameters broadcast its input to a larger shape}}
  %3 = nn.mul %2, %1 : (!x, !v) -> !x
  return %3 : !x
}

// With a batch of one, its statistics have the shape of a batch norm's.
!tokens = tensor<1x4x8xf32>
!rows = tensor<1x4x1xf32>
func.func @own_statistics(%x: !tokens, %var: !rows) -> !tokens {
  %eps = nn.constant dense<0.25> : !s
  %mean = nn.reduce<mean> %x axes = [2] : (!tokens) -> !rows
  %0 = nn.sub %x, %mean : (!tokens, !rows) -> !tokens
  %2 = nn.add %var, %eps : (!rows, !s) -> !rows
  %3 = nn.sqrt %2 : (!rows) -> !rows
  // expected-remark @below {{its statistics are computed from its input}}
  %4 = nn.div %0, %3 : (!tokens, !rows) -> !tokens
  return %4 : !tokens
}

func.func @epsilon_varies(%x: !x, %mean: !v, %var: !v, %given: !s) -> (!x, !x) {
  %eps = nn.constant dense<[0.25, 0.5, 0.25]> : !v
  %c = nn.sub %x, %mean : (!x, !v) -> !x
  %0 = nn.add %var, %eps : (!v, !v) -> !v
  %1 = nn.rsqrt %0 : (!v) -> !v
  // expected-remark @below {{its epsilon is not one constant}}
  %2 = nn.mul %c, %1 : (!x, !v) -> !x
  %3 = nn.add %var, %given : (!v, !s) -> !v
  %4 = nn.rsqrt %3 : (!v) -> !v
  // expected-remark @below {{its epsilon is not one constant}}
  %5 = nn.mul %c, %4 : (!x, !v) -> !x
  return %2, %5 : !x, !x
}

func.func @two_devices(%x: !x, %mean: !v, %var: !v) -> !x {
  %eps = nn.constant dense<0.25> : !s
  %0 = nn.add %var, %eps : (!v, !s) -> !v
  %1 = nn.rsqrt %0 : (!v) -> !v
  %2 = nn.sub %x, %mean {device = "gpu"} : (!x, !v) -> !x
  // expected-remark @below {{its pieces are on different devices or in different blocks}}
  %3 = nn.mul %2, %1 : (!x, !v) -> !x
  return %3 : !x
}

func.func @unknown_length(%x: tensor<?x?xf32>, %p: tensor<?xf32>) -> tensor<?x?xf32> {
  %eps = nn.constant dense<0.25> : !s
  %0 = nn.add %p, %eps : (tensor<?xf32>, !s) -> tensor<?xf32>
  %1 = nn.rsqrt %0 : (tensor<?xf32>) -> tensor<?xf32>
  %2 = nn.sub %x, %p : (tensor<?x?xf32>, tensor<?xf32>) -> tensor<?x?xf32>
  // expected-remark @below {{it lacks gamma or beta, and has an unknown number of channels}}
  %3 = nn.mul %2, %1 : (tensor<?x?xf32>, tensor<?xf32>) -> tensor<?x?xf32>
  return %3 : tensor<?x?xf32>
}

func.func @other_formulas(%x: !x, %gamma: !v, %beta: !v, %mean: !v, %var: !v) -> (!x, !x, !x, !x) {
  %eps = nn.constant dense<0.25> : !s
  %two = nn.constant dense<2.0> : !s
  %sum = nn.add %var, %eps : (!v, !s) -> !v
  %r = nn.rsqrt %sum : (!v) -> !v
  %s = nn.mul %r, %gamma : (!v, !v) -> !v
  %scaled = nn.mul %x, %s : (!x, !v) -> !x
  // The mean has another scale than the input.
  %0 = nn.mul %mean, %r : (!v, !v) -> !v
  %1 = nn.sub %beta, %0 : (!v, !v) -> !v
  %2 = nn.add %scaled, %1 : (!x, !v) -> !x
  // The shift is the wrong way round.
  %3 = nn.mul %mean, %s : (!v, !v) -> !v
  %4 = nn.sub %3, %beta : (!v, !v) -> !v
  %5 = nn.add %scaled, %4 : (!x, !v) -> !x
  // The power is not a root.
  %centered = nn.sub %x, %mean : (!x, !v) -> !x
  %6 = nn.pow %sum, %two : (!v, !s) -> !v
  %7 = nn.div %centered, %6 : (!x, !v) -> !x
  // It divides where it should multiply.
  %8 = nn.div %centered, %r : (!x, !v) -> !x
  return %2, %5, %7, %8 : !x, !x, !x, !x
}

!any = tensor<?x?xf32>
!some = tensor<?xf32>
func.func @short_variance_of_unknown_channels(%x: !any, %p: !some, %var: tensor<1xf32>) -> !any {
  %eps = nn.constant dense<0.25> : !s
  %0 = nn.add %var, %eps : (tensor<1xf32>, !s) -> tensor<1xf32>
  %1 = nn.rsqrt %0 : (tensor<1xf32>) -> tensor<1xf32>
  %s = nn.mul %1, %p : (tensor<1xf32>, !some) -> !some
  %2 = nn.sub %x, %p : (!any, !some) -> !any
  // expected-remark @below {{a parameter does not have one element per channel}}
  %3 = nn.mul %2, %s : (!any, !some) -> !any
  return %3 : !any
}
