//===- PageWarmer.h - Touches memory before it is needed ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXECUTION_PAGEWARMER_H
#define NNOPT_LIB_EXECUTION_PAGEWARMER_H

#include "Core/Pages.h"

#include <atomic>
#include <thread>

namespace mlir::nnopt {

/// In a virtual machine, the first touch of a page can cost many times more
/// than packing a weight into it. For as long as this object exists, a thread
/// touches fresh memory. Its end frees that, and the system hands out the same
/// pages next.
class PageWarmer {
public:
  explicit PageWarmer(size_t bytes);
  ~PageWarmer();

private:
  ::nnopt::runtime::GrowingPages pages;
  std::atomic<bool> isStopped = false;
  std::thread thread;
};

} // namespace mlir::nnopt

#endif // NNOPT_LIB_EXECUTION_PAGEWARMER_H
