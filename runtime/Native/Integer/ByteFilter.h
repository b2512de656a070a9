//===- ByteFilter.h - The weights of a quantised layer --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_NATIVE_INTEGER_BYTEFILTER_H
#define NNOPT_RUNTIME_NATIVE_INTEGER_BYTEFILTER_H

#include "Native/Filter.h"
#include "Native/Integer/IntegerRoutines.h"

namespace nnopt::runtime {

/// Weights that are bytes, with a zero point for each output.
struct ByteFilter : Filter {
  explicit ByteFilter(Loader &loader);

  int64_t getChannels() const { return groups * outputs; }

  /// These two work only while the model loads.
  int32_t getZeroPoint(int64_t output) const {
    return zeroPoints ? zeroPoints[output] : 0;
  }
  int32_t get(int64_t output, int64_t input, int64_t tap) const {
    return given[locate(output, input, tap)];
  }

  const int8_t *given;
  /// Null if all are 0.
  const int8_t *zeroPoints = nullptr;
};

/// Weights in the order in which one of the routines multiplies by them.
class PackedBytes {
public:
  enum class Kind { Bytes, Pairs, Lanes };

  /// Some neighbouring outputs of one group.
  struct Panel {
    const int32_t *data;
    Range outputs;
    /// The first channel of the input that it reads.
    int64_t input;
  };

  /// If `joinsColumns`, the inputs of one row of the window lie side by side,
  /// and are read as one piece.
  PackedBytes(Loader &loader, const ByteFilter &filter, bool joinsColumns);

  int64_t getPanels() const { return groups * panelsPerGroup; }
  Panel getPanel(int64_t panel) const;

  /// Returns the bytes that an element of the input takes for this kind.
  int64_t getInputBytes() const { return kind == Kind::Pairs ? 2 : 1; }

  Kind kind;
  void (*multiply)(const IntegerProduct &);
  /// The pieces in which a window is read, and the elements and words of each.
  int64_t pieces, depth, words;
  /// For each output, the sum of its weights, less their zero point. It is null
  /// if the input comes without its own zero point.
  const int32_t *sums = nullptr;
  /// The negated zero points, if the panels still have them.
  const int32_t *offsets = nullptr;

private:
  void choose(Loader &loader, const ByteFilter &filter);
  void fillPanel(const ByteFilter &filter, int64_t panel, int32_t *to) const;
  int64_t locate(int64_t panel) const;

  int64_t lanes, panelColumns;
  /// A depthwise filter counts as one group.
  int64_t groups, outputs, inputs, panelsPerGroup;
  const int32_t *data = nullptr;
};

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_NATIVE_INTEGER_BYTEFILTER_H
