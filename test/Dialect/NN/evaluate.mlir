// RUN: nnopt-opt %s --nn-fold-constants | FileCheck %s

// CHECK-LABEL: @causal_mask(
// CHECK-NEXT: nn.constant dense<{{\[}}[0, -9], [0, 0]]> : tensor<2x2xi32>
// CHECK-NEXT: return
func.func @causal_mask() -> tensor<2x2xi32> {
  %columns = nn.iota size = 2 : () -> tensor<2xi64>
  %rows = nn.reshape %columns to [2, 1] : (tensor<2xi64>) -> tensor<2x1xi64>
  %seen = nn.compare<le> %columns, %rows : (tensor<2xi64>, tensor<2x1xi64>) -> tensor<2x2xi1>
  %kept = nn.constant dense<0> : tensor<i32>
  %masked = nn.constant dense<-9> : tensor<i32>
  %0 = nn.select %seen, %kept, %masked : (tensor<2x2xi1>, tensor<i32>, tensor<i32>) -> tensor<2x2xi32>
  return %0 : tensor<2x2xi32>
}

// CHECK-LABEL: @splats_stay_splats(
// CHECK-NEXT: nn.constant dense<true> : tensor<100000x100000xi1>
// CHECK-NEXT: return
func.func @splats_stay_splats() -> tensor<100000x100000xi1> {
  %a = nn.constant dense<200> : tensor<ui8>
  %b = nn.constant dense<100> : tensor<ui8>
  %0 = nn.broadcast %a to [100000, 100000] : (tensor<ui8>) -> tensor<100000x100000xui8>
  %1 = nn.compare<gt> %0, %b : (tensor<100000x100000xui8>, tensor<ui8>) -> tensor<100000x100000xi1>
  return %1 : tensor<100000x100000xi1>
}

// CHECK-LABEL: @large_results_stay(
// CHECK: nn.iota
// CHECK: nn.broadcast
func.func @large_results_stay() -> (tensor<1000000xi64>, tensor<1000x2xi64>) {
  %0 = nn.iota size = 1000000 : () -> tensor<1000000xi64>
  %a = nn.constant dense<[1, 2]> : tensor<2xi64>
  %1 = nn.broadcast %a to [1000, 2] : (tensor<2xi64>) -> tensor<1000x2xi64>
  return %0, %1 : tensor<1000000xi64>, tensor<1000x2xi64>
}

// CHECK-LABEL: @bad_indices_stay(
// CHECK: nn.gather
func.func @bad_indices_stay() -> tensor<2xi64> {
  %a = nn.constant dense<[1, 2]> : tensor<2xi64>
  %0 = nn.gather %a, %a axis = 0 : (tensor<2xi64>, tensor<2xi64>) -> tensor<2xi64>
  return %0 : tensor<2xi64>
}

// CHECK-LABEL: @unused_step_is_huge(
// CHECK-NEXT: nn.constant dense<3> : tensor<1x2xi32>
// CHECK-NEXT: return
func.func @unused_step_is_huge() -> tensor<1x2xi32> {
  %a = nn.constant dense<3> : tensor<2x1000000000xi32>
  %0 = nn.slice %a starts = [1, 0] sizes = [1, 2] steps = [1000000000000, 1]
    : (tensor<2x1000000000xi32>) -> tensor<1x2xi32>
  return %0 : tensor<1x2xi32>
}

// CHECK-LABEL: @large_splats_are_not_read(
// CHECK: nn.arg_reduce
func.func @large_splats_are_not_read() -> tensor<1xi64> {
  %a = nn.constant dense<1> : tensor<60000000xi32>
  %0 = nn.arg_reduce<max> %a axis = 0 : (tensor<60000000xi32>) -> tensor<1xi64>
  return %0 : tensor<1xi64>
}
