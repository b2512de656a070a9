//===- Padding.h - Padding whose amounts a run decides --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CONVERSION_NNTODNNL_PADDING_H
#define NNOPT_LIB_CONVERSION_NNTODNNL_PADDING_H

#include "Dialect/NN/Sizes/SizeAnalysis.h"
#include "Dialect/NN/Window.h"

namespace mlir::nn {

/// What a convolution or a pooling reads.
struct PaddedImage {
  /// Looks through an `nn.pad` whose amounts are not static, as for ONNX's
  /// `SAME` at open sizes, since only a kernel's options can hold those. It
  /// must pad with `fill`, and in all by at most `limits` on a side.
  static PaddedImage get(Value input, DataFormat format, const Window &window,
                         double fill, ArrayRef<int64_t> limits,
                         SizeAnalysis &sizes);

  template <typename Op>
  static PaddedImage getForConv(Op op, SizeAnalysis &sizes) {
    // Native kernels write the padding out, even where a stride skips it.
    constexpr int64_t kMaxPad = 256;
    Window window = Window::getForConv(op);
    return get(op.getInput(), op.getDataFormat(), window, /*fill=*/0,
               SmallVector<int64_t>(window.getRank(), kMaxPad), sizes);
  }

  Value value;
  /// All the leading amounts, and then all the trailing ones.
  SizeVector pads;
};

} // namespace mlir::nn

#endif // NNOPT_LIB_CONVERSION_NNTODNNL_PADDING_H
