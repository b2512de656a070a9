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

// expected-error @+1 {{tensors of static shape, but got 'tensor<?xf32>'}}
func.func @dynamic(%x: tensor<?xf32>) {
  return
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
