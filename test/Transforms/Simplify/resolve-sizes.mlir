// RUN: nnopt-opt %s --split-input-file --nn-resolve-sizes --verify-diagnostics | FileCheck %s
// A second run finds every demand asserted.
// RUN: nnopt-opt %s --split-input-file --nn-resolve-sizes --nn-resolve-sizes --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @equal_sizes_are_asserted_once
// CHECK: cf.assert {{.*}} "the sizes do not fit: dim('y', 0) must equal dim('x', 0)"
// CHECK-NOT: cf.assert
// CHECK: return
func.func @equal_sizes_are_asserted_once(%x: tensor<?x4xf32> {nn.name = "x"},
                                         %y: tensor<?x4xf32> {nn.name = "y"}) -> tensor<?x4xf32> {
  %0 = nn.add %x, %y : tensor<?x4xf32>
  %1 = nn.mul %y, %0 : tensor<?x4xf32>
  return %1 : tensor<?x4xf32>
}

// -----

// No tensor but an argument is used for its shape, and the rest is worked out.
// CHECK-LABEL: @sizes_come_from_arguments
// CHECK-SAME: (%[[X:[^:]*]]: tensor<?x?x384xf32> {nn.typical_shape = array<i64: 1, 64, 384>}) -> tensor<?x?x12x32xf32>
// CHECK-DAG: %[[B:.*]] = tensor.dim %[[X]], %c0
// CHECK-DAG: %[[S:.*]] = tensor.dim %[[X]], %c1
// CHECK-NOT: cf.assert
// CHECK: nn.reshape %{{.*}} to [%[[B]], %[[S]], 12, 32] : (tensor<?x?x384xf32>) -> tensor<?x?x12x32xf32>
func.func @sizes_come_from_arguments(%x: tensor<?x?x384xf32>) -> tensor<?x?x?x32xf32> {
  %0 = nn.relu %x : tensor<?x?x384xf32>
  %c1 = arith.constant 1 : index
  %s = tensor.dim %0, %c1 : tensor<?x?x384xf32>
  %1 = nn.reshape %0 to [d0, %s, -1, 32] : (tensor<?x?x384xf32>) -> tensor<?x?x?x32xf32>
  return %1 : tensor<?x?x?x32xf32>
}

// -----

// Halving twice is quartering, so the sum needs no assertion of its own. The
// typical image leaves 16 rows.
// CHECK-LABEL: @windows
// CHECK-SAME: nn.typical_shape = array<i64: 1, 2, 128>
// CHECK: cf.assert {{.*}}dim('arg0', 2) must be at least 1"
// CHECK-NOT: cf.assert
// CHECK: return
func.func @windows(%x: tensor<1x2x?xf32>) -> tensor<1x2x?xf32> {
  %0 = nn.max_pool<NCHW> %x kernel = [3] strides = [2] pads = [1, 1] : tensor<1x2x?xf32>
  %1 = nn.max_pool<NCHW> %0 kernel = [1] strides = [4] : tensor<1x2x?xf32>
  %2 = nn.avg_pool<NCHW> %x kernel = [1] strides = [8] : tensor<1x2x?xf32>
  %3 = nn.add %1, %2 : tensor<1x2x?xf32>
  return %3 : tensor<1x2x?xf32>
}

// -----

// CHECK-LABEL: @demand_makes_static
// CHECK: cf.assert {{.*}}dim('arg0', 1) must equal 3"
// CHECK: nn.reshape %arg0 to [2, 3]
// CHECK: nn.relu %{{.*}} : tensor<2x3xf32>
func.func @demand_makes_static(%x: tensor<2x?xf32>, %w: tensor<3x4xf32>) -> tensor<2x4xf32> {
  %0 = nn.relu %x : tensor<2x?xf32>
  %1 = nn.matmul %0, %w : (tensor<2x?xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  return %1 : tensor<2x4xf32>
}

// -----

// A size from data is checked where it arises, and not before.
// CHECK-LABEL: @size_from_data
// CHECK: tensor.extract
// CHECK: cf.assert {{.*}}(a size from the data) must be at least 0"
// CHECK: cf.assert {{.*}}(a size from the data) must be at most dim('arg0', 0)"
// CHECK: nn.top_k %{{.*}} axis = 0 k = %{{.*}} : (tensor<?xf32>) -> (tensor<?xf32>, tensor<?xi64>)
func.func @size_from_data(%x: tensor<?xf32>, %k: tensor<i64>) -> tensor<?xf32> {
  %0 = tensor.extract %k[] : tensor<i64>
  %1 = arith.index_cast %0 : i64 to index
  %2:2 = nn.top_k %x axis = 0 k = %1 : (tensor<?xf32>) -> (tensor<?xf32>, tensor<?xi64>)
  return %2#0 : tensor<?xf32>
}

// -----

// An op in a branch may never run, so its demand stays there.
// CHECK-LABEL: @branch
// CHECK-NOT: cf.assert
// CHECK: scf.if
// CHECK: cf.assert
func.func @branch(%c: i1, %x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32> {
  %0 = scf.if %c -> tensor<?xf32> {
    %1 = nn.add %x, %y : tensor<?xf32>
    scf.yield %1 : tensor<?xf32>
  } else {
    scf.yield %x : tensor<?xf32>
  }
  return %0 : tensor<?xf32>
}

// -----

func.func @never_fits(%x: tensor<?xf32>) -> tensor<?xf32> {
  %0 = nn.pad %x low = [1] high = [0] value(0.0 : f32) : tensor<?xf32>
  // expected-error @+1 {{the sizes do not fit: dim('arg0', 0) must equal dim('arg0', 0) + 1}}
  %1 = nn.add %0, %x : tensor<?xf32>
  return %1 : tensor<?xf32>
}

// -----

// CHECK-LABEL: @demand_fixes_a_size_from_data
// CHECK: cf.assert {{.*}} must equal 3"
// CHECK: %[[FIXED:.*]] = nn.reshape %{{.*}} to [2, 3]
// CHECK: nn.matmul %[[FIXED]]
func.func @demand_fixes_a_size_from_data(%x: tensor<2x9xf32>, %n: index, %w: tensor<3x4xf32>) -> tensor<2x4xf32> {
  %0 = nn.slice %x starts = [0, 0] sizes = [2, %n] steps = [1, 1] : (tensor<2x9xf32>) -> tensor<2x?xf32>
  %1 = nn.matmul %0, %w : (tensor<2x?xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  return %1 : tensor<2x4xf32>
}
