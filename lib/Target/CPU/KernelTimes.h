//===- KernelTimes.h - Measured times of kernels --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_TARGET_CPU_KERNELTIMES_H
#define NNOPT_LIB_TARGET_CPU_KERNELTIMES_H

#include "mlir/Support/LLVM.h"
#include "llvm/Support/Error.h"

#include <algorithm>
#include <map>
#include <optional>
#include <string>

namespace mlir::nn {

/// The contents of a tuning file: the microseconds that each kernel took on
/// each layer, on one kind of CPU and with some number of threads.
class KernelTimes {
public:
  KernelTimes(std::string cpu, int64_t threads)
      : cpu(std::move(cpu)), threads(threads) {}

  static llvm::Expected<KernelTimes> read(StringRef path);
  /// Leaves an earlier file intact if it fails.
  llvm::Error write(StringRef path) const;

  StringRef getCpu() const { return cpu; }
  int64_t getThreads() const { return threads; }

  std::optional<double> lookup(StringRef layer, StringRef kernel) const;
  /// Keeps the least time that it is given.
  void record(StringRef layer, StringRef kernel, double microseconds) {
    layers[layer.str()][kernel.str()] =
        std::min(microseconds, lookup(layer, kernel).value_or(microseconds));
  }

private:
  std::string cpu;
  int64_t threads;
  std::map<std::string, std::map<std::string, double>> layers;
};

} // namespace mlir::nn

#endif // NNOPT_LIB_TARGET_CPU_KERNELTIMES_H
