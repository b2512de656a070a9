//===- QuantizedOutput.h - From sums to a layer's result ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_NATIVE_INTEGER_QUANTIZEDOUTPUT_H
#define NNOPT_RUNTIME_NATIVE_INTEGER_QUANTIZEDOUTPUT_H

#include "Core/Requantization.h"
#include "Native/Chain.h"
#include "Native/Integer/RangeOutput.h"

namespace nnopt::runtime {

/// The most columns in a block of sums, on any instruction set.
inline constexpr int64_t kMaxSumColumns = 64;

/// Scales blocks of exact sums, applies the post-ops, and writes `dst`.
class QuantizedOutput {
public:
  /// What the sums of some channels are multiplied by, and then get added.
  struct Factors {
    Range channels;
    alignas(64) float scales[kMaxSumColumns], bias[kMaxSumColumns];
  };

  QuantizedOutput(Loader &loader, const Shape &shape);

  /// Precedes the writes of a run.
  void begin(const Memory &memory) const { range.clear(memory); }

  Factors getFactors(const Memory &memory, Range channels) const;

  /// Destroys `sums`, whose rows are those pixels of the whole tensor.
  void write(const Memory &memory, RowsOf<int32_t> sums, Range rows,
             const Factors &factors) const;

private:
  void writeBytes(const Memory &memory, const ScaledSums &sums, int64_t row,
                  int64_t channel) const;

  const IntegerRoutines &routines;
  ElementType type;
  int64_t pitch;
  Operand dst, addend, srcScale;
  const float *weightScales, *bias;
  Chain chain;
  bool hasChain;
  RangeOutput range;
  /// The inverse of the scale by which the value is first quantised.
  float inverse = 1;
  Residual residual = {};
  Rounding rounding = {};
  /// For a value that the chain has worked on.
  Factors inverses = {};
};

/// Returns the only element of `operand`.
template <typename T>
T getScalar(const Operand &operand, const Memory &memory) {
  return *reinterpret_cast<const T *>(operand.get(memory).data);
}

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_NATIVE_INTEGER_QUANTIZEDOUTPUT_H
