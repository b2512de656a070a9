//===- PinFormats.cpp - Gives layers the format of ONNX -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Export/PinFormats.h"

#include "Dialect/NN/Inference.h"
#include "Transforms/Layout/LayoutGraph.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::nn;

static void switchToChannelsFirst(LayoutSensitiveOpInterface op) {
  OpBuilder builder(op);
  int64_t rank = getTensorType(op->getOperand(0)).getRank();
  SmallVector<int64_t> there = getSwitchPermutation(DataFormat::NHWC, rank);
  for (unsigned number : op.getLayoutDependentOperands())
    op->setOperand(number, TransposeOp::create(builder, op.getLoc(),
                                               op->getOperand(number), there));
  op.setDataFormat(DataFormat::NCHW);
  builder.setInsertionPointAfter(op);
  for (unsigned number : op.getLayoutDependentResults()) {
    Value result = op->getResult(number);
    RankedTensorType type = getTensorType(result);
    result.setType(type.clone(applyPermutation(type.getShape(), there)));
    auto back = TransposeOp::create(builder, op.getLoc(), result,
                                    invertPermutationVector(there));
    result.replaceAllUsesExcept(back, back);
  }
}

namespace {
struct PinChannelsFirst : PassWrapper<PinChannelsFirst, OperationPass<>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(PinChannelsFirst)

  StringRef getArgument() const override { return "nn-pin-channels-first"; }
  StringRef getDescription() const override {
    return "Puts the layers that ONNX has only in NCHW in that format for good";
  }

  void runOnOperation() override {
    getOperation()->walk([](LayoutSensitiveOpInterface op) {
      // In any format, these are as cheap as elementwise ops.
      if (isa<BatchNormOp, BiasAddOp>(*op))
        return;
      if (op.getDataFormat() == DataFormat::NHWC)
        switchToChannelsFirst(op);
      op->setAttr(kAssignedAttrName, UnitAttr::get(op.getContext()));
    });
  }
};
} // namespace

std::unique_ptr<Pass> nn::createPinChannelsFirstPass() {
  return std::make_unique<PinChannelsFirst>();
}
