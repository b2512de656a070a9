//===- Attention.cpp - Scaled dot-product attention -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A task packs one head's keys and values, and takes its queries a block at a
// time, so that the scores never leave the cache.
//
//===----------------------------------------------------------------------===//

#include "Native/Factories.h"
#include "Native/Loader.h"
#include "Native/PackedMatrix.h"

#include <utility>

using namespace nnopt::runtime;

static constexpr int64_t kBlockQueries = 48;

namespace {
/// Matrices that lie anywhere in a buffer, one for each head.
class Matrices {
public:
  Matrices() = default;
  Matrices(Loader &loader, const std::string &name, Dims heads, int64_t rows,
           int64_t columns);

  Rows get(const Memory &memory, int64_t head) const {
    return {operand ? operand.get(memory).data + offsets[head] : nullptr,
            pitch};
  }

  int64_t columnStride = 1;

private:
  Operand operand;
  std::vector<int64_t> offsets;
  int64_t pitch = 0;
};

class Attention : public NativeKernel {
public:
  Attention(Loader &loader, Dims heads, int64_t queries, int64_t keys);
  void run(const Memory &memory) const override {
    runTasks(headCount * queryParts.parts, [&](int64_t task) {
      attend(memory, task / queryParts.parts,
             queryParts[task % queryParts.parts]);
    });
  }

private:
  void attend(const Memory &memory, int64_t head, Range queries) const;

  const Routines &routines;
  int64_t headCount = 1, keyCount, keyDepth, valueDepth;
  float scale;
  Matrices query, key, value, mask, dst;
  PackedLayout keyLayout, valueLayout;
  Scratch packedKeys, packedValues, scores;
  Partition queryParts;
};
} // namespace

Matrices::Matrices(Loader &loader, const std::string &name, Dims heads,
                   int64_t rows, int64_t columns)
    : operand(loader.bind(name)) {
  Dims sizes = heads;
  sizes.insert(sizes.end(), {rows, columns});
  Dims strides = loader.description.getIntegers(name + "_at", sizes.size() + 1,
                                                0, kMaxSize);
  offsets = {strides.front()};
  strides.erase(strides.begin());
  __int128 room = loader.getSize(name) - offsets.front();
  for (size_t dim = 0; dim < sizes.size() && room > 0; ++dim)
    room -= __int128{sizes[dim] - 1} * strides[dim];
  loader.requireOfSizes(room > 0 || std::count(sizes.begin(), sizes.end(), 0),
                        "each tensor to lie within its operand");

  for (size_t dim = 0; dim < heads.size(); ++dim) {
    std::vector<int64_t> outer = std::exchange(offsets, {});
    for (int64_t offset : outer)
      for (int64_t index = 0; index < heads[dim]; ++index)
        offsets.push_back(offset + index * strides[dim]);
  }
  pitch = strides[heads.size()];
  columnStride = columns > 1 ? strides.back() : 1;
}

Attention::Attention(Loader &loader, Dims heads, int64_t queries, int64_t keys)
    : routines(loader.routines), keyCount(keys),
      keyDepth(loader.description.getIntegers("key_depth", 1, 0).front()),
      valueDepth(loader.description.getIntegers("value_depth", 1, 0).front()),
      scale(loader.description.getFloat("scale")),
      query(loader, "query", heads, queries, keyDepth),
      key(loader, "key", heads, keys, keyDepth),
      value(loader, "value", heads, keys, valueDepth),
      dst(loader, "dst", heads, queries, valueDepth),
      keyLayout(routines, keyDepth, keys),
      valueLayout(routines, keys, valueDepth),
      packedKeys(loader.reservePerThread(keyLayout.getSize())),
      packedValues(loader.reservePerThread(valueLayout.getSize())),
      scores(loader.reservePerThread((kBlockQueries + 1) *
                                     roundUp(keys, routines.lanes))) {
  if (loader.description.hasTensor("mask"))
    mask = Matrices(loader, "mask", heads, queries, keys);
  loader.requireOfSizes(query.columnStride == 1 && mask.columnStride <= 1 &&
                            dst.columnStride == 1,
                        "contiguous rows in 'query', 'mask' and 'dst'");
  for (int64_t count : heads)
    headCount *= count;
  // If there are too few heads to keep all threads busy, each head's queries
  // are divided among the threads. Each of those then packs the keys and
  // values.
  int64_t parts =
      headCount % loader.threads == 0 || headCount >= 4 * loader.threads
          ? 1
          : loader.threads;
  queryParts = Partition::get(
      queries, std::max(kBlockQueries, divideUp(queries, parts)));
}

void Attention::attend(const Memory &memory, int64_t head,
                       Range queries) const {
  if (keyCount == 0 || valueDepth == 0) {
    for (int64_t row = queries.begin; row < queries.end; ++row)
      std::fill_n(dst.get(memory, head)[row], valueDepth, 0.0F);
    return;
  }
  float *keys = packedKeys.get(memory), *values = packedValues.get(memory);
  ConstRows keyRows = key.get(memory, head),
            valueRows = value.get(memory, head);
  for (int64_t panel = 0; panel < keyLayout.getPanels(); ++panel)
    keyLayout.pack(keys, panel, [&](int64_t row, int64_t column) {
      return keyRows[column][row * key.columnStride];
    });
  for (int64_t panel = 0; panel < valueLayout.getPanels(); ++panel)
    valueLayout.pack(values, panel, [&](int64_t row, int64_t column) {
      return valueRows[row][column * value.columnStride];
    });

  Rows weights{scores.get(memory), roundUp(keyCount, routines.lanes)};
  Partition blocks = Partition::get(queries.size(), kBlockQueries);
  for (int64_t block = 0; block < blocks.parts; ++block) {
    int64_t first = queries.begin + blocks[block].begin;
    int64_t count = blocks[block].size();
    keyLayout.multiply(
        {query.get(memory, head).from(first), weights, count, keyDepth}, keys,
        {0, keyLayout.getUnits()}, values);
    for (int64_t row = 0; row < count; ++row) {
      const float *addend = mask.get(memory, head).from(first + row).data;
      if (mask.columnStride == 0) {
        std::fill_n(weights[kBlockQueries], keyCount, *addend);
        addend = weights[kBlockQueries];
      }
      routines.softmax(weights[row], scale, addend, keyCount);
    }
    valueLayout.multiply(
        {weights, dst.get(memory, head).from(first), count, keyCount}, values,
        {0, valueLayout.getUnits()}, keys);
  }
}

std::unique_ptr<Kernel> nnopt::runtime::buildNativeAttention(Loader &loader) {
  Dims shape = loader.description.getIntegers("scores", 0);
  Loader::require(shape.size() >= 2, "scores of at least two dimensions");
  Dims heads(shape.begin(), shape.end() - 2);
  return loader.finish(
      std::make_unique<Attention>(loader, heads, shape.end()[-2], shape.back()),
      "attention");
}
