//===- OpenShape.cpp - The rules for symbolic dimensions ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Support/OpenShape.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using mlir::nnopt::OpenShape;

SmallVector<int64_t> OpenShape::getRequiredSizes() const {
  SmallVector<int64_t> required(sizes);
  for (auto [symbol, size] : llvm::zip(symbols, required))
    if (!symbol.empty())
      size = ShapedType::kDynamic;
  return required;
}

bool OpenShape::accepts(ArrayRef<int64_t> shape) const {
  return !hasRank ||
         succeeded(verifyCompatibleShape(getRequiredSizes(), shape));
}

SmallVector<OpenShape::Binding> OpenShape::fix(ArrayRef<int64_t> shape) {
  SmallVector<Binding> bindings;
  for (auto [symbol, size] : llvm::zip(symbols, shape))
    if (!symbol.empty())
      bindings.emplace_back(symbol, size);
  sizes.assign(shape.begin(), shape.end());
  symbols.assign(shape.size(), "");
  hasRank = true;
  return bindings;
}

void OpenShape::suggest(ArrayRef<Binding> bindings) {
  for (const auto &[symbol, suggested] : bindings) {
    for (auto [own, size] : llvm::zip(symbols, sizes)) {
      if (own != symbol)
        continue;
      bool agrees = succeeded(verifyCompatibleDims({size, suggested}));
      size = agrees ? suggested : ShapedType::kDynamic;
      if (!agrees)
        own.clear();
    }
  }
}
