//===- Plans.h - A kernel at the sizes that runs gave it ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_CORE_PLANS_H
#define NNOPT_RUNTIME_CORE_PLANS_H

#include "Core/Kernel.h"

namespace nnopt::runtime {

/// A kernel that one context can run. It is empty if there is nothing to do.
struct Plan {
  std::unique_ptr<const Kernel> kernel;
  std::unique_ptr<BoundKernel> bound;
};

/// One context's latest plans for an open description. As contexts share none,
/// finding one takes no lock.
class Plans {
public:
  /// Keeps plans of about `maxBytes` in all, but always a few.
  Plans(const LoadedKernel &loaded, size_t maxBytes)
      : loaded(loaded), description(*loaded.description), maxBytes(maxBytes) {}

  /// The result lasts until the next call. Throws if the sizes do not fit.
  const Plan &get(const int64_t *sizes);

private:
  struct Entry {
    size_t getBytes() const;

    Plan plan;
    uint64_t lastUse;
  };

  bool matches(size_t entry, const int64_t *sizes) const;
  void add(const int64_t *sizes);
  void evictOldest();

  const LoadedKernel &loaded;
  Description description;
  std::vector<Entry> entries;
  /// The sizes of one entry after another, side by side for a quick search.
  std::vector<int64_t> keys;
  size_t maxBytes, bytes = 0, latest = 0;
  uint64_t uses = 0;
};

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_CORE_PLANS_H
