//===- Kernel.h - A way to run an op --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_TARGET_KERNEL_H
#define NNOPT_LIB_TARGET_KERNEL_H

#include "nnopt/Dialect/NN/NNOps.h"

#include <array>

namespace mlir::nn {

/// The rows and columns that Winograd's algorithm computes at once. A tile of
/// one pixel stands for the direct algorithm.
using Tile = std::array<int64_t, 2>;
inline constexpr Tile kDirect = {1, 1};

struct Kernel {
  /// Returns its name in tuning files, such as `NHWC`, `nChw8c`, `direct` or
  /// `winograd_4x4`.
  std::string getName() const;

  DataFormat format;
  /// If not 0, the format is NCHW with the channels in blocks of this size.
  int64_t block = 0;
  /// Set for a kernel of nnopt's own.
  std::optional<Tile> tile = std::nullopt;
  /// The running time, as the bytes that could be transposed meanwhile.
  int64_t cost = 0;
};

// Layout assignment records its choice of kernel in attributes of the op, where
// the lowering finds it.

/// Returns the recorded block, or 0.
int64_t getBlock(Operation *op);
void recordBlock(Operation *op, int64_t block);
std::optional<Tile> getTile(Operation *op);
void recordTile(Operation *op, Tile tile);
void copyKernelChoice(Operation *from, Operation *to);
void forgetKernelChoice(Operation *op);

} // namespace mlir::nn

#endif // NNOPT_LIB_TARGET_KERNEL_H
