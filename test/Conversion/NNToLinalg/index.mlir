// RUN: nnopt-opt %s --convert-nn-to-linalg --mlir-print-local-scope \
// RUN:   | FileCheck %s --implicit-check-not=nn.
// RUN: nnopt-opt %s --convert-nn-to-linalg --canonicalize \
// RUN:   --linalg-fuse-elementwise-ops --one-shot-bufferize -o /dev/null

// One check precedes the loops, which only clamp.
// CHECK-LABEL: @gather(
// CHECK: %[[ALL:.*]] = linalg.generic{{.*}}["reduction", "reduction"]
// CHECK: %[[VALID:.*]] = tensor.extract %[[ALL]][]
// CHECK: cf.assert %[[VALID]], "an index is out of range for axis 0 of size 100"
// CHECK: linalg.generic{{.*}}["parallel", "parallel", "parallel"]
// CHECK-NOT: cf.assert
// CHECK: arith.cmpi ult
// CHECK: %[[ROW:.*]] = arith.select
// CHECK: %[[COLUMN:.*]] = linalg.index 2
// CHECK: tensor.extract %arg0[%[[ROW]], %[[COLUMN]]]
func.func @gather(%a: tensor<100x8xf32>, %b: tensor<?x5xi32>) -> tensor<?x5x8xf32> {
  %0 = nn.gather %a, %b axis = 0 : (tensor<100x8xf32>, tensor<?x5xi32>) -> tensor<?x5x8xf32>
  return %0 : tensor<?x5x8xf32>
}

// CHECK-LABEL: @gather_elements(
// CHECK: cf.assert %{{.*}}, "an index is out of range for axis 1"
// CHECK: tensor.extract %arg0
func.func @gather_elements(%a: tensor<?x?xi1>, %b: tensor<?x3xi64>) -> tensor<?x3xi1> {
  %0 = nn.gather_elements %a, %b axis = 1 : (tensor<?x?xi1>, tensor<?x3xi64>) -> tensor<?x3xi1>
  return %0 : tensor<?x3xi1>
}

// CHECK-LABEL: @gather_nd(
// CHECK: cf.assert %{{.*}}, "an index is out of range for axis 1 of size 4, or axis 2 of size 5"
// CHECK: linalg.generic{{.*}}-> (d0, d1, 0)>{{.*}}-> (d0, d1, 1)>
func.func @gather_nd(%a: tensor<?x4x5x?xf16>, %b: tensor<?x3x2xi64>) -> tensor<?x3x?xf16> {
  %0 = nn.gather_nd %a, %b batch_dims = 1
    : (tensor<?x4x5x?xf16>, tensor<?x3x2xi64>) -> tensor<?x3x?xf16>
  return %0 : tensor<?x3x?xf16>
}

// CHECK-LABEL: @gather_from_nothing(
// CHECK: cf.assert
// CHECK-NOT: tensor.extract %arg0
// CHECK: linalg.fill
func.func @gather_from_nothing(%a: tensor<0x8xf32>, %b: tensor<2xi64>) -> tensor<2x8xf32> {
  %0 = nn.gather %a, %b axis = 0 : (tensor<0x8xf32>, tensor<2xi64>) -> tensor<2x8xf32>
  return %0 : tensor<2x8xf32>
}

// CHECK-LABEL: @scatter_nd(
// CHECK: cf.assert
// CHECK: %[[COPY:.*]] = linalg.copy ins(%arg0
// CHECK: scf.for {{.*}} iter_args(%{{.*}} = %[[COPY]])
// CHECK: scf.for
// CHECK: arith.maxui
// CHECK: tensor.insert
func.func @scatter_nd(%a: tensor<?x6xui8>, %b: tensor<?x1xi64>, %c: tensor<?x6xui8>)
    -> tensor<?x6xui8> {
  %0 = nn.scatter_nd %a, %b, %c reduction = <max>
    : (tensor<?x6xui8>, tensor<?x1xi64>, tensor<?x6xui8>) -> tensor<?x6xui8>
  return %0 : tensor<?x6xui8>
}

// CHECK-LABEL: @known_indices(
// CHECK-NOT: cf.assert
// CHECK: return
func.func @known_indices(%a: tensor<4xf32>) -> tensor<2xf32> {
  %i = nn.constant dense<[3, -4]> : tensor<2xi64>
  %0 = nn.gather %a, %i axis = 0 : (tensor<4xf32>, tensor<2xi64>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
