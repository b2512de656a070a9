// RUN: nnopt-opt %s --nn-hoist-buffers --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @results_and_weights
// CHECK-SAME:    %[[X:[^:]*]]: tensor<256xf32> {bufferization.writable = false}
// CHECK-SAME:    %[[Y:[^:]*]]: memref<256xf32> {nn.name = "y", nn.output}
// CHECK-SAME:    %[[Z:[^:]*]]: memref<2xf32> {nn.output}
// CHECK-SAME:    %[[W:[^:]*]]: tensor<256xf32> {bufferization.writable = false, nn.weight = dense<2.000000e+00> : tensor<256xf32>}) {
// CHECK-NEXT:    %[[SMALL:.*]] = arith.constant
// CHECK-NEXT:    %[[SUM:.*]] = arith.addf %[[X]], %[[W]]
// CHECK-NEXT:    materialize_in_destination %[[SUM]] in restrict writable %[[Y]]
// CHECK-NEXT:    materialize_in_destination %[[SMALL]] in restrict writable %[[Z]]
// CHECK-NEXT:    return{{$}}
func.func @results_and_weights(%x: tensor<256xf32>) -> (tensor<256xf32> {nn.name = "y"}, tensor<2xf32>) {
  %w = arith.constant dense<2.0> : tensor<256xf32>
  %small = arith.constant dense<[1.0, 2.0]> : tensor<2xf32>
  %0 = arith.addf %x, %w : tensor<256xf32>
  return %0, %small : tensor<256xf32>, tensor<2xf32>
}

// -----

// expected-error @+1 {{ranked tensors, but got 'tensor<*xf32>'}}
func.func @unranked(%x: tensor<*xf32>) {
  return
}

// -----

// The output is there before anything is computed, and is viewed in the shape
// that its producer has.
// CHECK-LABEL: @dynamic_result
// CHECK-SAME:    memref<?x2x2xf32> {nn.output}
// CHECK:         %[[ROWS:.*]] = tensor.dim %arg0
// CHECK:         %[[OUTPUT:.*]] = rt.allocate_output 0(%[[ROWS]]) : memref<?x2x2xf32>
// CHECK-NEXT:    %[[VIEW:.*]] = memref.reinterpret_cast %[[OUTPUT]] {{.*}} to memref<?x4xf32>
// CHECK:         %[[EXP:.*]] = linalg.exp
// CHECK:         materialize_in_destination %[[EXP]] in restrict writable %[[VIEW]]
func.func @dynamic_result(%x: tensor<?x4xf32>) -> tensor<?x2x2xf32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?x4xf32>
  %0 = tensor.empty(%n) : tensor<?x4xf32>
  %1 = linalg.exp ins(%x : tensor<?x4xf32>) outs(%0 : tensor<?x4xf32>) -> tensor<?x4xf32>
  %2 = tensor.expand_shape %1 [[0], [1, 2]] output_shape [%n, 2, 2]
    : tensor<?x4xf32> into tensor<?x2x2xf32>
  return %2 : tensor<?x2x2xf32>
}

// -----

// CHECK-LABEL: @size_from_data
// CHECK:         %[[SIZE:.*]] = arith.index_cast
// CHECK:         tensor.splat
// CHECK:         rt.allocate_output 0(%[[SIZE]])
func.func @size_from_data(%x: tensor<i64>) -> tensor<?xi64> {
  %0 = tensor.extract %x[] : tensor<i64>
  %n = arith.index_cast %0 : i64 to index
  %1 = tensor.splat %0[%n] : tensor<?xi64>
  return %1 : tensor<?xi64>
}

// -----

func.func @elided() -> tensor<4xf32> {
  // expected-error @+1 {{the data of a constant 'tensor<4xf32>' is missing}}
  %0 = arith.constant dense_resource<absent> : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// -----

// CHECK-LABEL: @odd_widths_stay
// CHECK-NOT:     nn.weight
// CHECK:         arith.constant dense<2> : tensor<256xi48>
func.func @odd_widths_stay() -> tensor<256xi32> {
  %w = arith.constant dense<2> : tensor<256xi48>
  %0 = arith.trunci %w : tensor<256xi48> to tensor<256xi32>
  return %0 : tensor<256xi32>
}
