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

} // namespace nnopt

#endif // NNOPT_LIB_SUPPORT_WINOGRAD_H
