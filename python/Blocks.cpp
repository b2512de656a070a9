//===- Blocks.cpp - Memory for results ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Blocks.h"

#include <algorithm>

using namespace mlir::nnopt;

BlockPool::Memory BlockPool::take(size_t bytes) {
  Memory memory;
  if (std::unique_lock lock(mutex, std::try_to_lock); lock) {
    // The best block is just large enough. Next comes one that can grow, as
    // each of a decoder's caches must. One that is far too large would be
    // wasted for as long as the result lives.
    auto getCost = [&](const Memory &block) {
      return block.bytes >= bytes ? block.bytes - bytes
                                  : 2 * bytes - block.bytes;
    };
    auto best = spare.end();
    for (auto block = spare.begin(); block != spare.end(); ++block)
      if (block->bytes <= 2 * bytes &&
          (best == spare.end() || getCost(*block) <= getCost(*best)))
        best = block;
    if (best != spare.end()) {
      memory = std::move(*best);
      spare.erase(best);
      spareBytes -= memory.bytes;
    }
  }
  memory.pages.grow(bytes);
  memory.bytes = std::max(memory.bytes, bytes);
  return memory;
}

void BlockPool::give(Memory memory) {
  if (std::unique_lock lock(mutex, std::try_to_lock); lock) {
    spareBytes += spare.emplace_back(std::move(memory)).bytes;
    trim();
  }
}

void BlockPool::endCall(size_t bytes) {
  // A large call is forgotten after a few dozen small ones.
  constexpr size_t kDecay = 16;
  if (std::unique_lock lock(mutex, std::try_to_lock); lock) {
    recentBytes = std::max(bytes, recentBytes - recentBytes / kDecay);
    trim();
  }
}

void BlockPool::trim() {
  constexpr size_t kNegligibleBytes = 4 << 20;
  for (; spareBytes > 2 * recentBytes + kNegligibleBytes; spare.pop_front())
    spareBytes -= spare.front().bytes;
}

ResultBlock::ResultBlock(const std::shared_ptr<BlockPool> &pool, size_t bytes)
    : pool(pool), bytes(bytes) {
  // The C library recycles small blocks well enough.
  constexpr size_t kMinPooledBytes = 32 << 10, kAlignment = 64;
  if (bytes >= kMinPooledBytes) {
    large = pool->take(bytes);
    return;
  }
  small.reset(static_cast<char *>(
      std::aligned_alloc(kAlignment, (bytes / kAlignment + 1) * kAlignment)));
  if (!small)
    throw std::bad_alloc();
}

ResultBlock::~ResultBlock() {
  if (large.pages.get())
    if (std::shared_ptr<BlockPool> owner = pool.lock())
      owner->give(std::move(large));
}
