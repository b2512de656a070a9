// RUN: nnopt-opt %s --nn-fuse-loops | FileCheck %s
// RUN: nnopt-opt %s --nn-fuse-loops --one-shot-bufferize --nn-schedule-loops | FileCheck %s --check-prefix=CUT

// CHECK-LABEL: func.func @pad
// CHECK:         linalg.generic
// CHECK-NOT:     tensor.insert_slice
// CUT-LABEL: func.func @pad
// CUT:         scf.for %{{.*}} = %c0{{.*}} to %[[BEGIN:c2[_0-9]*]] step
// CUT:         scf.for %{{.*}} = %[[BEGIN]] to %[[END:c42[_0-9]*]] step
// CUT-NOT:       arith.cmpi
// CUT:         scf.for %{{.*}} = %[[END]] to %c43
func.func @pad(%x: tensor<3x40xf32>, %filler: f32) -> tensor<3x43xf32> {
  %0 = tensor.pad %x low[0, 2] high[0, 1] {
  ^bb0(%i: index, %j: index):
    tensor.yield %filler : f32
  } : tensor<3x40xf32> to tensor<3x43xf32>
  return %0 : tensor<3x43xf32>
}

// CHECK-LABEL: func.func @columns
// CHECK:         linalg.generic
// CHECK-COUNT-2:   tensor.extract
// CHECK-NOT:     tensor.insert_slice
func.func @columns(%x: tensor<9x1xf32>, %y: tensor<9x2xf32>) -> tensor<9x3xf32> {
  %0 = tensor.concat dim(1) %x, %y : (tensor<9x1xf32>, tensor<9x2xf32>) -> tensor<9x3xf32>
  return %0 : tensor<9x3xf32>
}

// An operand may be empty, and whole rows are copied well enough.
// CHECK-LABEL: func.func @refusals
// CHECK-NOT:     linalg.generic
func.func @refusals(%x: tensor<?xf32>, %y: tensor<9x2xf32>, %filler: f32) -> (tensor<?xf32>, tensor<18x2xf32>) {
  %0 = tensor.pad %x low[1] high[1] {
  ^bb0(%i: index):
    tensor.yield %filler : f32
  } : tensor<?xf32> to tensor<?xf32>
  %1 = tensor.concat dim(0) %y, %y : (tensor<9x2xf32>, tensor<9x2xf32>) -> tensor<18x2xf32>
  return %0, %1 : tensor<?xf32>, tensor<18x2xf32>
}
