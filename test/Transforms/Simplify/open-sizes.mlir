// RUN: nnopt-opt %s --nn-resolve-sizes --nn-remove-identities --nn-fold-affine | FileCheck %s

!x = tensor<?x?xf32>

// CHECK-LABEL: @provable_identities
// CHECK-NOT: = nn.
// CHECK: return %arg0
func.func @provable_identities(%x: !x) -> !x {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %x, %c0 : !x
  %n = tensor.dim %x, %c1 : !x
  %0 = nn.reshape %x to [%m, %n] : !x
  %1 = nn.slice %0 starts = [0, 0] sizes = [%m, %n] steps = [1, 1] : !x
  %2 = nn.broadcast %1 to [%m, %n] : !x
  %zero = arith.subi %n, %n : index
  %3 = nn.pad %2 low = [0, %zero] high = [0, 0] value(0.0 : f32) : !x
  %4 = nn.resize<linear> %3 sizes = [-1, %n] steps = [1, %n] offsets = [0, 0] divisors = [1, %n] : !x
  return %4 : !x
}

// Each op keeps its type, but not its shape or its elements.
// CHECK-LABEL: @only_the_types_agree
// CHECK: nn.reshape
// CHECK: nn.slice
// CHECK: nn.slice
// CHECK: nn.broadcast
// CHECK: nn.resize
// CHECK: nn.resize
func.func @only_the_types_agree(%x: !x, %y: !x) -> (!x, !x, !x, !x, !x, !x) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %x, %c0 : !x
  %n = tensor.dim %x, %c1 : !x
  %k = tensor.dim %y, %c1 : !x
  %last = arith.subi %n, %c1 : index
  %0 = nn.reshape %x to [%n, %m] : !x
  %1 = nn.slice %x starts = [0, 0] sizes = [-1, %k] steps = [1, 1] : !x
  %2 = nn.slice %x starts = [0, %last] sizes = [-1, %n] steps = [1, -1] : !x
  %3 = nn.broadcast %x to [%k, -1] : !x
  %4 = nn.resize<floor> %x sizes = [-1, %n] steps = [1, 1] offsets = [0, 0] divisors = [1, 2] : !x
  %5 = nn.resize<floor> %x sizes = [-1, %n] steps = [1, 1] offsets = [0, 1] divisors = [1, 1] : !x
  return %0, %1, %2, %3, %4, %5 : !x, !x, !x, !x, !x, !x
}

!image = tensor<?x2x?xf32>
!w = tensor<2x2x3xf32>

// CHECK-LABEL: @static_pad
// CHECK-NOT: nn.pad
// CHECK: nn.conv<NCHW> %arg0, %arg1 pads = [1, 1]
func.func @static_pad(%x: !image, %w: !w) -> !image {
  %0 = nn.pad %x low = [0, 0, 1] high = [0, 0, 1] value(0.0 : f32) : !image
  %1 = nn.conv<NCHW> %0, %w : (!image, !w) -> !image
  return %1 : !image
}

// CHECK-LABEL: @pad_known_at_run_time
// CHECK: nn.pad
func.func @pad_known_at_run_time(%x: !image, %w: !w) -> !image {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : !image
  %0 = nn.pad %x low = [0, 0, %n] high = [0, 0, 0] value(0.0 : f32) : !image
  %1 = nn.conv<NCHW> %0, %w : (!image, !w) -> !image
  return %1 : !image
}

// The padding alone fills a window, so the input may be empty.
// CHECK-LABEL: @pad_of_nothing
// CHECK: nn.pad
func.func @pad_of_nothing(%x: !image, %w: !w) -> !image {
  %0 = nn.pad %x low = [0, 0, 2] high = [0, 0, 1] value(0.0 : f32) : !image
  %1 = nn.conv<NCHW> %0, %w : (!image, !w) -> !image
  return %1 : !image
}
