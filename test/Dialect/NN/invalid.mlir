// RUN: nnopt-opt %s --split-input-file --verify-diagnostics

func.func @wrong_result(%a: tensor<4xf32>) {
  // expected-error @+1 {{should return 'tensor<4xf32>', not 'tensor<5xf32>'}}
  %0 = nn.relu %a : (tensor<4xf32>) -> tensor<5xf32>
  return
}

// -----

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

func.func @mixed_types(%a: tensor<4xf32>, %b: tensor<4xf16>) {
  // expected-error @+1 {{mixes the element types 'f32' and 'f16'}}
  %0 = nn.add %a, %b : (tensor<4xf32>, tensor<4xf16>) -> tensor<4xf32>
  return
}

// -----

func.func @no_broadcast(%a: tensor<4xf32>, %b: tensor<3xf32>) {
  // expected-error @+1 {{cannot broadcast the shapes [4] and [3]}}
  %0 = nn.add %a, %b : (tensor<4xf32>, tensor<3xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @dropout_ratio(%a: tensor<4xf32>) {
  // expected-error @+1 {{expects a ratio of at least 0 and below 1}}
  %0:2 = nn.dropout %a ratio = 1.0 : (tensor<4xf32>) -> (tensor<4xf32>, tensor<4xi1>)
  return
}

// -----

func.func @dropout_seed(%a: tensor<4xf32>) {
  // expected-error @+1 {{needs a seed in mode 'training'}}
  %0:2 = nn.dropout %a ratio = 0.5 mode = <training>
    : (tensor<4xf32>) -> (tensor<4xf32>, tensor<4xi1>)
  return
}

// -----

func.func @conv_groups(%a: tensor<1x4x8xf32>, %b: tensor<3x2x1xf32>) {
  // expected-error @+1 {{cannot divide its channels into 2 groups}}
  %0 = nn.conv<NCHW> %a, %b groups = 2
    : (tensor<1x4x8xf32>, tensor<3x2x1xf32>) -> tensor<1x3x8xf32>
  return
}

// -----

func.func @conv_dynamic_filter(%a: tensor<1x4x8xf32>, %b: tensor<?x4x1xf32>) {
  // expected-error @+1 {{expects a static filter with the rank of}}
  %0 = nn.conv<NCHW> %a, %b : (tensor<1x4x8xf32>, tensor<?x4x1xf32>) -> tensor<1x?x8xf32>
  return
}

// -----

func.func @conv_channels(%a: tensor<1x4x8xf32>, %b: tensor<3x2x1xf32>) {
  // expected-error @+1 {{has a filter for 2 channels, but an input with 4}}
  %0 = nn.conv<NCHW> %a, %b : (tensor<1x4x8xf32>, tensor<3x2x1xf32>) -> tensor<1x3x8xf32>
  return
}

// -----

func.func @conv_rank(%a: tensor<1x4xf32>, %b: tensor<3x4xf32>) {
  // expected-error @+1 {{expects rank 3, 4 or 5, but got 2}}
  %0 = nn.conv<NCHW> %a, %b : (tensor<1x4xf32>, tensor<3x4xf32>) -> tensor<1x3xf32>
  return
}

// -----

func.func @conv_pad_count(%a: tensor<1x4x8xf32>, %b: tensor<3x4x1xf32>) {
  // expected-error @+1 {{expects 2 entries in pads, but got 1}}
  %0 = nn.conv<NCHW> %a, %b pads = [1]
    : (tensor<1x4x8xf32>, tensor<3x4x1xf32>) -> tensor<1x3x8xf32>
  return
}

// -----

func.func @conv_stride(%a: tensor<1x4x8xf32>, %b: tensor<3x4x1xf32>) {
  // expected-error @+1 {{expects strides to be from 1 to 1048576, but got 0}}
  %0 = nn.conv<NCHW> %a, %b strides = [0]
    : (tensor<1x4x8xf32>, tensor<3x4x1xf32>) -> tensor<1x3x8xf32>
  return
}

// -----

func.func @conv_window(%a: tensor<1x4x8xf32>, %b: tensor<3x4x3xf32>) {
  // expected-error @+1 {{has a window of size 9 that does not fit in a padded input of size 8}}
  %0 = nn.conv<NCHW> %a, %b dilations = [4]
    : (tensor<1x4x8xf32>, tensor<3x4x3xf32>) -> tensor<1x3x?xf32>
  return
}

// -----

func.func @output_padding(%a: tensor<1x4x8xf32>, %b: tensor<4x3x1xf32>) {
  // expected-error @+1 {{expects an output_padding from 0 to 1048576 per spatial dimension}}
  %0 = nn.conv_transpose<NCHW> %a, %b output_padding = [-1]
    : (tensor<1x4x8xf32>, tensor<4x3x1xf32>) -> tensor<1x3x?xf32>
  return
}

// -----

func.func @cropped_away(%a: tensor<1x4x8xf32>, %b: tensor<4x3x1xf32>) {
  // expected-error @+1 {{has pads that crop its whole result}}
  %0 = nn.conv_transpose<NCHW> %a, %b pads = [4, 4]
    : (tensor<1x4x8xf32>, tensor<4x3x1xf32>) -> tensor<1x3x?xf32>
  return
}

// -----

func.func @input_size(%a: tensor<1x4x6xf32>, %b: tensor<4x3x3xf32>) {
  // expected-error @+1 {{expects 1 entries in input_size, but got 2}}
  %0 = nn.conv_input_grad<NCHW> %a, %b input_size = [8, 8]
    : (tensor<1x4x6xf32>, tensor<4x3x3xf32>) -> tensor<1x3x8xf32>
  return
}

// -----

func.func @input_grad_type(%a: tensor<1x4x5xf32>, %b: tensor<4x3x3xf32>) {
  // expected-error @+1 {{expects grad to be 'tensor<1x4x6xf32>', but got 'tensor<1x4x5xf32>'}}
  %0 = nn.conv_input_grad<NCHW> %a, %b input_size = [8]
    : (tensor<1x4x5xf32>, tensor<4x3x3xf32>) -> tensor<1x3x8xf32>
  return
}

// -----

func.func @filter_grad_channels(%a: tensor<1x?x8xf32>, %b: tensor<1x4x6xf32>) {
  // expected-error @+1 {{expects static numbers of channels}}
  %0 = nn.conv_filter_grad<NCHW> %a, %b kernel = [3]
    : (tensor<1x?x8xf32>, tensor<1x4x6xf32>) -> tensor<4x?x3xf32>
  return
}

// -----

func.func @fused_bias(%a: tensor<1x4x8xf32>, %b: tensor<3x4x1xf32>, %c: tensor<4xf32>) {
  // expected-error @+1 {{expects bias to have one element per channel}}
  %0 = nn.fused_conv<NCHW> %a, %b bias(%c)
    : (tensor<1x4x8xf32>, tensor<3x4x1xf32>, tensor<4xf32>) -> tensor<1x3x8xf32>
  return
}

// -----

func.func @post_operand_count(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>) {
  // expected-error @+1 {{has 1 binary post-ops but 0 post-operands}}
  %0 = "nn.fused_matmul"(%a, %b)
    <{operandSegmentSizes = array<i32: 1, 1, 0, 0>, post_ops = [#nn.fn<add>]}>
    : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @post_operand_rank(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>, %c: tensor<4xf32>) {
  // expected-error @+1 {{must have the rank of 'tensor<2x4xf32>' and broadcast to it}}
  %0 = nn.fused_matmul %a, %b then [add(%c)]
    : (tensor<2x3xf32>, tensor<3x4xf32>, tensor<4xf32>) -> tensor<2x4xf32>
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

func.func @matmul_rank(%a: tensor<3xf32>, %b: tensor<3x4xf32>) {
  // expected-error @+1 {{expects operands of rank 2 or more}}
  %0 = nn.matmul %a, %b : (tensor<3xf32>, tensor<3x4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @matmul_inner(%a: tensor<2x3xf32>, %b: tensor<3x4xf32>) {
  // expected-error @+1 {{cannot multiply 3 columns by 4 rows}}
  %0 = nn.matmul %a, %b transpose_rhs
    : (tensor<2x3xf32>, tensor<3x4xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @bias_rank(%a: tensor<4xf32>, %b: tensor<4xf32>) {
  // expected-error @+1 {{expects rank 2 or more}}
  %0 = nn.bias_add<NCHW> %a, %b : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @batch_norm_mode(
    %a: tensor<2x4xf32>, %b: tensor<4xf32>, %c: tensor<4xf32>,
    %d: tensor<4xf32>, %e: tensor<4xf32>) {
  // expected-error @+1 {{expects mode 'inference' or 'training'}}
  %0 = nn.batch_norm<NCHW> %a, %b, %c, %d, %e epsilon = 0.1 mode = <always>
    : (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @batch_norm_types(
    %a: tensor<2x4xf64>, %b: tensor<4xf32>, %c: tensor<4xf32>,
    %d: tensor<4xf32>, %e: tensor<4xf32>) {
  // expected-error @+1 {{cannot use 'f32' parameters with 'f64' data}}
  %0 = nn.batch_norm<NCHW> %a, %b, %c, %d, %e epsilon = 0.1
    : (tensor<2x4xf64>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> tensor<2x4xf64>
  return
}

// -----

func.func @batch_norm_channels(
    %a: tensor<2x4xf32>, %b: tensor<4xf32>, %c: tensor<4xf32>,
    %d: tensor<3xf32>, %e: tensor<4xf32>) {
  // expected-error @+1 {{expects each parameter to have one element per channel}}
  %0 = nn.batch_norm<NCHW> %a, %b, %c, %d, %e epsilon = 0.1
    : (tensor<2x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<3xf32>, tensor<4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @lrn_rank(%a: tensor<2x4xf32>) {
  // expected-error @+1 {{expects rank 3 or more}}
  %0 = nn.lrn<NCHW> %a size = 3 alpha = 1.0 beta = 1.0 bias = 1.0
    : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @lrn_size(%a: tensor<2x4x4xf32>) {
  // expected-error @+1 {{expects a size from 1 to 1048576}}
  %0 = nn.lrn<NCHW> %a size = 0 alpha = 1.0 beta = 1.0 bias = 1.0
    : (tensor<2x4x4xf32>) -> tensor<2x4x4xf32>
  return
}

// -----

func.func @softmax_axis(%a: tensor<2x4xf32>) {
  // expected-error @+1 {{axis -1 is out of range for rank 2}}
  %0 = nn.softmax %a axis = -1 : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @pool_dynamic_kernel(%a: tensor<1x1x4xf32>) {
  // expected-error @+1 {{expects a kernel of static size}}
  %0 = nn.max_pool<NCHW> %a kernel = [-9223372036854775808]
    : (tensor<1x1x4xf32>) -> tensor<1x1x?xf32>
  return
}

// -----

func.func @pool_pads(%a: tensor<1x1x4xf32>) {
  // expected-error @+1 {{expects pads smaller than the kernel}}
  %0 = nn.max_pool<NCHW> %a kernel = [2] pads = [0, 2]
    : (tensor<1x1x4xf32>) -> tensor<1x1x5xf32>
  return
}

// -----

func.func @reduce_order(%a: tensor<2x4xf32>) {
  // expected-error @+1 {{expects distinct axes in ascending order}}
  %0 = nn.reduce<sum> %a axes = [1, 0] : (tensor<2x4xf32>) -> tensor<1x1xf32>
  return
}

// -----

func.func @reshape_entry(%a: tensor<4xf32>) {
  // expected-error @+1 {{expected a size, -1, or d0, d1, ...}}
  %0 = nn.reshape %a to [n] : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @reshape_rests(%a: tensor<4xf32>) {
  // expected-error @+1 {{has more than one -1 in its shape}}
  %0 = nn.reshape %a to [-1, -1] : (tensor<4xf32>) -> tensor<?x?xf32>
  return
}

// -----

func.func @reshape_count(%a: tensor<4xf32>) {
  // expected-error @+1 {{cannot give 'tensor<4xf32>' the shape [3, -1]}}
  %0 = nn.reshape %a to [3, -1] : (tensor<4xf32>) -> tensor<3x?xf32>
  return
}

// -----

func.func @permutation(%a: tensor<2x2xf32>) {
  // expected-error @+1 {{expects a permutation of 2 dimensions, but got [0, 0]}}
  %0 = nn.transpose %a by [0, 0] : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @pad_count(%a: tensor<2x2xf32>) {
  // expected-error @+1 {{expects 2 entries in each list, but got [1]}}
  %0 = nn.pad %a low = [1] high = [0, 0] value(0.0 : f32)
    : (tensor<2x2xf32>) -> tensor<3x2xf32>
  return
}

// -----

func.func @pad_limit(%a: tensor<2xf32>) {
  // expected-error @+1 {{has an entry beyond the limit of 2^40}}
  %0 = nn.pad %a low = [1099511627777] high = [0] value(0.0 : f32)
    : (tensor<2xf32>) -> tensor<?xf32>
  return
}

// -----

func.func @pad_value(%a: tensor<2xf32>) {
  // expected-error @+1 {{expects a value of type 'f32'}}
  %0 = nn.pad %a low = [1] high = [0] value(0 : i32) : (tensor<2xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @pad_negative(%a: tensor<2xf32>) {
  // expected-error @+1 {{expects no negative pads}}
  %0 = nn.pad %a low = [-1] high = [0] value(0.0 : f32) : (tensor<2xf32>) -> tensor<1xf32>
  return
}

// -----

func.func @slice_bounds(%a: tensor<5xf32>) {
  // expected-error @+1 {{reaches outside dimension 0}}
  %0 = nn.slice %a starts = [3] sizes = [3] steps = [-2]
    : (tensor<5xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @concat_nothing() {
  // expected-error @+1 {{expects at least one input}}
  %0 = "nn.concat"() <{axis = 0 : i64}> : () -> tensor<0xf32>
  return
}

// -----

func.func @concat_shapes(%a: tensor<2x3xf32>, %b: tensor<2x4xf32>) {
  // expected-error @+1 {{cannot join 'tensor<2x3xf32>' and 'tensor<2x4xf32>' along axis 0}}
  %0 = nn.concat %a, %b axis = 0 : (tensor<2x3xf32>, tensor<2x4xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @split_negative(%a: tensor<4xf32>) {
  // expected-error @+1 {{expects sizes from 0 to 2^40}}
  %0:2 = nn.split %a axis = 0 sizes = [5, -1]
    : (tensor<4xf32>) -> (tensor<5xf32>, tensor<?xf32>)
  return
}

// -----

func.func @split_total(%a: tensor<4xf32>) {
  // expected-error @+1 {{has sizes that do not add up to dimension 0}}
  %0:2 = nn.split %a axis = 0 sizes = [1, 2]
    : (tensor<4xf32>) -> (tensor<1xf32>, tensor<2xf32>)
  return
}

// -----

func.func @gradient_of_inference_lrn(%a: tensor<1x4x4xf32>) {
  %0 = nn.lrn<NCHW> %a size = 3 alpha = 1.0 beta = 1.0 bias = 1.0
    : (tensor<1x4x4xf32>) -> tensor<1x4x4xf32>
  %1 = nn.identity %0 : (tensor<1x4x4xf32>) -> tensor<1x4x4xf32>
  // expected-error @+1 {{is the gradient of an inference-mode 'nn.lrn'}}
  %2 = nn.lrn_grad<NCHW> %a, %1, %a size = 3 alpha = 1.0 beta = 1.0 bias = 1.0
    : (tensor<1x4x4xf32>, tensor<1x4x4xf32>, tensor<1x4x4xf32>) -> tensor<1x4x4xf32>
  return
}

// -----

func.func @gradient_of_other_lrn(%a: tensor<1x4x4xf32>) {
  %0 = nn.lrn<NCHW> %a size = 5 alpha = 1.0 beta = 1.0 bias = 1.0 mode = <training>
    : (tensor<1x4x4xf32>) -> tensor<1x4x4xf32>
  %1 = nn.identity %0 : (tensor<1x4x4xf32>) -> tensor<1x4x4xf32>
  // expected-error @+1 {{has other parameters than its 'nn.lrn'}}
  %2 = nn.lrn_grad<NCHW> %a, %1, %a size = 3 alpha = 1.0 beta = 1.0 bias = 1.0
    : (tensor<1x4x4xf32>, tensor<1x4x4xf32>, tensor<1x4x4xf32>) -> tensor<1x4x4xf32>
  return
}

// -----

func.func @sparse_constant() {
  // expected-error @+1 {{expects dense or dense_resource elements of a static shape}}
  %0 = nn.constant sparse<[[0]], [1.0]> : tensor<4xf32>
  return
}

// -----

func.func @short_blob() {
  // expected-error @+1 {{has a blob of 4 bytes, but its type needs 8}}
  %0 = nn.constant dense_resource<short> : tensor<2xf32>
  return
}

{-# dialect_resources: {builtin: {short: "0x040000000000803F"}} #-}

// -----

func.func @resize_integers(%a: tensor<4xi32>) {
  // expected-error @+1 {{can interpolate only floats}}
  %0 = nn.resize<linear> %a sizes = [8] steps = [1] offsets = [0] divisors = [2] : (tensor<4xi32>) -> tensor<8xi32>
  return
}

// -----

func.func @resize_zero_divisor(%a: tensor<4xf32>) {
  // expected-error @+1 {{cannot sample dimension 0}}
  %0 = nn.resize<floor> %a sizes = [8] steps = [1] offsets = [0] divisors = [0] : (tensor<4xf32>) -> tensor<8xf32>
  return
}

// -----

func.func @resize_empty_input(%a: tensor<0xf32>) {
  // expected-error @+1 {{cannot sample dimension 0}}
  %0 = nn.resize<floor> %a sizes = [8] steps = [1] offsets = [0] divisors = [2] : (tensor<0xf32>) -> tensor<8xf32>
  return
}

// -----

func.func @resize_huge_step(%a: tensor<4xf32>) {
  // expected-error @+1 {{cannot sample dimension 0}}
  %0 = nn.resize<ceil> %a sizes = [8388608] steps = [1099511627776] offsets = [0] divisors = [2] : (tensor<4xf32>) -> tensor<8388608xf32>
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

func.func @mixed_signs(%a: tensor<2xi8>, %b: tensor<2xui8>) {
  // expected-error @+1 {{mixes the element types 'i8' and 'ui8'}}
  %0 = nn.compare<eq> %a, %b : (tensor<2xi8>, tensor<2xui8>) -> tensor<2xi1>
  return
}

// -----

func.func @select_condition(%a: tensor<3xi1>, %b: tensor<2xf32>) {
  // expected-error @+1 {{cannot broadcast the shapes [3] and [2]}}
  %0 = nn.select %a, %b, %b : (tensor<3xi1>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @iota_size() {
  // expected-error @+1 {{expects a size from 0}}
  %0 = nn.iota size = -1 : () -> tensor<?xi64>
  return
}

// -----

func.func @broadcast_shrinks(%a: tensor<2xf32>) {
  // expected-error @+1 {{cannot broadcast 'tensor<2xf32>' to [1]}}
  %0 = nn.broadcast %a to [1] : (tensor<2xf32>) -> tensor<1xf32>
  return
}

// -----

func.func @broadcast_drops(%a: tensor<1x2xf32>) {
  // expected-error @+1 {{cannot broadcast}}
  %0 = nn.broadcast %a to [2] : (tensor<1x2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @broadcast_unknown(%a: tensor<2xf32>) {
  // expected-error @+1 {{cannot broadcast}}
  %0 = nn.broadcast %a to [-1, 2] : (tensor<2xf32>) -> tensor<?x2xf32>
  return
}

// -----

func.func @pad_without_value(%a: tensor<2xf32>) {
  // expected-error @+1 {{expects a value of type 'f32'}}
  %0 = nn.pad %a low = [1] high = [1] : (tensor<2xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @pad_needless_value(%a: tensor<2xf32>) {
  // expected-error @+1 {{expects a value only in mode 'constant'}}
  %0 = nn.pad %a low = [1] high = [1] value(0.0 : f32) mode = <edge>
    : (tensor<2xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @pad_nothing(%a: tensor<0xf32>) {
  // expected-error @+1 {{cannot pad an empty dimension in mode 'wrap'}}
  %0 = nn.pad %a low = [1] high = [1] mode = <wrap> : (tensor<0xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @gather_scalar(%a: tensor<f32>, %b: tensor<i64>) {
  // expected-error @+1 {{axis 0 is out of range for rank 0}}
  %0 = nn.gather %a, %b axis = 0 : (tensor<f32>, tensor<i64>) -> tensor<f32>
  return
}

// -----

func.func @gather_elements_rank(%a: tensor<2x2xf32>, %b: tensor<2xi64>) {
  // expected-error @+1 {{expects indices with the rank of}}
  %0 = nn.gather_elements %a, %b axis = 0 : (tensor<2x2xf32>, tensor<2xi64>) -> tensor<2xf32>
  return
}

// -----

func.func @gather_elements_reach(%a: tensor<2x2xf32>, %b: tensor<2x3xi64>) {
  // expected-error @+1 {{reach outside dimension 1}}
  %0 = nn.gather_elements %a, %b axis = 0 : (tensor<2x2xf32>, tensor<2x3xi64>) -> tensor<2x3xf32>
  return
}

// -----

func.func @gather_nd_dynamic(%a: tensor<2xf32>, %b: tensor<?xi64>) {
  // expected-error @+1 {{expects indices with a static last dimension}}
  %0 = nn.gather_nd %a, %b batch_dims = 0 : (tensor<2xf32>, tensor<?xi64>) -> tensor<f32>
  return
}

// -----

func.func @gather_nd_batch_dims(%a: tensor<2x2xf32>, %b: tensor<1xi64>) {
  // expected-error @+1 {{expects batch_dims from 0 to 0}}
  %0 = nn.gather_nd %a, %b batch_dims = 1 : (tensor<2x2xf32>, tensor<1xi64>) -> tensor<f32>
  return
}

// -----

func.func @gather_nd_tuple(%a: tensor<2xf32>, %b: tensor<2xi64>) {
  // expected-error @+1 {{indexes 2 dimensions of}}
  %0 = nn.gather_nd %a, %b batch_dims = 0 : (tensor<2xf32>, tensor<2xi64>) -> tensor<f32>
  return
}

// -----

func.func @gather_nd_batch(%a: tensor<2x2xf32>, %b: tensor<3x1xi64>) {
  // expected-error @+1 {{to share their batch dimensions}}
  %0 = nn.gather_nd %a, %b batch_dims = 1 : (tensor<2x2xf32>, tensor<3x1xi64>) -> tensor<3xf32>
  return
}

// -----

func.func @scatter_updates(%a: tensor<2xf32>, %b: tensor<3x1xi64>) {
  // expected-error @+1 {{expects updates to be 'tensor<3xf32>'}}
  %0 = nn.scatter_nd %a, %b, %a : (tensor<2xf32>, tensor<3x1xi64>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @scatter_mean(%a: tensor<2xf32>, %b: tensor<2x1xi64>) {
  // expected-error @+1 {{expects a reduction other than 'mean'}}
  %0 = nn.scatter_nd %a, %b, %a reduction = <mean>
    : (tensor<2xf32>, tensor<2x1xi64>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @scatter_flags(%a: tensor<2xi1>, %b: tensor<2x1xi64>) {
  // expected-error @+1 {{can reduce i1 only with 'max' or 'min'}}
  %0 = nn.scatter_nd %a, %b, %a reduction = <sum>
    : (tensor<2xi1>, tensor<2x1xi64>, tensor<2xi1>) -> tensor<2xi1>
  return
}

// -----

func.func @reduce_flags(%a: tensor<2xi1>) {
  // expected-error @+1 {{can reduce i1 only with 'max' or 'min'}}
  %0 = nn.reduce<sum> %a axes = [0] : (tensor<2xi1>) -> tensor<1xi1>
  return
}

// -----

func.func @arg_reduce_kind(%a: tensor<2xf32>) {
  // expected-error @+1 {{expects the kind 'max' or 'min'}}
  %0 = nn.arg_reduce<sum> %a axis = 0 : (tensor<2xf32>) -> tensor<1xi64>
  return
}

// -----

func.func @arg_reduce_empty(%a: tensor<0xf32>) {
  // expected-error @+1 {{cannot choose 1 of the elements along axis 0}}
  %0 = nn.arg_reduce<max> %a axis = 0 : (tensor<0xf32>) -> tensor<1xi64>
  return
}

// -----

func.func @cumsum_axis(%a: tensor<2xf32>) {
  // expected-error @+1 {{axis 1 is out of range}}
  %0 = nn.cumsum %a axis = 1 : (tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @top_k_count(%a: tensor<2xf32>) {
  // expected-error @+1 {{cannot choose 3 of the elements}}
  %0:2 = nn.top_k %a axis = 0 k = 3 : (tensor<2xf32>) -> (tensor<3xf32>, tensor<3xi64>)
  return
}

// -----

func.func @layer_norm_scale(%a: tensor<2x4xf32>) {
  // expected-error @+1 {{expects parameters that broadcast to 'tensor<4xf32>'}}
  %0 = nn.layer_norm %a scale(%a) axis = 1 epsilon = 0.1
    : (tensor<2x4xf32>, tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @rms_norm_axis(%a: tensor<2x4xf32>) {
  // expected-error @+1 {{axis 2 is out of range}}
  %0 = nn.rms_norm %a axis = 2 epsilon = 0.1 : (tensor<2x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @attention_rank(%a: tensor<2xf32>) {
  // expected-error @+1 {{of rank 2 or more}}
  %0 = nn.attention %a, %a, %a scale = 1.0
    : (tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @attention_depth(%a: tensor<2x4xf32>, %b: tensor<2x5xf32>) {
  // expected-error @+1 {{has queries of size 4, but keys of size 5}}
  %0 = nn.attention %a, %b, %b scale = 1.0
    : (tensor<2x4xf32>, tensor<2x5xf32>, tensor<2x5xf32>) -> tensor<2x5xf32>
  return
}

// -----

func.func @attention_values(%a: tensor<2x4xf32>, %b: tensor<3x4xf32>) {
  // expected-error @+1 {{has 2 keys, but 3 values}}
  %0 = nn.attention %a, %a, %b scale = 1.0
    : (tensor<2x4xf32>, tensor<2x4xf32>, tensor<3x4xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @attention_mask(%a: tensor<2x4xf32>, %b: tensor<3x2x2xf32>) {
  // expected-error @+1 {{expects a mask that broadcasts to 'tensor<2x2xf32>'}}
  %0 = nn.attention %a, %a, %a mask(%b) scale = 1.0
    : (tensor<2x4xf32>, tensor<2x4xf32>, tensor<2x4xf32>, tensor<3x2x2xf32>) -> tensor<2x4xf32>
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
