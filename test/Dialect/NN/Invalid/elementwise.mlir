// RUN: nnopt-opt %s --split-input-file --verify-diagnostics

func.func @wrong_result(%a: tensor<4xf32>) {
  // expected-error @+1 {{should return 'tensor<4xf32>', not 'tensor<5xf32>' (C1)}}
  %0 = nn.relu %a : (tensor<4xf32>) -> tensor<5xf32>
  return
}

// -----

func.func @mixed_types(%a: tensor<4xf32>, %b: tensor<4xf16>) {
  // expected-error @+1 {{mixes the element types 'f32' and 'f16' (C2)}}
  %0 = nn.add %a, %b : (tensor<4xf32>, tensor<4xf16>) -> tensor<4xf32>
  return
}

// -----

func.func @no_broadcast(%a: tensor<4xf32>, %b: tensor<3xf32>) {
  // expected-error @+1 {{cannot broadcast the shapes [4] and [3] (C3)}}
  %0 = nn.add %a, %b : (tensor<4xf32>, tensor<3xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @dropout_ratio(%a: tensor<4xf32>) {
  // expected-error @+1 {{expects a ratio of at least 0 and below 1 (C2)}}
  %0:2 = nn.dropout %a ratio = 1.0 : (tensor<4xf32>) -> (tensor<4xf32>, tensor<4xi1>)
  return
}

// -----

func.func @dropout_seed(%a: tensor<4xf32>) {
  // expected-error @+1 {{needs a seed in mode 'training' (C3)}}
  %0:2 = nn.dropout %a ratio = 0.5 mode = <training>
    : (tensor<4xf32>) -> (tensor<4xf32>, tensor<4xi1>)
  return
}

// -----

func.func @mixed_signs(%a: tensor<2xi8>, %b: tensor<2xui8>) {
  // expected-error @+1 {{mixes the element types 'i8' and 'ui8' (C2)}}
  %0 = nn.compare<eq> %a, %b : (tensor<2xi8>, tensor<2xui8>) -> tensor<2xi1>
  return
}

// -----

func.func @compare_shapes(%a: tensor<4xf32>, %b: tensor<3xf32>) {
  // expected-error @+1 {{cannot broadcast the shapes [4] and [3] (C3)}}
  %0 = nn.compare<lt> %a, %b : (tensor<4xf32>, tensor<3xf32>) -> tensor<4xi1>
  return
}

// -----

func.func @select_types(%a: tensor<4xi1>, %b: tensor<4xf32>, %c: tensor<4xf16>) {
  // expected-error @+1 {{mixes the element types 'f32' and 'f16' (C2)}}
  %0 = nn.select %a, %b, %c
    : (tensor<4xi1>, tensor<4xf32>, tensor<4xf16>) -> tensor<4xf32>
  return
}

// -----

func.func @select_condition(%a: tensor<3xi1>, %b: tensor<2xf32>) {
  // expected-error @+1 {{cannot broadcast the shapes [3] and [2] (C3)}}
  %0 = nn.select %a, %b, %b : (tensor<3xi1>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @sub_types(%a: tensor<4xf32>, %b: tensor<4xf16>) {
  // expected-error @+1 {{mixes the element types 'f32' and 'f16' (C2)}}
  %0 = nn.sub %a, %b : (tensor<4xf32>, tensor<4xf16>) -> tensor<4xf32>
  return
}

// -----

func.func @sub_shapes(%a: tensor<4xf32>, %b: tensor<3xf32>) {
  // expected-error @+1 {{cannot broadcast the shapes [4] and [3] (C3)}}
  %0 = nn.sub %a, %b : (tensor<4xf32>, tensor<3xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @mul_types(%a: tensor<4xf32>, %b: tensor<4xf16>) {
  // expected-error @+1 {{mixes the element types 'f32' and 'f16' (C2)}}
  %0 = nn.mul %a, %b : (tensor<4xf32>, tensor<4xf16>) -> tensor<4xf32>
  return
}

// -----

func.func @mul_shapes(%a: tensor<4xf32>, %b: tensor<3xf32>) {
  // expected-error @+1 {{cannot broadcast the shapes [4] and [3] (C3)}}
  %0 = nn.mul %a, %b : (tensor<4xf32>, tensor<3xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @div_types(%a: tensor<4xf32>, %b: tensor<4xf16>) {
  // expected-error @+1 {{mixes the element types 'f32' and 'f16' (C2)}}
  %0 = nn.div %a, %b : (tensor<4xf32>, tensor<4xf16>) -> tensor<4xf32>
  return
}

// -----

func.func @div_shapes(%a: tensor<4xf32>, %b: tensor<3xf32>) {
  // expected-error @+1 {{cannot broadcast the shapes [4] and [3] (C3)}}
  %0 = nn.div %a, %b : (tensor<4xf32>, tensor<3xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @pow_types(%a: tensor<4xf32>, %b: tensor<4xf16>) {
  // expected-error @+1 {{mixes the element types 'f32' and 'f16' (C2)}}
  %0 = nn.pow %a, %b : (tensor<4xf32>, tensor<4xf16>) -> tensor<4xf32>
  return
}

// -----

func.func @pow_shapes(%a: tensor<4xf32>, %b: tensor<3xf32>) {
  // expected-error @+1 {{cannot broadcast the shapes [4] and [3] (C3)}}
  %0 = nn.pow %a, %b : (tensor<4xf32>, tensor<3xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @max_types(%a: tensor<4xf32>, %b: tensor<4xf16>) {
  // expected-error @+1 {{mixes the element types 'f32' and 'f16' (C2)}}
  %0 = nn.max %a, %b : (tensor<4xf32>, tensor<4xf16>) -> tensor<4xf32>
  return
}

// -----

func.func @max_shapes(%a: tensor<4xf32>, %b: tensor<3xf32>) {
  // expected-error @+1 {{cannot broadcast the shapes [4] and [3] (C3)}}
  %0 = nn.max %a, %b : (tensor<4xf32>, tensor<3xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @min_types(%a: tensor<4xf32>, %b: tensor<4xf16>) {
  // expected-error @+1 {{mixes the element types 'f32' and 'f16' (C2)}}
  %0 = nn.min %a, %b : (tensor<4xf32>, tensor<4xf16>) -> tensor<4xf32>
  return
}

// -----

func.func @min_shapes(%a: tensor<4xf32>, %b: tensor<3xf32>) {
  // expected-error @+1 {{cannot broadcast the shapes [4] and [3] (C3)}}
  %0 = nn.min %a, %b : (tensor<4xf32>, tensor<3xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @relu_grad_types(%a: tensor<4xf32>, %b: tensor<4xf16>) {
  // expected-error @+1 {{mixes the element types 'f32' and 'f16' (C2)}}
  %0 = nn.relu_grad %a, %b : (tensor<4xf32>, tensor<4xf16>) -> tensor<4xf32>
  return
}

// -----

func.func @relu_grad_shapes(%a: tensor<4xf32>, %b: tensor<3xf32>) {
  // expected-error @+1 {{cannot broadcast the shapes [4] and [3] (C3)}}
  %0 = nn.relu_grad %a, %b : (tensor<4xf32>, tensor<3xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @rem_types(%a: tensor<4xf32>, %b: tensor<4xf16>) {
  // expected-error @+1 {{mixes the element types 'f32' and 'f16' (C2)}}
  %0 = nn.rem %a, %b : (tensor<4xf32>, tensor<4xf16>) -> tensor<4xf32>
  return
}

// -----

func.func @rem_shapes(%a: tensor<4xf32>, %b: tensor<3xf32>) {
  // expected-error @+1 {{cannot broadcast the shapes [4] and [3] (C3)}}
  %0 = nn.rem %a, %b : (tensor<4xf32>, tensor<3xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @bitcast_width(%a: tensor<2xf32>) {
  // expected-error @+1 {{cannot read 'f32' as 'i64', which has another width (C2)}}
  %0 = nn.bitcast %a to i64
    : (tensor<2xf32>) -> tensor<2xi64>
  return
}

// -----

func.func @bitwise_and_types(%a: tensor<4xi64>, %b: tensor<4xi32>) {
  // expected-error @+1 {{mixes the element types 'i64' and 'i32' (C2)}}
  %0 = nn.bitwise_and %a, %b : (tensor<4xi64>, tensor<4xi32>) -> tensor<4xi64>
  return
}

// -----

func.func @bitwise_and_shapes(%a: tensor<4xi64>, %b: tensor<3xi64>) {
  // expected-error @+1 {{cannot broadcast the shapes [4] and [3] (C3)}}
  %0 = nn.bitwise_and %a, %b : (tensor<4xi64>, tensor<3xi64>) -> tensor<4xi64>
  return
}

// -----

func.func @bitwise_or_types(%a: tensor<4xi64>, %b: tensor<4xi32>) {
  // expected-error @+1 {{mixes the element types 'i64' and 'i32' (C2)}}
  %0 = nn.bitwise_or %a, %b : (tensor<4xi64>, tensor<4xi32>) -> tensor<4xi64>
  return
}

// -----

func.func @bitwise_or_shapes(%a: tensor<4xi64>, %b: tensor<3xi64>) {
  // expected-error @+1 {{cannot broadcast the shapes [4] and [3] (C3)}}
  %0 = nn.bitwise_or %a, %b : (tensor<4xi64>, tensor<3xi64>) -> tensor<4xi64>
  return
}

// -----

func.func @bitwise_xor_types(%a: tensor<4xi64>, %b: tensor<4xi32>) {
  // expected-error @+1 {{mixes the element types 'i64' and 'i32' (C2)}}
  %0 = nn.bitwise_xor %a, %b : (tensor<4xi64>, tensor<4xi32>) -> tensor<4xi64>
  return
}

// -----

func.func @bitwise_xor_shapes(%a: tensor<4xi64>, %b: tensor<3xi64>) {
  // expected-error @+1 {{cannot broadcast the shapes [4] and [3] (C3)}}
  %0 = nn.bitwise_xor %a, %b : (tensor<4xi64>, tensor<3xi64>) -> tensor<4xi64>
  return
}

// -----

func.func @shift_left_types(%a: tensor<4xi64>, %b: tensor<4xi32>) {
  // expected-error @+1 {{mixes the element types 'i64' and 'i32' (C2)}}
  %0 = nn.shift_left %a, %b : (tensor<4xi64>, tensor<4xi32>) -> tensor<4xi64>
  return
}

// -----

func.func @shift_left_shapes(%a: tensor<4xi64>, %b: tensor<3xi64>) {
  // expected-error @+1 {{cannot broadcast the shapes [4] and [3] (C3)}}
  %0 = nn.shift_left %a, %b : (tensor<4xi64>, tensor<3xi64>) -> tensor<4xi64>
  return
}

// -----

func.func @shift_right_types(%a: tensor<4xi64>, %b: tensor<4xi32>) {
  // expected-error @+1 {{mixes the element types 'i64' and 'i32' (C2)}}
  %0 = nn.shift_right %a, %b : (tensor<4xi64>, tensor<4xi32>) -> tensor<4xi64>
  return
}

// -----

func.func @shift_right_shapes(%a: tensor<4xi64>, %b: tensor<3xi64>) {
  // expected-error @+1 {{cannot broadcast the shapes [4] and [3] (C3)}}
  %0 = nn.shift_right %a, %b : (tensor<4xi64>, tensor<3xi64>) -> tensor<4xi64>
  return
}

// -----

func.func @split_mix_shapes(%a: tensor<4xi64>, %b: tensor<3xi64>) {
  // expected-error @+1 {{cannot broadcast the shapes [4] and [3] (C3)}}
  %0 = nn.split_mix %a, %b : (tensor<4xi64>, tensor<3xi64>) -> tensor<4xi64>
  return
}
