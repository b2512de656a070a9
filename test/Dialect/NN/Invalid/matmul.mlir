// RUN: nnopt-opt %s --split-input-file --verify-diagnostics

func.func @fused_matmul_rank(%a: tensor<3xf32>, %b: tensor<3x4xf32>) {
  // expected-error @+1 {{expects operands of rank 2 or more (C2)}}
  %0 = nn.fused_matmul %a, %b : (tensor<3xf32>, tensor<3x4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @fused_matmul_inner(%a: tensor<2x3xf32>, %b: tensor<2x4xf32>) {
  // expected-error @+1 {{cannot multiply 3 columns by 2 rows (C3)}}
  %0 = nn.fused_matmul %a, %b : (tensor<2x3xf32>, tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @fused_matmul_types(%a: tensor<2x3xf32>, %b: tensor<3x4xf16>) {
  // expected-error @+1 {{mixes the element types 'f32' and 'f16' (C4)}}
  %0 = nn.fused_matmul %a, %b : (tensor<2x3xf32>, tensor<3x4xf16>) -> tensor<2x4xf32>
  return
}

// -----

func.func @fused_matmul_batch(%a: tensor<5x2x3xf32>, %b: tensor<6x3x4xf32>) {
  // expected-error @+1 {{cannot broadcast the shapes [5] and [6] (C5)}}
  %0 = nn.fused_matmul %a, %b
    : (tensor<5x2x3xf32>, tensor<6x3x4xf32>) -> tensor<5x2x4xf32>
  return
}

// -----

func.func @fused_matmul_bias(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>, %c: tensor<2xf32>) {
  // expected-error @+1 {{expects bias to have one element per channel, but got 'tensor<2xf32>' (C6)}}
  %0 = nn.fused_matmul %a, %b bias(%c)
    : (tensor<2x3xf32>, tensor<3x4xf32>, tensor<2xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @post_operand_count(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>) {
  // expected-error @+1 {{has 1 binary post-ops but 0 post-operands (C7)}}
  %0 = "nn.fused_matmul"(%a, %b)
    <{operandSegmentSizes = array<i32: 1, 1, 0, 0>, post_ops = [#nn.fn<add>]}>
    : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @post_operand_rank(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>, %c: tensor<4xf32>) {
  // expected-error @+1 {{post-operand 'tensor<4xf32>' must have the rank of 'tensor<2x4xf32>' and broadcast to it (C7)}}
  %0 = nn.fused_matmul %a, %b then [add(%c)]
    : (tensor<2x3xf32>, tensor<3x4xf32>, tensor<4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @matmul_rank(%a: tensor<3xf32>, %b: tensor<3x4xf32>) {
  // expected-error @+1 {{expects operands of rank 2 or more (C2)}}
  %0 = nn.matmul %a, %b : (tensor<3xf32>, tensor<3x4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @matmul_inner(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>) {
  // expected-error @+1 {{cannot multiply 3 columns by 4 rows (C3)}}
  %0 = nn.matmul %a, %b transpose_rhs
    : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @matmul_types(%a: tensor<2x3xf32>, %b: tensor<3x4xf16>) {
  // expected-error @+1 {{mixes the element types 'f32' and 'f16' (C4)}}
  %0 = nn.matmul %a, %b : (tensor<2x3xf32>, tensor<3x4xf16>) -> tensor<2x4xf32>
  return
}

// -----

func.func @matmul_batch(%a: tensor<5x2x3xf32>, %b: tensor<6x3x4xf32>) {
  // expected-error @+1 {{cannot broadcast the shapes [5] and [6] (C5)}}
  %0 = nn.matmul %a, %b : (tensor<5x2x3xf32>, tensor<6x3x4xf32>) -> tensor<5x2x4xf32>
  return
}

// -----

func.func @attention_rank(%a: tensor<2xf32>) {
  // expected-error @+1 {{expects a query, key and value of rank 2 or more (C2)}}
  %0 = nn.attention %a, %a, %a scale = 1.0
    : (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @attention_depth(%a: tensor<2x4xf32>, %b: tensor<2x5xf32>) {
  // expected-error @+1 {{has queries of size 4, but keys of size 5 (C3)}}
  %0 = nn.attention %a, %b, %b scale = 1.0
    : (tensor<2x4xf32>, tensor<2x5xf32>, tensor<2x5xf32>) -> tensor<2x5xf32>
  return
}

// -----

func.func @attention_values(%a: tensor<2x4xf32>, %b: tensor<3x4xf32>) {
  // expected-error @+1 {{has 2 keys, but 3 values (C4)}}
  %0 = nn.attention %a, %a, %b scale = 1.0
    : (tensor<2x4xf32>, tensor<2x4xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @attention_types(%a: tensor<2x4xf32>, %b: tensor<2x4xf16>) {
  // expected-error @+1 {{mixes the element types 'f32' and 'f16' (C5)}}
  %0 = nn.attention %a, %a, %b scale = 1.0
    : (tensor<2x4xf32>, tensor<2x4xf32>, tensor<2x4xf16>) -> tensor<2x4xf32>
  return
}

// -----

func.func @attention_batch(%a: tensor<5x2x4xf32>, %b: tensor<6x2x4xf32>) {
  // expected-error @+1 {{cannot broadcast the shapes [5] and [6] (C6)}}
  %0 = nn.attention %a, %a, %b scale = 1.0
    : (tensor<5x2x4xf32>, tensor<5x2x4xf32>, tensor<6x2x4xf32>) -> tensor<5x2x4xf32>
  return
}

// -----

func.func @attention_mask(%a: tensor<2x4xf32>, %b: tensor<3x2x2xf32>) {
  // expected-error @+1 {{expects a mask that broadcasts to 'tensor<2x2xf32>', but got 'tensor<3x2x2xf32>' (C7)}}
  %0 = nn.attention %a, %a, %a mask(%b) scale = 1.0
    : (tensor<2x4xf32>, tensor<2x4xf32>, tensor<2x4xf32>, tensor<3x2x2xf32>) -> tensor<2x4xf32>
  return
}
