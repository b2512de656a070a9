//===- Reshapes.cpp - Reshapes to sizes that may be dynamic ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Simplify/Reshapes.h"

#include "Dialect/NN/Builders.h"
#include "Dialect/NN/Inference.h"

using namespace mlir;
using namespace mlir::nn;

Value nn::createReshape(RewriterBase &rewriter, SizeAnalysis &sizes,
                        Location loc, Value value, ArrayRef<Size> shape) {
  // Only a static 1 broadcasts, so the type must be as static as `shape`.
  SmallVector<int64_t> dims = getStaticShape(shape);
  while (getTensorType(value).getShape() != ArrayRef(dims) ||
         !llvm::equal(sizes.getShape(value), shape)) {
    auto reshape = value.getDefiningOp<ReshapeOp>();
    // Static counts that disagree fail at run time, but must still verify.
    if (!reshape ||
        (reshape.getInput().getType().hasStaticShape() &&
         sizes.getNumElements(reshape.getInput()) != Size::product(shape))) {
      MixedSizes mixed = sizes.split(rewriter, loc, shape);
      return createOrEvaluate<ReshapeOp>(rewriter, loc, value, mixed.values,
                                         mixed.entries);
    }
    value = reshape.getInput();
  }
  return value;
}
