//===- Heads.cpp - Where attention's operands lie -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Native/Heads.h"

#include <algorithm>

using namespace nnopt::runtime;

/// Returns the option `at`, which has an offset and then a stride for each
/// dimension of the heads, the rows and the columns of the tensor `name`.
static const int64_t *readStrides(const Loader &loader, std::string_view name,
                                  std::string_view at, const Dims &scores,
                                  int64_t rows, int64_t columns) {
  size_t rank = scores.size();
  const Dims &numbers =
      loader.description.getIntegers(at, rank + 1, 0, kMaxSize);
  __int128 room = loader.getSize(name) - numbers.front();
  bool isEmpty = false;
  for (size_t dim = 0; dim < rank; ++dim) {
    int64_t size = dim + 2 < rank   ? scores[dim]
                   : dim + 1 < rank ? rows
                                    : columns;
    isEmpty |= size == 0;
    room -= __int128{size - 1} * numbers[dim + 1];
  }
  loader.requireOfSizes(room > 0 || isEmpty,
                        "each tensor to lie within its operand");
  return numbers.data();
}

Heads::Heads(Loader &loader)
    : routines(loader.routines),
      keyDepth(loader.description.getNatural("key_depth")),
      valueDepth(loader.description.getNatural("value_depth")),
      scale(loader.description.getFloat("scale")),
      operands{loader.bind("query"), loader.bind("key"), loader.bind("value"),
               loader.bind("mask"), loader.bind("dst")} {
  const Dims &scores = loader.description.getIntegers("scores", 0);
  size_t rank = scores.size();
  Loader::require(rank >= 2, "scores of at least two dimensions");
  int64_t queries = scores[rank - 2];
  keys = scores.back();
  PerOperand<const int64_t *> at{
      readStrides(loader, "query", "query_at", scores, queries, keyDepth),
      readStrides(loader, "key", "key_at", scores, keys, keyDepth),
      readStrides(loader, "value", "value_at", scores, keys, valueDepth),
      operands.mask
          ? readStrides(loader, "mask", "mask_at", scores, queries, keys)
          : nullptr,
      readStrides(loader, "dst", "dst_at", scores, queries, valueDepth)};
  auto get = [&](size_t position) -> Strides {
    return {at.query[position], at.key[position], at.value[position],
            at.mask ? at.mask[position] : 0, at.dst[position]};
  };
  starts = get(0);
  Strides down = get(rank - 1), across = get(rank);
  byKey = {0, down.key, down.value, at.mask && keys > 1 ? across.mask : 1, 0};
  byDepth = {keyDepth > 1 ? across.query : 1, keyDepth > 1 ? across.key : 1,
             valueDepth > 1 ? across.value : 1, 0,
             valueDepth > 1 ? across.dst : 1};
  loader.requireOfSizes(byDepth.query == 1 && byKey.mask <= 1 &&
                            byDepth.dst == 1,
                        "contiguous rows in 'query', 'mask' and 'dst'");

  auto add = [&](int64_t size, const Strides &strides) {
    bool isRow = strides.key == 0 && strides.value == 0;
    int64_t &total = isRow ? rows : count;
    loader.requireOfSizes(!__builtin_mul_overflow(total, size, &total),
                          "fewer heads");
    if (size > 1)
      (isRow ? rowDimensions : headDimensions).push_back({size, strides});
  };
  add(queries, {down.query, 0, 0, down.mask, down.dst});
  for (size_t dim = rank - 2; dim-- > 0;)
    add(scores[dim], get(dim + 1));
}

/// An empty operand may have no address, and then keeps none.
static float *skip(float *data, int64_t floats) {
  return data ? data + floats : nullptr;
}

Heads::Place Heads::advance(Place place, const Dimensions &dimensions,
                            int64_t index) {
  for (const auto &[size, strides] : dimensions) {
    int64_t steps = index < size ? index : index % size;
    place = {skip(place.query, steps * strides.query),
             skip(place.key, steps * strides.key),
             skip(place.value, steps * strides.value),
             skip(place.mask, steps * strides.mask),
             skip(place.dst, steps * strides.dst)};
    if (index < size)
      break;
    index /= size;
  }
  return place;
}

Heads::Place Heads::locateHead(const Memory &memory, int64_t head) const {
  auto get = [&](const Operand &operand, int64_t start) {
    return skip(operand.get(memory).data, start);
  };
  return advance(
      {get(operands.query, starts.query), get(operands.key, starts.key),
       get(operands.value, starts.value), get(operands.mask, starts.mask),
       get(operands.dst, starts.dst)},
      headDimensions, head);
}

Heads::Block Heads::locateRows(const Place &head, Range rows,
                               int64_t firstKey) const {
  Block block;
  block.size = rows.size();
  auto [length, strides] =
      rowDimensions.empty() ? Dimension{1, {}} : rowDimensions.front();
  for (int64_t done = 0; done < block.size;) {
    Place first = advance(head, rowDimensions, rows.begin + done);
    int64_t count =
        std::min(block.size - done, length - (rows.begin + done) % length);
    for (int64_t i = 0; i < count; ++i, ++done) {
      block.queries[done] = skip(first.query, i * strides.query);
      block.results[done] = first.dst + i * strides.dst;
      block.masks[done] =
          skip(first.mask, i * strides.mask + firstKey * byKey.mask);
    }
  }
  return block;
}
