//===- Loops.h - Where a generated loop beats a kernel --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Kernels run their vectors along channels or rows, and pay for starting each
// row. A generated loop knows its sizes, so it can run along any axis and
// unroll a short one. But it takes milliseconds to compile, so small ops get
// none.
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_TARGET_CPU_LOOPS_H
#define NNOPT_LIB_TARGET_CPU_LOOPS_H

#include "Target/CPU/Workload.h"
#include "nnopt/Dialect/NN/Devices.h"

namespace mlir::nn {

/// A loop makes vectors of elements that lie at most this far apart.
inline constexpr int64_t kMaxVectorStep = 8;

/// Parses a `devices` option for a pass whose code runs on a CPU, whichever
/// devices the formats were chosen for.
FailureOr<Devices> parseCpu(ArrayRef<std::string> names, Location loc);

/// The better way to run a convolution with channels first.
struct PlanarConv {
  /// Returns nothing if `op` is tiny, or has many channels on both sides.
  static std::optional<PlanarConv> get(Operation *op, const Product &product,
                                       Isa vectorIsa);

  /// Whether that is generated loops, or else oneDNN.
  bool isLoop;
  double cost;
};

/// Returns whether a loop is faster than oneDNN at combining a tensor of
/// `shape` with a vector along `axis`.
bool loopsBroadcastFaster(ArrayRef<Size> shape, int64_t axis);

/// Returns why `op` is faster as a generated loop than on any kernel, if it is.
std::optional<StringRef> findLoopAdvantage(Operation *op, SizeAnalysis &sizes);

} // namespace mlir::nn

#endif // NNOPT_LIB_TARGET_CPU_LOOPS_H
