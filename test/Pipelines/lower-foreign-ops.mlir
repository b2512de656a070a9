// RUN: nnopt-opt %s --nn-lower-foreign-ops | FileCheck %s --check-prefixes=CHECK,NN --implicit-check-not=tosa.
// RUN: nnopt-opt %s --nn-lower-foreign-ops=convert-to-nn=false \
// RUN:   | FileCheck %s --check-prefixes=CHECK,PLAIN --implicit-check-not=tosa. --implicit-check-not=nn.
// RUN: nnopt-opt %s --nn-lower-foreign-ops=explain -o %t 2>&1 | FileCheck %s --check-prefix=WHY
// RUN: nnopt-opt %s --nn-lower-foreign-ops --nn-lower-to-llvm | FileCheck %s --check-prefix=LLVM

!values = tensor<1x4x2xf32>

// CHECK-LABEL: func.func @main
// NN:            nn.tanh
// PLAIN:         math.tanh
// CHECK:         cf.assert {{.*}} "an index is out of range for axis 1 of size 4"
// CHECK:         tensor.extract
// WHY:  remark: tosa.gather not converted
// LLVM: llvm.call @nnoptRtCheck
func.func @main(%x: !values, %indices: tensor<1x3xi32>) -> tensor<1x3x2xf32> {
  %0 = tosa.tanh %x : (!values) -> !values
  %1 = tosa.gather %0, %indices : (!values, tensor<1x3xi32>) -> tensor<1x3x2xf32>
  return %1 : tensor<1x3x2xf32>
}
