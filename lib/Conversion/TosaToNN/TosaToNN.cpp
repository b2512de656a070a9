//===- TosaToNN.cpp - Converts TOSA ops to nn -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Conversion/TosaToNN/Conversions.h"
#include "nnopt/Conversion/Passes.h"

#include "mlir/Dialect/Tensor/IR/Tensor.h"

namespace mlir::nn {
#define GEN_PASS_DEF_CONVERTTOSATONNPASS
#include "nnopt/Conversion/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::from_tosa;

/// A constant is converted with the ops that use it.
static bool isCandidate(Operation *op) {
  return isa_and_present<tosa::TosaDialect>(op->getDialect()) &&
         !op->hasTrait<OpTrait::ConstantLike>() && op->getNumRegions() == 0;
}

static Value convertByFamily(NNBuilder &b, Operation *op) {
  for (auto *family : {convertLayer, convertElementwise, convertMovement})
    if (std::optional<Value> value = family(b, op))
      return *value;
  return b.refuse("nn has no such op");
}

namespace {
struct ConvertTosaToNN : nn::impl::ConvertTosaToNNPassBase<ConvertTosaToNN> {
  using Base::Base;

  void runOnOperation() override {
    convertToNN(getOperation(), explain, isCandidate, convertByFamily);
  }
};
} // namespace
