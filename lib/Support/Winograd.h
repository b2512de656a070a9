//===- Winograd.h - How the cost model and the kernel count tiles ---------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_SUPPORT_WINOGRAD_H
#define NNOPT_LIB_SUPPORT_WINOGRAD_H

#include <algorithm>
#include <cstdint>

namespace nnopt {

/// Returns how many tiles of `outputs` pixels cover `size`. A tile's pixels lie
/// `dilation` apart, so that many tiles interleave.
constexpr int64_t countWinogradTiles(int64_t size, int64_t outputs,
                                     int64_t dilation) {
  int64_t span = outputs * dilation;
  return size / span * dilation + std::min(size % span, dilation);
}

inline constexpr int64_t kFewWinogradTiles = 12;

/// Returns whether the kernel for 4x4 tiles of a 3x3 filter samples the filter
/// as it goes. For so few tiles that costs less than to fetch the samples.
constexpr bool areFewWinogradTiles(double tiles, int64_t lanes) {
  return tiles <= kFewWinogradTiles && lanes == 16;
}

/// Strassen's algorithm fills up the channels to a multiple of this.
inline constexpr int64_t kStrassenStep = 32;

} // namespace nnopt

#endif // NNOPT_LIB_SUPPORT_WINOGRAD_H
