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
  if (!std::exchange(hasRank, true)) {
    sizes.assign(shape.size(), ShapedType::kDynamic);
    symbols.assign(shape.size(), "");
  }
  for (auto [symbol, own, size] : llvm::zip(symbols, sizes, shape)) {
    if (ShapedType::isDynamic(size))
      continue;
    if (!symbol.empty())
      bindings.emplace_back(std::exchange(symbol, ""), size);
    own = size;
  }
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
