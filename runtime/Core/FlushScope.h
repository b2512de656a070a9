//===- FlushScope.h - Takes denormal numbers for zero ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_CORE_FLUSHSCOPE_H
#define NNOPT_RUNTIME_CORE_FLUSHSCOPE_H

#include <cstdint>

namespace nnopt::runtime {

/// While it lasts, this thread and its team of `threads` take denormal operands
/// and results for zero. Both are the caller's, and get their modes back.
class FlushScope {
public:
  explicit FlushScope(int threads);
  FlushScope(const FlushScope &) = delete;
  FlushScope &operator=(const FlushScope &) = delete;
  ~FlushScope();

private:
  /// 1 if the team need not be told.
  int threads;
  uint32_t callerMode;
};

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_CORE_FLUSHSCOPE_H
