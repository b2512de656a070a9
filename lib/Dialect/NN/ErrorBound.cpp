//===- ErrorBound.cpp - Which rounding errors a result may have -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/ErrorBound.h"

#include "Dialect/NN/ConstantData.h"

using namespace mlir;
using namespace mlir::nn;

/// Returns whether some output channel has weights of one sign, and not only
/// zeros, which stay exact.
static bool hasOneSignedFilter(const ConstantData &weights) {
  int64_t size = weights.size() / weights.getType().getDimSize(0);
  for (int64_t first = 0; first < weights.size(); first += size) {
    bool hasPositive = false, hasNegative = false;
    for (int64_t i = 0; i < size && !(hasPositive && hasNegative); ++i) {
      double weight = weights.getFloat(first + i);
      hasPositive |= weight > 0;
      hasNegative |= weight < 0;
    }
    if (hasPositive != hasNegative)
      return true;
  }
  return false;
}

bool nn::needsLocalBound(Operation *op) {
  std::optional<ConstantData> weights = ConstantData::match(op->getOperand(1));
  return op->hasAttr(kLocalBoundAttrName) ||
         (weights && weights->size() > 0 && hasOneSignedFilter(*weights));
}
