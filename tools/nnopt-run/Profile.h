//===- Profile.h - Time per layer -----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_TOOLS_NNOPT_RUN_PROFILE_H
#define NNOPT_TOOLS_NNOPT_RUN_PROFILE_H

#include "nnopt/Compiler/Executable.h"

namespace mlir::nnopt {

double getMedian(std::vector<double> values);

/// The median time of each layer over several runs.
class Profile {
public:
  static llvm::Expected<Profile> measure(const Executable &executable,
                                         Executable::Context &context,
                                         ArrayRef<const void *> inputs,
                                         ArrayRef<void *> outputs,
                                         unsigned numRuns);

  /// Prints a table, slowest layer first.
  void print(raw_ostream &os) const;

  /// Writes the layers end to end, in Chrome's trace format.
  llvm::Error saveTrace(StringRef path) const;

private:
  ArrayRef<Layer> layers;
  std::vector<double> seconds;
};

} // namespace mlir::nnopt

#endif // NNOPT_TOOLS_NNOPT_RUN_PROFILE_H
