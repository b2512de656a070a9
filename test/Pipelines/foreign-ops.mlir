// The passes work around and inside ops that they do not know.
// RUN: nnopt-opt %s --allow-unregistered-dialect --nn-set-inference-mode --nn-infer-shapes \
// RUN:   --nn-optimize=force-data-format=NHWC | FileCheck %s
// RUN: nnopt-opt %s --allow-unregistered-dialect --nn-optimize=target=dnnl --convert-nn-to-dnnl \
// RUN:   --dnnl-fuse --convert-nn-to-linalg | FileCheck %s --check-prefix=DNNL

// What convert-nn-to-linalg leaves needs no dialect of nnopt's.
// RUN: nnopt-opt %S/../Dialect/NN/ops.mlir --nn-optimize --convert-nn-to-linalg | mlir-opt -o /dev/null
// RUN: nnopt-opt %s --allow-unregistered-dialect --nn-optimize --convert-nn-to-linalg \
// RUN:   | FileCheck %s --check-prefix=LINALG --implicit-check-not='#nn' --implicit-check-not='= nn.'

!t = tensor<1x8x6x6xf32>
!w = tensor<8x8x1x1xf32>

// CHECK-LABEL: func.func private @callee
// CHECK:         nn.fused_conv<NHWC> {{.*}} then [relu]
// DNNL-LABEL:  func.func private @callee
// DNNL:          dnnl.
// LINALG:      func.func private @callee
// LINALG:        linalg.conv_2d
func.func private @callee(%x: !t, %w: !w) -> !t {
  %0 = nn.conv<NCHW> %x, %w : (!t, !w) -> !t
  %1 = nn.identity %0 : (!t) -> !t
  %2 = nn.relu %1 : (!t) -> !t
  return %2 : !t
}

// Every foreign op but a loop still sees the layout that it was given, and nothing
// fuses into or out of a region or a block.
// CHECK-LABEL: func.func @main
// CHECK:         nn.conv<NHWC>
// CHECK:         "host.op"(%{{.*}}) : (tensor<1x8x6x6xf32>)
// CHECK:         call @callee({{.*}}) : (tensor<1x8x6x6xf32>,
// CHECK:         nn.conv<NHWC>
// CHECK:         scf.for {{.*}} -> (tensor<1x6x6x8xf32>)
// CHECK:           nn.tanh
// CHECK:           nn.fused_conv<NHWC> {{.*}} then [add
// CHECK:         "host.region"
// CHECK:           nn.fused_conv<NHWC> {{.*}} then [sigmoid]
// CHECK:         cf.cond_br
// CHECK:         nn.fused_conv<NHWC> {{.*}} then [relu]
// DNNL-LABEL:  func.func @main
// DNNL:          "host.op"(%{{.*}}) : (tensor<1x8x6x6xf32>)
// DNNL:          scf.for
// DNNL:            dnnl.
// DNNL:          "host.region"
// DNNL:            dnnl.
// DNNL:          cf.cond_br
// DNNL:          dnnl.
func.func @main(%x: !t {nn.name = "x"}, %w: !w, %n: index, %flag: i1) -> !t {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %0 = nn.conv<NCHW> %x, %w : (!t, !w) -> !t
  %1 = "host.op"(%0) : (!t) -> !t
  %2 = call @callee(%1, %w) : (!t, !w) -> !t
  %3 = nn.conv<NCHW> %2, %w : (!t, !w) -> !t
  %4 = scf.for %i = %c0 to %n step %c1 iter_args(%state = %x) -> !t {
    %a = nn.tanh %3 : (!t) -> !t
    %b = nn.conv<NCHW> %state, %w : (!t, !w) -> !t
    %c = nn.add %b, %a : (!t, !t) -> !t
    scf.yield %c : !t
  }
  %5 = "host.region"() ({
    %a = nn.conv<NCHW> %4, %w : (!t, !w) -> !t
    %b = nn.sigmoid %a : (!t) -> !t
    "host.yield"(%b) : (!t) -> ()
  }) : () -> !t
  cf.cond_br %flag, ^more, ^done(%5 : !t)
^more:
  %6 = nn.conv<NCHW> %5, %w : (!t, !w) -> !t
  %7 = nn.relu %6 : (!t) -> !t
  cf.br ^done(%7 : !t)
^done(%y: !t):
  return %y : !t
}
