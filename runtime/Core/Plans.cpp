//===- Plans.cpp - A kernel at the sizes that runs gave it ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Core/Plans.h"

#include <algorithm>
#include <cstring>

using namespace nnopt::runtime;

/// A decoder alternates between the sizes of a prompt and of a step.
static constexpr size_t kMinPlans = 2;
/// A longer search would take as long as planning.
static constexpr size_t kMaxPlans = 128;

size_t Plans::Entry::getBytes() const {
  return plan.kernel ? plan.kernel->planBytes : 0;
}

bool Plans::matches(size_t entry, const int64_t *sizes) const {
  size_t count = description.getSizeCount();
  for (size_t i = 0; i < count; ++i)
    if (keys[entry * count + i] != sizes[i])
      return false;
  return true;
}

const Plan &Plans::get(const int64_t *sizes) {
  if (latest >= entries.size() || !matches(latest, sizes)) {
    for (latest = 0; latest < entries.size() && !matches(latest, sizes);)
      ++latest;
    if (latest == entries.size())
      add(sizes);
    entries[latest].lastUse = ++uses;
  }
  return entries[latest].plan;
}

void Plans::add(const int64_t *sizes) {
  description.resize(sizes);
  const auto &tensors = description.getTensors();
  Entry entry = {};
  if (std::any_of(tensors.begin(), tensors.end(), [](const auto &tensor) {
        return tensor.isWritten && tensor.getElements() > 0;
      })) {
    entry.plan.kernel = createKernel({description, loaded.constants});
    entry.plan.bound = entry.plan.kernel->bind();
  }
  while (entries.size() >= kMaxPlans ||
         (entries.size() >= kMinPlans && bytes + entry.getBytes() > maxBytes))
    evictOldest();
  // If an allocation fails below, the keys still line up with the entries.
  size_t count = description.getSizeCount();
  keys.resize((entries.size() + 1) * count);
  std::copy_n(sizes, count, &keys[entries.size() * count]);
  bytes += entries.emplace_back(std::move(entry)).getBytes();
  latest = entries.size() - 1;
}

void Plans::evictOldest() {
  auto oldest = std::min_element(
      entries.begin(), entries.end(),
      [](const Entry &a, const Entry &b) { return a.lastUse < b.lastUse; });
  size_t count = description.getSizeCount();
  bytes -= oldest->getBytes();
  std::memmove(&keys[(oldest - entries.begin()) * count],
               &keys[(entries.size() - 1) * count], count * sizeof(int64_t));
  std::swap(*oldest, entries.back());
  entries.pop_back();
}
