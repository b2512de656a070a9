//===- Pages.cpp - Memory for weights and activations ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Pages.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstdlib>

using namespace nnopt::runtime;

static constexpr size_t kPage = 4096;
static constexpr size_t kHugePage = 2 << 20;

void FreePages::operator()(char *pages) const { std::free(pages); }

Pages nnopt::runtime::allocatePages(size_t bytes) {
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

namespace {
class PageResource : public std::pmr::memory_resource {
  void *do_allocate(size_t bytes, size_t) override {
    return allocatePages(bytes).release();
  }
  void do_deallocate(void *pages, size_t, size_t) override { std::free(pages); }
  bool do_is_equal(const memory_resource &other) const noexcept override {
    return this == &other;
  }
};
} // namespace

static PageResource pageResource;

WeightPool::WeightPool() : monotonic_buffer_resource(&pageResource) {}
