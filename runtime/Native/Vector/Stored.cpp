//===- Stored.cpp - Conversions between kinds of storage ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Native/Vector/Stored.h"

namespace nnopt::runtime::NNOPT_ISA {

bool fits(Storage storage, const float *data, int64_t size) {
  constexpr int64_t kBlock = 1024;
  bool isExact = false;
  ifNarrow(storage, [&](auto kind) {
    isExact = true;
    for (int64_t first = 0; isExact && first < size; first += kBlock) {
      Bits<Vector> lost = {};
      forEachVector(size - first < kBlock ? size - first : kBlock,
                    [&](int64_t c, auto access) NNOPT_INLINE {
                      Vector x = access.load(data + first + c);
                      uint16_t kept[kLanes];
                      kind.store(kept, x);
                      lost |= Bits<Vector>(x) ^ Bits<Vector>(kind.load(kept));
                    });
      unroll<kLanes>([&](int64_t i) NNOPT_INLINE { isExact &= lost[i] == 0; });
    }
  });
  return isExact;
}

void narrow(Storage storage, const float *src, void *dst, int64_t size) {
  ifNarrow(storage, [=](auto kind) {
    for (int64_t i = 0; i < size; i += kLanes)
      kind.store(static_cast<uint16_t *>(dst) + i, Whole().load(src + i));
  });
}

void widen(Storage storage, const void *src, float *dst, int64_t size) {
  ifNarrow(storage, [=](auto kind) {
    for (int64_t i = 0; i < size; i += kLanes)
      Whole().store(dst + i, kind.load(static_cast<const uint16_t *>(src) + i));
  });
}

} // namespace nnopt::runtime::NNOPT_ISA
