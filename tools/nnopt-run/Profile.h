//===- Profile.h - Time per layer -----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_TOOLS_NNOPT_RUN_PROFILE_H
#define NNOPT_TOOLS_NNOPT_RUN_PROFILE_H

#include "Call.h"
#include "Execution/Roofline.h"

namespace mlir::nnopt {

double getMedian(std::vector<double> values);

/// The median time of each layer over several runs, and its limit.
class Profile {
public:
  static llvm::Expected<Profile> measure(Call &call, unsigned numRuns,
                                         int threads);

  /// Prints a table, slowest layer first.
  void print(raw_ostream &os) const;

  /// Writes the layers end to end, in Chrome's trace format.
  llvm::Error saveTrace(StringRef path) const;

private:
  std::vector<Layer> layers;
  std::vector<double> seconds;
  Roofline roofline;
};

} // namespace mlir::nnopt

#endif // NNOPT_TOOLS_NNOPT_RUN_PROFILE_H
