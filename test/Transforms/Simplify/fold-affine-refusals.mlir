// RUN: nnopt-opt %s > %t
// RUN: nnopt-opt %s --nn-fold-affine=explain --verify-diagnostics | diff %t -

!x = tensor<1x2x2xf32>
!w = tensor<2x2x1xf32>
!v = tensor<2xf32>
!c = tensor<2x1xf32>
!h = tensor<2x2xf16>
!i = tensor<2x2xi32>
!any = tensor<?x?x?xf32>

func.func @training(%x: !x) -> (!x, !v) {
  %w = nn.constant dense<1.0> : !w
  %p = nn.constant dense<[2.0, 3.0]> : !v
  %0 = nn.conv<NCHW> %x, %w : (!x, !w) -> !x loc("conv")
  %1 = nn.bias_add<NCHW> %0, %p : (!x, !v) -> !x
  // expected-remark @below {{not folded into conv: it is in training mode}}
  %2:5 = nn.batch_norm<NCHW> %1, %p, %p, %p, %p epsilon = 1.0 mode = <training> : (!x, !v, !v, !v, !v) -> (!x, !v, !v, !v, !v)
  return %2#0, %2#1 : !x, !v
}

func.func @run_time_parameters(%x: !x, %p: !v) -> !x {
  %w = nn.constant dense<1.0> : !w
  %0 = nn.conv<NCHW> %x, %w : (!x, !w) -> !x
  // expected-remark @below {{its parameters are not constant}}
  %1 = nn.batch_norm<NCHW> %0, %p, %p, %p, %p epsilon = 1.0 : (!x, !v, !v, !v, !v) -> !x
  return %1 : !x
}

func.func @run_time_weights(%x: !x, %w: !w) -> (!x, !x) {
  %0 = nn.conv<NCHW> %x, %w : (!x, !w) -> !x
  // expected-remark @below {{the weights are not constant}}
  %1 = nn.neg %0 : (!x) -> !x
  // expected-remark @below {{the weights are not constant}}
  %2 = nn.neg %x : (!x) -> !x
  %3 = nn.conv<NCHW> %2, %w : (!x, !w) -> !x
  return %1, %3 : !x, !x
}

func.func @conv_has_another_user(%x: !x) -> (!x, !x) {
  %w = nn.constant dense<1.0> : !w
  %0 = nn.conv<NCHW> %x, %w : (!x, !w) -> !x loc("conv")
  // expected-remark @below {{not folded into conv: the result of conv is also used by relu}}
  %1 = nn.neg %0 : (!x) -> !x
  %2 = nn.relu %0 : (!x) -> !x loc("relu")
  return %1, %2 : !x, !x
}

func.func @bias_has_another_user(%x: !x, %given: !v) -> (!x, !x, !x, !x) {
  %w = nn.constant dense<1.0> : !w
  %b = nn.constant dense<1.0> : !v
  %0 = nn.conv<NCHW> %x, %w : (!x, !w) -> !x
  %1 = nn.bias_add<NCHW> %0, %b : (!x, !v) -> !x
  // expected-remark @below {{its result is also used by func.return}}
  %2 = nn.neg %1 : (!x) -> !x
  %3 = nn.conv<NCHW> %x, %w : (!x, !w) -> !x
  %4 = nn.bias_add<NCHW> %3, %given : (!x, !v) -> !x loc("bias")
  // expected-remark @below {{the result of bias is also used by func.return}}
  %5 = nn.neg %4 : (!x) -> !x
  return %1, %2, %4, %5 : !x, !x, !x, !x
}

func.func @chain_has_another_user(%x: !x) -> (!x, !x) {
  %w = nn.constant dense<1.0> : !w
  // expected-remark @below {{not folded into conv: its result is also used by func.return}}
  %0 = nn.neg %x : (!x) -> !x
  %1 = nn.conv<NCHW> %0, %w : (!x, !w) -> !x loc("conv")
  return %0, %1 : !x, !x
}

// Neither add is a bias.
func.func @residuals(%x: !x, %y: tensor<1x2x1xf32>) -> (!x, tensor<1x2x1xf32>) {
  %w = nn.constant dense<1.0> : !w
  %0 = nn.conv<NCHW> %x, %w : (!x, !w) -> !x
  %1 = nn.add %0, %x : (!x, !x) -> !x
  %2 = nn.neg %1 : (!x) -> !x
  %3 = nn.conv<NCHW> %y, %w : (tensor<1x2x1xf32>, !w) -> tensor<1x2x1xf32>
  %4 = nn.add %3, %3 : (tensor<1x2x1xf32>, tensor<1x2x1xf32>) -> tensor<1x2x1xf32>
  %5 = nn.neg %4 : (tensor<1x2x1xf32>) -> tensor<1x2x1xf32>
  return %2, %5 : !x, tensor<1x2x1xf32>
}

// The width equals the number of channels.
func.func @along_the_width(%x: !x) -> !x {
  %w = nn.constant dense<1.0> : !w
  %s = nn.constant dense<[2.0, 3.0]> : !v
  %0 = nn.conv<NCHW> %x, %w : (!x, !w) -> !x
  // expected-remark @below {{it varies along another axis than the channels}}
  %1 = nn.mul %0, %s : (!x, !v) -> !x
  %2 = nn.conv<NCHW> %1, %w : (!x, !w) -> !x
  // expected-remark @below {{it varies along another axis than the channels}}
  %3 = nn.batch_norm<NHWC> %2, %s, %s, %s, %s epsilon = 1.0 : (!x, !v, !v, !v, !v) -> !x
  return %3 : !x
}

func.func @two_axes(%x: !x) -> (!x, !x) {
  %w = nn.constant dense<1.0> : !w
  %plane = nn.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %c = nn.constant dense<[[2.0], [3.0]]> : !c
  %v = nn.constant dense<[2.0, 3.0]> : !v
  %0 = nn.conv<NCHW> %x, %w : (!x, !w) -> !x
  // expected-remark @below {{its constant varies along more than one axis}}
  %1 = nn.add %0, %plane : (!x, tensor<2x2xf32>) -> !x
  %2 = nn.mul %x, %c : (!x, !c) -> !x
  // expected-remark @below {{they vary along different axes}}
  %3 = nn.mul %2, %v : (!x, !v) -> !x
  return %1, %3 : !x, !x
}

func.func @broadcasts_up(%x: !x) -> tensor<3x2x2xf32> {
  %w = nn.constant dense<1.0> : !w
  %s = nn.constant dense<2.0> : tensor<3x1x1xf32>
  %0 = nn.conv<NCHW> %x, %w : (!x, !w) -> !x
  // expected-remark @below {{its constant broadcasts the result to a larger shape}}
  %1 = nn.mul %0, %s : (!x, tensor<3x1x1xf32>) -> tensor<3x2x2xf32>
  return %1 : tensor<3x2x2xf32>
}

func.func @divisions(%x: !x) -> (!x, !x) {
  %w = nn.constant dense<1.0> : !w
  %c = nn.constant dense<[[2.0], [0.0]]> : !c
  %0 = nn.conv<NCHW> %x, %w : (!x, !w) -> !x
  %1 = nn.div %c, %0 : (!c, !x) -> !x
  %2 = nn.conv<NCHW> %x, %w : (!x, !w) -> !x
  // expected-remark @below {{a scale, shift or weight would be out of range}}
  %3 = nn.div %2, %c : (!x, !c) -> !x
  return %1, %3 : !x, !x
}

func.func @f16_overflow(%x: !h) -> (!h, !h, !h, !h) {
  %big = nn.constant dense<300.0> : !h
  %0 = nn.matmul %x, %big : (!h, !h) -> !h
  // expected-remark @below {{would be out of range}}
  %1 = nn.mul %0, %big : (!h, !h) -> !h
  // expected-remark @below {{would be out of range}}
  %2 = nn.mul %x, %big : (!h, !h) -> !h
  %3 = nn.matmul %2, %big : (!h, !h) -> !h
  // expected-remark @below {{would be out of range}}
  %4 = nn.add %x, %big : (!h, !h) -> !h
  %5 = nn.matmul %4, %big : (!h, !h) -> !h
  %6 = nn.mul %x, %big : (!h, !h) -> !h
  // expected-remark @below {{would be out of range}}
  %7 = nn.mul %6, %big : (!h, !h) -> !h
  return %1, %3, %5, %7 : !h, !h, !h, !h
}

func.func @f32_overflow(%x: !x) -> !x {
  %w = nn.constant dense<[[[1.0], [2.0]], [[3.0], [1.0e30]]]> : !w
  %s = nn.constant dense<1.0e30> : tensor<f32>
  %0 = nn.conv<NCHW> %x, %w : (!x, !w) -> !x
  // expected-remark @below {{would be out of range}}
  %1 = nn.mul %0, %s : (!x, tensor<f32>) -> !x
  return %1 : !x
}

func.func @integers(%x: !i) -> !i {
  %c = nn.constant dense<2> : !i
  %0 = nn.matmul %x, %c : (!i, !i) -> !i
  // expected-remark @below {{integer arithmetic rounds at each step}}
  %1 = nn.div %0, %c : (!i, !i) -> !i
  %2 = nn.mul %1, %c : (!i, !i) -> !i
  return %2 : !i
}

func.func @devices(%x: !x) -> !x {
  %w = nn.constant dense<1.0> : !w
  %0 = nn.conv<NCHW> %x, %w {device = "gpu"} : (!x, !w) -> !x
  // expected-remark @below {{they are on different devices}}
  %1 = nn.neg %0 : (!x) -> !x
  // expected-remark @below {{they are on different devices}}
  %2 = nn.neg %1 {device = "cpu"} : (!x) -> !x
  %3 = nn.conv<NCHW> %2, %w : (!x, !w) -> !x
  return %3 : !x
}

func.func @uneven_shifts(%x: !x) -> (!any, !any, !any) {
  %w = nn.constant dense<1.0> : !w
  %c = nn.constant dense<1.0> : tensor<f32>
  // expected-remark @below {{the padding would be shifted too}}
  %0 = nn.add %x, %c : (!x, tensor<f32>) -> !x
  %1 = nn.conv<NCHW> %0, %w pads = [0, 1] : (!x, !w) -> !any
  // expected-remark @below {{a transposed convolution spreads a shift unevenly}}
  %2 = nn.add %x, %c : (!x, tensor<f32>) -> !x
  %3 = nn.conv_transpose<NCHW> %2, %w strides = [2] : (!x, !w) -> !any
  // expected-remark @below {{each batch of weights would need its own bias}}
  %4 = nn.add %x, %c : (!x, tensor<f32>) -> !x
  %5 = nn.matmul %4, %w : (!x, !w) -> !any
  return %1, %3, %5 : !any, !any, !any
}

func.func @huge_splat(%x: tensor<1x100000xf32>) -> tensor<1x100000xf32> {
  %w = nn.constant dense<1.0> : tensor<100000x100000xf32>
  %0 = nn.matmul %x, %w : (tensor<1x100000xf32>, tensor<100000x100000xf32>) -> tensor<1x100000xf32>
  // expected-remark @below {{the weights are a splat that is too large to write out}}
  %1 = nn.neg %0 : (tensor<1x100000xf32>) -> tensor<1x100000xf32>
  return %1 : tensor<1x100000xf32>
}

func.func @pads(%x: !any, %w: !w) -> !any {
  %0 = nn.pad %x low = [0, 0, 1] high = [0, 0, 1] value(1.0 : f32) : (!any) -> !any
  // expected-remark @below {{it does not pad with zeros}}
  %1 = nn.conv<NCHW> %0, %w : (!any, !w) -> !any
  %2 = nn.pad %1 low = [0, 0, 0] high = [0, 0, 1] value(0.0 : f32) : (!any) -> !any
  // expected-remark @below {{it pads the batch or the channels}}
  %3 = nn.conv<NHWC> %2, %w : (!any, !w) -> !any
  %4 = nn.pad %3 low = [0, 0, 0] high = [0, 0, 2000000] value(0.0 : f32) : (!any) -> !any
  // expected-remark @below {{it pads more than a convolution can}}
  %5 = nn.conv<NCHW> %4, %w : (!any, !w) -> !any
  %6 = nn.pad %5 low = [0, 0, 1] high = [0, 0, 1] value(0.0 : f32) {device = "gpu"} : (!any) -> !any
  // expected-remark @below {{they are on different devices}}
  %7 = nn.conv<NCHW> %6, %w : (!any, !w) -> !any
  %8 = nn.pad %7 low = [0, 0, 1] high = [0, 0, 1] mode = <reflect> : (!any) -> !any
  // expected-remark @below {{it does not pad with zeros}}
  %9 = nn.conv<NCHW> %8, %w : (!any, !w) -> !any
  return %9 : !any
}

func.func @pads_the_batch(%x: !any, %w: !w) -> !any {
  %0 = nn.pad %x low = [1, 0, 0] high = [0, 0, 0] value(0.0 : f32) : (!any) -> !any
  // expected-remark @below {{it pads the batch or the channels}}
  %1 = nn.conv<NCHW> %0, %w : (!any, !w) -> !any
  return %1 : !any
}

// What is added along the width is not the convolution's bias.
func.func @bias_in_another_format(%x: !x, %b: !v) -> !x {
  %w = nn.constant dense<1.0> : !w
  %0 = nn.conv<NCHW> %x, %w : (!x, !w) -> !x
  %1 = nn.bias_add<NHWC> %0, %b : (!x, !v) -> !x
  %2 = nn.neg %1 : (!x) -> !x
  return %2 : !x
}

func.func @f16_underflow(%x: !h) -> (!h, !h) {
  %small = nn.constant dense<1.0e-3> : !h
  %0 = nn.matmul %x, %small : (!h, !h) -> !h
  // expected-remark @below {{would be out of range}}
  %1 = nn.mul %0, %small : (!h, !h) -> !h
  %2 = nn.mul %x, %small : (!h, !h) -> !h
  // expected-remark @below {{would be out of range}}
  %3 = nn.mul %2, %small : (!h, !h) -> !h
  return %1, %3 : !h, !h
}

func.func @large_shift_before_a_scale(%x: !x) -> !x {
  %c = nn.constant dense<1.0e6> : tensor<f32>
  %s = nn.constant dense<0.3> : tensor<f32>
  %0 = nn.sub %x, %c : (!x, tensor<f32>) -> !x
  // expected-remark @below {{rounding their large shift would lose precision}}
  %1 = nn.mul %0, %s : (!x, tensor<f32>) -> !x
  // With this, merging would save an op.
  %2 = nn.add %1, %s : (!x, tensor<f32>) -> !x
  return %2 : !x
}

func.func @large_shift_before_a_layer(%x: !x) -> !x {
  %c = nn.constant dense<1.0e6> : tensor<f32>
  %w = nn.constant dense<0.3> : !w
  // expected-remark @below {{rounding their large shift would lose precision}}
  %0 = nn.sub %x, %c : (!x, tensor<f32>) -> !x
  %1 = nn.conv<NCHW> %0, %w : (!x, !w) -> !x
  return %1 : !x
}
