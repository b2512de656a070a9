//===- Blocks.h - Memory for results --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_PYTHON_BLOCKS_H
#define NNOPT_PYTHON_BLOCKS_H

#include "Core/Pages.h"

#include <cstdlib>
#include <deque>
#include <mutex>

namespace mlir::nnopt {

/// Keeps the memory of results that have been freed. Fresh pages would cost
/// more than many a layer that fills them. Any thread may use this.
class BlockPool {
public:
  struct Memory {
    ::nnopt::runtime::GrowingPages pages;
    size_t bytes = 0;
  };

  /// Throws std::bad_alloc.
  Memory take(size_t bytes);
  void give(Memory memory);
  /// Notes the size of one call's results, which bounds what is kept.
  void endCall(size_t bytes);

private:
  void trim();

  /// No thread waits for this, since a fork may have left it locked.
  std::mutex mutex;
  /// The oldest comes first.
  std::deque<Memory> spare;
  size_t spareBytes = 0, recentBytes = 0;
};

/// The memory of one result, which may outlive its model.
class ResultBlock {
public:
  /// Throws std::bad_alloc.
  ResultBlock(const std::shared_ptr<BlockPool> &pool, size_t bytes);
  ResultBlock(ResultBlock &&) = default;
  ~ResultBlock();

  char *getData() const { return small ? small.get() : large.pages.get(); }
  size_t getBytes() const { return bytes; }

private:
  std::weak_ptr<BlockPool> pool;
  size_t bytes;
  ::nnopt::runtime::Pages small;
  BlockPool::Memory large;
};

} // namespace mlir::nnopt

#endif // NNOPT_PYTHON_BLOCKS_H
