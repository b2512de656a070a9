//===- FusionGain.h - What native kernels save together -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_TARGET_CPU_FUSIONGAIN_H
#define NNOPT_LIB_TARGET_CPU_FUSIONGAIN_H

#include "Target/CPU/Workload.h"

namespace mlir::nn {

/// An image that is smaller than this stays in a core's cache anyway.
inline constexpr int64_t kCachedImageBytes = 512 << 10;

/// Returns the cost that `op`'s neighbours save if it runs natively. Unlike
/// oneDNN's kernels, ours can apply elementwise ops as they read, write into a
/// concatenation, and pass rows to and from a depthwise convolution.
double estimateFusionGain(Operation *op, const Product &product);

} // namespace mlir::nn

#endif // NNOPT_LIB_TARGET_CPU_FUSIONGAIN_H
