// RUN: nnopt-opt %s --nn-fuse | FileCheck %s

// What two layers compute from one size is computed once, unlike that from another.
// CHECK-LABEL: @positions
// CHECK: %[[FIRST:.+]] = nn.add
// CHECK: %[[OTHER:.+]] = nn.add
// CHECK: return %[[FIRST]], %[[FIRST]], %[[OTHER]]
func.func @positions(%x: tensor<?x?xi64>) -> (tensor<?x?xi64>, tensor<?x?xi64>, tensor<?x?xi64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = tensor.dim %x, %c0 : tensor<?x?xi64>
  %columns = tensor.dim %x, %c1 : tensor<?x?xi64>
  %0 = arith.index_cast %rows : index to i64
  %1 = tensor.from_elements %0 : tensor<i64>
  %2 = nn.add %x, %1 : (tensor<?x?xi64>, tensor<i64>) -> tensor<?x?xi64>
  %3 = arith.index_cast %rows : index to i64
  %4 = tensor.from_elements %3 : tensor<i64>
  %5 = nn.add %x, %4 : (tensor<?x?xi64>, tensor<i64>) -> tensor<?x?xi64>
  %6 = arith.index_cast %columns : index to i64
  %7 = tensor.from_elements %6 : tensor<i64>
  %8 = nn.add %x, %7 : (tensor<?x?xi64>, tensor<i64>) -> tensor<?x?xi64>
  return %2, %5, %8 : tensor<?x?xi64>, tensor<?x?xi64>, tensor<?x?xi64>
}

// An assumption is made once. One about something else stays.
// CHECK-LABEL: @assumptions
// CHECK-COUNT-2: cf.assert
// CHECK-NOT: cf.assert
func.func @assumptions(%a: tensor<i1>, %b: tensor<i1>) {
  %0 = tensor.extract %a[] : tensor<i1>
  cf.assert %0, "unlikely" {nn.assumption}
  %1 = tensor.extract %a[] : tensor<i1>
  cf.assert %1, "unlikely" {nn.assumption}
  %2 = tensor.extract %b[] : tensor<i1>
  cf.assert %2, "unlikely" {nn.assumption}
  return
}
