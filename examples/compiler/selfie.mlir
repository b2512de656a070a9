// The caller's images have their channels last, but the ops were written for
// channels first. Layout assignment switches both ops, and the transposes go.

!nhwc = tensor<1x2x3x2xf32>
!nchw = tensor<1x2x2x3xf32>
!filter = tensor<2x2x1x1xf32>

func.func @main(%image: !nhwc) -> !nhwc {
  %filter = nn.constant dense<[[[[1.0]], [[2.0]]], [[[-3.0]], [[2.0]]]]> : !filter
  %0 = nn.transpose %image by [0, 3, 1, 2] : (!nhwc) -> !nchw
  %1 = camera.mirror %0 : !nchw
  %2 = nn.conv<NCHW> %1, %filter : (!nchw, !filter) -> !nchw
  %3 = nn.relu %2 : (!nchw) -> !nchw
  %4 = nn.transpose %3 by [0, 2, 3, 1] : (!nchw) -> !nhwc
  return %4 : !nhwc
}
