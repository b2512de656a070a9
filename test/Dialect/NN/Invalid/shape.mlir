// RUN: nnopt-opt %s --split-input-file --verify-diagnostics

func.func @reshape_rests(%a: tensor<4xf32>) {
  // expected-error @+1 {{has more than one -1 in its shape (C2)}}
  %0 = nn.reshape %a to [-1, -1] : (tensor<4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @reshape_copy(%a: tensor<4xf32>) {
  // expected-error @+1 {{axis 1 is out of range for rank 1 (C3)}}
  %0 = nn.reshape %a to [d1] : tensor<4xf32>
  return
}

// -----

func.func @reshape_count(%a: tensor<4xf32>) {
  // expected-error @+1 {{cannot give 'tensor<4xf32>' the shape [3, -1] (C4)}}
  %0 = nn.reshape %a to [3, -1] : (tensor<4xf32>) -> tensor<3x?xf32>
  return
}

// -----

func.func @permutation(%a: tensor<2x2xf32>) {
  // expected-error @+1 {{expects a permutation of 2 dimensions, but got [0, 0] (C2)}}
  %0 = nn.transpose %a by [0, 0] : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @pad_count(%a: tensor<2x2xf32>) {
  // expected-error @+1 {{expects 2 entries in each list, but got [1] (C2)}}
  %0 = nn.pad %a low = [1] high = [0, 0] value(0.0 : f32)
    : (tensor<2x2xf32>) -> tensor<3x2xf32>
  return
}

// -----

func.func @pad_limit(%a: tensor<2xf32>) {
  // expected-error @+1 {{has an entry beyond the limit of 2^40 (C2)}}
  %0 = nn.pad %a low = [1099511627777] high = [0] value(0.0 : f32)
    : (tensor<2xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @pad_value(%a: tensor<2xf32>) {
  // expected-error @+1 {{expects a value of type 'f32' (C3)}}
  %0 = nn.pad %a low = [1] high = [0] value(0 : i32) : (tensor<2xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @pad_without_value(%a: tensor<2xf32>) {
  // expected-error @+1 {{expects a value of type 'f32' (C3)}}
  %0 = nn.pad %a low = [1] high = [1] : (tensor<2xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @pad_needless_value(%a: tensor<2xf32>) {
  // expected-error @+1 {{expects a value only in mode 'constant' (C3)}}
  %0 = nn.pad %a low = [1] high = [1] value(0.0 : f32) mode = <edge>
    : (tensor<2xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @pad_negative(%a: tensor<2xf32>) {
  // expected-error @+1 {{expects no negative pads (C4)}}
  %0 = nn.pad %a low = [-1] high = [0] value(0.0 : f32) : (tensor<2xf32>) -> tensor<1xf32>
  return
}

// -----

func.func @pad_nothing(%a: tensor<0xf32>) {
  // expected-error @+1 {{cannot pad an empty dimension in mode 'wrap' (C5)}}
  %0 = nn.pad %a low = [1] high = [1] mode = <wrap> : (tensor<0xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @slice_count(%a: tensor<4xf32>) {
  // expected-error @+1 {{expects 1 entries in each list, but got [] (C2)}}
  %0 = nn.slice %a starts = [0] sizes = [1] steps = [] : (tensor<4xf32>) -> tensor<1xf32>
  return
}

// -----

func.func @slice_bounds(%a: tensor<5xf32>) {
  // expected-error @+1 {{reaches outside dimension 0 of 'tensor<5xf32>' (C3)}}
  %0 = nn.slice %a starts = [3] sizes = [3] steps = [-2]
    : (tensor<5xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @concat_nothing() {
  // expected-error @+1 {{expects at least one input (C2)}}
  %0 = "nn.concat"() <{axis = 0 : i64}> : () -> tensor<0xf32>
  return
}

// -----

func.func @concat_axis(%a: tensor<2xf32>) {
  // expected-error @+1 {{axis 1 is out of range for rank 1 (C3)}}
  %0 = nn.concat %a, %a axis = 1 : (tensor<2xf32>, tensor<2xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @concat_types(%a: tensor<2xf32>, %b: tensor<2xf16>) {
  // expected-error @+1 {{mixes the element types 'f32' and 'f16' (C4)}}
  %0 = nn.concat %a, %b axis = 0 : (tensor<2xf32>, tensor<2xf16>) -> tensor<4xf32>
  return
}

// -----

func.func @concat_shapes(%a: tensor<2x3xf32>, %b: tensor<2x4xf32>) {
  // expected-error @+1 {{cannot join 'tensor<2x3xf32>' and 'tensor<2x4xf32>' along axis 0 (C5)}}
  %0 = nn.concat %a, %b axis = 0 : (tensor<2x3xf32>, tensor<2x4xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @split_axis(%a: tensor<4xf32>) {
  // expected-error @+1 {{axis 1 is out of range for rank 1 (C2)}}
  %0 = nn.split %a axis = 1 sizes = [4] : tensor<4xf32>
  return
}

// -----

func.func @split_negative(%a: tensor<4xf32>) {
  // expected-error @+1 {{expects sizes from 0 to 2^40 in all (C3)}}
  %0:2 = nn.split %a axis = 0 sizes = [5, -1]
    : (tensor<4xf32>) -> (tensor<5xf32>, tensor<?xf32>)
  return
}

// -----

func.func @split_total(%a: tensor<4xf32>) {
  // expected-error @+1 {{has sizes that do not add up to dimension 0 of 'tensor<4xf32>' (C3)}}
  %0:2 = nn.split %a axis = 0 sizes = [1, 2]
    : (tensor<4xf32>) -> (tensor<1xf32>, tensor<2xf32>)
  return
}

// -----

func.func @sparse_constant() {
  // expected-error @+1 {{expects dense or dense_resource elements of a static shape (C1)}}
  %0 = nn.constant sparse<[[0]], [1.0]> : tensor<4xf32>
  return
}

// -----

func.func @short_blob() {
  // expected-error @+1 {{has a blob of 4 bytes, but its type needs 8 (C2)}}
  %0 = nn.constant dense_resource<short> : tensor<2xf32>
  return
}

{-# dialect_resources: {builtin: {short: "0x040000000000803F"}} #-}

// -----

func.func @resize_count(%a: tensor<4xf32>) {
  // expected-error @+1 {{expects 1 entries in each list, but got [] (C2)}}
  %0 = nn.resize<floor> %a sizes = [] steps = [1] offsets = [0] divisors = [1]
    : tensor<4xf32>
  return
}

// -----

func.func @resize_integers(%a: tensor<4xi32>) {
  // expected-error @+1 {{can interpolate only floats (C3)}}
  %0 = nn.resize<linear> %a sizes = [8] steps = [1] offsets = [0] divisors = [2] : (tensor<4xi32>) -> tensor<8xi32>
  return
}

// -----

func.func @resize_zero_divisor(%a: tensor<4xf32>) {
  // expected-error @+1 {{cannot sample dimension 0 of 'tensor<4xf32>' in that way (C4)}}
  %0 = nn.resize<floor> %a sizes = [8] steps = [1] offsets = [0] divisors = [0] : (tensor<4xf32>) -> tensor<8xf32>
  return
}

// -----

func.func @resize_empty_input(%a: tensor<0xf32>) {
  // expected-error @+1 {{cannot sample dimension 0 of 'tensor<0xf32>' in that way (C4)}}
  %0 = nn.resize<floor> %a sizes = [8] steps = [1] offsets = [0] divisors = [2] : (tensor<0xf32>) -> tensor<8xf32>
  return
}

// -----

func.func @resize_huge_step(%a: tensor<4xf32>) {
  // expected-error @+1 {{cannot sample dimension 0 of 'tensor<4xf32>' in that way (C4)}}
  %0 = nn.resize<ceil> %a sizes = [8388608] steps = [1099511627776] offsets = [0] divisors = [2] : (tensor<4xf32>) -> tensor<8388608xf32>
  return
}

// -----

func.func @iota_size() {
  // expected-error @+1 {{expects a size from 0 to the limit of 2^40 elements (C2)}}
  %0 = nn.iota size = -1 : () -> tensor<?xi64>
  return
}

// -----

func.func @broadcast_shrinks(%a: tensor<2xf32>) {
  // expected-error @+1 {{cannot broadcast 'tensor<2xf32>' to [1] (C2)}}
  %0 = nn.broadcast %a to [1] : (tensor<2xf32>) -> tensor<1xf32>
  return
}

// -----

func.func @broadcast_drops(%a: tensor<1x2xf32>) {
  // expected-error @+1 {{cannot broadcast 'tensor<1x2xf32>' to [2] (C2)}}
  %0 = nn.broadcast %a to [2] : (tensor<1x2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @broadcast_unknown(%a: tensor<2xf32>) {
  // expected-error @+1 {{cannot broadcast 'tensor<2xf32>' to [-1, 2] (C2)}}
  %0 = nn.broadcast %a to [-1, 2] : (tensor<2xf32>) -> tensor<?x2xf32>
  return
}
