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

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_CORE_PAGES_H
