//===- Target.h - What a device can run, and at what cost -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_TARGET_TARGET_H
#define NNOPT_LIB_TARGET_TARGET_H

#include "Target/Kernel.h"

#include <memory>

namespace mlir::nn {

class SizeAnalysis;

/// Why something cannot be done, or none if it can.
using Obstacle = std::optional<std::string>;

/// How the second operand of a binary post-op varies over the result.
enum class Variation { None, PerChannel, Full, Other };

/// A kernel that visits the rows of a tensor one by one. The rows of an image
/// are its pixels.
struct RowPass {
  enum Kind { Pooling, Map, Norm, AddAndNorm } kind;
  /// The rows are those of the input.
  int64_t rows, rowSize;
  /// Whether the sizes are only typical, and vary from call to call.
  bool isOpen = false;
};

/// Answers the passes' questions, so that they need not know devices.
class Target {
public:
  /// Returns the target that does the work if an op may run on `devices`.
  /// It takes typical sizes from `sizes`, which is the analysis of the function
  /// that it is asked about.
  static std::unique_ptr<Target> create(const Devices &devices,
                                        SizeAnalysis *sizes = nullptr);
  virtual ~Target() = default;

  //===--------------------------------------------------------------------===//
  // Which kernels can run an op, in which formats, and at what cost?
  //===--------------------------------------------------------------------===//

  /// Returns nothing for an op that the target does not know. Among the kernels
  /// is one for channels in blocks of `block`, if that is not 0 and one exists.
  virtual SmallVector<Kernel> getKernels(Operation *op,
                                         int64_t block) const = 0;
  /// Returns the format that `op` must have under `strategy=per-op`.
  virtual std::optional<DataFormat> getPreferredFormat(Operation *op) const {
    return std::nullopt;
  }
  /// Returns the block of channels that is worth considering, or 0.
  virtual int64_t getPreferredBlock() const { return 0; }

  //===--------------------------------------------------------------------===//
  // What can be fused into a convolution or matmul?
  //===--------------------------------------------------------------------===//

  // The defaults are oneDNN's rules, since it can run a model that was
  // optimised for any device.

  virtual Obstacle checkPostOp(ScalarFnAttr fn) const;
  virtual Obstacle checkPostOperand(Variation variation) const;
  virtual Obstacle checkPostOpCount(size_t count) const;

  //===--------------------------------------------------------------------===//
  // How is an op to be lowered?
  //===--------------------------------------------------------------------===//

  /// Returns the cheapest kernel that has `format` and `block`.
  std::optional<Kernel> chooseKernel(Operation *op, DataFormat format,
                                     int64_t block = 0) const;
  /// Returns whether a kernel of nnopt's own is the one for `pass`.
  virtual bool choosesNative(const RowPass &pass) const { return false; }
};

/// Returns the first of the cheapest `kernels` that have `format` and `block`.
std::optional<Kernel> findCheapest(ArrayRef<Kernel> kernels, DataFormat format,
                                   int64_t block = 0);

/// Parses a `kernels` option, which is `auto` or `onednn`.
FailureOr<bool> allowsNativeKernels(StringRef kernels, Location loc);

std::unique_ptr<Target> createCpuTarget(const Devices &devices,
                                        SizeAnalysis *sizes = nullptr);
std::unique_ptr<Target> createCudaTarget(const Devices &devices,
                                         SizeAnalysis *sizes = nullptr);

} // namespace mlir::nn

#endif // NNOPT_LIB_TARGET_TARGET_H
