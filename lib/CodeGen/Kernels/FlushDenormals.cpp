//===- FlushDenormals.cpp - Lets kernels take denormals for zero ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/ConstantData.h"
#include "nnopt/CodeGen/Passes.h"
#include "nnopt/Dialect/DNNL/DNNLOps.h"
#include "nnopt/Dialect/Native/NativeOps.h"

#include <cmath>

namespace mlir::nn {
#define GEN_PASS_DEF_FLUSHDENORMALSPASS
#include "nnopt/CodeGen/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::nn;

static bool isDenormal(double number) {
  return number != 0 && std::abs(number) < std::numeric_limits<float>::min();
}

/// Returns whether `op` has a denormal scalar, as in `log(x + 1e-45)`. Unlike a
/// denormal weight, such a constant is meant to be nonzero, so it must be kept.
static bool hasDenormalEpsilon(dnnl::PrimitiveOpInterface op) {
  for (auto [view, input] : llvm::zip(op.getViews(), op.getInputs())) {
    std::optional<ConstantData> data = ConstantData::match(input);
    if (data && isa<FloatType>(data->getType().getElementType()) &&
        (data->isSplat() || data->size() == 1) &&
        !view.getRole().ends_with("weights") && isDenormal(data->getFloat(0)))
      return true;
  }
  return op->getAttrDictionary()
      .walk([](FloatAttr number) {
        return isDenormal(number.getValueAsDouble()) ? WalkResult::interrupt()
                                                     : WalkResult::advance();
      })
      .wasInterrupted();
}

namespace {
struct FlushDenormals : nn::impl::FlushDenormalsPassBase<FlushDenormals> {
  void runOnOperation() override {
    getOperation()->walk([&](dnnl::PrimitiveOpInterface op) {
      if (!isa<dnnl::ConcatOp, dnnl::ReorderOp, native::DynamicQuantizeOp>(
              op) &&
          !hasDenormalEpsilon(op))
        op->setDiscardableAttr(dnnl::kFlushDenormalsAttrName,
                               UnitAttr::get(&getContext()));
    });
  }
};
} // namespace
