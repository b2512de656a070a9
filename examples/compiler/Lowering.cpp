//===- Lowering.cpp - From camera to linalg -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Camera.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/PatternMatch.h"

using namespace mlir;

static void lowerMirror(camera::MirrorOp op, RewriterBase &rewriter) {
  Location loc = op.getLoc();
  Value input = op.getInput();
  int64_t rank = op.getType().getRank();
  int64_t widthDim = nn::getFirstSpatialDim(op.getDataFormat()) + 1;

  rewriter.setInsertionPoint(op);
  Value width = rewriter.createOrFold<tensor::DimOp>(loc, input, widthDim);
  Value one =
      arith::ConstantOp::create(rewriter, loc, rewriter.getIndexAttr(1));
  Value last = arith::SubIOp::create(rewriter, loc, width, one);
  Value empty = tensor::EmptyOp::create(
      rewriter, loc, tensor::getMixedSizes(rewriter, loc, input),
      op.getType().getElementType());
  rewriter.replaceOpWithNewOp<linalg::GenericOp>(
      op, empty.getType(), ValueRange(), empty,
      rewriter.getMultiDimIdentityMap(rank),
      SmallVector<utils::IteratorType>(rank, utils::IteratorType::parallel),
      [&](OpBuilder &body, Location, ValueRange) {
        SmallVector<Value> indices;
        for (int64_t dim : llvm::seq(rank))
          indices.push_back(linalg::IndexOp::create(body, loc, dim));
        indices[widthDim] =
            arith::SubIOp::create(body, loc, last, indices[widthDim]);
        Value pixel = tensor::ExtractOp::create(body, loc, input, indices);
        linalg::YieldOp::create(body, loc, pixel);
      });
}

void camera::lowerToLinalg(ModuleOp module) {
  module.getContext()
      ->loadDialect<arith::ArithDialect, linalg::LinalgDialect,
                    tensor::TensorDialect>();
  IRRewriter rewriter(module.getContext());
  module.walk([&](MirrorOp op) { lowerMirror(op, rewriter); });
}
