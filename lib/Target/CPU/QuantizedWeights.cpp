//===- QuantizedWeights.cpp - Matrices that stay integers -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/QuantizedWeights.h"

#include "Dialect/NN/ConstantData.h"
#include "Dialect/NN/Inference.h"
#include "Support/Limits.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace mlir::nn;

std::optional<bool> nn::transposesRhs(Operation *op) {
  if (auto matmul = dyn_cast<MatmulOp>(op))
    return matmul.getTransposeRhs();
  if (auto fused = dyn_cast<FusedMatmulOp>(op))
    return fused.getTransposeRhs();
  return std::nullopt;
}

std::optional<QuantizedWeights> QuantizedWeights::match(Operation *op) {
  if (transposesRhs(op) != true)
    return std::nullopt;
  auto scaling = op->getOperand(1).getDefiningOp<DequantizeOp>();
  if (!scaling || scaling.getAxis() != 1U || !scaling.getBlock())
    return std::nullopt;
  RankedTensorType type = scaling.getType();
  Value bytes = scaling.getInput(), zeroPoint = scaling.getZeroPoint();
  auto unpack = bytes.getDefiningOp<UnpackOp>();
  if (unpack)
    bytes = unpack.getInput();
  if (type.getRank() != 2 || !type.hasStaticShape() ||
      type.getNumElements() == 0 || !type.getElementType().isF32() ||
      !getElementTypeOrSelf(bytes).isUnsignedInteger(8) ||
      scaling.getScale().getType().getRank() != 2 ||
      !::nnopt::isWeightBlock(scaling.getBlockAttr().getInt(),
                              type.getDimSize(1)) ||
      !ConstantData::match(bytes) || !ConstantData::match(scaling.getScale()) ||
      (zeroPoint && !ConstantData::match(zeroPoint)))
    return std::nullopt;
  return QuantizedWeights{scaling, bytes,
                          unpack ? unpack.getBitsAttr().getInt() : 8};
}
