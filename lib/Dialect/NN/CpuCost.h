//===- CpuCost.h - What kernels cost on a CPU -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The unit of cost is the time to transpose one byte, which is also about that
// in which a core multiplies and adds one vector.
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_DIALECT_NN_CPUCOST_H
#define NNOPT_LIB_DIALECT_NN_CPUCOST_H

#include "Dialect/NN/NativeKernels.h"

namespace mlir::nn {

/// Returns the floats in a vector.
int64_t getVectorWidth(Isa isa);

/// Blocks are only for what convert-nn-to-dnnl will take, and for types whose
/// fast kernels are blocked.
bool hasBlockableTypes(Operation *op);

/// Returns the bytes of an image whose channels are rounded up to `block`.
double getImageBytes(Value image, DataFormat format, int64_t block);

int64_t toCost(double cost);

/// A way to run a convolution.
struct ConvKernel {
  /// Such as `NHWC`, `nChw8c`, `direct` or `winograd_4x4`.
  std::string getName() const;

  DataFormat format;
  int64_t block = 0;
  /// Set for a native kernel.
  std::optional<Tile> tile = std::nullopt;
  int64_t cost = 0;
};

/// Returns the kernels for an `nn.conv` or `nn.fused_conv`, unless `devices`
/// has a GPU to run it.
SmallVector<ConvKernel> getKernels(Operation *op, const Devices &devices);
/// Returns the cheapest of them that has `format` and no blocks.
std::optional<ConvKernel> getCheapestKernel(Operation *op, DataFormat format,
                                            const Devices &devices);

/// Describes all that the times of such an op's kernels depend on.
std::string getLayerKey(Operation *op);

} // namespace mlir::nn

#endif // NNOPT_LIB_DIALECT_NN_CPUCOST_H
