//===- Tasks.h - Sharing work among the threads ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_NATIVE_TASKS_H
#define NNOPT_RUNTIME_NATIVE_TASKS_H

#include <cstdint>
#include <type_traits>

namespace nnopt::runtime {

constexpr int64_t divideUp(int64_t value, int64_t divisor) {
  return (value + divisor - 1) / divisor;
}

constexpr int64_t roundUp(int64_t value, int64_t step) {
  return divideUp(value, step) * step;
}

/// Rounds `floats` up to an odd number of cache lines. Rows that lie so far
/// apart use all of a cache's sets.
constexpr int64_t spreadOverSets(int64_t floats) {
  constexpr int64_t kLine = 16;
  return (divideUp(floats, kLine) | 1) * kLine;
}

struct Range {
  int64_t size() const { return end - begin; }

  int64_t begin, end;
};

/// Cuts `size` items into `parts` ranges of nearly equal sizes.
struct Partition {
  /// Makes ranges of at most `most` items. Their number is a multiple of
  /// `threads`, if there are that many items.
  static Partition get(int64_t size, int64_t most, int64_t threads = 1) {
    int64_t parts = roundUp(divideUp(size, most > 1 ? most : 1), threads);
    return {size, parts < size ? parts : size};
  }

  Range operator[](int64_t part) const {
    return {size * part / parts, size * (part + 1) / parts};
  }
  int64_t getLargest() const { return divideUp(size, parts); }

  int64_t size = 0, parts = 0;
};

/// Cuts items into an equal share for each thread, and each share into ranges
/// that end with a few short ones. Cores rarely run at the same speed, and a
/// thread that is done can take those over.
class TaperedPartition {
public:
  TaperedPartition() = default;
  /// A range has at most `most` items, and a short one a multiple of `least`.
  TaperedPartition(int64_t size, int64_t most, int64_t least, int64_t threads);

  int64_t getParts() const { return shares.parts * (longParts + shortParts); }
  /// If `most` is 1, a range may be empty.
  Range operator[](int64_t part) const;

private:
  Partition shares;
  /// These are of one share.
  int64_t longParts = 0, shortParts = 0, shortSize = 0;
};

/// Stands for the task before a thread's first.
inline constexpr int64_t kNoTask = -1;

void runErasedTasks(int64_t count, void (*task)(void *, int64_t, int64_t),
                    void *data);

/// Calls `task`, which may not throw, with each number below `count`. Each
/// thread starts on a run of neighbouring tasks, so that it reads what it wrote
/// in the layer before, and then helps the others. A task may take a second
/// number: that of its thread's previous task, whose scratch memory it finds.
template <typename Task>
void runTasks(int64_t count, Task task) {
  runErasedTasks(
      count,
      [](void *data, int64_t number, [[maybe_unused]] int64_t previous) {
        if constexpr (std::is_invocable_v<Task, int64_t>)
          (*static_cast<Task *>(data))(number);
        else
          (*static_cast<Task *>(data))(number, previous);
      },
      &task);
}

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_NATIVE_TASKS_H
