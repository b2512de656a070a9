// RUN: nnopt-opt %s --convert-nn-to-linalg --mlir-print-local-scope \
// RUN:   | FileCheck %s --implicit-check-not=nn.
// RUN: nnopt-opt %s --convert-nn-to-linalg --canonicalize \
// RUN:   --linalg-fuse-elementwise-ops --one-shot-bufferize -o /dev/null

// CHECK-LABEL: @bias_add(
// CHECK: linalg.generic{{.*}}-> (d2)>
// CHECK: arith.addf
func.func @bias_add(%a: tensor<?x8x4xf32>, %b: tensor<4xf32>) -> tensor<?x8x4xf32> {
  %0 = nn.bias_add<NHWC> %a, %b : (tensor<?x8x4xf32>, tensor<4xf32>) -> tensor<?x8x4xf32>
  return %0 : tensor<?x8x4xf32>
}

// CHECK-LABEL: @bias_grad(
// CHECK: linalg.generic{{.*}}-> (d1, d0, d2)>
// CHECK-SAME: ["parallel", "reduction", "reduction"]
// CHECK: arith.addf{{.*}}: f32
// CHECK: arith.truncf
func.func @bias_grad(%a: tensor<2x?x8xf16>) -> tensor<?xf16> {
  %0 = nn.bias_grad<NCHW> %a : (tensor<2x?x8xf16>) -> tensor<?xf16>
  return %0 : tensor<?xf16>
}

// CHECK-LABEL: @batch_norm(
// CHECK: %[[FACTOR:.*]] = linalg.generic{{.*}}ins(%arg1, %arg4 :
// CHECK: math.sqrt
// CHECK: linalg.generic{{.*}}ins(%arg0, %arg3, %[[FACTOR]], %arg2 :
// CHECK: arith.extf
// CHECK-NEXT: arith.subf
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.addf
// CHECK-NEXT: arith.truncf
func.func @batch_norm(
    %a: tensor<2x4x8xf16>, %b: tensor<4xf32>, %c: tensor<4xf32>,
    %d: tensor<4xf32>, %e: tensor<4xf32>) -> tensor<2x4x8xf16> {
  %0 = nn.batch_norm<NCHW> %a, %b, %c, %d, %e epsilon = 0.125
    : (tensor<2x4x8xf16>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<2x4x8xf16>
  return %0 : tensor<2x4x8xf16>
}

// CHECK-LABEL: @batch_norm_training(
// CHECK: %[[SUM:.*]] = linalg.generic{{.*}}ins(%arg0 :
// CHECK: %[[MEAN:.*]] = linalg.generic{{.*}}ins(%[[SUM]] :
// CHECK: %[[SQUARES:.*]] = linalg.generic{{.*}}ins(%arg0, %[[MEAN]] :
// CHECK: %[[VARIANCE:.*]] = linalg.generic{{.*}}ins(%[[SQUARES]] :
// CHECK: %[[OUTPUT:.*]] = linalg.generic{{.*}}ins(%arg0, %[[MEAN]], %
// CHECK: %[[NEW_MEAN:.*]] = linalg.generic{{.*}}ins(%arg3, %[[MEAN]] :
// CHECK: %[[NEW_VARIANCE:.*]] = linalg.generic{{.*}}ins(%arg4, %[[VARIANCE]] :
// CHECK: return %[[OUTPUT]], %[[MEAN]], %[[VARIANCE]], %[[NEW_MEAN]], %[[NEW_VARIANCE]]
func.func @batch_norm_training(
    %a: tensor<?x8x4xf32>, %b: tensor<4xf32>, %c: tensor<4xf32>,
    %d: tensor<4xf32>, %e: tensor<4xf32>)
    -> (tensor<?x8x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) {
  %0:5 = nn.batch_norm<NHWC> %a, %b, %c, %d, %e epsilon = 0.125 mode = <training>
    : (tensor<?x8x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> (tensor<?x8x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>)
  return %0#0, %0#1, %0#2, %0#3, %0#4 : tensor<?x8x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: @batch_norm_grad(
// CHECK: %[[BIAS_GRAD:.*]] = linalg.generic{{.*}}ins(%arg1 :
// CHECK: %[[SUM:.*]] = linalg.generic{{.*}}ins(%arg0, %arg1, %arg3 :
// CHECK: %[[SCALE_GRAD:.*]] = linalg.generic{{.*}}ins(%[[SUM]], %arg4 :
// CHECK: return{{.*}}%[[SCALE_GRAD]], %[[BIAS_GRAD]]
func.func @batch_norm_grad(
    %a: tensor<?x4x8xf32>, %b: tensor<?x4x8xf32>, %c: tensor<4xf32>,
    %d: tensor<4xf32>, %e: tensor<4xf32>)
    -> (tensor<?x4x8xf32>, tensor<4xf32>, tensor<4xf32>) {
  %0:3 = nn.batch_norm_grad<NCHW> %a, %b, %c, %d, %e epsilon = 0.125
    : (tensor<?x4x8xf32>, tensor<?x4x8xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> (tensor<?x4x8xf32>, tensor<4xf32>, tensor<4xf32>)
  return %0#0, %0#1, %0#2 : tensor<?x4x8xf32>, tensor<4xf32>, tensor<4xf32>
}

// CHECK-LABEL: @even_lrn(
// CHECK: tensor.pad{{.*}}low[0, 1, 0] high[0, 2, 0]
// CHECK: linalg.generic{{.*}}-> (d0, d1 + d3, d2)>
// CHECK: arith.constant 5.000000e-01
// CHECK: math.powf
func.func @even_lrn(%a: tensor<1x8x5xf32>) -> tensor<1x8x5xf32> {
  %0 = nn.lrn<NCHW> %a size = 4 alpha = 2.0 beta = 0.75 bias = 1.0
    : (tensor<1x8x5xf32>) -> tensor<1x8x5xf32>
  return %0 : tensor<1x8x5xf32>
}

// CHECK-LABEL: @lrn_within_channel(
// CHECK: tensor.pad{{.*}}low[0, 1, 1, 0] high[0, 2, 2, 0]
// CHECK: linalg.generic{{.*}}-> (d0, d1 + d4, d2 + d5, d3)>
// CHECK: arith.constant 1.250000e-01
func.func @lrn_within_channel(%a: tensor<?x?x5x3xf32>) -> tensor<?x?x5x3xf32> {
  %0 = nn.lrn<NHWC> %a size = 4 alpha = 2.0 beta = 0.75 bias = 1.0 within_channel
    : (tensor<?x?x5x3xf32>) -> tensor<?x?x5x3xf32>
  return %0 : tensor<?x?x5x3xf32>
}

// CHECK-LABEL: @huge_lrn(
// CHECK: tensor.pad{{.*}}low[0, 8, 0] high[0, 8, 0]
func.func @huge_lrn(%a: tensor<1x8x5xf32>) -> tensor<1x8x5xf32> {
  %0 = nn.lrn<NCHW> %a size = 1000000 alpha = 2.0 beta = 0.75 bias = 1.0
    : (tensor<1x8x5xf32>) -> tensor<1x8x5xf32>
  return %0 : tensor<1x8x5xf32>
}

// CHECK-LABEL: @lrn_grad_mirrors(
// CHECK: tensor.pad{{.*}}low[0, 1, 0] high[0, 2, 0]
// CHECK: tensor.pad{{.*}}low[0, 2, 0] high[0, 1, 0]
func.func @lrn_grad_mirrors(
    %a: tensor<?x8x5xf32>, %b: tensor<?x8x5xf32>, %c: tensor<?x8x5xf32>)
    -> tensor<?x8x5xf32> {
  %0 = nn.lrn_grad<NCHW> %a, %b, %c size = 4 alpha = 2.0 beta = 0.75 bias = 1.0
    : (tensor<?x8x5xf32>, tensor<?x8x5xf32>, tensor<?x8x5xf32>) -> tensor<?x8x5xf32>
  return %0 : tensor<?x8x5xf32>
}

// CHECK-LABEL: @softmax(
// CHECK: linalg.generic{{.*}}-> (d0, d2, d1)>
// CHECK: arith.maximumf
// CHECK: arith.subf
// CHECK-NEXT: math.exp
// CHECK: arith.addf
// CHECK: arith.divf
func.func @softmax(%a: tensor<?x?x3xf32>) -> tensor<?x?x3xf32> {
  %0 = nn.softmax %a axis = 1 : (tensor<?x?x3xf32>) -> tensor<?x?x3xf32>
  return %0 : tensor<?x?x3xf32>
}

// CHECK-LABEL: @log_softmax(
// CHECK: arith.maximumf
// CHECK: math.exp
// CHECK: math.log
// CHECK-NOT: arith.divf
// CHECK: arith.subf
// CHECK-NEXT: arith.subf
func.func @log_softmax(%a: tensor<?x3xf32>) -> tensor<?x3xf32> {
  %0 = nn.softmax %a axis = 1 log : (tensor<?x3xf32>) -> tensor<?x3xf32>
  return %0 : tensor<?x3xf32>
}

// The variance takes a second pass. A dynamic row may be too long to sum in f32.
// CHECK-LABEL: @layer_norm(
// CHECK: linalg.generic{{.*}}["parallel", "reduction", "reduction"]
// CHECK: arith.addf {{.*}}: f64
// CHECK: linalg.generic{{.*}}["parallel", "reduction", "reduction"]
// CHECK: arith.subf
// CHECK: math.sqrt
// CHECK: arith.truncf
func.func @layer_norm(%a: tensor<?x2x?xf16>, %b: tensor<2x?xf16>, %c: tensor<?xf16>)
    -> tensor<?x2x?xf16> {
  %0 = nn.layer_norm %a scale(%b) bias(%c) axis = 1 epsilon = 0.125
    : (tensor<?x2x?xf16>, tensor<2x?xf16>, tensor<?xf16>) -> tensor<?x2x?xf16>
  return %0 : tensor<?x2x?xf16>
}

// CHECK-LABEL: @rms_norm(
// CHECK-NOT: arith.subf
// CHECK: math.sqrt
// CHECK-NOT: arith.subf
// CHECK: return
func.func @rms_norm(%a: tensor<?x8xf32>, %b: tensor<8xf32>) -> tensor<?x8xf32> {
  %0 = nn.rms_norm %a scale(%b) axis = 1 epsilon = 0.125
    : (tensor<?x8xf32>, tensor<8xf32>) -> tensor<?x8xf32>
  return %0 : tensor<?x8xf32>
}
