// RUN: nnopt-opt %s --nn-inline-calls --split-input-file --verify-diagnostics | FileCheck %s --implicit-check-not=@callee

!t = tensor<4xf32>

func.func private @callee(%x: !t) -> !t {
  %0 = nn.identity %x : (!t) -> !t
  return %0 : !t
}

// Even dead code stays, since nothing is canonicalised.
// CHECK-LABEL: func.func @main
// CHECK-NEXT:    nn.relu
// CHECK-NEXT:    %[[Y:.*]] = nn.identity %arg0
// CHECK-NEXT:    return %[[Y]]
func.func @main(%x: !t) -> !t {
  %dead = nn.relu %x : (!t) -> !t
  %0 = call @callee(%x) : (!t) -> !t
  return %0 : !t
}

// -----

// expected-error @+1 {{the function calls itself, directly or through others}}
func.func @endless() {
  call @endless() : () -> ()
  return
}
