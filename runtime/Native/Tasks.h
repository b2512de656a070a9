//===- Tasks.h - Sharing work among the threads ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_NATIVE_TASKS_H
#define NNOPT_RUNTIME_NATIVE_TASKS_H

#include <cstdint>

namespace nnopt::runtime {

constexpr int64_t divideUp(int64_t value, int64_t divisor) {
  return (value + divisor - 1) / divisor;
}

constexpr int64_t roundUp(int64_t value, int64_t step) {
  return divideUp(value, step) * step;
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

void runErasedTasks(int64_t count, void (*task)(void *, int64_t), void *data);

/// Calls `task`, which may not throw, with each number below `count`. Each
/// thread starts on a run of neighbouring tasks, so that it reads what it wrote
/// in the layer before, and then helps the others.
template <typename Task>
void runTasks(int64_t count, Task task) {
  runErasedTasks(
      count,
      [](void *data, int64_t number) { (*static_cast<Task *>(data))(number); },
      &task);
}

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_NATIVE_TASKS_H
