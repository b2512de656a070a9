//===- Precision.cpp - Which products may run in bf16 ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/Precision.h"

#include "Target/CPU/NativeKernels.h"
#include "Target/CPU/Workload.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::nn;

FailureOr<bool> nn::allowsBFloat16(StringRef precision, bool isStrict,
                                   Location loc) {
  if (precision != "f32" && precision != "bf16")
    return emitError(loc) << "unknown precision '" << precision
                          << "'; expected f32 or bf16";
  if (precision == "bf16" && isStrict)
    return emitError(loc) << "bf16 and strict math exclude each other";
  return precision == "bf16";
}

bool nn::gainsFromBFloat16(Operation *op, SizeAnalysis &sizes) {
  // Smaller layers wait for memory, and rounding their input would add a pass.
  constexpr int64_t kMinChannels = 32, kMinDepth = 64;
  if (!isa<ConvOp, FusedConvOp, MatmulOp, FusedMatmulOp>(op) ||
      !hasPlainF32Types(op) || !matchPattern(op->getOperand(1), m_Constant()))
    return false;
  std::optional<Product> product = Product::get(op, &sizes);
  if (!product)
    return false;
  // Large Winograd tiles save more than instructions of twice the rate do.
  constexpr int64_t kLargeTile = 8;
  if (!product->isPointwise() &&
      computeProduct(getTile(op).value_or(kDirect)) >= kLargeTile)
    return false;
  return std::min(product->groupInputs, product->groupOutputs) >=
             kMinChannels &&
         product->groupInputs * computeProduct(product->window.kernel) >=
             kMinDepth;
}
