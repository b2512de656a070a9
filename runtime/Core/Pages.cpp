//===- Pages.cpp - Memory for weights and activations ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Core/Pages.h"

#include <cstring>
#include <sys/mman.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <tuple>

using namespace nnopt::runtime;

static constexpr size_t kPage = 4096;
static constexpr size_t kHugePage = 2 << 20;

void FreePages::operator()(char *pages) const { std::free(pages); }

static size_t getPage(size_t bytes) {
  return bytes >= kHugePage / 2 ? kHugePage : kPage;
}

static size_t roundToPages(size_t bytes, size_t page) {
  if (bytes > std::numeric_limits<size_t>::max() - 2 * kHugePage)
    throw std::bad_alloc();
  return (std::max<size_t>(bytes, 1) + page - 1) / page * page;
}

Pages nnopt::runtime::allocatePages(size_t bytes) {
  size_t page = getPage(bytes), rounded = roundToPages(bytes, page);
  void *pages = std::aligned_alloc(page, rounded);
  if (!pages)
    throw std::bad_alloc();
  // Only advice: without huge pages, all works a little slower. A short
  // tail is not worth one.
  if (page == kHugePage)
    madvise(pages, (bytes + page / 2) / page * page, MADV_HUGEPAGE);
  return Pages(static_cast<char *>(pages));
}

void GrowingPages::Unmap::operator()(char *pages) const {
  munmap(pages, bytes);
}

GrowingPages::Mapping GrowingPages::map(size_t bytes, size_t page) {
  size_t slack = page - kPage;
  void *mapped = mmap(nullptr, bytes + slack, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapped == MAP_FAILED)
    throw std::bad_alloc();
  size_t before = -reinterpret_cast<uintptr_t>(mapped) % page;
  char *pages = static_cast<char *>(mapped) + before;
  if (before)
    munmap(mapped, before);
  if (before < slack)
    munmap(pages + bytes, slack - before);
  if (page == kHugePage)
    madvise(pages, bytes, MADV_HUGEPAGE);
  return {pages, {bytes}};
}

void GrowingPages::grow(size_t bytes) {
  size_t held = mapping ? mapping.get_deleter().bytes : 0;
  if (mapping && bytes <= held)
    return;
  size_t page = getPage(bytes);
  // Pages cost nothing until they are touched, so doubling wastes none.
  size_t rounded = roundToPages(
      page == kPage ? std::min(std::max(bytes, 2 * held), kHugePage / 2)
                    : bytes,
      page);
  Mapping larger = map(rounded, page);
  // Small pages would keep huge ones from taking their place.
  if (mapping && (page == kHugePage) == (held >= kHugePage)) {
    // A failed move may have unmapped its target, so `larger` cannot own that.
    char *target = larger.release();
    if (mremap(get(), held, rounded, MREMAP_MAYMOVE | MREMAP_FIXED, target) ==
        MAP_FAILED)
      throw std::bad_alloc();
    std::ignore = mapping.release();
    larger.reset(target);
  } else if (mapping) {
    std::memcpy(larger.get(), get(), held);
  }
  mapping = std::move(larger);
}

void GrowingPages::trim(size_t bytes) {
  if (bytes == 0)
    mapping.reset();
  if (!mapping)
    return;
  size_t &held = mapping.get_deleter().bytes;
  size_t kept = roundToPages(bytes, getPage(bytes));
  if (kept < held && munmap(get() + kept, held - kept) == 0)
    held = kept;
}
