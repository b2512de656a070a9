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

/// Returns whether a layer with this many weights may run row by row. Each row
/// reads them all, so they must stay in a core's cache.
inline bool areWeightsCached(double count) { return count <= 128 << 10; }
/// The direct kernel reads an image of up to so many channels from NCHW too.
inline constexpr int64_t kMaxPlanes = 7;

/// Returns the cost that `op`'s neighbours save if it runs natively. Unlike
/// oneDNN's kernels, ours can transpose or apply elementwise ops as they read,
/// write into a concatenation, and pass rows to and from a depthwise
/// convolution.
double estimateFusionGain(Operation *op, const Product &product, Tile tile,
                          SizeAnalysis *sizes);

} // namespace mlir::nn

#endif // NNOPT_LIB_TARGET_CPU_FUSIONGAIN_H
