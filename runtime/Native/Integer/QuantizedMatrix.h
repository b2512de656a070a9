//===- QuantizedMatrix.h - Weights of a few bits, in panels ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_NATIVE_INTEGER_QUANTIZEDMATRIX_H
#define NNOPT_RUNTIME_NATIVE_INTEGER_QUANTIZEDMATRIX_H

#include "Native/Integer/QuantizedPanel.h"
#include "Native/Loader.h"

namespace nnopt::runtime {

/// The tensors `weights`, `scales` and `zero_points` of a description, packed.
class QuantizedMatrix {
public:
  QuantizedMatrix(Loader &loader, int64_t depth, int64_t columns);

  int64_t getPanels() const { return divideUp(columns, width); }
  int64_t getPanelWidth() const { return width; }
  QuantizedPanel getPanel(int64_t index) const;

private:
  int64_t getPanelWords() const {
    return first.blocks * first.block * first.bits / 32 * width;
  }
  void checkMatrix(const Loader &loader, std::string_view name,
                   ElementType type, int64_t length) const;
  const uint32_t *packWeights(Loader &loader, int bits) const;
  template <typename T>
  const void *packParameters(Loader &loader, std::string_view name) const;

  int64_t depth, columns, width;
  QuantizedPanel first;
};

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_NATIVE_INTEGER_QUANTIZEDMATRIX_H
