//===- Rates.cpp - What each kind of work costs ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/Rates.h"

#include "Dialect/NN/Inference.h"

#include <numeric>

using namespace mlir;
using namespace mlir::nn;

namespace {
struct Rates {
  Isa isa;
  StringRef row;
  /// The cost of a unit of each Work.
  std::array<double, kNumWorks> costs;
};
} // namespace

static constexpr Rates kRates[] = {
#include "Target/CPU/Rates.inc"
};

int64_t nn::getVectorWidth(Isa isa) {
  return isa == Isa::AVX512 ? 16 : isa == Isa::AVX2 ? 8 : 4;
}

double nn::estimateCost(const Workload &load, Isa isa) {
  // Work is counted in vectors, so narrower ones can borrow AVX2's rates.
  isa = std::max(isa, Isa::AVX2);
  const Rates *rates = llvm::find_if(kRates, [&](const Rates &candidate) {
    return candidate.isa == isa && candidate.row == load.row;
  });
  assert(rates != std::end(kRates) && "bench/fit_costs.py fits every row");
  return std::inner_product(load.amounts.begin(), load.amounts.end(),
                            rates->costs.begin(), 0.0);
}

int64_t nn::estimateLoopCost(Operation *op) {
  double cost = 0;
  for (Value result : op->getResults())
    cost += estimateBytes(getTensorType(result));
  // A gather or a slice reads no more than it writes.
  if (!isa<GatherOp, GatherElementsOp, GatherNDOp, SliceOp>(op))
    for (Type type : op->getOperandTypes())
      if (auto tensor = dyn_cast<RankedTensorType>(type))
        cost += estimateBytes(tensor);
  cost /= 2;
  if (std::optional<Product> product = Product::get(op))
    cost +=
        product->getWorkload({DataFormat::NCHW}, /*width=*/1)[Work::Multiply];
  return static_cast<int64_t>(std::min<double>(cost, kMaxElements));
}
