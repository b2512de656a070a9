// The syntax, and the rules that hold for every op. Invalid/ has the numbered
// constraints.

// RUN: nnopt-opt %s --split-input-file --verify-diagnostics

func.func @encoding(%a: tensor<4xf32,"sparse">) {
  // expected-error @+1 {{expects a ranked tensor with no encoding}}
  %0 = nn.relu %a : (tensor<4xf32,"sparse">) -> tensor<4xf32>
  return
}

// -----

func.func @huge_operand(%a: tensor<2097152x1048576xf32>) {
  // expected-error @+1 {{passes the limit of 2^40 elements}}
  %0 = nn.relu %a : (tensor<2097152x1048576xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @huge_result(%a: tensor<?x?xf32>) {
  // expected-error @+1 {{passes the limit of 2^40 elements}}
  %0 = nn.relu %a : (tensor<?x?xf32>) -> tensor<2097152x1048576xf32>
  return
}

// -----

func.func @post_op_parameters(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>) {
  // expected-error @+1 {{'clip' takes 2 parameters}}
  %0 = nn.fused_matmul %a, %b then [clip(0.0)]
    : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @reshape_entry(%a: tensor<4xf32>) {
  // expected-error @+1 {{expected a size, -1, or d0, d1, ...}}
  %0 = nn.reshape %a to [n] : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @rank_limit(%a: tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xf32>) {
  // expected-error @+1 {{has a tensor of rank 33, which passes the limit of 32 dimensions}}
  %0 = nn.relu %a
    : (tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xf32>) -> tensor<1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1x1xf32>
  return
}

// -----

func.func @attention_scores(%a: tensor<2097152x1xf32>) {
  // expected-error @+1 {{passes the limit of 2^40 elements}}
  %0 = nn.attention %a, %a, %a scale = 1.0
    : (tensor<2097152x1xf32>, tensor<2097152x1xf32>, tensor<2097152x1xf32>) -> tensor<2097152x1xf32>
  return
}

// -----

func.func @huge_inferred_result(%a: tensor<0xf32>) {
  // expected-error @+1 {{passes the limit of 2^40 elements}}
  %0 = nn.reshape %a to [4611686018427387904, 4, 0] : (tensor<0xf32>) -> tensor<?x?x0xf32>
  return
}

// -----

func.func @huge_concat(%a: tensor<1099511627776xf32>) {
  // expected-error @+1 {{passes the limit of 2^40 elements}}
  %0 = nn.concat %a, %a axis = 0
    : (tensor<1099511627776xf32>, tensor<1099511627776xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @too_few_types(%a: tensor<4xf32>) {
  // expected-error @+1 {{has 2 operands, but 1 operand types}}
  %0 = nn.add %a, %a : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @type_of_absent_operand(%a: tensor<4xf32>) {
  // expected-error @+2 {{has 1 operands, but 2 operand types}}
  %0 = nn.rms_norm %a axis = 0 epsilon = 0.1
    : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @too_few_results(%a: tensor<4xf32>) {
  // expected-error @+1 {{cannot have 0 results}}
  nn.relu %a : (tensor<4xf32>) -> ()
  return
}

// -----

func.func @too_many_results(%a: tensor<4xf32>) {
  // expected-error @+1 {{cannot have 2 results}}
  %0:2 = nn.relu %a : tensor<4xf32>
  return
}
