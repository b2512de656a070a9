//===- ErrorBound.cpp - Which rounding errors a result may have -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/ErrorBound.h"

#include "Dialect/NN/ConstantData.h"
#include "nnopt/Dialect/NN/NNOps.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nn;

/// Returns whether some output channel has weights of one sign, and not only
/// zeros, which stay exact.
static bool hasOneSignedFilter(const ConstantData &weights, int64_t outputs,
                               bool hasOutputsLast) {
  int64_t size = weights.size() / outputs;
  for (int64_t output = 0; output < outputs; ++output) {
    bool hasPositive = false, hasNegative = false;
    for (int64_t i = 0; i < size && !(hasPositive && hasNegative); ++i) {
      double weight = weights.getFloat(hasOutputsLast ? i * outputs + output
                                                      : output * size + i);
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
  if (op->hasAttr(kLocalBoundAttrName))
    return true;
  if (!weights || weights->size() == 0)
    return false;
  ArrayRef<int64_t> shape = weights->getType().getShape();
  return TypeSwitch<Operation *, bool>(op)
      .Case<MatmulOp, FusedMatmulOp>([&](auto matmul) {
        return hasOneSignedFilter(
            *weights, shape.end()[matmul.getTransposeRhs() ? -2 : -1],
            !matmul.getTransposeRhs());
      })
      .Default([&](auto) {
        return hasOneSignedFilter(*weights, shape.front(),
                                  /*hasOutputsLast=*/false);
      });
}
