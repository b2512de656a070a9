//===- RemarkSorter.h - Puts the costliest remarks first ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXECUTION_REMARKSORTER_H
#define NNOPT_LIB_EXECUTION_REMARKSORTER_H

#include "mlir/IR/Diagnostics.h"

#include <string>
#include <vector>

namespace mlir::nnopt {

/// Holds back the remarks that are given while it exists. It then passes on
/// those that have a cost, the costliest first, and last the counts. It sums up
/// the transposes in one remark.
class RemarkSorter {
public:
  explicit RemarkSorter(MLIRContext *context);
  RemarkSorter(const RemarkSorter &) = delete;
  RemarkSorter &operator=(const RemarkSorter &) = delete;
  ~RemarkSorter();

private:
  struct Remark {
    int64_t cost;
    Location loc;
    std::string text;
  };

  DiagnosticEngine &engine;
  DiagnosticEngine::HandlerID handler;
  std::vector<Remark> remarks, transposes;
};

} // namespace mlir::nnopt

#endif // NNOPT_LIB_EXECUTION_REMARKSORTER_H
