// An op prints one type if all its operands and results have it. Both that and
// the function type parse.

// RUN: nnopt-opt %s | FileCheck %s
// RUN: nnopt-opt %s | nnopt-opt | FileCheck %s

// CHECK-LABEL: @function_types(
func.func @function_types(%a: tensor<2xf32>) {
  // CHECK-NEXT: nn.relu %arg0 : tensor<2xf32>{{$}}
  %0 = nn.relu %a : (tensor<2xf32>) -> tensor<2xf32>
  // CHECK-NEXT: nn.add %arg0, %arg0 : tensor<2xf32>{{$}}
  %1 = nn.add %a, %a : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  // CHECK-NEXT: nn.iota size = 2 : tensor<2xi64>{{$}}
  %2 = nn.iota size = 2 : () -> tensor<2xi64>
  return
}

// CHECK-LABEL: @types_differ(
func.func @types_differ(%a: tensor<2xf32>, %b: tensor<f32>) {
  // CHECK-NEXT: nn.add %arg0, %arg1 : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  %0 = nn.add %a, %b : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  // CHECK-NEXT: nn.relu %arg0 : (tensor<2xf32>) -> tensor<?xf32>
  %1 = nn.relu %a : (tensor<2xf32>) -> tensor<?xf32>
  return
}

// CHECK-LABEL: @optional_operands(
func.func @optional_operands(%a: tensor<2xf32>) {
  // CHECK-NEXT: nn.layer_norm %arg0 axis = {{.*}} : tensor<2xf32>{{$}}
  %0 = nn.layer_norm %a axis = 0 epsilon = 0.5 : tensor<2xf32>
  // CHECK-NEXT: nn.layer_norm %arg0 bias(%0) axis = {{.*}} : tensor<2xf32>{{$}}
  %1 = nn.layer_norm %a bias(%0) axis = 0 epsilon = 0.5 : tensor<2xf32>
  // CHECK-NEXT: nn.layer_norm %arg0 scale(%0) bias(%1) axis = {{.*}} : tensor<2xf32>{{$}}
  %2 = nn.layer_norm %a scale(%0) bias(%1) axis = 0 epsilon = 0.5 : tensor<2xf32>
  return
}

// CHECK-LABEL: @variadic_operands(
func.func @variadic_operands(%a: tensor<?x?xf32>) {
  // CHECK-NEXT: nn.concat %arg0, %arg0, %arg0 axis = 0 : tensor<?x?xf32>{{$}}
  %0 = nn.concat %a, %a, %a axis = 0 : tensor<?x?xf32>
  // CHECK-NEXT: nn.fused_matmul %arg0, %arg0 then [add(%0), mul(%arg0)] : tensor<?x?xf32>{{$}}
  %1 = nn.fused_matmul %a, %a then [add(%0), mul(%a)] : tensor<?x?xf32>
  return
}

// CHECK-LABEL: @several_results(
func.func @several_results(%a: tensor<?xi64>, %b: tensor<1x1x1xf32>) {
  // CHECK-NEXT: %0:3 = nn.split %arg0 axis = 0 sizes = [1, 2, 3] : tensor<?xi64>{{$}}
  %0:3 = nn.split %a axis = 0 sizes = [1, 2, 3] : tensor<?xi64>
  // CHECK-NEXT: %values, %indices = nn.top_k %arg0 axis = 0 k = 2 : tensor<?xi64>{{$}}
  %1:2 = nn.top_k %a axis = 0 k = 2 : tensor<?xi64>
  // CHECK-NEXT: %output = nn.conv_filter_grad<NCHW> %arg1, %arg1 kernel = [1] : tensor<1x1x1xf32>{{$}}
  %2 = nn.conv_filter_grad<NCHW> %b, %b kernel = [1] : tensor<1x1x1xf32>
  return
}
