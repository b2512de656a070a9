//===- Workspace.cpp - Memory whose size only a run knows -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Core/Workspace.h"

#include "Core/Errors.h"
#include "Core/Resources.h"

#include <algorithm>
#include <utility>

using namespace nnopt::runtime;

static uint64_t getCachedLimit() {
  static const uint64_t kLimit = getMemoryLimit();
  return kLimit;
}

[[noreturn]] static void refuseBytes(size_t bytes) {
  throw Failure(NNOptRtOutOfMemory,
                "out of memory: with " + std::to_string(bytes) +
                    " bytes more, the run passes this machine's limit of " +
                    std::to_string(getCachedLimit()));
}

template <typename Visit>
void Workspace::forEachBlock(Visit visit) {
  visit(scratch);
  for (Block &slot : slots)
    visit(slot);
}

void Workspace::trim(size_t Block::*kept) {
  forEachBlock([&](Block &block) {
    if (block.held <= block.*kept)
      return;
    block.pages.trim(block.*kept);
    heldBytes -= std::exchange(block.held, block.*kept) - block.*kept;
  });
}

bool Workspace::makeRoom(size_t extra) {
  uint64_t limit = getCachedLimit();
  if (extra > limit)
    return false;
  if (fixedBytes + heldBytes + chargedBytes <= limit - extra)
    return true;
  // What earlier runs left must not make this one fail.
  trim(&Block::asked);
  return fixedBytes + heldBytes + chargedBytes <= limit - extra;
}

void Workspace::grow(Block &block, size_t bytes) {
  bytes = std::max<size_t>(bytes, 1);
  // The block is about to be asked for all that it holds.
  block.asked = block.held;
  if (!makeRoom(bytes - block.held))
    refuseBytes(bytes);
  try {
    block.pages.grow(bytes);
  } catch (const std::bad_alloc &) {
    throw Failure(NNOptRtOutOfMemory, "out of memory: the system refuses " +
                                          std::to_string(bytes) + " bytes");
  }
  heldBytes += bytes - std::exchange(block.held, bytes);
}

void Workspace::charge(size_t bytes) {
  if (!makeRoom(bytes))
    refuseBytes(bytes);
  chargedBytes += bytes;
}

void Workspace::endRun(bool succeeded) {
  constexpr int kRecentRuns = 32;
  constexpr size_t kNegligibleBytes = 16 << 20;
  size_t recentBytes = 0;
  forEachBlock([&](Block &block) {
    if (succeeded)
      block.recent = std::max(block.recent, block.asked);
    block.asked = 0;
    recentBytes += block.recent;
  });
  chargedBytes = 0;
  bool isDue = ++recentRuns == kRecentRuns;
  // Sizes that merely vary are not worth faulting pages in again.
  if ((isDue || !succeeded) && heldBytes > 2 * recentBytes + kNegligibleBytes)
    trim(&Block::recent);
  if (!isDue)
    return;
  recentRuns = 0;
  forEachBlock([](Block &block) { block.recent = 0; });
}
