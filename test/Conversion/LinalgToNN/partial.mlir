// RUN: nnopt-opt %s --convert-linalg-to-nn=explain --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @bodies
// CHECK-NOT: nn.
#each = {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
!t = tensor<8xf32>
func.func @bodies(%x: tensor<8xf32>, %i: tensor<8xi8>) -> (!t, !t, !t, tensor<8xi8>) {
  %odd = arith.constant 0.125 : f32
  // expected-remark @+1 {{nn has no op for arith.maxnumf}}
  %0 = linalg.generic #each outs(%x : !t) {
  ^bb0(%in: f32):
    %r = arith.maxnumf %in, %odd : f32
    linalg.yield %r : f32
  } -> !t
  // expected-remark @+1 {{it has an assertion that may fail}}
  %1 = linalg.generic #each outs(%x : !t) {
  ^bb0(%in: f32):
    %c = arith.cmpf une, %in, %odd : f32
    cf.assert %c, "odd"
    linalg.yield %in : f32
  } -> !t
  // expected-remark @+1 {{nn has no cast like arith.uitofp}}
  %2 = linalg.copy {cast = #linalg.type_fn<cast_unsigned>} ins(%i : tensor<8xi8>) outs(%x : !t) -> !t
  // expected-remark @+1 {{an input is not indexed by plain loops}}
  %3 = linalg.generic {indexing_maps = [affine_map<(i) -> (7 - i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
    ins(%i : tensor<8xi8>) outs(%i : tensor<8xi8>) {
  ^bb0(%in: i8, %out: i8):
    linalg.yield %in : i8
  } -> tensor<8xi8>
  return %0, %1, %2, %3 : !t, !t, !t, tensor<8xi8>
}

// -----

// CHECK-LABEL: @accumulators
// CHECK-NOT: nn.
!half = tensor<2x2xf16>
!image = tensor<1x4x4x2xf32>
!pooled = tensor<1x3x3x2xf32>
func.func @accumulators(%h: tensor<2x2xf16>, %q: tensor<2x2xi8>, %sums: tensor<2x2xi32>, %x: tensor<1x4x4x2xf32>, %y: tensor<1x3x3x2xf32>)
    -> (!half, tensor<2x2xi32>, !pooled) {
  %zp = arith.constant 3 : i32
  // expected-remark @+1 {{it accumulates in another type}}
  %0 = linalg.matmul ins(%h, %h : !half, !half) outs(%h : !half) -> !half
  // expected-remark @+1 {{it is not a sum, product or extremum of floats}}
  %1 = linalg.quantized_matmul ins(%q, %q, %zp, %zp : tensor<2x2xi8>, tensor<2x2xi8>, i32, i32) outs(%sums : tensor<2x2xi32>) -> tensor<2x2xi32>
  %k = tensor.empty() : tensor<2x2xf32>
  // expected-remark @+1 {{nn has no such pooling}}
  %2 = linalg.pooling_nhwc_min ins(%x, %k : !image, tensor<2x2xf32>) outs(%y : !pooled) -> !pooled
  return %0, %1, %2 : !half, tensor<2x2xi32>, !pooled
}

// -----

// CHECK-LABEL: @loop
// CHECK:      scf.for
// CHECK-NEXT:   nn.matmul
// CHECK-NEXT:   nn.add
// CHECK-NEXT:   nn.tanh
// CHECK-NEXT:   scf.yield
!t = tensor<4x4xf32>
func.func @loop(%x: tensor<4x4xf32>, %w: tensor<4x4xf32>) -> !t {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %0 = scf.for %i = %c0 to %c3 step %c1 iter_args(%state = %x) -> !t {
    %1 = linalg.matmul ins(%state, %w : !t, !t) outs(%x : !t) -> !t
    %2 = linalg.tanh ins(%1 : !t) outs(%state : !t) -> !t
    scf.yield %2 : !t
  }
  return %0 : !t
}

// -----

// CHECK-LABEL: @attributes
// CHECK-NOT: nn.
// CHECK: tensor.extract_slice
// CHECK-NOT: nn.
func.func @attributes(%x: tensor<6xf32>) -> tensor<3xf32> {
  // expected-remark @+1 {{'nn.slice' does not take such shapes, types or attributes}}
  %0 = tensor.extract_slice %x[2] [3] [0] : tensor<6xf32> to tensor<3xf32>
  return %0 : tensor<3xf32>
}
