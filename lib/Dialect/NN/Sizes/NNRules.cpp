//===- NNRules.cpp - The sizes of nn ops ----------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Inference.h"
#include "Dialect/NN/Sizes/SizeRules.h"
#include "Dialect/NN/Window.h"

#include "llvm/ADT/TypeSwitch.h"

#include <numeric>

using namespace mlir;
using namespace mlir::nn;

namespace {
/// Works out one result's shape. The op has been verified, so only what its
/// dynamic sizes hide from the verifier is demanded.
class Rule {
public:
  Rule(OpResult result, SizeAnalysis &sizes, SmallVectorImpl<Demand> &demands)
      : result(result), sizes(sizes), demands(demands) {}

  SizeVector apply();

private:
  SizeVector get(Value tensor) { return sizes.getShape(tensor); }
  SizeVector getList(StringRef name) {
    return sizes.get(cast<SizedOpInterface>(result.getOwner()).getList(name));
  }
  void needEqual(const Size &lhs, const Size &rhs) {
    if (lhs != rhs)
      demands.push_back(Demand::equal(lhs, rhs));
  }
  void needAtMost(const Size &lhs, const Size &rhs) {
    demands.push_back(Demand::atMost(lhs, rhs));
  }
  /// Demands that `value`, but for its last `skipped` dimensions, broadcasts to
  /// `shape`.
  void needBroadcast(Value value, ArrayRef<Size> shape, size_t skipped = 0);
  SizeVector broadcast(ValueRange operands, size_t skipped = 0);
  SizeVector slide(SizeVector shape, DataFormat format, const Window &window);

  template <typename Op>
  SizeVector convolve(Op op);
  template <typename Op>
  SizeVector multiply(Op op);
  template <typename Op>
  SizeVector applyEpilogue(Op op, SizeVector shape, int64_t channelDim);
  template <typename Op>
  SizeVector applyScaling(Op op);
  SizeVector applyPerChannel(DataFormat format);
  SizeVector getSlices(Value input, Value indices, int64_t batchDims);
  SizeVector applyGradient(LayoutSensitiveOpInterface op);

  SizeVector apply(AttentionOp op);
  SizeVector apply(BroadcastOp op);
  SizeVector apply(ConcatOp op);
  SizeVector apply(ConvTransposeOp op);
  SizeVector apply(LinearAttentionOp op);
  SizeVector apply(PadOp op);
  SizeVector apply(RecurrentOp op);
  SizeVector apply(ReshapeOp op);
  SizeVector apply(ResizeOp op);
  SizeVector apply(SliceOp op);

  OpResult result;
  SizeAnalysis &sizes;
  SmallVectorImpl<Demand> &demands;
};
} // namespace

void Rule::needBroadcast(Value value, ArrayRef<Size> shape, size_t skipped) {
  ArrayRef<int64_t> declared = getTensorType(value).getShape();
  size_t rank = declared.size() - skipped;
  for (auto [own, size, full] :
       llvm::zip(declared, get(value), shape.take_back(rank)))
    if (own != 1)
      needEqual(size, full);
}

SizeVector Rule::broadcast(ValueRange operands, size_t skipped) {
  // The last dimension comes first here. A static 1 gives way to any size.
  SmallVector<std::optional<Size>> reversed;
  for (Value operand : operands) {
    ArrayRef<int64_t> declared =
        getTensorType(operand).getShape().drop_back(skipped);
    reversed.resize(std::max(reversed.size(), declared.size()));
    for (auto [dim, size] : llvm::enumerate(declared))
      if (auto &known = reversed[declared.size() - 1 - dim];
          size != 1 && (!known || ShapedType::isStatic(size)))
        known = sizes.getSize(operand, static_cast<int64_t>(dim));
  }
  SizeVector shape;
  for (const std::optional<Size> &size : llvm::reverse(reversed))
    shape.push_back(size.value_or(1));
  for (Value operand : operands)
    needBroadcast(operand, shape, skipped);
  return shape;
}

SizeVector Rule::slide(SizeVector shape, DataFormat format,
                       const Window &window) {
  for (size_t dim : llvm::seq(window.getRank())) {
    Size &size = shape[getFirstSpatialDim(format) + dim];
    if (!size.isStatic())
      needAtMost(window.getLeastInput(dim), size);
    size = window.countWindows(dim, size);
  }
  return shape;
}

template <typename Op>
SizeVector Rule::convolve(Op op) {
  ArrayRef<int64_t> filter = op.getFilter().getType().getShape();
  SizeVector shape =
      slide(get(op.getInput()), op.getDataFormat(), Window::getForConv(op));
  Size &channels = shape[getChannelDim(op.getDataFormat(), shape.size())];
  needEqual(channels, filter[1] * static_cast<int64_t>(op.getGroups()));
  channels = filter[0];
  return shape;
}

SizeVector Rule::apply(ConvTransposeOp op) {
  ArrayRef<int64_t> filter = op.getFilter().getType().getShape();
  Window window = Window::getForConv(op);
  SizeVector shape = get(op.getInput());
  Size &channels = shape[getChannelDim(op.getDataFormat(), shape.size())];
  needEqual(channels, filter[0]);
  channels = filter[1] * static_cast<int64_t>(op.getGroups());
  for (size_t dim : llvm::seq(window.getRank())) {
    Size &size = shape[getFirstSpatialDim(op.getDataFormat()) + dim];
    if (!size.isStatic())
      needAtMost(1, size);
    size = window.getTransposedSize(dim, size, op.getOutputPadding());
    needAtMost(1, size);
  }
  return shape;
}

template <typename Op>
SizeVector Rule::multiply(Op op) {
  auto getMatrix = [&](Value operand, bool isTransposed) {
    SizeVector shape = get(operand);
    return isTransposed ? std::pair(shape.back(), shape.end()[-2])
                        : std::pair(shape.end()[-2], shape.back());
  };
  auto [rows, lhsInner] = getMatrix(op.getLhs(), op.getTransposeLhs());
  auto [rhsInner, columns] = getMatrix(op.getRhs(), op.getTransposeRhs());
  needEqual(lhsInner, rhsInner);
  SizeVector shape = broadcast({op.getLhs(), op.getRhs()}, /*skipped=*/2);
  shape.append({rows, columns});
  return shape;
}

template <typename Op>
SizeVector Rule::applyEpilogue(Op op, SizeVector shape, int64_t channelDim) {
  if (op.getBias())
    needEqual(sizes.getSize(op.getBias(), 0), shape[channelDim]);
  for (Value operand : op.getPostOperands())
    needBroadcast(operand, shape);
  return shape;
}

SizeVector Rule::apply(AttentionOp op) {
  SizeVector query = get(op.getQuery()), key = get(op.getKey());
  SizeVector value = get(op.getValue());
  needEqual(query.back(), key.back());
  needEqual(key.end()[-2], value.end()[-2]);
  SizeVector shape =
      broadcast({op.getQuery(), op.getKey(), op.getValue()}, /*skipped=*/2);
  shape.append({query.end()[-2], key.end()[-2]});
  if (op.getMask())
    needBroadcast(op.getMask(), shape);
  shape.back() = value.back();
  return shape;
}

template <typename Op>
SizeVector Rule::applyScaling(Op op) {
  SizeVector shape = get(op.getInput());
  if (!op.getAxis())
    return shape;
  SizeVector expected = {shape[*op.getAxis()]};
  if (op.getBlock()) {
    expected = shape;
    expected[*op.getAxis()] =
        shape[*op.getAxis()].ceilDiv(op.getBlockAttr().getInt());
  }
  for (Value parameter : op->getOperands().drop_front())
    for (auto [size, full] : llvm::zip(get(parameter), expected))
      needEqual(size, full);
  return shape;
}

SizeVector Rule::apply(RecurrentOp op) {
  auto needShape = [&](Value operand, ArrayRef<Size> shape) {
    if (operand)
      for (auto [size, full] : llvm::zip(get(operand), shape))
        needEqual(size, full);
  };
  SizeVector input = get(op.getInput());
  int64_t directions = op.getDirections(), hidden = op.getHiddenSize();
  int64_t rows = RecurrentOp::countGates(op.getCell()) * hidden;
  SizeVector state = {directions, input[1], hidden};
  if (!op.getInputWeights())
    needEqual(input[2], directions * rows);
  needShape(op.getInputWeights(), {directions, rows, input[2]});
  needShape(op.getBias(), {directions, rows});
  needShape(op.getResetBias(), {directions, hidden});
  needShape(op.getPeepholes(), {directions, 3 * hidden});
  needShape(op.getInitialHidden(), state);
  needShape(op.getInitialCell(), state);
  needShape(op.getMask(), {input[0], input[1]});
  if (result.getResultNumber() > 0)
    return state;
  return {input[0], input[1], directions, hidden};
}

SizeVector Rule::apply(LinearAttentionOp op) {
  SizeVector query = get(op.getQuery());
  Size b = query[0], t = query[1], h = query[2], k = query[4];
  Size v = get(op.getValue()).back();
  const SizeVector operands[] = {query,        {b, t, h, k}, {b, t, h, v},
                                 {b, h, k, v}, {b, t, h, k}, {b, t, h}};
  for (auto [operand, shape] : llvm::zip(op.getOperands(), operands))
    for (auto [size, full] : llvm::zip(get(operand), shape))
      needEqual(size, full);
  const SizeVector results[] = {
      {b, t, h, query[3], v}, {b, h, k, v}, {b, t, h, k, v}};
  return results[result.getResultNumber()];
}

/// For an op on images and on vectors with an element per channel.
SizeVector Rule::applyPerChannel(DataFormat format) {
  SizeVector shape = get(result.getOwner()->getOperand(0));
  Size channels = shape[getChannelDim(format, shape.size())];
  for (Value operand : result.getOwner()->getOperands()) {
    SizeVector own = get(operand);
    for (auto [size, full] :
         llvm::zip(own, own.size() == 1 ? ArrayRef(channels) : shape))
      needEqual(size, full);
  }
  return getTensorType(result).getRank() == 1 ? SizeVector{channels} : shape;
}

/// For the gradient of a convolution or a pooling.
SizeVector Rule::applyGradient(LayoutSensitiveOpInterface op) {
  DataFormat format = op.getDataFormat();
  auto needGrad = [&](auto gradOp, SizeVector input, const Window &window) {
    SizeVector grad = get(gradOp.getGrad());
    SizeVector expected = slide(std::move(input), format, window);
    if (!isa<AvgPoolGradOp, MaxPoolGradOp>(result.getOwner())) {
      int64_t dim = getChannelDim(format, grad.size());
      expected[dim] = grad[dim];
    }
    for (auto [size, full] : llvm::zip(grad, expected))
      needEqual(size, full);
  };
  auto resizeGrad = [&](auto gradOp) {
    SizeVector shape = get(gradOp.getGrad());
    llvm::copy(gradOp.getInputSize(),
               shape.begin() + getFirstSpatialDim(format));
    return shape;
  };
  return TypeSwitch<Operation *, SizeVector>(op)
      .Case([&](MaxPoolGradOp pool) {
        needGrad(pool, get(pool.getInput()), Window::getForPool(pool));
        return get(pool.getInput());
      })
      .Case([&](AvgPoolGradOp pool) {
        needGrad(pool, resizeGrad(pool), Window::getForPool(pool));
        return resizeGrad(pool);
      })
      .Case([&](ConvInputGradOp conv) {
        SizeVector shape = resizeGrad(conv);
        needGrad(conv, shape, Window::getForConv(conv));
        ArrayRef<int64_t> filter = conv.getFilter().getType().getShape();
        Size &channels = shape[getChannelDim(format, shape.size())];
        needEqual(channels, filter[0]);
        channels = filter[1] * static_cast<int64_t>(conv.getGroups());
        return shape;
      })
      .Case([&](ConvFilterGradOp conv) {
        SizeVector input = get(conv.getInput());
        needGrad(conv, input, Window::get(conv, conv.getKernel()));
        int64_t dim = getChannelDim(format, input.size());
        SizeVector shape = {sizes.getSize(conv.getGrad(), dim)};
        if (result.getResultNumber() == 0) {
          shape.push_back(input[dim].floorDiv(conv.getGroupsAttr().getInt()));
          llvm::append_range(shape, conv.getKernel());
        }
        return shape;
      });
}

SizeVector Rule::getSlices(Value input, Value indices, int64_t batchDims) {
  SizeVector source = get(input), shape = get(indices);
  for (int64_t dim : llvm::seq(batchDims))
    needEqual(shape[dim], source[dim]);
  int64_t taken = batchDims + shape.pop_back_val().getStatic();
  llvm::append_range(shape, llvm::drop_begin(source, taken));
  return shape;
}

SizeVector Rule::apply(ReshapeOp op) {
  SizeVector input = get(op.getInput()), shape = getList("shape");
  Size *rest = nullptr;
  Size known = 1;
  for (auto [entry, size] : llvm::zip(op.getShape(), shape)) {
    if (entry == ReshapeOp::kRest) {
      rest = &size;
      continue;
    }
    if (ReshapeOp::isCopy(entry))
      size = input[ReshapeOp::flipCopy(entry)];
    needAtMost(0, size);
    // The data could make the product wrap around, and so seem right.
    if (size.dependsOnData() || known.dependsOnData())
      needAtMost(size, Size(kMaxElements).floorDiv(Size::max(known, 1)));
    known *= size;
  }
  Size elements = Size::product(input);
  if (rest) {
    if (!elements.divideExactly(known))
      needAtMost(1, known);
    *rest = elements.floorDiv(known);
    known *= *rest;
  }
  needEqual(known, elements);
  return shape;
}

SizeVector Rule::apply(BroadcastOp op) {
  SizeVector shape = getList("shape"), input = get(op.getInput());
  size_t added = shape.size() - input.size();
  for (auto [dim, size] : llvm::enumerate(shape)) {
    if (op.getShape()[dim] == BroadcastOp::kUnchanged)
      size = input[dim - added];
    needAtMost(0, size);
    if (dim >= added)
      demands.push_back({Demand::Kind::OneOrEqual, input[dim - added], size});
  }
  return shape;
}

SizeVector Rule::apply(PadOp op) {
  SizeVector shape = get(op.getInput());
  for (auto [size, low, high] :
       llvm::zip(shape, getList("low"), getList("high"))) {
    for (const Size &amount : {low, high}) {
      needAtMost(0, amount);
      if (amount.dependsOnData())
        needAtMost(amount, kMaxElements);
    }
    if (op.getMode() != PadMode::Constant)
      needAtMost(Size::min(low + high, 1), size);
    size += low + high;
  }
  return shape;
}

SizeVector Rule::apply(SliceOp op) {
  SizeVector shape = get(op.getInput());
  for (auto [full, entry, start, size, step] :
       llvm::zip(shape, op.getSizes(), getList("starts"), getList("sizes"),
                 getList("steps"))) {
    if (entry == SliceOp::kWhole)
      continue;
    needAtMost(0, size);
    if (size.dependsOnData() || step.dependsOnData())
      needAtMost(size - 1,
                 full.floorDiv(Size::max(Size::max(step, 0 - step), 1)));
    // An empty slice may start anywhere.
    Size last = start + (size - 1) * step;
    bool ascends = Size(0).isAtMost(step);
    auto needIfAny = [&, &size = size](const Size &room) {
      if (!Size(0).isAtMost(room))
        needAtMost(0, Size::ifZero(size, 0, room));
    };
    needIfAny(ascends ? start : Size::min(start, last));
    needIfAny(full - 1 - (ascends ? last : Size::max(start, last)));
    full = size;
  }
  return shape;
}

SizeVector Rule::apply(ResizeOp op) {
  SizeVector shape = get(op.getInput());
  for (auto [full, entry, size, step, divisor] :
       llvm::zip(shape, op.getSizes(), getList("sizes"), getList("steps"),
                 getList("divisors"))) {
    if (entry == ResizeOp::kUnchanged)
      continue;
    needAtMost(0, size);
    needAtMost(0, step);
    needAtMost(Size::min(size, 1), divisor);
    needAtMost(Size::min(size, 1), full);
    full = size;
  }
  return shape;
}

SizeVector Rule::apply(ConcatOp op) {
  SizeVector shape = get(op.getInputs().front());
  for (Value input : op.getInputs().drop_front()) {
    for (auto [dim, total, size] : llvm::enumerate(shape, get(input))) {
      if (dim == op.getAxis())
        total += size;
      else
        needEqual(total, size);
    }
  }
  return shape;
}

SizeVector Rule::apply() {
  Operation *owner = result.getOwner();
  auto getInput = [&] { return get(owner->getOperand(0)); };
  auto withAxis = [&](uint64_t axis, const Size &size) {
    SizeVector shape = getInput();
    shape[axis] = size;
    return shape;
  };
  return TypeSwitch<Operation *, SizeVector>(owner)
      .Case<AttentionOp, BroadcastOp, ConcatOp, ConvTransposeOp, PadOp,
            ReshapeOp, ResizeOp, SliceOp>([&](auto op) { return apply(op); })
      .Case<ElementwiseOpInterface, CompareOp, SelectOp>(
          [&](auto) { return broadcast(owner->getOperands()); })
      .Case([&](ConvOp op) { return convolve(op); })
      .Case([&](FusedConvOp op) {
        return applyEpilogue(
            op, convolve(op),
            getChannelDim(op.getDataFormat(), op.getType().getRank()));
      })
      .Case([&](RecurrentOp op) { return apply(op); })
      .Case([&](MatmulOp op) { return multiply(op); })
      .Case([&](FusedMatmulOp op) {
        return applyEpilogue(op, multiply(op), op.getType().getRank() - 1);
      })
      .Case<AvgPoolOp, MaxPoolIndicesOp, MaxPoolOp>([&](auto op) {
        return slide(getInput(), op.getDataFormat(), Window::getForPool(op));
      })
      .Case<AvgPoolGradOp, ConvFilterGradOp, ConvInputGradOp, MaxPoolGradOp>(
          [&](auto op) { return applyGradient(op); })
      .Case<BatchNormGradOp, BatchNormOp, BiasAddOp, BiasGradOp, LrnGradOp>(
          [&](auto op) { return applyPerChannel(op.getDataFormat()); })
      .Case<DequantizeOp, QuantizeOp>([&](auto op) { return applyScaling(op); })
      .Case([&](DynamicQuantizeOp) {
        return result.getResultNumber() == 0 ? getInput() : SizeVector();
      })
      .Case([&](UnpackOp op) {
        return withAxis(op.getType().getRank() - 1, op.getSizeAttr().getInt());
      })
      .Case<LayerNormOp, RmsNormOp>([&](auto) {
        for (Value parameter : owner->getOperands().drop_front())
          needBroadcast(parameter, getInput());
        return getInput();
      })
      .Case([&](ConstantOp op) { return get(op); })
      .Case([&](IotaOp) {
        needAtMost(0, getList("size").front());
        return getList("size");
      })
      .Case([&](TransposeOp op) {
        return llvm::map_to_vector<4>(op.getPermutation(), [&](int64_t dim) {
          return sizes.getSize(op.getInput(), dim);
        });
      })
      .Case([&](SplitOp op) {
        needEqual(getInput()[op.getAxis()],
                  std::accumulate(op.getSizes().begin(), op.getSizes().end(),
                                  int64_t(0)));
        return withAxis(op.getAxis(), op.getSizes()[result.getResultNumber()]);
      })
      .Case([&](ReduceOp op) {
        SizeVector shape = getInput();
        for (int64_t axis : op.getAxes())
          shape[axis] = 1;
        return shape;
      })
      .Case([&](ArgReduceOp op) {
        needAtMost(1, getInput()[op.getAxis()]);
        return withAxis(op.getAxis(), 1);
      })
      .Case([&](TopKOp op) {
        Size count = getList("k").front();
        needAtMost(0, count);
        needAtMost(count, getInput()[op.getAxis()]);
        return withAxis(op.getAxis(), count);
      })
      .Case([&](LinearAttentionOp op) { return apply(op); })
      .Case([&](NonZeroOp op) {
        return result == op.getCount() ? SizeVector() : getInput();
      })
      .Case([&](SortRowsOp) { return SizeVector{getInput().front()}; })
      .Case([&](SuppressOverlapsOp op) {
        needEqual(get(op.getGroups()).front(), getInput().front());
        return SizeVector{getInput().front()};
      })
      .Case([&](RoiPoolOp op) {
        Size count = get(op.getBoxes()).front();
        needEqual(get(op.getBatch()).front(), count);
        return SizeVector{count, op.getBins()[0], op.getBins()[1],
                          getInput().back()};
      })
      .Case([&](DetOp) {
        SizeVector shape = getInput();
        needEqual(shape.end()[-2], shape.back());
        shape.pop_back_n(2);
        return shape;
      })
      .Case<BitcastOp, CumProdOp, DftOp, LogCumSumExpOp>(
          [&](auto) { return getInput(); })
      .Case([&](RandomKeyOp) { return SizeVector(); })
      .Case([&](GatherOp op) {
        SizeVector shape = getInput(), list = get(op.getIndices());
        needAtMost(Size::min(Size::product(list), 1), shape[op.getAxis()]);
        shape.insert(shape.erase(shape.begin() + op.getAxis()), list.begin(),
                     list.end());
        return shape;
      })
      .Case([&](GatherElementsOp op) {
        SizeVector shape = get(op.getIndices());
        for (auto [dim, size, full] : llvm::enumerate(shape, getInput()))
          needAtMost(dim == op.getAxis() ? Size::min(Size::product(shape), 1)
                                         : size,
                     full);
        return shape;
      })
      .Case([&](GatherNDOp op) {
        SizeVector shape = getSlices(op.getInput(), op.getIndices(),
                                     op.getBatchDimsAttr().getInt());
        needAtMost(Size::min(Size::product(shape), 1),
                   Size::product(getInput()));
        return shape;
      })
      .Case([&](ScatterNDOp op) {
        SizeVector updates = get(op.getUpdates());
        for (auto [size, full] :
             llvm::zip(updates, getSlices(op.getInput(), op.getIndices(),
                                          /*batchDims=*/0)))
          needEqual(size, full);
        needAtMost(Size::min(Size::product(updates), 1),
                   Size::product(getInput()));
        return getInput();
      })
      .Case<CastOp, CumSumOp, DropoutOp, IdentityOp, LrnOp, SoftmaxOp>(
          [&](auto) { return getInput(); });
}

SizeVector nn::applyNNRule(OpResult result, SizeAnalysis &sizes,
                           SmallVectorImpl<Demand> &demands) {
  return Rule(result, sizes, demands).apply();
}
