// RUN: nnopt-opt %s --split-input-file --verify-diagnostics

func.func @rank(%x: tensor<5x4xf32>, %r: tensor<1x4x4xf32>) {
  // expected-error @+1 {{expects an input and static weights of rank 3 (C2)}}
  %0:2 = nn.recurrent<rnn> %x, %r
    : (tensor<5x4xf32>, tensor<1x4x4xf32>)
    -> (tensor<5x2x1x4xf32>, tensor<1x2x4xf32>)
  return
}

// -----

func.func @open_weights(%x: tensor<5x2x3xf32>, %r: tensor<1x?x4xf32>, %input_weights: tensor<1x4x3xf32>) {
  // expected-error @+1 {{expects an input and static weights of rank 3 (C2)}}
  %0:2 = nn.recurrent<rnn> %x, %r input_weights(%input_weights)
    : (tensor<5x2x3xf32>, tensor<1x?x4xf32>, tensor<1x4x3xf32>)
    -> (tensor<5x2x1x4xf32>, tensor<1x2x4xf32>)
  return
}

// -----

func.func @gates(%x: tensor<5x2x3xf32>, %r: tensor<1x4x4xf32>, %input_weights: tensor<1x4x3xf32>) {
  // expected-error @+1 {{expects weights with 3 rows for each hidden unit, but got 'tensor<1x4x4xf32>' (C2)}}
  %0:2 = nn.recurrent<gru> %x, %r input_weights(%input_weights)
    : (tensor<5x2x3xf32>, tensor<1x4x4xf32>, tensor<1x4x3xf32>)
    -> (tensor<5x2x1x4xf32>, tensor<1x2x4xf32>)
  return
}

// -----

func.func @both_reversed(%x: tensor<5x2x3xf32>, %r: tensor<2x4x4xf32>) {
  // expected-error @+1 {{cannot have 2 directions (C2)}}
  %0:2 = nn.recurrent<rnn> %x, %r reverse
    : (tensor<5x2x3xf32>, tensor<2x4x4xf32>)
    -> (tensor<5x2x1x4xf32>, tensor<1x2x4xf32>)
  return
}

// -----

func.func @unprojected(%x: tensor<5x2x3xf32>, %r: tensor<1x4x4xf32>) {
  // expected-error @+1 {{(C3)}}
  %0:2 = nn.recurrent<rnn> %x, %r
    : (tensor<5x2x3xf32>, tensor<1x4x4xf32>)
    -> (tensor<5x2x1x4xf32>, tensor<1x2x4xf32>)
  return
}

// -----

func.func @state(%x: tensor<5x2x3xf32>, %r: tensor<1x4x4xf32>, %input_weights: tensor<1x4x3xf32>, %initial_hidden: tensor<1x3x4xf32>) {
  // expected-error @+1 {{(C3)}}
  %0:2 = nn.recurrent<rnn> %x, %r input_weights(%input_weights) initial_hidden(%initial_hidden)
    : (tensor<5x2x3xf32>, tensor<1x4x4xf32>, tensor<1x4x3xf32>, tensor<1x3x4xf32>)
    -> (tensor<5x2x1x4xf32>, tensor<1x2x4xf32>)
  return
}

// -----

func.func @mask(%x: tensor<5x2x3xf32>, %r: tensor<1x4x4xf32>, %input_weights: tensor<1x4x3xf32>, %mask: tensor<2x5xf32>) {
  // expected-error @+1 {{(C3)}}
  %0:2 = nn.recurrent<rnn> %x, %r input_weights(%input_weights) mask(%mask)
    : (tensor<5x2x3xf32>, tensor<1x4x4xf32>, tensor<1x4x3xf32>, tensor<2x5xf32>)
    -> (tensor<5x2x1x4xf32>, tensor<1x2x4xf32>)
  return
}

// -----

func.func @types(%x: tensor<5x2x3xf32>, %r: tensor<1x4x4xf32>, %input_weights: tensor<1x4x3xf16>) {
  // expected-error @+1 {{(C4)}}
  %0:2 = nn.recurrent<rnn> %x, %r input_weights(%input_weights)
    : (tensor<5x2x3xf32>, tensor<1x4x4xf32>, tensor<1x4x3xf16>)
    -> (tensor<5x2x1x4xf32>, tensor<1x2x4xf32>)
  return
}

// -----

func.func @bias(%x: tensor<5x2x3xf32>, %r: tensor<1x4x4xf32>, %bias: tensor<1x4xf32>) {
  // expected-error @+1 {{has a bias, but no input weights (C5)}}
  %0:2 = nn.recurrent<rnn> %x, %r bias(%bias)
    : (tensor<5x2x3xf32>, tensor<1x4x4xf32>, tensor<1x4xf32>)
    -> (tensor<5x2x1x4xf32>, tensor<1x2x4xf32>)
  return
}

// -----

func.func @cell(%x: tensor<5x2x3xf32>, %r: tensor<1x4x4xf32>, %input_weights: tensor<1x4x3xf32>, %initial_cell: tensor<1x2x4xf32>) {
  // expected-error @+1 {{has an operand that 'rnn' does not take (C5)}}
  %0:2 = nn.recurrent<rnn> %x, %r input_weights(%input_weights) initial_cell(%initial_cell)
    : (tensor<5x2x3xf32>, tensor<1x4x4xf32>, tensor<1x4x3xf32>, tensor<1x2x4xf32>)
    -> (tensor<5x2x1x4xf32>, tensor<1x2x4xf32>)
  return
}

// -----

func.func @activations(%x: tensor<5x2x3xf32>, %r: tensor<1x4x4xf32>, %input_weights: tensor<1x4x3xf32>) {
  // expected-error @+1 {{expects 1 activations, but got 2 (C6)}}
  %0:2 = nn.recurrent<rnn> %x, %r input_weights(%input_weights) activations = [#nn.gate<relu>, #nn.gate<tanh>]
    : (tensor<5x2x3xf32>, tensor<1x4x4xf32>, tensor<1x4x3xf32>)
    -> (tensor<5x2x1x4xf32>, tensor<1x2x4xf32>)
  return
}

// -----

func.func @clip(%x: tensor<5x2x3xf32>, %r: tensor<1x4x4xf32>, %input_weights: tensor<1x4x3xf32>) {
  // expected-error @+1 {{expects a positive clip (C7)}}
  %0:2 = nn.recurrent<rnn> %x, %r input_weights(%input_weights) clip = 0.0
    : (tensor<5x2x3xf32>, tensor<1x4x4xf32>, tensor<1x4x3xf32>)
    -> (tensor<5x2x1x4xf32>, tensor<1x2x4xf32>)
  return
}
