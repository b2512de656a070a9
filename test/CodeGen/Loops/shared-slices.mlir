// RUN: nnopt-opt %s --convert-nn-to-dnnl --convert-nn-to-linalg --canonicalize --nn-fuse-loops \
// RUN:   | FileCheck %s

!part = tensor<2x8x32xf32>

// CHECK-LABEL: func.func @with_gaps
// CHECK:         %[[COPY:.*]] = linalg.copy
// CHECK-COUNT-2: ins(<src {{.*}}> %[[COPY]] :
func.func @with_gaps(%x: tensor<2x9x32xf32>) -> (!part, !part) {
  %0 = nn.slice %x starts = [0, 1, 0] sizes = [2, 8, 32] steps = [1, 1, 1] : (tensor<2x9x32xf32>) -> !part
  %1 = nn.relu %0 : !part
  %2 = nn.tanh %0 : !part
  return %1, %2 : !part, !part
}

// CHECK-LABEL: func.func @in_one_run
// CHECK-NOT:     linalg.copy
func.func @in_one_run(%x: tensor<3x8x32xf32>) -> (!part, !part) {
  %0 = nn.slice %x starts = [1, 0, 0] sizes = [2, 8, 32] steps = [1, 1, 1] : (tensor<3x8x32xf32>) -> !part
  %1 = nn.relu %0 : !part
  %2 = nn.tanh %0 : !part
  return %1, %2 : !part, !part
}

// CHECK-LABEL: func.func @one_reader
// CHECK-NOT:     linalg.copy
func.func @one_reader(%x: tensor<2x9x32xf32>) -> !part {
  %0 = nn.slice %x starts = [0, 1, 0] sizes = [2, 8, 32] steps = [1, 1, 1] : (tensor<2x9x32xf32>) -> !part
  %1 = nn.relu %0 : !part
  return %1 : !part
}
