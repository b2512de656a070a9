//===- PinFormats.h - Gives layers the format of ONNX ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_TRANSFORMS_EXPORT_PINFORMATS_H
#define NNOPT_LIB_TRANSFORMS_EXPORT_PINFORMATS_H

#include "mlir/Pass/Pass.h"

namespace mlir::nn {

/// Creates `nn-pin-channels-first`, which puts every convolution, pooling and
/// LRN in NCHW, and keeps later passes from folding a transpose into it.
std::unique_ptr<Pass> createPinChannelsFirstPass();

} // namespace mlir::nn

#endif // NNOPT_LIB_TRANSFORMS_EXPORT_PINFORMATS_H
