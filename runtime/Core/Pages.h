//===- Pages.h - Memory for weights and activations -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_CORE_PAGES_H
#define NNOPT_RUNTIME_CORE_PAGES_H

#include <memory>

namespace nnopt::runtime {

struct FreePages {
  void operator()(char *pages) const;
};
using Pages = std::unique_ptr<char, FreePages>;

/// Returns page-aligned memory, in huge pages if it is large and the system has
/// them. Throws std::bad_alloc.
Pages allocatePages(size_t bytes);

/// Such memory that changes its size. It keeps its pages when it grows, so that
/// they need not be faulted in again.
class GrowingPages {
public:
  char *get() const { return mapping.get(); }
  /// Makes room for `bytes`, perhaps elsewhere, and keeps the contents. Throws
  /// std::bad_alloc.
  void grow(size_t bytes);
  /// Gives back the pages that lie past `bytes`.
  void trim(size_t bytes);

private:
  struct Unmap {
    void operator()(char *pages) const;
    size_t bytes;
  };
  using Mapping = std::unique_ptr<char, Unmap>;
  static Mapping map(size_t bytes, size_t page);

  Mapping mapping{nullptr, {0}};
};

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_CORE_PAGES_H
