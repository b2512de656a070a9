//===- Indexing.cpp - Evaluates the ops that take indices -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An op with an index out of range is declined, and so fails when it runs.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Evaluate/Evaluator.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::evaluator;

/// Reads `indices` as tuples, for the `tupleSize` dimensions of `input` from
/// `firstDim` on. Returns how far each tuple moves within the input.
static std::optional<SmallVector<int64_t>>
getOffsets(const ConstantData &input, const ConstantData &indices,
           int64_t firstDim, int64_t tupleSize) {
  if (tupleSize == 0)
    return std::nullopt;
  Layout layout(input);
  SmallVector<int64_t> offsets(indices.size() / tupleSize, 0);
  for (int64_t i : llvm::seq(indices.size())) {
    int64_t dim = firstDim + i % tupleSize;
    int64_t index = indices.getInteger(i),
            size = input.getType().getDimSize(dim);
    if (index < -size || index >= size)
      return std::nullopt;
    offsets[i / tupleSize] += llvm::mod(index, size) * layout.strides[dim];
  }
  return offsets;
}

namespace {
/// How the elements of a gather's result, or a scatter's updates, correspond to
/// those of the input.
struct Selection {
  /// Calls `visit` with the position of each element, and then its position in
  /// the input.
  template <typename Visit>
  void forEach(RankedTensorType type, Visit visit) const {
    walk(type.getShape(), type, inInput, inOffsets,
         [&](int64_t i, int64_t j, int64_t k) { visit(i, j + offsets[k]); });
  }

  SmallVector<int64_t> offsets;
  Layout inInput, inOffsets;
};
} // namespace

/// The selected elements have `rank` dimensions. Of those, the ones from
/// `listDim` on run over `list`, the shape that the tuples have. The first
/// `firstDim` and the last ones run over the dimensions that no tuple indexes.
static std::optional<Selection> select(ArrayRef<ConstantData> operands,
                                       int64_t firstDim, int64_t tupleSize,
                                       ArrayRef<int64_t> list, int64_t listDim,
                                       int64_t rank) {
  std::optional<SmallVector<int64_t>> offsets =
      getOffsets(operands[0], operands[1], firstDim, tupleSize);
  if (!offsets)
    return std::nullopt;
  Layout inInput(operands[0]);
  SmallVector<int64_t> &strides = inInput.strides;
  auto *gap = strides.erase(strides.begin() + firstDim,
                            strides.begin() + firstDim + tupleSize);
  strides.insert(gap, rank - strides.size(), 0);
  Layout inOffsets(list, listDim + list.size());
  inOffsets.strides.resize(rank, 0);
  return Selection{std::move(*offsets), inInput, inOffsets};
}

static std::optional<Selection> selectByTuples(ArrayRef<ConstantData> operands,
                                               int64_t batchDims,
                                               int64_t rank) {
  ArrayRef<int64_t> shape = operands[1].getType().getShape();
  return select(operands, batchDims, shape.back(), shape.drop_back(),
                /*listDim=*/0, rank);
}

static ElementsAttr gather(RankedTensorType type, const ConstantData &input,
                           const std::optional<Selection> &selection) {
  if (!selection)
    return {};
  ConstantBuilder result(type);
  selection->forEach(
      type, [&](int64_t to, int64_t from) { result.copy(to, input, from); });
  return result.finish();
}

static ElementsAttr scatter(ScatterNDOp op, ArrayRef<ConstantData> operands) {
  const ConstantData &input = operands[0], &updates = operands[2];
  std::optional<Selection> selection =
      selectByTuples(operands, /*batchDims=*/0, updates.getType().getRank());
  if (!selection)
    return {};
  std::optional<ReduceKind> kind = op.getReduction();
  ScalarFnAttr combiner = kind ? getCombiner(op.getContext(), *kind) : nullptr;
  return withNumberType(input.getType(), [&](auto zero) {
    using Number = decltype(zero);
    auto numbers = llvm::map_to_vector(llvm::seq(input.size()), [&](int64_t i) {
      return load<Number>(input, i);
    });
    selection->forEach(updates.getType(), [&](int64_t from, int64_t to) {
      auto update = load<Number>(updates, from);
      numbers[to] = combiner ? apply(combiner, numbers[to], update) : update;
    });
    ConstantBuilder result(input.getType());
    for (int64_t i : llvm::seq(input.size()))
      store(result, i, numbers[i]);
    return result.finish();
  });
}

ElementsAttr evaluator::evaluateIndexing(const Request &request) {
  RankedTensorType type = request.type;
  ArrayRef<ConstantData> operands = request.operands;
  auto gatherAlong = [&](int64_t axis, int64_t listDim) {
    return gather(type, operands[0],
                  select(operands, axis, /*tupleSize=*/1,
                         operands[1].getType().getShape(), listDim,
                         type.getRank()));
  };
  return TypeSwitch<Operation *, ElementsAttr>(request.op)
      .Case([&](GatherOp op) {
        int64_t axis = op.getAxisAttr().getInt();
        return gatherAlong(axis, /*listDim=*/axis);
      })
      .Case([&](GatherElementsOp op) {
        return gatherAlong(op.getAxisAttr().getInt(), /*listDim=*/0);
      })
      .Case([&](GatherNDOp op) {
        return gather(type, operands[0],
                      selectByTuples(operands, op.getBatchDimsAttr().getInt(),
                                     type.getRank()));
      })
      .Case([&](ScatterNDOp op) { return scatter(op, operands); })
      .Default(ElementsAttr());
}
