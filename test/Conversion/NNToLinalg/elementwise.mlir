// RUN: nnopt-opt %s --convert-nn-to-linalg --mlir-print-local-scope \
// RUN:   | FileCheck %s --implicit-check-not=nn.
// RUN: nnopt-opt %s --convert-nn-to-linalg --canonicalize \
// RUN:   --linalg-fuse-elementwise-ops --one-shot-bufferize -o /dev/null

// CHECK-LABEL: @broadcast(
// CHECK: linalg.generic{{.*}}-> (d0, 0)>{{.*}}-> (d1)>{{.*}}-> (d0, d1)>
// CHECK: arith.subf %in, %in_0
func.func @broadcast(%a: tensor<2x1xf32>, %b: tensor<3xf32>) -> tensor<2x3xf32> {
  %0 = nn.sub %a, %b : (tensor<2x1xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// CHECK-LABEL: @dynamic_broadcast(
// CHECK: tensor.empty({{.*}}tensor<?x4x?xf32>
// CHECK: linalg.generic{{.*}}-> (0, d1, d2)>{{.*}}-> (d0, d1, 0)>
// CHECK: arith.maximumf
func.func @dynamic_broadcast(%a: tensor<1x?x?xf32>, %b: tensor<?x4x1xf32>)
    -> tensor<?x4x?xf32> {
  %0 = nn.max %a, %b : (tensor<1x?x?xf32>, tensor<?x4x1xf32>) -> tensor<?x4x?xf32>
  return %0 : tensor<?x4x?xf32>
}

// CHECK-LABEL: @less_static_result(
// CHECK: math.exp
// CHECK: tensor.cast{{.*}}tensor<4xf32> to tensor<?xf32>
func.func @less_static_result(%a: tensor<4xf32>) -> tensor<?xf32> {
  %0 = nn.exp %a : (tensor<4xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: @rank_0_half(
// CHECK: arith.extf
// CHECK-NEXT: math.erf{{.*}}: f32
// CHECK-NEXT: arith.truncf
func.func @rank_0_half(%a: tensor<f16>) -> tensor<f16> {
  %0 = nn.erf %a : (tensor<f16>) -> tensor<f16>
  return %0 : tensor<f16>
}

// CHECK-LABEL: @empty(
// CHECK-NEXT: tensor.empty() : tensor<0x3xf32>
// CHECK-NEXT: return
func.func @empty(%a: tensor<0x3xf32>) -> tensor<0x3xf32> {
  %0 = nn.relu %a : (tensor<0x3xf32>) -> tensor<0x3xf32>
  return %0 : tensor<0x3xf32>
}

// CHECK-LABEL: @integer_division(
// CHECK: %[[MAY_TRAP:.*]] = arith.ori
// CHECK: %[[DIVISOR:.*]] = arith.select %[[MAY_TRAP]], %c1_i32, %in_0
// CHECK-NEXT: %[[QUOTIENT:.*]] = arith.divsi %in, %[[DIVISOR]]
// CHECK-NEXT: %[[PRODUCT:.*]] = arith.muli %in, %in_0
// CHECK-NEXT: arith.select %[[MAY_TRAP]], %[[PRODUCT]], %[[QUOTIENT]]
func.func @integer_division(%a: tensor<4xi32>, %b: tensor<4xi32>) -> tensor<4xi32> {
  %0 = nn.div %a, %b : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  return %0 : tensor<4xi32>
}

// CHECK-LABEL: @integer_relu(
// CHECK: arith.maxsi %in, %c0_i8
func.func @integer_relu(%a: tensor<4xi8>) -> tensor<4xi8> {
  %0 = nn.relu %a : (tensor<4xi8>) -> tensor<4xi8>
  return %0 : tensor<4xi8>
}

// CHECK-LABEL: @clip(
// CHECK: arith.constant -1.000000e+00 : f64
// CHECK-NEXT: arith.maximumf
// CHECK-NEXT: arith.constant 6.000000e+00 : f64
// CHECK-NEXT: arith.minimumf
func.func @clip(%a: tensor<4xf64>) -> tensor<4xf64> {
  %0 = nn.clip %a low = -1.0 high = 6.0 : (tensor<4xf64>) -> tensor<4xf64>
  return %0 : tensor<4xf64>
}

// CHECK-LABEL: @saturating_cast(
// CHECK: arith.cmpf uno
// CHECK: arith.constant -1.280000e+02
// CHECK-NEXT: arith.maximumf
// CHECK-NEXT: arith.constant 1.280000e+02
// CHECK-NEXT: %[[FITS:.*]] = arith.cmpf olt
// CHECK: %[[INTEGER:.*]] = arith.fptosi
// CHECK: arith.select %[[FITS]], %[[INTEGER]], %c127_i8
func.func @saturating_cast(%a: tensor<4xf32>) -> tensor<4xi8> {
  %0 = nn.cast %a to i8 : (tensor<4xf32>) -> tensor<4xi8>
  return %0 : tensor<4xi8>
}

// CHECK-LABEL: @cast_to_bool(
// CHECK: arith.cmpf une
func.func @cast_to_bool(%a: tensor<?xf32>) -> tensor<?xi1> {
  %0 = nn.cast %a to i1 : (tensor<?xf32>) -> tensor<?xi1>
  return %0 : tensor<?xi1>
}

// CHECK-LABEL: @cast_from_bool(
// CHECK: arith.uitofp
func.func @cast_from_bool(%a: tensor<4xi1>) -> tensor<4xf32> {
  %0 = nn.cast %a to f32 : (tensor<4xi1>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @cast_between_halves(
// CHECK: arith.extf{{.*}}f16 to f32
// CHECK-NEXT: arith.truncf{{.*}}f32 to bf16
func.func @cast_between_halves(%a: tensor<4xf16>) -> tensor<4xbf16> {
  %0 = nn.cast %a to bf16 : (tensor<4xf16>) -> tensor<4xbf16>
  return %0 : tensor<4xbf16>
}

// CHECK-LABEL: @inactive_dropout(
// CHECK: %[[MASK:.*]] = linalg.fill ins(%true
// CHECK-NEXT: return %arg0, %[[MASK]]
func.func @inactive_dropout(%a: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xi1>) {
  %0:2 = nn.dropout %a ratio = 0.5 : (tensor<?xf32>) -> (tensor<?xf32>, tensor<?xi1>)
  return %0#0, %0#1 : tensor<?xf32>, tensor<?xi1>
}

// CHECK-LABEL: @active_dropout(
// CHECK: %[[MASK:.*]] = linalg.generic{{.*}}ins(%arg1 :
// CHECK: linalg.index 0
// CHECK: linalg.index 1
// CHECK: arith.cmpi uge
// CHECK: linalg.generic{{.*}}ins(%arg0, %[[MASK]] :
// CHECK: arith.constant 4.000000e+00
// CHECK: arith.select
func.func @active_dropout(%a: tensor<?x3xf32>, %b: tensor<i64>)
    -> (tensor<?x3xf32>, tensor<?x3xi1>) {
  %0:2 = nn.dropout %a, %b ratio = 0.75 mode = <training>
    : (tensor<?x3xf32>, tensor<i64>) -> (tensor<?x3xf32>, tensor<?x3xi1>)
  return %0#0, %0#1 : tensor<?x3xf32>, tensor<?x3xi1>
}

// CHECK-LABEL: @compare(
// CHECK: arith.cmpi ule{{.*}}: i8
func.func @compare(%a: tensor<?x1xui8>, %b: tensor<3xui8>) -> tensor<?x3xi1> {
  %0 = nn.compare<le> %a, %b : (tensor<?x1xui8>, tensor<3xui8>) -> tensor<?x3xi1>
  return %0 : tensor<?x3xi1>
}

// CHECK-LABEL: @compare_floats(
// CHECK: arith.cmpf une
func.func @compare_floats(%a: tensor<f16>, %b: tensor<f16>) -> tensor<i1> {
  %0 = nn.compare<ne> %a, %b : (tensor<f16>, tensor<f16>) -> tensor<i1>
  return %0 : tensor<i1>
}

// CHECK-LABEL: @select(
// CHECK: linalg.generic{{.*}}-> (d0, 0)>{{.*}}-> (d1)>{{.*}}-> ()>
// CHECK: arith.select
func.func @select(%a: tensor<?x1xi1>, %b: tensor<3xf32>, %c: tensor<f32>) -> tensor<?x3xf32> {
  %0 = nn.select %a, %b, %c : (tensor<?x1xi1>, tensor<3xf32>, tensor<f32>) -> tensor<?x3xf32>
  return %0 : tensor<?x3xf32>
}

// CHECK-LABEL: @rem(
// CHECK: %[[SAFE:.*]] = arith.select
// CHECK: arith.remsi %{{.*}}, %[[SAFE]]
func.func @rem(%a: tensor<?xi32>, %b: tensor<i32>) -> tensor<?xi32> {
  %0 = nn.rem %a, %b : (tensor<?xi32>, tensor<i32>) -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

// CHECK-LABEL: @integer_pow(
// CHECK: linalg.generic
// CHECK: scf.for
// CHECK: arith.shrui
func.func @integer_pow(%a: tensor<?xi32>, %b: tensor<i32>) -> tensor<?xi32> {
  %0 = nn.pow %a, %b : (tensor<?xi32>, tensor<i32>) -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

// CHECK-LABEL: @round(
// CHECK: math.roundeven
func.func @round(%a: tensor<?xf32>) -> tensor<?xf32> {
  %0 = nn.round %a : (tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: @softplus(
// CHECK: math.absf
// CHECK: math.exp
// CHECK: math.log1p
func.func @softplus(%a: tensor<?xf32>) -> tensor<?xf32> {
  %0 = nn.softplus %a : (tensor<?xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: @or(
// CHECK: arith.maxui
func.func @or(%a: tensor<?xi1>, %b: tensor<i1>) -> tensor<?xi1> {
  %0 = nn.max %a, %b : (tensor<?xi1>, tensor<i1>) -> tensor<?xi1>
  return %0 : tensor<?xi1>
}
