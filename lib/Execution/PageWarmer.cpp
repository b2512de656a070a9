//===- PageWarmer.cpp - Touches memory before it is needed ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Execution/PageWarmer.h"

#include <algorithm>

using mlir::nnopt::PageWarmer;

PageWarmer::PageWarmer(size_t bytes) {
  // The limit bounds what this can add to the peak.
  constexpr size_t kMinBytes = 4 << 20, kMaxBytes = 256 << 20, kPage = 4096;
  if (bytes < kMinBytes)
    return;
  bytes = std::min(bytes, kMaxBytes);
  try {
    pages.grow(bytes);
    thread = std::thread([this, bytes] {
      for (size_t done = 0; done < bytes && !isStopped; done += kPage)
        pages.get()[done] = 1;
    });
  } catch (const std::exception &) {
    // Loading is then a little slower.
    pages.trim(0);
  }
}

PageWarmer::~PageWarmer() {
  isStopped = true;
  if (thread.joinable())
    thread.join();
}
