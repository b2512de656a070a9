//===- Pages.cpp - Memory for weights and activations ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Core/Pages.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>
#include <limits>

using namespace nnopt::runtime;

static constexpr size_t kPage = 4096;
static constexpr size_t kHugePage = 2 << 20;

void FreePages::operator()(char *pages) const { std::free(pages); }

Pages nnopt::runtime::allocatePages(size_t bytes) {
  if (bytes > std::numeric_limits<size_t>::max() - kHugePage)
    throw std::bad_alloc();
  size_t page = bytes >= kHugePage / 2 ? kHugePage : kPage;
  size_t rounded = (std::max<size_t>(bytes, 1) + page - 1) / page * page;
  void *pages = std::aligned_alloc(page, rounded);
  if (!pages)
    throw std::bad_alloc();
  // Only advice: without huge pages, all works a little slower.
  if (page == kHugePage)
    madvise(pages, rounded, MADV_HUGEPAGE);
  return Pages(static_cast<char *>(pages));
}
