// RUN: rm -rf %t && mkdir %t
// RUN: nnopt-opt %s --nn-optimize=devices=gpu:sm_90 --mlir-print-debuginfo -o %t/model.mlir
// RUN: nnopt-translate --export-torch %t/model.mlir -o %t/model.py
// RUN: FileCheck %s --input-file %t/model.py --implicit-check-not "def " --implicit-check-not "import nnopt"
// RUN: FileCheck %s --input-file %t/model.safetensors --check-prefix=WEIGHTS

// Only the helpers in use are copied.
// CHECK: def load_weights(
// CHECK: def can_fuse(
// CHECK: def conv_relu(
// CHECK: def conv_add_relu(

// CHECK:      def __init__(self)
// CHECK:      self.register_buffer("w0", weights["w0"].repeat((8, 8, 3, 3)).contiguous(memory_format=torch.channels_last))
// CHECK:      def forward(self, image: Tensor)
// CHECK-NEXT: x = image.contiguous(memory_format=torch.channels_last)
// CHECK-NEXT: x = conv_relu(x, self.w0, None, padding=(1, 1))  # first
// CHECK-NEXT: x = conv_add_relu(x, self.w0, None, x, padding=(1, 1))  # second
// cuDNN is not asked to fuse a grouped convolution.
// CHECK-NEXT: x = F.conv2d(F.pad(x, (0, 1, 0, 1)), self.w1, None, stride=(2, 2), groups=8).relu_()  # third
// CHECK-NEXT: x = x.contiguous()
// CHECK-NEXT: return x.contiguous()

// WEIGHTS: "w0":{"data_offsets":[0,2],"dtype":"F16","shape":[]}

!image = tensor<2x8x6x6xf16>
!filter = tensor<8x8x3x3xf16>
func.func @main(%x: !image {nn.name = "image"}) -> tensor<2x8x3x3xf16> {
  %w = nn.constant dense<0.25> : !filter
  %d = nn.constant dense<0.5> : tensor<8x1x3x3xf16>
  %0 = nn.conv<NCHW> %x, %w pads = [1, 1, 1, 1] : (!image, !filter) -> !image loc("first")
  %1 = nn.relu %0 : !image
  %2 = nn.conv<NCHW> %1, %w pads = [1, 1, 1, 1] : (!image, !filter) -> !image loc("second")
  %3 = nn.add %2, %1 : !image
  %4 = nn.relu %3 : !image
  %5 = nn.conv<NCHW> %4, %d strides = [2, 2] pads = [0, 0, 1, 1] groups = 8
    : (!image, tensor<8x1x3x3xf16>) -> tensor<2x8x3x3xf16> loc("third")
  %6 = nn.relu %5 : tensor<2x8x3x3xf16>
  return %6 : tensor<2x8x3x3xf16>
}
