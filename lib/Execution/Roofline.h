//===- Roofline.h - The least time that layers could take -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXECUTION_ROOFLINE_H
#define NNOPT_LIB_EXECUTION_ROOFLINE_H

#include "nnopt/Compiler/Executable.h"

namespace mlir::nnopt {

/// What this machine's arithmetic and memory allow the layers of one run.
struct Roofline {
  /// Times the machine, for a fraction of a second.
  static llvm::Expected<Roofline> measure(ArrayRef<Layer> layers, int threads);

  /// For each layer, the least time, and whether memory sets it.
  std::vector<double> seconds;
  std::vector<bool> isMemoryBound;
  double flopsPerSecond = 0;
};

} // namespace mlir::nnopt

#endif // NNOPT_LIB_EXECUTION_ROOFLINE_H
