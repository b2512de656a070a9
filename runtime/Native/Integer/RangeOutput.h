//===- RangeOutput.h - The extremes of a result -----------------*- C++ -*-===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_NATIVE_INTEGER_RANGEOUTPUT_H
#define NNOPT_RUNTIME_NATIVE_INTEGER_RANGEOUTPUT_H

#include "Native/Integer/IntegerRoutines.h"
#include "Native/Loader.h"

#include <functional>

namespace nnopt::runtime {

/// Widens `shared`, which other threads may be widening too.
inline void mergeExtremes(Extremes &shared, const Extremes &own) {
  auto replaceWhile = [](float *bound, float value, auto isBeyond) {
    float seen = 0;
    __atomic_load(bound, &seen, __ATOMIC_RELAXED);
    while (isBeyond(value, seen) &&
           !__atomic_compare_exchange(bound, &seen, &value, /*weak=*/true,
                                      __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
  };
  replaceWhile(&shared.low, own.low, std::less<>());
  replaceWhile(&shared.high, own.high, std::greater<>());
}

/// The optional tensor `range`. A kernel finds the extremes of its result while
/// that is in cache, which saves a dynamic quantisation its first pass.
class RangeOutput {
public:
  explicit RangeOutput(Loader &loader)
      : routines(getIntegerRoutines()), range(loader.bind("range")) {
    Loader::require(!range || loader.getSize("range") == 2,
                    "a range of two floats");
  }

  explicit operator bool() const { return static_cast<bool>(range); }
  Extremes &get(const Memory &memory) const {
    return *reinterpret_cast<Extremes *>(range.get(memory).data);
  }

  /// These two do nothing if there is no such tensor.
  void clear(const Memory &memory) const {
    if (range)
      get(memory) = {};
  }
  void cover(const Memory &memory, ConstRows data, int64_t rows,
             int64_t columns) const {
    if (range)
      mergeExtremes(get(memory), routines.findExtremes(data, rows, columns));
  }

private:
  const IntegerRoutines &routines;
  Operand range;
};

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_NATIVE_INTEGER_RANGEOUTPUT_H
