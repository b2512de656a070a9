//===- OpenAttentionTest.cpp - Attention at sizes that runs give ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OpenKernel.h"

#include <cmath>

using namespace nnopt::test;

namespace {
/// A view of a flat buffer, by batch, key head, member of the group, row and
/// column.
struct Strided {
  Strided(const Index &dims, Index strides, unsigned seed)
      : at(std::move(strides)), flat({getEnd(dims, at)}, "a", seed) {
    at.insert(at.begin(), kOffset);
  }

  static int64_t getEnd(const Index &dims, const Index &strides) {
    int64_t end = kOffset + 1;
    for (size_t i = 0; i < dims.size(); ++i)
      end = dims[i] == 0 || end == 0 ? 0 : end + (dims[i] - 1) * strides[i];
    return end;
  }
  float &get(const Index &head, int64_t row, int64_t column) {
    return flat.data[at[0] + head[0] * at[1] + head[1] * at[2] +
                     head[2] * at[3] + row * at[4] + column * at[5]];
  }

  static constexpr int64_t kOffset = 3;
  Index at;
  Tensor flat;
};

struct AttentionCase {
  int64_t batch, heads, group, queries, keys, keyDepth, valueDepth;
  /// That of the mask from key to key.
  int64_t maskStride = 1;
  bool sharesKeys = true, transposesKeys = false;
};
} // namespace

static void checkAttention(OpenKernel &kernel, const AttentionCase &sizes) {
  auto [batch, heads, group, queries, keys, keyDepth, valueDepth, maskStride,
        sharesKeys, transposesKeys] = sizes;
  Index scores = {batch, heads, group, queries, keys};
  SCOPED_TRACE(testing::PrintToString(scores));
  // Queries and results have the heads side by side in each token.
  auto getTokens = [&](int64_t depth, unsigned seed) {
    int64_t token = sizes.heads * sizes.group * depth;
    return Strided(
        {sizes.batch, sizes.heads, sizes.group, sizes.queries, depth},
        {sizes.queries * token, sizes.group * depth, depth, token, 1}, seed);
  };
  // Keys and values lie in a cache with room to spare.
  auto getCache = [&](int64_t depth, unsigned seed) {
    int64_t capacity = sizes.keys + 5, size = capacity * depth;
    int64_t head = sizes.sharesKeys ? size : size * sizes.group;
    return Strided({sizes.batch, sizes.heads, sizes.group, sizes.keys, depth},
                   {sizes.heads * head, head, sizes.sharesKeys ? 0 : size,
                    sizes.transposesKeys ? 1 : depth,
                    sizes.transposesKeys ? capacity : 1},
                   seed);
  };
  Strided query = getTokens(keyDepth, 1), dst = getTokens(valueDepth, 2),
          key = getCache(keyDepth, 3), value = getCache(valueDepth, 4),
          mask(scores,
               {group * queries * keys, 0, queries * keys, keys, maskStride},
               5);
  for (size_t i = 0; maskStride == 1 && keys > 2 && i < mask.flat.data.size();
       i += 3)
    mask.flat.data[i] = -INFINITY;

  Strided expected = dst;
  forEachIndex({batch, heads, group, queries}, [&](const Index &at) {
    std::vector<double> sums(sizes.valueDepth);
    double total = 0;
    for (int64_t k = 0; k < sizes.keys; ++k) {
      double score = 0;
      for (int64_t d = 0; d < sizes.keyDepth; ++d)
        score += query.get(at, at[3], d) * key.get(at, k, d);
      double weight = std::exp(score * 0.5 + mask.get(at, at[3], k));
      total += weight;
      for (int64_t d = 0; d < sizes.valueDepth; ++d)
        sums[d] += weight * value.get(at, k, d);
    }
    for (int64_t d = 0; d < sizes.valueDepth; ++d)
      expected.get(at, at[3], d) =
          sizes.keys ? static_cast<float>(sums[d] / total) : 0;
  });
  kernel.run({{"query", query.flat},
              {"key", key.flat},
              {"value", value.flat},
              {"mask", mask.flat},
              {"dst", dst.flat}},
             {{"scores", scores},
              {"key_depth", {keyDepth}},
              {"value_depth", {valueDepth}},
              {"query_at", query.at},
              {"key_at", key.at},
              {"value_at", value.at},
              {"mask_at", mask.at},
              {"dst_at", dst.at}});
  expectClose(dst.flat, expected.flat);
}

TEST(OpenAttention, Decoding) {
  OpenKernel kernel("native_attention", "scale=0.5");
  for (int64_t keys : {9, 0, 1, 2, 15, 16, 17, 70, 333}) {
    checkAttention(kernel, {1, 3, 3, 1, keys, 64, 64});
    checkAttention(kernel, {1, 1, 1, 1, keys, 32, 80});
    checkAttention(kernel, {2, 2, 1, 2, keys, 20, 7});
    checkAttention(kernel, {1, 1, 7, 1, keys, 5, 100});
  }
}

TEST(OpenAttention, Prompts) {
  OpenKernel kernel("native_attention", "scale=0.5");
  for (int64_t length : {20, 0, 1, 3, 5, 13, 49, 81}) {
    checkAttention(kernel, {1, 3, 2, length, length, 32, 32});
    checkAttention(kernel, {2, 1, 1, length, length + 30, 19, 70});
  }
}

TEST(OpenAttention, AnyStrides) {
  OpenKernel kernel("native_attention", "scale=0.5");
  for (int64_t queries : {1, 2, 21}) {
    checkAttention(kernel, {1, 2, 2, queries, 37, 16, 24, /*maskStride=*/0});
    checkAttention(kernel, {1, 1, 1, queries, 600, 16, 24, /*maskStride=*/0});
    checkAttention(kernel, {2, 1, 3, queries, 37, 16, 24, 1, false});
    checkAttention(kernel, {1, 2, 2, queries, 37, 16, 24, 1, true, true});
    checkAttention(kernel, {1, 2, 2, queries, 5, /*keyDepth=*/0, 8});
    checkAttention(kernel, {1, 2, 2, queries, 5, 1, 1});
    checkAttention(kernel, {/*batch=*/0, 2, 2, queries, 5, 8, 8});
  }
}
