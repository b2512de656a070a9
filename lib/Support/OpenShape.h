//===- OpenShape.h - The rules for symbolic dimensions --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_SUPPORT_OPENSHAPE_H
#define NNOPT_LIB_SUPPORT_OPENSHAPE_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/SmallVector.h"

#include <string>

namespace mlir::nnopt {

/// The shape of a model's input, in which a size may be dynamic. Exporters
/// reuse a symbol for unrelated axes, so the size of a dimension that has a
/// symbol is only a suggestion.
struct OpenShape {
  /// A symbol, and a size that it has been given.
  using Binding = std::pair<std::string, int64_t>;

  /// Returns the sizes, with those that may still change as dynamic.
  SmallVector<int64_t> getRequiredSizes() const;
  bool accepts(ArrayRef<int64_t> shape) const;

  /// Takes the static sizes of `shape`, which it accepts, and returns what to
  /// suggest to the other inputs.
  SmallVector<Binding> fix(ArrayRef<int64_t> shape);
  /// Gives each size to the dimensions with its symbol. One that has been given
  /// another size is open again, since its symbol cannot say which is meant.
  void suggest(ArrayRef<Binding> bindings);

  SmallVector<int64_t> sizes;
  /// For each dimension, its symbol or an empty string.
  SmallVector<std::string> symbols;
  bool hasRank = true;
};

} // namespace mlir::nnopt

#endif // NNOPT_LIB_SUPPORT_OPENSHAPE_H
