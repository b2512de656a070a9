//===- Limits.h - Limits that the compiler and the runtime share ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_SUPPORT_LIMITS_H
#define NNOPT_LIB_SUPPORT_LIMITS_H

#include <cstddef>
#include <cstdint>
#include <string_view>

namespace nnopt {

/// The most post-ops that a oneDNN primitive takes.
inline constexpr size_t kMaxPostOps = 32;

/// The letters by which an order such as `acdb` names dimensions.
inline constexpr std::string_view kDimensionLetters = "abcdefghijkl";
/// The most dimensions that a kernel's operand has, which is oneDNN's limit.
inline constexpr size_t kMaxKernelRank = kDimensionLetters.size();

/// The most points that a Winograd transform has in one dimension.
inline constexpr int64_t kMaxWinogradPoints = 10;

/// A kernel reads this many quantised weights at once.
inline constexpr int64_t kWeightBlockStep = 8;
/// Returns whether it can scale a row of `depth` of them by such blocks.
constexpr bool isWeightBlock(int64_t block, int64_t depth) {
  return block >= depth || (block > 0 && block % kWeightBlockStep == 0);
}

/// Waking the threads costs about as much as this many scalar ops of a loop.
inline constexpr int64_t kMinParallelWork = 1 << 17;

} // namespace nnopt

#endif // NNOPT_LIB_SUPPORT_LIMITS_H
