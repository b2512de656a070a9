// RUN: nnopt-opt %s --convert-nn-to-linalg --mlir-print-local-scope \
// RUN:   | FileCheck %s --implicit-check-not=nn.
// RUN: nnopt-opt %s --convert-nn-to-linalg --canonicalize \
// RUN:   --linalg-fuse-elementwise-ops --one-shot-bufferize -o /dev/null

// CHECK-LABEL: @reduce_sum(
// CHECK: linalg.generic{{.*}}-> (d2, d0, d3, d1)>
// CHECK: tensor.expand_shape{{.*}}tensor<?x5xf32> into tensor<1x?x1x5xf32>
func.func @reduce_sum(%a: tensor<2x?x4x5xf32>) -> tensor<1x?x1x5xf32> {
  %0 = nn.reduce<sum> %a axes = [0, 2] : (tensor<2x?x4x5xf32>) -> tensor<1x?x1x5xf32>
  return %0 : tensor<1x?x1x5xf32>
}

// CHECK-LABEL: @max_of_nothing(
// CHECK: linalg.fill ins(%c-128_i8
// CHECK-NEXT: tensor.expand_shape{{.*}}tensor<i8> into tensor<1xi8>
func.func @max_of_nothing(%a: tensor<0xi8>) -> tensor<1xi8> {
  %0 = nn.reduce<max> %a axes = [0] : (tensor<0xi8>) -> tensor<1xi8>
  return %0 : tensor<1xi8>
}

// CHECK-LABEL: @integer_mean(
// CHECK: arith.extsi{{.*}}i8 to i64
// CHECK: arith.divsi{{.*}}: i64
// CHECK: arith.trunci{{.*}}i64 to i8
func.func @integer_mean(%a: tensor<2x?xi8>) -> tensor<2x1xi8> {
  %0 = nn.reduce<mean> %a axes = [1] : (tensor<2x?xi8>) -> tensor<2x1xi8>
  return %0 : tensor<2x1xi8>
}

// CHECK-LABEL: @reduce_min(
// CHECK: arith.constant true
// CHECK: arith.minui
func.func @reduce_min(%a: tensor<2x?xi1>) -> tensor<2x1xi1> {
  %0 = nn.reduce<min> %a axes = [1] : (tensor<2x?xi1>) -> tensor<2x1xi1>
  return %0 : tensor<2x1xi1>
}

// CHECK-LABEL: @long_sum(
// CHECK: arith.addf {{.*}}: f64
// CHECK: arith.truncf
func.func @long_sum(%a: tensor<100000xf32>) -> tensor<1xf32> {
  %0 = nn.reduce<sum> %a axes = [0] : (tensor<100000xf32>) -> tensor<1xf32>
  return %0 : tensor<1xf32>
}

// CHECK-LABEL: @arg_reduce(
// CHECK: arith.minimumf
// CHECK: arith.cmpf uno
// CHECK: arith.maxsi
func.func @arg_reduce(%a: tensor<?x?xf32>) -> tensor<?x1xi64> {
  %0 = nn.arg_reduce<min> %a axis = 1 last : (tensor<?x?xf32>) -> tensor<?x1xi64>
  return %0 : tensor<?x1xi64>
}

// CHECK-LABEL: @cumsum(
// CHECK: scf.for
// CHECK: scf.for
// CHECK: arith.addf {{.*}}: f32
// CHECK: tensor.insert {{.*}}: tensor<?x3xbf16>
// CHECK: tensor.insert {{.*}}: tensor<3xf32>
func.func @cumsum(%a: tensor<?x3xbf16>) -> tensor<?x3xbf16> {
  %0 = nn.cumsum %a axis = 0 exclusive reverse : (tensor<?x3xbf16>) -> tensor<?x3xbf16>
  return %0 : tensor<?x3xbf16>
}

// CHECK-LABEL: @top_k(
// CHECK: cf.assert %{{.*}}, "the sizes do not fit: dim('arg0', 1) must be at least 5"
// CHECK-COUNT-3: scf.while
// CHECK: linalg.generic
// CHECK: tensor.extract %arg0
func.func @top_k(%a: tensor<?x?xf32>) -> (tensor<?x5xf32>, tensor<?x5xi64>) {
  %0:2 = nn.top_k %a axis = 1 k = 5 smallest
    : (tensor<?x?xf32>) -> (tensor<?x5xf32>, tensor<?x5xi64>)
  return %0#0, %0#1 : tensor<?x5xf32>, tensor<?x5xi64>
}
