// RUN: nnopt-opt %s --split-input-file --verify-diagnostics

func.func @missing_role(%x: memref<4xf32>) {
  // expected-error @+1 {{needs an operand in the role 'weights'}}
  dnnl.matmul ins(<src [2, 2] ab> %x : memref<4xf32>) outs(<dst [2, 2] ab> %x : memref<4xf32>)
  return
}

// -----

func.func @repeated_role(%x: memref<4xf32>) {
  // expected-error @+1 {{repeats the role 'src'}}
  dnnl.reorder ins(<src [4] a> %x : memref<4xf32>) outs(<src [4] a> %x : memref<4xf32>)
  return
}

// -----

func.func @view_too_large(%x: memref<4xf32>) {
  // expected-error @+1 {{of another size than 'memref<4xf32>'}}
  dnnl.reorder ins(<src [5] a> %x : memref<4xf32>) outs(<dst [4] a> %x : memref<4xf32>)
  return
}

// -----

func.func @strided(%x: memref<4xf32, strided<[2]>>, %y: memref<4xf32>) {
  // expected-error @+1 {{expects contiguous memrefs}}
  dnnl.reorder ins(<src [4] a> %x : memref<4xf32, strided<[2]>>) outs(<dst [4] a> %y : memref<4xf32>)
  return
}

// -----

func.func @missing_post_operand(%x: memref<4xf32>) {
  // expected-error @+1 {{needs an operand in the role 'post0'}}
  dnnl.matmul ins(<src [2, 2] ab> %x : memref<4xf32>, <weights [2, 2] ab> %x : memref<4xf32>)
              outs(<dst [2, 2] ab> %x : memref<4xf32>) {post_ops = [#dnnl.post_op<binary_add>]}
  return
}

// -----

// expected-error @+1 {{expected an order of the letters ab}}
#view = #dnnl.view<src [2, 2] aa>

// -----

// expected-error @+1 {{expected alpha and beta on eltwise algorithms only}}
#post = #dnnl.post_op<eltwise_relu>

// -----

func.func @size_wraps_around(%x: tensor<4611686018427387905x4xf32>, %y: tensor<4xf32>) {
  // expected-error @+1 {{expects 1 to 2^56 elements}}
  %0 = dnnl.reorder ins(<src [4] a> %x : tensor<4611686018427387905x4xf32>)
                    outs(<dst [4] a> %y : tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @mixed(%x: tensor<4xf32>, %y: memref<4xf32>) {
  // expected-error @+1 {{mixes tensors and memrefs}}
  dnnl.reorder ins(<src [4] a> %x : tensor<4xf32>) outs(<dst [4] a> %y : memref<4xf32>)
  return
}

// -----

func.func @pitch_overflows(%x: memref<2x4x2xf32, strided<[4, 4611686018427387905, 1]>>,
                           %y: memref<16xf32>) {
  // expected-error @+1 {{expects contiguous memrefs}}
  native.map ins(<src [8, 2] ab> %x : memref<2x4x2xf32, strided<[4, 4611686018427387905, 1]>>)
                  outs(<dst [8, 2] ab> %y : memref<16xf32>)
  return
}

// -----

func.func @misspelt_optional_role(%x: memref<4xf32>) {
  // expected-error @+1 {{has no role 'bais'}}
  dnnl.matmul ins(<src [2, 2] ab> %x : memref<4xf32>, <weights [2, 2] ab> %x : memref<4xf32>,
                  <bais [2, 2] ab> %x : memref<4xf32>) outs(<dst [2, 2] ab> %x : memref<4xf32>)
  return
}

// -----

func.func @operand_of_no_post_op(%x: memref<4xf32>) {
  // expected-error @+1 {{has no role 'post0'}}
  native.map ins(<src [4] a> %x : memref<4xf32>, <post0 [4] a> %x : memref<4xf32>)
             outs(<dst [4] a> %x : memref<4xf32>)
  return
}

// -----

func.func @writes_an_input(%x: memref<4xf32>) {
  // expected-error @+1 {{expects the role 'dst' among its outputs}}
  dnnl.reorder ins(<dst [4] a> %x : memref<4xf32>) outs(<src [4] a> %x : memref<4xf32>)
  return
}

// -----

func.func @odd_block(%x: tensor<4xf32>) {
  // expected-error @+1 {{expects 'dnnl.block' to be 8 or 16}}
  %0 = nn.relu %x {dnnl.block = 4} : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @short_tile(%x: tensor<4xf32>) {
  // expected-error @+1 {{of two positive sizes}}
  %0 = nn.relu %x {dnnl.tile = array<i64: 4>} : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @empty_tile(%x: tensor<4xf32>) {
  // expected-error @+1 {{of two positive sizes}}
  %0 = nn.relu %x {dnnl.tile = array<i64: 4, 0>} : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @misspelt_attribute(%x: tensor<4xf32>) {
  // expected-error @+1 {{has an unknown attribute 'dnnl.tiles'}}
  %0 = nn.relu %x {dnnl.tiles = array<i64: 4, 4>} : (tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @no_typical_sizes(%x: memref<?xf32>, %n: index) {
  // expected-error @+1 {{expects an entry for each size in 'dnnl.typical_sizes'}}
  dnnl.reorder ins(<src [%n] a> %x : memref<?xf32>) outs(<dst [%n] a> %x : memref<?xf32>)
               {dnnl.typical_sizes = array<i64: 4>}
  return
}

// -----

func.func @missing_size(%x: memref<?xf32>, %n: index) {
  // expected-error @+1 {{expects 2 sizes, but got 1}}
  "dnnl.reorder"(%x, %x, %n) <{
    input_views = [#dnnl.view<src [?] a>], output_views = [#dnnl.view<dst [?] a>],
    operandSegmentSizes = array<i32: 1, 2>}> : (memref<?xf32>, memref<?xf32>, index) -> ()
  return
}

// -----

func.func @unknown_option(%x: memref<4xf32>, %n: index) {
  // expected-error @+1 {{has no option 'axis'}}
  dnnl.reorder ins(<src [4] a> %x : memref<4xf32>) outs(<dst [4] a> %x : memref<4xf32>) with(axis = %n)
  return
}

// -----

!unknown = memref<?x?xf32, strided<[?, 1]>>
func.func @unknown_strides(%x: !unknown, %n: index) {
  // expected-error @+1 {{expects contiguous memrefs}}
  dnnl.reorder ins(<src [%n] a> %x : !unknown) outs(<dst [%n] a> %x : !unknown)
               {dnnl.typical_sizes = array<i64: 4, 4>}
  return
}
