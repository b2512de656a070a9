//===- TypicalShapes.cpp - Guesses the sizes of a model's inputs ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Inference.h"
#include "Transforms/Simplify/ResolveSizes.h"

#include <set>

using namespace mlir;
using namespace mlir::nn;

/// A sequence or an image's side starts at this size. It doubles until what the
/// layers leave of it is no smaller than kTypicalSize.
static constexpr int64_t kFirstGuess = 64, kLastGuess = 1 << 14;

using SizeSet = std::set<Size, Size::Order>;

/// Returns the dynamic sizes of the images that `func`'s layers give.
static SizeSet findImageSizes(func::FuncOp func, SizeAnalysis &sizes) {
  SizeSet found;
  func.walk([&](Operation *op) {
    if (!isa<AvgPoolOp, ConvOp, FusedConvOp, MaxPoolOp>(op))
      return;
    SizeVector shape = sizes.getShape(op->getResult(0));
    for (const Size &size : llvm::drop_begin(shape))
      if (!size.isStatic() && !size.dependsOnData())
        found.insert(size);
  });
  return found;
}

void nn::chooseTypicalShapes(func::FuncOp func) {
  SmallVector<BlockArgument> open;
  for (BlockArgument argument : func.getArguments())
    if (auto type = dyn_cast<RankedTensorType>(argument.getType());
        type && !type.hasStaticShape() &&
        !func.getArgAttr(argument.getArgNumber(), kTypicalShapeAttrName))
      open.push_back(argument);
  if (open.empty())
    return;

  SizeAnalysis sizes(func);
  DenseMap<const SizeAtom *, int64_t> guesses;
  auto guess = [&](const SizeAtom &symbol) {
    bool isBatch = symbol.dim == 0 &&
                   cast<ShapedType>(symbol.value.getType()).getRank() > 1;
    int64_t size =
        guesses.try_emplace(&symbol, isBatch ? 1 : kFirstGuess).first->second;
    return static_cast<int64_t>(std::max(
        std::min(double(size), symbol.knownRange.max), symbol.knownRange.min));
  };
  for (const Size &size : findImageSizes(func, sizes)) {
    for (bool grew = true; grew && size.evaluate(guess) < kTypicalSize;) {
      grew = false;
      for (auto &[symbol, value] : guesses) {
        if (value < kLastGuess && size.contains(symbol)) {
          value *= 2;
          grew = true;
        }
      }
    }
  }

  SmallVector<DictionaryAttr> attributes;
  func.getAllArgAttrs(attributes);
  for (BlockArgument argument : open) {
    SmallVector<int64_t> shape;
    for (const Size &size : sizes.getShape(argument))
      shape.push_back(size.evaluate(guess));
    NamedAttrList list(attributes[argument.getArgNumber()]);
    list.set(kTypicalShapeAttrName,
             DenseI64ArrayAttr::get(func.getContext(), shape));
    attributes[argument.getArgNumber()] = list.getDictionary(func.getContext());
  }
  func.setAllArgAttrs(attributes);
}
