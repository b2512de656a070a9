// RUN: nnopt-opt %s --nn-raise=explain --verify-diagnostics | FileCheck %s

!nchw = tensor<2x3x5x5xf32>
!nhwc = tensor<?x5x5x3xf32>
!v = tensor<3xf32>
!c11 = tensor<3x1x1xf32>
!full = tensor<1x3x1x1xf32>
!last = tensor<1x1x1x3xf32>
!s = tensor<f32>

// expected-remark @below {{batch norms raised: 18}}
module {
// Each parameter is reshaped, and the root is a reciprocal of a square root.
// CHECK-LABEL: @keras
// CHECK-NEXT: %[[Y:.*]] = nn.batch_norm<NHWC> %arg0, %arg1, %arg2, %arg3, %arg4 epsilon = 2.500000e-01 :
// CHECK-NEXT: return %[[Y]]
func.func @keras(%x: !nhwc, %gamma: !v, %beta: !v, %mean: !v, %var: !v) -> !nhwc {
  %eps = nn.constant dense<0.25> : !s
  %g = nn.reshape %gamma to [1, 1, 1, 3] : (!v) -> !last
  %b = nn.reshape %beta to [1, 1, 1, 3] : (!v) -> !last
  %m = nn.reshape %mean to [1, 1, 1, 3] : (!v) -> !last
  %v = nn.reshape %var to [1, 1, 1, 3] : (!v) -> !last
  %0 = nn.add %v, %eps : (!last, !s) -> !last
  %1 = nn.sqrt %0 : (!last) -> !last
  %2 = nn.reciprocal %1 : (!last) -> !last
  %s = nn.mul %2, %g : (!last, !last) -> !last
  %3 = nn.mul %x, %s : (!nhwc, !last) -> !nhwc
  %4 = nn.mul %m, %s : (!last, !last) -> !last
  %5 = nn.sub %b, %4 : (!last, !last) -> !last
  %6 = nn.add %3, %5 : (!nhwc, !last) -> !nhwc
  return %6 : !nhwc
}

// The scale and shift are reshaped, and every commutative op is turned round.
// CHECK-LABEL: @swapped
// CHECK-NEXT: %[[Y:.*]] = nn.batch_norm<NCHW> %arg0, %arg1, %arg2, %arg3, %arg4 epsilon = 2.500000e-01 :
// CHECK-NEXT: return %[[Y]]
func.func @swapped(%x: !nchw, %gamma: !v, %beta: !v, %mean: !v, %var: !v) -> !nchw {
  %eps = nn.constant dense<0.25> : !v
  %0 = nn.add %eps, %var : (!v, !v) -> !v
  %1 = nn.rsqrt %0 : (!v) -> !v
  %s = nn.mul %gamma, %1 : (!v, !v) -> !v
  %2 = nn.mul %s, %mean : (!v, !v) -> !v
  %t = nn.sub %beta, %2 : (!v, !v) -> !v
  %3 = nn.reshape %s to [1, 3, 1, 1] : (!v) -> !full
  %4 = nn.reshape %t to [3, 1, 1] : (!v) -> !c11
  %5 = nn.mul %3, %x : (!full, !nchw) -> !nchw
  %6 = nn.add %4, %5 : (!c11, !nchw) -> !nchw
  return %6 : !nchw
}

// The two uses of the scale are different ops.
// CHECK-LABEL: @negated_mean
// CHECK-NEXT: %[[Y:.*]] = nn.batch_norm<NHWC> %arg0, %arg1, %arg2, %arg3, %arg4
// CHECK-NEXT: return %[[Y]]
func.func @negated_mean(%x: !nhwc, %gamma: !v, %beta: !v, %mean: !v, %var: !v) -> !nhwc {
  %eps = nn.constant dense<0.25> : !s
  %0 = nn.add %var, %eps : (!v, !s) -> !v
  %1 = nn.sqrt %0 : (!v) -> !v
  %s = nn.div %gamma, %1 : (!v, !v) -> !v
  %copy = nn.div %gamma, %1 : (!v, !v) -> !v
  %2 = nn.neg %mean : (!v) -> !v
  %3 = nn.mul %2, %copy : (!v, !v) -> !v
  %4 = nn.add %3, %beta : (!v, !v) -> !v
  %5 = nn.mul %x, %s : (!nhwc, !v) -> !nhwc
  %6 = nn.add %5, %4 : (!nhwc, !v) -> !nhwc
  return %6 : !nhwc
}

// CHECK-LABEL: @neither_gamma_nor_beta
// CHECK-NEXT: %[[ONES:.*]] = nn.constant dense<1.000000e+00> : tensor<3xf32>
// CHECK-NEXT: %[[ZEROS:.*]] = nn.constant dense<0.000000e+00> : tensor<3xf32>
// CHECK-NEXT: %[[Y:.*]] = nn.batch_norm<NHWC> %arg0, %[[ONES]], %[[ZEROS]], %arg1, %arg2
// CHECK-NEXT: return %[[Y]]
func.func @neither_gamma_nor_beta(%x: !nhwc, %mean: !v, %var: !v) -> !nhwc {
  %eps = nn.constant dense<0.25> : !s
  %0 = nn.add %var, %eps : (!v, !s) -> !v
  %s = nn.rsqrt %0 : (!v) -> !v
  %1 = nn.neg %mean : (!v) -> !v
  %2 = nn.mul %1, %s : (!v, !v) -> !v
  %3 = nn.mul %x, %s : (!nhwc, !v) -> !nhwc
  %4 = nn.add %3, %2 : (!nhwc, !v) -> !nhwc
  return %4 : !nhwc
}

// CHECK-LABEL: @difference_of_products
// CHECK-NEXT: %[[ONES:.*]] = nn.constant dense<1.000000e+00>
// CHECK-NEXT: %[[Y:.*]] = nn.batch_norm<NHWC> %arg0, %[[ONES]], %arg1, %arg2, %arg3
// CHECK-NEXT: return %[[Y]]
func.func @difference_of_products(%x: !nhwc, %beta: !v, %mean: !v, %var: !v) -> !nhwc {
  %eps = nn.constant dense<0.25> : !s
  %0 = nn.add %var, %eps : (!v, !s) -> !v
  %s = nn.rsqrt %0 : (!v) -> !v
  %1 = nn.mul %mean, %s : (!v, !v) -> !v
  %2 = nn.mul %x, %s : (!nhwc, !v) -> !nhwc
  %3 = nn.sub %2, %1 : (!nhwc, !v) -> !nhwc
  %4 = nn.add %3, %beta : (!nhwc, !v) -> !nhwc
  return %4 : !nhwc
}

// CHECK-LABEL: @torch
// CHECK-NEXT: %[[G:.*]] = nn.reshape %arg1 to [3] {device = "cpu"}
// CHECK-NEXT: %[[B:.*]] = nn.reshape %arg2 to [3]
// CHECK-NEXT: %[[M:.*]] = nn.reshape %arg3 to [3]
// CHECK-NEXT: %[[V:.*]] = nn.reshape %arg4 to [3]
// CHECK-NEXT: %[[Y:.*]] = nn.batch_norm<NCHW> %arg0, %[[G]], %[[B]], %[[M]], %[[V]] {{.*}} {device = "cpu"}
// CHECK-NEXT: return %[[Y]]
func.func @torch(%x: !nchw, %gamma: !c11, %beta: !c11, %mean: !c11, %var: !c11) -> !nchw {
  %eps = nn.constant dense<0.25> : !s
  %0 = nn.add %var, %eps {device = "cpu"} : (!c11, !s) -> !c11
  %1 = nn.sqrt %0 {device = "cpu"} : (!c11) -> !c11
  %2 = nn.sub %x, %mean {device = "cpu"} : (!nchw, !c11) -> !nchw
  %3 = nn.div %2, %1 {device = "cpu"} : (!nchw, !c11) -> !nchw
  %4 = nn.mul %gamma, %3 {device = "cpu"} : (!c11, !nchw) -> !nchw
  %5 = nn.add %beta, %4 {device = "cpu"} : (!c11, !nchw) -> !nchw
  return %5 : !nchw
}

// CHECK-LABEL: @gamma_first
// CHECK-NEXT: %[[ZEROS:.*]] = nn.constant dense<0.000000e+00>
// CHECK-NEXT: %[[Y:.*]] = nn.batch_norm<NHWC> %arg0, %arg1, %[[ZEROS]], %arg2, %arg3
// CHECK-NEXT: return %[[Y]]
func.func @gamma_first(%x: !nhwc, %gamma: !v, %mean: !v, %var: !v) -> !nhwc {
  %eps = nn.constant dense<0.25> : !s
  %0 = nn.add %var, %eps : (!v, !s) -> !v
  %1 = nn.sqrt %0 : (!v) -> !v
  %2 = nn.sub %x, %mean : (!nhwc, !v) -> !nhwc
  %3 = nn.mul %gamma, %2 : (!v, !nhwc) -> !nhwc
  %4 = nn.div %3, %1 : (!nhwc, !v) -> !nhwc
  return %4 : !nhwc
}

// CHECK-LABEL: @spellings_of_the_root
// CHECK-COUNT-5: nn.batch_norm<NHWC> %arg0, {{.*}}, %arg1, %arg2 epsilon = 2.500000e-01
// CHECK-NEXT: return
func.func @spellings_of_the_root(%x: !nhwc, %mean: !v, %var: !v) -> (!nhwc, !nhwc, !nhwc, !nhwc, !nhwc) {
  %eps = nn.constant dense<0.25> : !s
  %one = nn.constant dense<1.0> : !s
  %half = nn.constant dense<0.5> : !s
  %minus_half = nn.constant dense<-0.5> : !s
  %sum = nn.add %var, %eps : (!v, !s) -> !v
  %sqrt = nn.sqrt %sum : (!v) -> !v
  %inverse = nn.reciprocal %sum : (!v) -> !v
  %root = nn.pow %sum, %half : (!v, !s) -> !v
  %r0 = nn.div %one, %sqrt : (!s, !v) -> !v
  %r1 = nn.sqrt %inverse : (!v) -> !v
  %r2 = nn.pow %sum, %minus_half : (!v, !s) -> !v
  %r3 = nn.reciprocal %root : (!v) -> !v
  %c = nn.sub %x, %mean : (!nhwc, !v) -> !nhwc
  %0 = nn.mul %c, %r0 : (!nhwc, !v) -> !nhwc
  %1 = nn.mul %r1, %c : (!v, !nhwc) -> !nhwc
  %2 = nn.mul %c, %r2 : (!nhwc, !v) -> !nhwc
  %3 = nn.mul %c, %r3 : (!nhwc, !v) -> !nhwc
  %4 = nn.div %c, %root : (!nhwc, !v) -> !nhwc
  return %0, %1, %2, %3, %4 : !nhwc, !nhwc, !nhwc, !nhwc, !nhwc
}

// The variance is as uniform as epsilon, and the input is a second result.
// CHECK-LABEL: @constants_after_a_split
// CHECK-DAG: %[[PARTS:.*]]:2 = nn.split
// CHECK-DAG: %[[MEAN:.*]] = nn.constant dense<[1.000000e+00, 2.000000e+00, 3.000000e+00]> : tensor<3xf32>
// CHECK-DAG: %[[VAR:.*]] = nn.constant dense<4.000000e+00> : tensor<3xf32>
// CHECK: nn.batch_norm<NCHW> %[[PARTS]]#1, {{.*}}, %[[MEAN]], %[[VAR]] epsilon = 2.500000e-01
func.func @constants_after_a_split(%x: tensor<4x3x5x5xf32>) -> !nchw {
  %parts:2 = nn.split %x axis = 0 sizes = [2, 2] : (tensor<4x3x5x5xf32>) -> (!nchw, !nchw)
  %eps = nn.constant dense<0.25> : !c11
  %var = nn.constant dense<4.0> : !c11
  %mean = nn.constant dense<[[[1.0]], [[2.0]], [[3.0]]]> : !c11
  %0 = nn.add %eps, %var : (!c11, !c11) -> !c11
  %1 = nn.rsqrt %0 : (!c11) -> !c11
  %2 = nn.sub %parts#1, %mean : (!nchw, !c11) -> !nchw
  %3 = nn.mul %2, %1 : (!nchw, !c11) -> !nchw
  return %3 : !nchw
}

// CHECK-LABEL: @pieces_that_others_use
// CHECK: %[[ROOT:.*]] = nn.rsqrt
// CHECK: %[[CENTERED:.*]] = nn.sub
// CHECK: %[[NORMAL:.*]] = nn.batch_norm
// CHECK: %[[Y:.*]] = nn.mul %[[NORMAL]], %arg1
// CHECK: return %[[ROOT]], %[[CENTERED]], %[[NORMAL]], %[[Y]]
func.func @pieces_that_others_use(%x: !nhwc, %gamma: !v, %mean: !v, %var: !v) -> (!v, !nhwc, !nhwc, !nhwc) {
  %eps = nn.constant dense<0.25> : !s
  %0 = nn.add %var, %eps : (!v, !s) -> !v
  %1 = nn.rsqrt %0 : (!v) -> !v
  %2 = nn.sub %x, %mean : (!nhwc, !v) -> !nhwc
  %3 = nn.mul %2, %1 : (!nhwc, !v) -> !nhwc
  %4 = nn.mul %3, %gamma : (!nhwc, !v) -> !nhwc
  return %1, %2, %3, %4 : !v, !nhwc, !nhwc, !nhwc
}

// CHECK-LABEL: @residual_is_not_beta
// CHECK: %[[Y:.*]] = nn.batch_norm
// CHECK-NEXT: nn.add %[[Y]], %arg0
func.func @residual_is_not_beta(%x: !nhwc, %mean: !v, %var: !v) -> !nhwc {
  %eps = nn.constant dense<0.25> : !s
  %0 = nn.add %var, %eps : (!v, !s) -> !v
  %1 = nn.rsqrt %0 : (!v) -> !v
  %2 = nn.sub %x, %mean : (!nhwc, !v) -> !nhwc
  %3 = nn.mul %2, %1 : (!nhwc, !v) -> !nhwc
  %4 = nn.add %3, %x : (!nhwc, !nhwc) -> !nhwc
  return %4 : !nhwc
}

// CHECK-LABEL: @one_channel
// CHECK: nn.batch_norm<NHWC> %arg0, {{.*}}, %arg1, %arg2
func.func @one_channel(%x: tensor<2x5x1xf32>, %mean: tensor<1xf32>, %var: tensor<1xf32>) -> tensor<2x5x1xf32> {
  %eps = nn.constant dense<0.25> : !s
  %0 = nn.add %var, %eps : (tensor<1xf32>, !s) -> tensor<1xf32>
  %1 = nn.rsqrt %0 : (tensor<1xf32>) -> tensor<1xf32>
  %2 = nn.sub %x, %mean : (tensor<2x5x1xf32>, tensor<1xf32>) -> tensor<2x5x1xf32>
  %3 = nn.mul %2, %1 : (tensor<2x5x1xf32>, tensor<1xf32>) -> tensor<2x5x1xf32>
  return %3 : tensor<2x5x1xf32>
}

// CHECK-LABEL: @dynamic_channels
// CHECK-NEXT: nn.batch_norm<NCHW> %arg0, %arg1, %arg1, %arg1, %arg1
func.func @dynamic_channels(%x: tensor<?x?xf32>, %p: tensor<?xf32>) -> tensor<?x?xf32> {
  %eps = nn.constant dense<0.25> : !s
  %0 = nn.add %p, %eps : (tensor<?xf32>, !s) -> tensor<?xf32>
  %1 = nn.rsqrt %0 : (tensor<?xf32>) -> tensor<?xf32>
  %2 = nn.sub %x, %p : (tensor<?x?xf32>, tensor<?xf32>) -> tensor<?x?xf32>
  %3 = nn.mul %2, %1 : (tensor<?x?xf32>, tensor<?xf32>) -> tensor<?x?xf32>
  %4 = nn.mul %3, %p : (tensor<?x?xf32>, tensor<?xf32>) -> tensor<?x?xf32>
  %5 = nn.add %4, %p : (tensor<?x?xf32>, tensor<?xf32>) -> tensor<?x?xf32>
  return %5 : tensor<?x?xf32>
}

// CHECK-LABEL: @epsilon_finer_than_f32
// CHECK: %[[SUM:.*]] = nn.add %arg2
// CHECK: nn.batch_norm<NCHW> %arg0, {{.*}}, %arg1, %[[SUM]] epsilon = 0.000000e+00
func.func @epsilon_finer_than_f32(%x: tensor<2x3xf64>, %mean: tensor<3xf64>, %var: tensor<3xf64>) -> tensor<2x3xf64> {
  %eps = nn.constant dense<0.1> : tensor<f64>
  %0 = nn.add %var, %eps : (tensor<3xf64>, tensor<f64>) -> tensor<3xf64>
  %1 = nn.rsqrt %0 : (tensor<3xf64>) -> tensor<3xf64>
  %2 = nn.sub %x, %mean : (tensor<2x3xf64>, tensor<3xf64>) -> tensor<2x3xf64>
  %3 = nn.mul %2, %1 : (tensor<2x3xf64>, tensor<3xf64>) -> tensor<2x3xf64>
  return %3 : tensor<2x3xf64>
}
}
