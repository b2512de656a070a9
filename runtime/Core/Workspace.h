//===- Workspace.h - Memory whose size only a run knows -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_CORE_WORKSPACE_H
#define NNOPT_RUNTIME_CORE_WORKSPACE_H

#include "Core/Pages.h"

#include <cstdint>
#include <vector>

namespace nnopt::runtime {

/// A context's blocks for tensors and scratch of open size. They grow to what
/// the largest call needs, and shrink when no recent call has needed that. All
/// that a run asks for counts against the memory limit.
class Workspace {
public:
  /// The context holds `fixedBytes` besides.
  explicit Workspace(size_t fixedBytes) : fixedBytes(fixedBytes) {}

  // These throw a Failure if the memory is not to be had.

  /// Returns a block of at least `bytes`, and at least what this run has asked
  /// of it before.
  char *reserveSlot(size_t slot, size_t bytes) {
    if (slot >= slots.size())
      slots.resize(slot + 1);
    return reserve(slots[slot], bytes);
  }
  char *reserveScratch(size_t bytes) { return reserve(scratch, bytes); }
  /// Counts memory that another allocates for this run.
  void charge(size_t bytes);

  void endRun(bool succeeded);

private:
  struct Block {
    GrowingPages pages;
    /// The most that was asked since it was trimmed, by this run, and by the
    /// recent runs that succeeded.
    size_t held = 0, asked = 0, recent = 0;
  };

  char *reserve(Block &block, size_t bytes) {
    if (bytes > block.held || !block.held)
      grow(block, bytes);
    if (bytes >= block.asked)
      block.asked = bytes ? bytes : 1;
    return block.pages.get();
  }
  void grow(Block &block, size_t bytes);
  /// Makes room under the limit for a request that needs `extra` more bytes.
  bool makeRoom(size_t extra);
  void trim(size_t Block::*kept);
  template <typename Visit>
  void forEachBlock(Visit visit);

  std::vector<Block> slots;
  Block scratch;
  size_t fixedBytes, heldBytes = 0, chargedBytes = 0;
  int recentRuns = 0;
};

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_CORE_WORKSPACE_H
