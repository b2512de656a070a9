//===- Resources.h - How much of the machine the process may use ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_CORE_RESOURCES_H
#define NNOPT_RUNTIME_CORE_RESOURCES_H

#include <cstdint>
#include <filesystem>
#include <limits>

namespace nnopt::runtime {

/// The tightest limits of the process's control groups and of those above them.
struct GroupLimits {
  /// `root` is the folder that holds `proc` and `sys`.
  static GroupLimits read(const std::filesystem::path &root = "/");

  double cpus = std::numeric_limits<double>::infinity();
  uint64_t bytes = std::numeric_limits<uint64_t>::max();
};

/// Returns what OMP_NUM_THREADS asks for, or else as many of `cores` as the CPU
/// quota can keep busy.
int getDefaultThreads(int cores);

uint64_t getMemoryLimit();

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_CORE_RESOURCES_H
