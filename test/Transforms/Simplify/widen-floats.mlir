// RUN: nnopt-opt %s --nn-widen-floats | FileCheck %s
// RUN: nnopt-opt %s --nn-widen-floats=devices=cuda:0 | FileCheck %s --check-prefix=GPU
// RUN: nnopt-opt %s --nn-widen-floats --nn-raise | FileCheck %s --check-prefix=RAISE

!h = tensor<4xf16>
!f = tensor<4xf32>

// CHECK-LABEL: @chain(%arg0: tensor<4xf16>) -> tensor<6xf16>
// CHECK-NEXT: %[[X:.*]] = nn.cast %arg0 to f32
// CHECK-NEXT: %[[W:.*]] = nn.constant dense<[1.000000e+00, {{.*}}]> : tensor<4xf32>
// CHECK-NEXT: %[[A:.*]] = nn.mul %[[X]], %[[W]] : tensor<4xf32>
// CHECK-NEXT: %[[B:.*]] = nn.pad %[[A]] {{.*}}5.000000e-01 : f32
// CHECK-NEXT: %[[Y:.*]] = nn.cast %[[B]] to f16
// CHECK-NEXT: return %[[Y]]
// GPU-LABEL: @chain
// GPU-NOT: f32
// GPU: return
func.func @chain(%x: !h) -> tensor<6xf16> {
  %w = nn.constant dense<[1.0, 2.0, 3.0, 4.0]> : !h
  %0 = nn.mul %x, %w : (!h, !h) -> !h
  %1 = nn.pad %0 low = [1] high = [1] value(0.5 : f16) : (!h) -> tensor<6xf16>
  return %1 : tensor<6xf16>
}

// Arithmetic reads the value before the cast, and another cast the one after.
// CHECK-LABEL: @explicit_cast
// CHECK-NEXT: %[[H:.*]] = nn.cast %arg0 to bf16
// CHECK-NEXT: %[[BACK:.*]] = nn.cast %[[H]] to f32
// CHECK-NEXT: %[[ROOT:.*]] = nn.sqrt %arg0
// CHECK-NEXT: return %[[BACK]], %[[ROOT]]
func.func @explicit_cast(%x: !f) -> (!f, !f) {
  %h = nn.cast %x to bf16 : (!f) -> tensor<4xbf16>
  %0 = nn.cast %h to f32 : (tensor<4xbf16>) -> !f
  %1 = nn.sqrt %h : (tensor<4xbf16>) -> tensor<4xbf16>
  %2 = nn.cast %1 to f32 : (tensor<4xbf16>) -> !f
  return %0, %2 : !f, !f
}

// CHECK-LABEL: @implicit_cast
// CHECK-NEXT: return %arg0
func.func @implicit_cast(%x: !f) -> !f {
  %h = nn.cast %x to f16 {nn.implicit} : (!f) -> !h
  %0 = nn.cast %h to f32 : (!h) -> !f
  return %0 : !f
}

// CHECK-LABEL: @comparison
// CHECK-DAG: %[[OTHER:.*]] = nn.cast %arg1 to f32
// CHECK-DAG: %[[H:.*]] = nn.cast %arg0 to f16
// CHECK-DAG: %[[ROUNDED:.*]] = nn.cast %[[H]] to f32
// CHECK: nn.compare<eq> %[[ROUNDED]], %[[OTHER]]
func.func @comparison(%x: !f, %y: !h) -> tensor<4xi1> {
  %h = nn.cast %x to f16 : (!f) -> !h
  %0 = nn.compare<eq> %h, %y : (!h, !h) -> tensor<4xi1>
  return %0 : tensor<4xi1>
}

// CHECK-LABEL: @only_moved
// CHECK-NOT: f32
// CHECK: return
func.func @only_moved(%x: !h, %i: tensor<4xi64>) -> tensor<8xf16> {
  %table = nn.constant dense<[1.0, 2.0]> : tensor<2xf16>
  %0 = nn.gather %table, %i axis = 0 : (tensor<2xf16>, tensor<4xi64>) -> !h
  %1 = nn.concat %x, %0 axis = 0 : (!h, !h) -> tensor<8xf16>
  return %1 : tensor<8xf16>
}

// CHECK-LABEL: @edges
// CHECK: nn.exp {{.*}} : tensor<4xf32>
// CHECK: nn.sin {{.*}} : tensor<4xf16>
// CHECK: math.cos {{.*}} : tensor<4xf16>
// CHECK: nn.log {{.*}} : tensor<4xf32>
// GPU-LABEL: @edges
// GPU: nn.exp {{.*}} : tensor<4xf16>
// GPU: nn.log {{.*}} : tensor<4xf32>
func.func @edges(%x: !h) -> !h {
  %0 = nn.exp %x : (!h) -> !h
  %1 = nn.sin %0 {device = "gpu"} : (!h) -> !h
  %2 = math.cos %1 : !h
  %3 = nn.log %2 {device = "cpu"} : (!h) -> !h
  return %3 : !h
}

// The constant is as near to the root of two as f16 comes, and f32 comes nearer.
// RAISE-LABEL: @coarse_constants
// RAISE: nn.gelu
// RAISE-NOT: nn.gelu
// RAISE: nn.erf
// RAISE-NOT: nn.gelu
func.func @coarse_constants(%x: !h, %y: !f) -> (!h, !f) {
  %root = nn.constant dense<1.4140625> : tensor<f16>
  %half = nn.constant dense<0.5> : tensor<f16>
  %0 = nn.div %x, %root : (!h, tensor<f16>) -> !h
  %1 = nn.erf %0 : (!h) -> !h
  %2 = nn.mul %1, %half : (!h, tensor<f16>) -> !h
  %3 = nn.add %2, %half : (!h, tensor<f16>) -> !h
  %4 = nn.mul %3, %x : (!h, !h) -> !h
  %root32 = nn.constant dense<1.4140625> : tensor<f32>
  %half32 = nn.constant dense<0.5> : tensor<f32>
  %5 = nn.div %y, %root32 : (!f, tensor<f32>) -> !f
  %6 = nn.erf %5 : (!f) -> !f
  %7 = nn.mul %6, %half32 : (!f, tensor<f32>) -> !f
  %8 = nn.add %7, %half32 : (!f, tensor<f32>) -> !f
  %9 = nn.mul %8, %y : (!f, !f) -> !f
  return %4, %9 : !h, !f
}

// CHECK-LABEL: @cache
// CHECK: %[[NEW:.*]] = nn.cast %{{.*}} to f16
// CHECK-NEXT: %[[PRESENT:.*]] = nn.concat %arg0, %[[NEW]]
// CHECK-NEXT: %[[WIDE:.*]] = nn.cast %[[PRESENT]] to f32
// CHECK-NEXT: nn.sqrt %[[WIDE]]
// CHECK: return %[[PRESENT]]
func.func @cache(%past: tensor<?xf16>, %x: tensor<?xf16>) -> (tensor<?xf16>, tensor<?xf16>) {
  %0 = nn.mul %x, %x : tensor<?xf16>
  %1 = nn.concat %past, %0 axis = 0 : tensor<?xf16>
  %2 = nn.sqrt %1 : tensor<?xf16>
  return %1, %2 : tensor<?xf16>, tensor<?xf16>
}
