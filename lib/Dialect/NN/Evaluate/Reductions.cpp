//===- Reductions.cpp - Evaluates sums, scans and searches ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Evaluate/Evaluator.h"

#include "llvm/ADT/TypeSwitch.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::evaluator;

template <typename Number>
static Number getIdentity(ReduceKind kind, unsigned width) {
  bool isMax = kind == ReduceKind::Max;
  if (!isMax && kind != ReduceKind::Min)
    return kind == ReduceKind::Prod ? 1 : 0;
  if constexpr (std::is_floating_point_v<Number>)
    return isMax ? -HUGE_VAL : HUGE_VAL;
  else if constexpr (std::is_signed_v<Number>)
    return isMax ? llvm::minIntN(width) : llvm::maxIntN(width);
  else
    return isMax ? 0 : llvm::maxUIntN(width);
}

static ElementsAttr evaluateReduce(ReduceKind kind, RankedTensorType type,
                                   const ConstantData &input) {
  ScalarFnAttr combiner = getCombiner(type.getContext(), kind);
  auto divide = ScalarFnAttr::get(type.getContext(), ScalarKind::Div, {});
  int64_t size = type.getNumElements();
  return withNumberType(type, [&](auto zero) {
    using Number = decltype(zero);
    SmallVector<Number> totals(
        size, getIdentity<Number>(kind, type.getElementTypeBitWidth()));
    walk(input.getType().getShape(), type, input, input,
         [&](int64_t i, int64_t j, int64_t) {
           totals[i] = apply(combiner, totals[i], load<Number>(input, j));
         });
    ConstantBuilder result(type);
    for (int64_t i : llvm::seq(size)) {
      int64_t divisor = kind == ReduceKind::Mean ? input.size() / size : 1;
      store(result, i, apply(divide, totals[i], static_cast<Number>(divisor)));
    }
    return result.finish();
  });
}

/// The most products in a matmul. A larger one is left to run time.
static constexpr int64_t kMaxSteps = 1 << 26;

static ElementsAttr evaluateMatmul(MatmulOp op, RankedTensorType type,
                                   const ConstantData &lhs,
                                   const ConstantData &rhs) {
  size_t rank = type.getRank();
  ArrayRef<int64_t> lhsShape = lhs.getType().getShape();
  int64_t inner = lhsShape.drop_back(op.getTransposeLhs() ? 1 : 0).back();
  if (inner > 0 && type.getNumElements() > kMaxSteps / inner)
    return {};
  // Walk [batch..., row, column, inner]. Each layout ignores one of the three.
  auto getOperandLayout = [&](const ConstantData &data, bool swap,
                              size_t ignored) {
    Layout layout(data, rank);
    if (swap)
      std::swap(layout.strides[rank - 2], layout.strides[rank - 1]);
    layout.strides.insert(layout.strides.begin() + ignored, 0);
    return layout;
  };
  Layout lhsLayout = getOperandLayout(lhs, op.getTransposeLhs(), rank - 1);
  Layout rhsLayout = getOperandLayout(rhs, !op.getTransposeRhs(), rank - 2);
  Layout target(type);
  target.strides.push_back(0);
  SmallVector<int64_t> space(type.getShape());
  space.push_back(inner);

  return withNumberType(type, [&](auto zero) {
    // Signed integers have the same bits, and unsigned ones may wrap around.
    using Number = std::conditional_t<std::is_floating_point_v<decltype(zero)>,
                                      double, uint64_t>;
    SmallVector<Number> totals(type.getNumElements(), 0);
    walk(space, target, lhsLayout, rhsLayout,
         [&](int64_t i, int64_t j, int64_t k) {
           totals[i] += load<Number>(lhs, j) * load<Number>(rhs, k);
         });
    ConstantBuilder result(type);
    for (int64_t i : llvm::seq(type.getNumElements()))
      store(result, i, totals[i]);
    return result.finish();
  });
}

/// Computes a result row by row, along `axis`. `function` receives the numbers
/// in a row of the input, and a callback that stores an element of the
/// result's.
template <typename Function>
static ElementsAttr mapRows(const Request &request, size_t axis,
                            Function function) {
  const ConstantData &input = request.operands.front();
  SmallVector<int64_t> rows(input.getType().getShape());
  int64_t length = std::exchange(rows[axis], 1);
  Layout from(input), to(request.type);
  return withNumberType(input.getType(), [&](auto zero) {
    using Number = decltype(zero);
    ConstantBuilder result(request.type);
    if (request.type.getNumElements() == 0)
      return result.finish();
    walk(rows, to, from, from, [&](int64_t i, int64_t j, int64_t) {
      auto row = llvm::map_to_vector(llvm::seq(length), [&](int64_t index) {
        return load<Number>(input, j + index * from.strides[axis]);
      });
      function(row, [&](int64_t index, auto number) {
        store(result, i + index * to.strides[axis], number);
      });
    });
    return result.finish();
  });
}

/// Returns the indices of `row`, in ascending order or the `reverse`.
template <typename Row>
static SmallVector<int64_t> getIndices(const Row &row, bool reverse = false) {
  auto indices = llvm::seq<int64_t>(0, row.size());
  return reverse ? llvm::to_vector(llvm::reverse(indices))
                 : llvm::to_vector(indices);
}

template <typename Op>
static ElementsAttr evaluateScan(Op op, ReduceKind kind,
                                 const Request &request) {
  ScalarFnAttr combiner = getCombiner(op.getContext(), kind);
  return mapRows(request, op.getAxis(), [&](auto &row, auto set) {
    std::decay_t<decltype(row[0])> total = kind == ReduceKind::Prod ? 1 : 0;
    for (int64_t i : getIndices(row, op.getReverse())) {
      auto before = std::exchange(total, apply(combiner, total, row[i]));
      set(i, op.getExclusive() ? before : total);
    }
  });
}

static ElementsAttr evaluateArgReduce(ArgReduceOp op, const Request &request) {
  bool isMax = op.getKind() == ReduceKind::Max;
  return mapRows(request, op.getAxis(), [&](auto &row, auto set) {
    SmallVector<int64_t> indices = getIndices(row, op.getLast());
    set(0, *llvm::max_element(indices, [&](int64_t i, int64_t j) {
          if (std::isnan(row[i]) || std::isnan(row[j]))
            return !std::isnan(row[i]);
          return isMax ? row[i] < row[j] : row[i] > row[j];
        }));
  });
}

static ElementsAttr evaluateTopK(TopKOp op, const Request &request) {
  return mapRows(request, op.getAxis(), [&](auto &row, auto set) {
    auto isBelow = [](auto x, auto y) {
      return x < y || (std::isnan(y) && !std::isnan(x));
    };
    SmallVector<int64_t> indices = getIndices(row);
    llvm::stable_sort(indices, [&](int64_t i, int64_t j) {
      return op.getSmallest() ? isBelow(row[i], row[j])
                              : isBelow(row[j], row[i]);
    });
    for (int64_t i : llvm::seq(op.getKAttr().getInt())) {
      if (request.resultNumber == 0)
        set(i, row[indices[i]]);
      else
        set(i, indices[i]);
    }
  });
}

static ElementsAttr evaluateNonZero(const Request &request) {
  const ConstantData &mask = request.operands.front();
  SmallVector<int64_t> numbers =
      llvm::filter_to_vector(llvm::seq(mask.size()), [&](int64_t i) {
        return mask.getInteger(i) != 0;
      });
  if (request.resultNumber == 1)
    numbers = {llvm::size(numbers)};
  numbers.resize(request.type.getNumElements(), 0);
  ConstantBuilder result(request.type);
  for (int64_t i : llvm::seq(llvm::size(numbers)))
    result.setInteger(i, numbers[i]);
  return result.finish();
}

ElementsAttr evaluator::evaluateReduction(const Request &request) {
  ArrayRef<ConstantData> operands = request.operands;
  return TypeSwitch<Operation *, ElementsAttr>(request.op)
      .Case([&](ReduceOp op) {
        return evaluateReduce(op.getKind(), request.type, operands[0]);
      })
      .Case([&](MatmulOp op) {
        return evaluateMatmul(op, request.type, operands[0], operands[1]);
      })
      .Case([&](CumSumOp op) {
        return evaluateScan(op, ReduceKind::Sum, request);
      })
      .Case([&](CumProdOp op) {
        return evaluateScan(op, ReduceKind::Prod, request);
      })
      .Case([&](NonZeroOp) { return evaluateNonZero(request); })
      .Case([&](ArgReduceOp op) { return evaluateArgReduce(op, request); })
      .Case([&](TopKOp op) { return evaluateTopK(op, request); })
      .Default(ElementsAttr());
}
