//===- WeightPool.cpp - Memory for packed weights -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Core/WeightPool.h"

#include "Core/Pages.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <string_view>
#include <vector>

using namespace nnopt::runtime;

static constexpr size_t kCacheLine = 64;
static constexpr size_t kMinChunk = 64 << 10;
/// One shared weight keeps its whole chunk alive.
static constexpr size_t kMaxChunk = 16 << 20;

namespace {
/// Finds the weights that are alive by their contents.
class Registry {
public:
  Weight find(std::string_view bytes) {
    for (const Weight &candidate : getCandidates(getKey(bytes)))
      if (bytes == std::string_view(candidate.get(), bytes.size()))
        return candidate;
    return nullptr;
  }

  void insert(const Weight &weight, size_t size) {
    Key key = getKey({weight.get(), size});
    std::lock_guard lock(mutex);
    weights.emplace(key, weight);
    if (weights.size() < nextSweep)
      return;
    for (auto entry = weights.begin(); entry != weights.end();)
      entry = entry->second.expired() ? weights.erase(entry) : std::next(entry);
    nextSweep = 2 * weights.size();
  }

private:
  /// The size, and a hash of the start: reading it all would slow every load.
  using Key = std::pair<size_t, size_t>;
  static Key getKey(std::string_view bytes) {
    constexpr size_t kHashedBytes = 4096;
    return {bytes.size(),
            std::hash<std::string_view>()(bytes.substr(0, kHashedBytes))};
  }

  std::vector<Weight> getCandidates(Key key) {
    std::vector<Weight> candidates;
    std::lock_guard lock(mutex);
    for (auto [entry, end] = weights.equal_range(key); entry != end; ++entry)
      if (Weight alive = entry->second.lock())
        candidates.push_back(std::move(alive));
    return candidates;
  }

  std::mutex mutex;
  std::multimap<Key, std::weak_ptr<const char>> weights;
  size_t nextSweep = 0;
};
} // namespace

Weight WeightPool::add(size_t bytes, const std::function<void(char *)> &fill) {
  static Registry registry;
  size_t rounded = (bytes / kCacheLine + 1) * kCacheLine;
  bool standsAlone = rounded > kMaxChunk / 2;
  if (!standsAlone && rounded > capacity - used) {
    size_t size =
        std::max(rounded, std::clamp(2 * capacity, kMinChunk, kMaxChunk));
    chunk = allocatePages(size);
    capacity = size;
    used = 0;
  }
  std::shared_ptr<char> place =
      standsAlone ? allocatePages(rounded)
                  : std::shared_ptr<char>(chunk, chunk.get() + used);
  fill(place.get());
  if (Weight equal = registry.find({place.get(), bytes}))
    return equal;
  registry.insert(place, bytes);
  if (!standsAlone)
    used += rounded;
  return place;
}
