//===- Tensors.h - The inputs and outputs of a run ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_CORE_PROGRAM_TENSORS_H
#define NNOPT_RUNTIME_CORE_PROGRAM_TENSORS_H

#include "Core/Program/Manifest.h"
#include "nnopt/Runtime/Runtime.h"

namespace nnopt::runtime {

inline constexpr double kMaxTensorElements = int64_t(1) << 40;

/// A size of 0 counts as 1, since even an empty tensor has strides.
double countElements(const NNOptRtTensor &tensor);

/// Throws unless `tensor` has a shape that `spec` allows, and data.
void checkInput(const Manifest::Tensor &spec, const NNOptRtTensor &tensor);

/// Says which shapes the open inputs have, for the end of a message. The result
/// is empty if there are none.
std::string describeOpenInputs(const std::vector<Manifest::Tensor> &specs,
                               const NNOptRtTensor *inputs);

/// A tensor as an extension sees it: a row for each index before the axis, and
/// in each row an entry for each index of the axis.
struct Rows {
  Rows(const NNOptRtTensor &tensor, size_t axis, size_t elementBytes);

  size_t getBytes() const { return count * capacity * entryBytes; }

  /// Copies the entries to the start of the rows of `to`, which are as many.
  void copyTo(const Rows &to, NNOptRtContext *context) const;

  char *data;
  size_t count = 1, entries, capacity, entryBytes;
};

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_CORE_PROGRAM_TENSORS_H
