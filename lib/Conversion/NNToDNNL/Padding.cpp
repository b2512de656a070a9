//===- Padding.cpp - Padding whose amounts a run decides ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/NNToDNNL/Padding.h"

#include "nnopt/Dialect/NN/NNOps.h"

using namespace mlir;
using namespace mlir::nn;

PaddedImage PaddedImage::get(Value input, DataFormat format,
                             const Window &window, double fill,
                             ArrayRef<int64_t> limits, SizeAnalysis &sizes) {
  PaddedImage plain{input, toSizes(window.pads)};
  auto pad = input.getDefiningOp<PadOp>();
  auto value =
      dyn_cast_if_present<FloatAttr>(pad ? pad.getValueAttr() : nullptr);
  if (!value || value.getValueAsDouble() != fill ||
      pad.getSizeOperands().empty() ||
      llvm::is_contained(pad.getInput().getType().getShape(), 0))
    return plain;

  PaddedImage folded{pad.getInput(), plain.pads};
  auto *total = folded.pads.begin();
  for (StringRef side : {"low", "high"}) {
    SizeVector amounts = sizes.get(cast<SizedOpInterface>(*pad).getList(side));
    auto rank = static_cast<int64_t>(amounts.size());
    if (amounts.front() != 0 || amounts[getChannelDim(format, rank)] != 0)
      return plain;
    for (auto [amount, limit] : llvm::zip(
             llvm::drop_begin(amounts, getFirstSpatialDim(format)), limits)) {
      *total += amount;
      if (!total++->isAtMost(limit))
        return plain;
    }
  }
  return folded;
}
