//===- Options.h - How a model is compiled --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_COMPILER_OPTIONS_H
#define NNOPT_COMPILER_OPTIONS_H

#include <functional>
#include <string>
#include <vector>

namespace mlir::nnopt {

/// Flags and Python's arguments fill this in, and the passes are made from it.
struct CompileOptions {
  enum class Level {
    /// No graph rewrites and no oneDNN.
    Reference,
    /// No graph rewrites.
    Unoptimized,
    Optimized,
  };
  /// Returns `threads`, with its default resolved.
  int getThreads() const;

  Level level = Level::Optimized;
  /// 0 stands for OMP_NUM_THREADS, or else the cores that the process may use
  /// within its CPU quota.
  int threads = 0;
  /// These six are the options of nn-layout-assignment. Whichever devices the
  /// formats are chosen for, the model runs on this CPU.
  std::vector<std::string> devices;
  std::string forceDataFormat;
  std::string strategy;
  std::string graphviz;
  bool strictMath = false;
  std::string tuning;
  /// Optimisations to do without, to see what they contribute: native-kernels,
  /// prologues, depthwise-blocks, concat-in-place, onednn-first, winograd,
  /// strassen, or a native op's name.
  std::vector<std::string> disabled;
  /// Gives remarks on what costs time and why, the costliest first, and then
  /// counts the rewrites.
  bool explain = false;
  /// Verifies the IR after every pass, which slows loading.
  bool verifyEach = false;
  /// Frees weights as soon as the module stops using them. Set this only if no
  /// other IR in the module's context has blobs.
  bool ownsContext = false;
  /// Asked between the steps of a compilation, which fails once it is true.
  std::function<bool()> isCancelled;
  /// `auto`, or `onednn` to use no kernel of nnopt's own.
  std::string kernels = "auto";
  /// With `explain`, gives every remark, in the order of the passes.
  bool explainAll = false;

  /// Fusion may need to assume that a dynamic dimension is not broadcast from a
  /// size of 1. The model then has a second, general variant for other calls.
  enum class Variants {
    Both,
    /// Such other calls fail with an AssumptionError.
    Usual,
    General,
  };
  Variants variants = Variants::Both;
  /// With `ownsContext`, an Executable reads the large tables of gathers where
  /// they are, so that only the rows in use take up memory. The model's files
  /// must then last, unchanged, as long as it does.
  bool borrowsTables = false;
  /// `f32`, or `bf16` to round the operands of large convolutions and matmuls.
  /// On a CPU without such instructions, `bf16` only gives a warning.
  std::string precision = "f32";
};

} // namespace mlir::nnopt

#endif // NNOPT_COMPILER_OPTIONS_H
