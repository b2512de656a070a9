//===- Devices.h - The hardware that a module targets ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_NN_DEVICES_H
#define NNOPT_DIALECT_NN_DEVICES_H

#include "mlir/IR/Location.h"
#include "mlir/Support/LLVM.h"

#include <optional>
#include <string>

namespace mlir::nn {

class KernelTimes;

/// A CPU's widest vector instructions.
enum class Isa { Generic, AVX2, AVX512 };

/// The devices on which an op may run.
class Devices {
public:
  /// Parses `cpu`, `cpu:ISA`, `gpu` and `gpu:sm_NN`. A plain `cpu` is the host,
  /// and so is an empty list. Spellings such as `cuda:1` and `gpu:sm_90a` work
  /// too. Reports errors at `loc`.
  static FailureOr<Devices> parse(ArrayRef<std::string> names, Location loc);
  /// Parses an array of such strings.
  static FailureOr<Devices> parse(Attribute names, Location loc);
  /// Parses `names` or, if there are none, the nearest list at or above `root`.
  static FailureOr<Devices> parseOrInherit(ArrayRef<std::string> names,
                                           Operation *root);

  /// Narrows the list to what `op`'s `device` attribute allows.
  FailureOr<Devices> getFor(Operation *op) const;

  bool hasGPU() const { return computeCapability.has_value(); }
  /// Returns whether there is a GPU, and each is known to be sm_`least` or
  /// later.
  bool hasComputeCapability(int least) const {
    return computeCapability.value_or(0) >= least;
  }
  /// Returns the CPUs' lowest ISA, unless a GPU is there to do the work.
  std::optional<Isa> getCpuIsa() const { return hasGPU() ? std::nullopt : isa; }

  /// Whether f32 may be rounded to TF32, which tensor cores take.
  bool allowsTF32 = false;
  /// Whether nnopt's own CPU kernels may stand in for oneDNN's.
  bool allowsNativeKernels = false;
  /// Whether those include Winograd convolutions, which round differently.
  bool allowsWinograd = false;
  /// Measurements that replace the estimates of CPU kernels' costs.
  const KernelTimes *kernelTimes = nullptr;
  /// Whether nnopt's own kernels are chosen even where oneDNN's are as fast.
  bool prefersNativeKernels = false;

private:
  LogicalResult add(StringRef name, Location loc);

  /// The lowest among the CPUs.
  std::optional<Isa> isa;
  /// The lowest among the GPUs, and 0 if one's is unknown.
  std::optional<int> computeCapability;
};

} // namespace mlir::nn

#endif // NNOPT_DIALECT_NN_DEVICES_H
