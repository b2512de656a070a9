//===- Workload.h - The work that a kernel does on a layer ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_TARGET_CPU_WORKLOAD_H
#define NNOPT_LIB_TARGET_CPU_WORKLOAD_H

#include "Dialect/NN/Window.h"
#include "Target/Kernel.h"

namespace mlir::nn {

class SizeAnalysis;

/// The kinds of work that take time. Each has a rate in Rates.inc.
enum class Work {
  /// One call of the kernel.
  Start,
  /// Vector multiply-adds on the image, and on its padding.
  Multiply,
  MultiplyPadding,
  /// Multiply-adds, divided by the vectors of output channels and by the pixels
  /// in a row. A kernel reuses each input across the former and each weight
  /// across the latter, so it stalls where they are few.
  LoadInputs,
  LoadWeights,
  /// Starts of the loop over input channels.
  InnerLoops,
  /// Vectors of results, and cheap and costly post-ops on them.
  Store,
  CheapSteps,
  CostlySteps,
  /// Bytes of input, and bytes of images beyond what a core's cache holds.
  ReadInput,
  Spill,
  /// The wait for weights from memory, as far as arithmetic does not hide it.
  FetchWeights,
  /// Vectors of Winograd's points that are made from inputs, and its products.
  TransformInputs,
  Products,
};
inline constexpr size_t kNumWorks = static_cast<size_t>(Work::Products) + 1;

struct Workload {
  double &operator[](Work work) { return amounts[static_cast<size_t>(work)]; }

  /// The row of Rates.inc that applies, such as `depthwise/native`.
  std::string row;
  std::array<double, kNumWorks> amounts = {};
};

/// A convolution, or the one that an op is the gradient or transpose of. A
/// matmul is a pointwise convolution of its rows.
struct Product {
  /// Returns nothing for any other op.
  static std::optional<Product> get(Operation *op,
                                    SizeAnalysis *sizes = nullptr);

  bool isDepthwise() const {
    return groups > 1 && groupInputs == 1 && groupOutputs == 1;
  }
  /// The native depthwise kernel also runs groups that share a vector.
  bool hasNarrowGroups(int64_t width) const {
    return groups > 1 && groupInputs == groupOutputs && groupInputs < width &&
           width % groupInputs == 0;
  }
  bool isPointwise() const;
  /// oneDNN's blocked kernel reads a few channels straight from their planes.
  bool readsPlanes(int64_t block) const {
    return groups == 1 && groupInputs < block;
  }
  /// A block may not hold channels of two groups.
  bool fitsBlocks(int64_t block) const {
    return groups == 1 || isDepthwise() ||
           (groupInputs % block == 0 && groupOutputs % block == 0);
  }

  /// `width` is the number of floats in a vector.
  Workload getWorkload(const Kernel &kernel, int64_t width) const;

  Window window;
  bool isMatmul = false;
  int64_t groups = 1, groupInputs = 1, groupOutputs = 1;
  /// Dynamic sizes are replaced by typical ones.
  double batch = 1;
  SmallVector<int64_t, 3> inputSizes = {}, outputSizes = {};
  double elementBytes = sizeof(float);
  ArrayAttr postOps = nullptr;

private:
  /// Returns whether a vector of results holds channels of several groups.
  bool sharesVectors(const Kernel &kernel, int64_t width) const;
  std::string getRow(const Kernel &kernel, int64_t width) const;
  void addDirect(Workload &load, const Kernel &kernel, int64_t width) const;
  void addWinograd(Workload &load, Tile tile, int64_t width) const;
};

/// Describes all that the times of a convolution's or matmul's kernels depend
/// on. Tuning files have these keys.
std::string getLayerKey(Operation *op, SizeAnalysis *sizes = nullptr);

} // namespace mlir::nn

#endif // NNOPT_LIB_TARGET_CPU_WORKLOAD_H
