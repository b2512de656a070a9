// RUN: nnopt-opt %s --convert-nn-to-dnnl="native-kernels devices=cpu:avx512" | FileCheck %s

// In each function, the first op stays for a generated loop and the others get kernels.

// CHECK-LABEL: @convolutions
// CHECK:         nn.conv<NCHW>
// CHECK-NOT:     nn.conv<
func.func @convolutions(%rgb: tensor<1x3x128x128xf32>, %deep: tensor<1x32x64x64xf32>)
    -> (tensor<1x3x124x124xf32>, tensor<1x32x60x60xf32>) {
  %blur = nn.constant dense<1.0> : tensor<3x1x5x5xf32>
  %w = nn.constant dense<1.0> : tensor<32x32x5x5xf32>
  %0 = nn.conv<NCHW> %rgb, %blur groups = 3 : (tensor<1x3x128x128xf32>, tensor<3x1x5x5xf32>) -> tensor<1x3x124x124xf32>
  %1 = nn.conv<NCHW> %deep, %w : (tensor<1x32x64x64xf32>, tensor<32x32x5x5xf32>) -> tensor<1x32x60x60xf32>
  return %0, %1 : tensor<1x3x124x124xf32>, tensor<1x32x60x60xf32>
}

// CHECK-LABEL: @poolings
// CHECK:         nn.max_pool<NHWC>
// CHECK-NEXT:    tensor.empty
// CHECK-NEXT:    .pooling
// CHECK-NOT:     .pooling
func.func @poolings(%grey: tensor<1x256x256x1xf32>, %deep: tensor<1x32x32x64xf32>)
    -> (tensor<1x128x128x1xf32>, tensor<1x30x30x64xf32>) {
  %0 = nn.max_pool<NHWC> %grey kernel = [2, 2] strides = [2, 2] : (tensor<1x256x256x1xf32>) -> tensor<1x128x128x1xf32>
  %1 = nn.max_pool<NHWC> %deep kernel = [3, 3] : (tensor<1x32x32x64xf32>) -> tensor<1x30x30x64xf32>
  return %0, %1 : tensor<1x128x128x1xf32>, tensor<1x30x30x64xf32>
}

// A large window is pooled one dimension at a time.
// CHECK-LABEL: @separable
// CHECK:         nn.avg_pool<NCHW> %arg0 kernel = [9, 1] {{.*}}pads = [4, 0, 4, 0] : tensor<1x1x200x200xf32>
// CHECK-NEXT:    nn.avg_pool<NCHW> %{{.*}} kernel = [1, 7] {{.*}}pads = [0, 0, 0, 0]{{.*}} -> tensor<1x1x200x194xf32>
func.func @separable(%x: tensor<1x1x200x200xf32>) -> tensor<1x1x200x194xf32> {
  %0 = nn.avg_pool<NCHW> %x kernel = [9, 7] pads = [4, 0, 4, 0] : (tensor<1x1x200x200xf32>) -> tensor<1x1x200x194xf32>
  return %0 : tensor<1x1x200x194xf32>
}

// CHECK-LABEL: @columns
// CHECK:         nn.softmax
// CHECK:         dnnl.softmax
func.func @columns(%few: tensor<9000x3xf32>, %many: tensor<9000x32xf32>)
    -> (tensor<9000x3xf32>, tensor<9000x32xf32>) {
  %0 = nn.softmax %few axis = 0 : tensor<9000x3xf32>
  %1 = nn.softmax %many axis = 0 : tensor<9000x32xf32>
  return %0, %1 : tensor<9000x3xf32>, tensor<9000x32xf32>
}

// CHECK-LABEL: @rows
// CHECK:         nn.softmax
// CHECK-COUNT-2: dnnl.softmax
func.func @rows(%short: tensor<9000x2xf32>, %long: tensor<200x100xf32>, %few: tensor<90x2xf32>)
    -> (tensor<9000x2xf32>, tensor<200x100xf32>, tensor<90x2xf32>) {
  %0 = nn.softmax %short axis = 1 : tensor<9000x2xf32>
  %1 = nn.softmax %long axis = 1 : tensor<200x100xf32>
  %2 = nn.softmax %few axis = 1 : tensor<90x2xf32>
  return %0, %1, %2 : tensor<9000x2xf32>, tensor<200x100xf32>, tensor<90x2xf32>
}

// CHECK-LABEL: @transposes
// CHECK:         nn.transpose
// CHECK:         dnnl.reorder
func.func @transposes(%narrow: tensor<9000x3xf32>, %wide: tensor<900x30xf32>) -> (tensor<3x9000xf32>, tensor<30x900xf32>) {
  %0 = nn.transpose %narrow by [1, 0] : (tensor<9000x3xf32>) -> tensor<3x9000xf32>
  %1 = nn.transpose %wide by [1, 0] : (tensor<900x30xf32>) -> tensor<30x900xf32>
  return %0, %1 : tensor<3x9000xf32>, tensor<30x900xf32>
}

// CHECK-LABEL: @divisor
// CHECK-NEXT:    nn.abs
// CHECK-NEXT:    nn.div
func.func @divisor(%x: tensor<200x128xf32>) -> tensor<200x128xf32> {
  %0 = nn.abs %x : tensor<200x128xf32>
  %1 = nn.div %x, %0 : tensor<200x128xf32>
  return %1 : tensor<200x128xf32>
}

// The activation joins the loop of the broadcast.
// CHECK-LABEL: @chain
// CHECK-NEXT:    nn.sub
// CHECK-NEXT:    nn.relu
func.func @chain(%x: tensor<9000x3xf32>, %mean: tensor<3xf32>) -> tensor<9000x3xf32> {
  %0 = nn.sub %x, %mean : (tensor<9000x3xf32>, tensor<3xf32>) -> tensor<9000x3xf32>
  %1 = nn.relu %0 : tensor<9000x3xf32>
  return %1 : tensor<9000x3xf32>
}
