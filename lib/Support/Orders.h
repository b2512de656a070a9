//===- Orders.h - How dimensions are ordered in memory --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_SUPPORT_ORDERS_H
#define NNOPT_LIB_SUPPORT_ORDERS_H

#include "Support/Limits.h"

#include <algorithm>
#include <string>

namespace nnopt {

/// The numbers of channels that a block may have.
inline constexpr int64_t kBlockSizes[] = {8, 16};

inline bool isBlockSize(int64_t size) {
  return std::count(std::begin(kBlockSizes), std::end(kBlockSizes), size) != 0;
}

/// Returns the name of a blocked format in flags and reports, such as `nChw8c`.
inline std::string getBlockedFormatName(int64_t block) {
  return "nChw" + std::to_string(block) + "c";
}

/// Returns the block of the format `name`, or 0.
inline int64_t findFormatBlock(std::string_view name) {
  for (int64_t block : kBlockSizes)
    if (name == getBlockedFormatName(block))
      return block;
  return 0;
}

/// Returns the order of `rank` dimensions whose second is cut into blocks, such
/// as `aBcd8b`.
inline std::string getBlockedOrder(size_t rank, int64_t block) {
  return std::string("aBcde").substr(0, rank) + std::to_string(block) + "b";
}

/// Returns the block of `order`, or 0. Only images, of 3 to 5 dimensions, have
/// blocks.
inline int64_t findOrderBlock(size_t rank, std::string_view order) {
  for (int64_t block : kBlockSizes)
    if (rank >= 3 && rank <= 5 && order == getBlockedOrder(rank, block))
      return block;
  return 0;
}

/// Returns whether `order` names each of `rank` dimensions once.
inline bool isPlainOrder(size_t rank, std::string_view order) {
  std::string_view letters = kDimensionLetters.substr(0, rank);
  return rank <= kMaxKernelRank &&
         std::is_permutation(order.begin(), order.end(), letters.begin(),
                             letters.end());
}

} // namespace nnopt

#endif // NNOPT_LIB_SUPPORT_ORDERS_H
