//===- Loops.cpp - Builds loops over tensors ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A body is first imported as if each carried value kept the shape that it
// starts with. Whatever it changes is made open, and the body is imported
// again.
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Loops.h"

#include "Import/ONNX/Forms.h"
#include "Import/ONNX/Shorthands.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

Value nnopt::getCondition(Node &node, Value value, StringRef name) {
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (type && type.getElementType().isInteger(1) &&
      llvm::all_of(type.getShape(),
                   [](int64_t size) { return areCompatibleDims(size, 1); }))
    return reshapeTo(node, value, {});
  node.emitError() << "expects '" << name << "' to be a bool, but got "
                   << value.getType();
  return {};
}

std::optional<bool> nnopt::getKnownCondition(Node &node, Value condition) {
  if (!condition)
    return true;
  std::optional<ConstantData> data = node.computeKnown(condition);
  return data ? std::optional(data->getInteger(0) != 0) : std::nullopt;
}

Value nnopt::createCondition(Node &node, Value condition) {
  GraphState &graph = node.getGraph();
  OpBuilder &builder = graph.builder;
  Location loc = node.getLoc();
  if (std::optional<bool> known = getKnownCondition(node, condition))
    return arith::ConstantOp::create(builder, loc, builder.getBoolAttr(*known));
  if (!node.isSymbolic(condition))
    return tensor::ExtractOp::create(builder, loc, condition, ValueRange());
  Value flag = graph.sizes->materialize(
      builder, loc, graph.symbolicValues[condition].front().numerator);
  return arith::CmpIOp::create(builder, loc, arith::CmpIPredicate::ne, flag,
                               graph.sizes->materialize(builder, loc, 0));
}

Value nnopt::moveDim(Node &node, Value value, int64_t from, int64_t to) {
  if (!value)
    return {};
  SmallVector<int64_t> order =
      getOtherDims(from, getTensorType(value).getRank());
  order.insert(order.begin() + to, from);
  return transposeBy(node, value, order);
}

namespace {
class LoopBuilder {
public:
  LoopBuilder(Node &node, const std::optional<Size> &count,
              const LoopState &start)
      : node(node), graph(node.getGraph()), builder(graph.builder),
        loc(node.getLoc()), count(count), start(start),
        forms(llvm::map_to_vector(start.carried, Form::get)) {}

  FailureOr<SmallVector<Value>> build(BodyBuilder buildBody);

private:
  /// The elements of all iterations in one list, and the shape of each.
  struct Stack {
    size_t position;
    /// Where a size is none, the loop carries it, after the list.
    SmallVector<std::optional<Size>> shape;
  };

  bool isInvariant(size_t position, size_t dim) const {
    return !initShapes[position][dim].isStatic() &&
           !varying.contains({position, dim});
  }
  bool keepsShapes() const;
  void enterBody(Block &block, const Size &index);
  /// Sets `yielded`, unless the forms or sizes were too narrow. It then widens
  /// them, and returns false.
  FailureOr<bool> closeBody(Block &block, ArrayRef<Value> carried);
  LogicalResult collect(NestedBlock &body, const Size &index, Value value);
  std::pair<Size, ValueRange> createFor(NestedBlock &body);
  std::pair<Size, ValueRange> createWhile(NestedBlock &body, Value condition);
  SmallVector<Value> readResults(const Size &trips, ValueRange results);

  Node &node;
  GraphState &graph;
  OpBuilder &builder;
  Location loc;
  std::optional<Size> count;
  const LoopState &start;

  SmallVector<Form> forms;
  /// The open dimensions that change, by their tensor's position in `inits`.
  DenseSet<std::pair<size_t, size_t>> varying;
  SmallVector<Value> inits, yielded;
  SmallVector<SizeVector, 0> initShapes;
  SmallVector<Stack, 0> stacks;
};
} // namespace

bool LoopBuilder::keepsShapes() const {
  for (auto [position, shape] : llvm::enumerate(initShapes))
    for (size_t dim : llvm::seq(shape.size()))
      if (getTensorType(inits[position]).isDynamicDim(dim) &&
          !isInvariant(position, dim))
        return false;
  return stacks.empty();
}

/// Asserts what always holds, so that every later analysis knows it too.
void LoopBuilder::enterBody(Block &block, const Size &index) {
  (void)node.require(Demand::atMost(0, index));
  for (auto [position, shape] : llvm::enumerate(initShapes)) {
    for (auto [dim, size] : llvm::enumerate(shape)) {
      if (!isInvariant(position, dim))
        continue;
      Size first = *graph.sizes->adopt(size);
      (void)node.require(Demand::equal(
          node.getShape(block.getArgument(position + 1))[dim], first));
    }
  }
  // Any odd factor will do that few loops reach.
  constexpr int64_t kSpread = 1'000'003;
  Size before = graph.iteration
                    ? graph.symbolicValues[graph.iteration].front().numerator
                    : Size(0);
  graph.iteration = node.createSizes(before * kSpread + index);
}

FailureOr<bool> LoopBuilder::closeBody(Block &block, ArrayRef<Value> carried) {
  bool fits = true;
  for (auto [number, form, value] : llvm::enumerate(forms, carried)) {
    std::optional<Form> joined = form.join(Form::get(graph.refine(value)));
    if (!joined)
      return node.emitError()
             << "does not support a change in the rank or the type of its "
                "carried value "
             << number;
    fits &= std::exchange(form, *joined) == *joined;
  }
  if (!fits)
    return false;
  yielded.clear();
  for (auto [form, value] : llvm::zip(forms, carried))
    form.flatten(node, value, yielded);
  if (llvm::is_contained(yielded, Value()))
    return failure();
  for (auto [position, value] : llvm::enumerate(yielded)) {
    SizeVector before = node.getShape(block.getArgument(position + 1));
    for (auto [dim, size] : llvm::enumerate(node.getShape(value))) {
      if (isInvariant(position, dim) && size != before[dim]) {
        varying.insert({position, dim});
        fits = false;
      }
    }
  }
  return fits;
}

LogicalResult LoopBuilder::collect(NestedBlock &body, const Size &index,
                                   Value value) {
  value = graph.refine(value);
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (!type)
    return node.emitError() << "expects each scan output to be a tensor";
  Stack &stack = stacks.emplace_back(Stack{yielded.size(), {}});
  Value list = body.get().addArgument(type.clone({ShapedType::kDynamic}), loc);
  yielded.push_back(
      node.create<ConcatOp>(ValueRange{list, node.flattenFrom(value, 0)}, 0));
  for (const Size &size : node.getShape(value)) {
    if (stack.shape.emplace_back(body.exportSize(size)))
      continue;
    Size before =
        graph.sizes->get(body.get().addArgument(builder.getIndexType(), loc));
    if (failed(
            node.require(Demand::equal(Size::ifZero(index, size, before), size),
                         "has a scan output whose shape changes")))
      return failure();
    yielded.push_back(graph.sizes->materialize(builder, loc, size));
  }
  return success(yielded[stack.position] != nullptr);
}

/// These return the number of iterations, and the results that match `inits`.
std::pair<Size, ValueRange> LoopBuilder::createFor(NestedBlock &body) {
  (void)body.fill([&] {
    scf::YieldOp::create(builder, loc, yielded);
    return success();
  });
  auto get = [&](const Size &size) {
    return graph.sizes->materialize(builder, loc, size);
  };
  Value zero = get(0), end = get(*count), one = get(1);
  auto loop = scf::ForOp::create(builder, loc, zero, end, one, inits);
  body.moveTo(loop.getRegion());
  return {Size::max(*count, 0), loop.getResults()};
}

std::pair<Size, ValueRange> LoopBuilder::createWhile(NestedBlock &body,
                                                     Value condition) {
  (void)body.fill([&] {
    Size next = graph.sizes->get(body.get().getArgument(0)) + 1;
    yielded.insert(yielded.begin(),
                   {createCondition(node, condition),
                    graph.sizes->materialize(builder, loc, next)});
    scf::YieldOp::create(builder, loc, yielded);
    return success();
  });
  Value end = count ? graph.sizes->materialize(builder, loc, *count) : Value();
  inits.insert(inits.begin(), {createCondition(node, start.condition),
                               graph.sizes->materialize(builder, loc, 0)});
  auto test = [&](OpBuilder &inner, Location, ValueRange state) {
    Value goesOn = state.front();
    if (end)
      goesOn = arith::AndIOp::create(
          inner, loc, goesOn,
          arith::CmpIOp::create(inner, loc, arith::CmpIPredicate::slt, state[1],
                                end));
    scf::ConditionOp::create(inner, loc, goesOn, state.drop_front());
  };
  auto loop = scf::WhileOp::create(
      builder, loc, ValueRange(inits).drop_front().getTypes(), inits, test,
      /*afterBuilder=*/nullptr);
  body.moveTo(loop.getAfter());
  return {graph.sizes->get(loop.getResult(0)), loop.getResults().drop_front()};
}

SmallVector<Value> LoopBuilder::readResults(const Size &trips,
                                            ValueRange results) {
  SmallVector<Value> tensors, values;
  for (auto [position, first] : llvm::enumerate(initShapes)) {
    SizeVector shape = node.getShape(results[position]);
    for (auto [dim, size] : llvm::enumerate(shape))
      if (isInvariant(position, dim))
        size = first[dim];
    tensors.push_back(reshapeTo(node, results[position], shape));
  }
  ValueRange rest = tensors;
  for (const Form &form : forms)
    values.push_back(form.unflatten(node, rest));
  for (const Stack &stack : stacks) {
    SizeVector shape = {trips};
    size_t position = stack.position;
    // If there was no iteration, nothing has checked the sizes.
    for (const std::optional<Size> &size : stack.shape)
      shape.push_back(size ? Size::max(*size, 0)
                           : graph.sizes->get(results[++position]));
    values.push_back(node.reshape(results[stack.position], shape));
  }
  return values;
}

FailureOr<SmallVector<Value>> LoopBuilder::build(BodyBuilder buildBody) {
  std::optional<NestedBlock> body;
  FailureOr<LoopState> end;
  FailureOr<bool> fits = false;
  bool alwaysGoesOn = false;
  auto importBody = [&] {
    Block &block = body->get();
    Size index = graph.sizes->get(block.getArgument(0));
    enterBody(block, index);
    ValueRange rest = block.getArguments().drop_front();
    end = buildBody(index, llvm::map_to_vector(forms, [&](const Form &form) {
                      return graph.refine(form.unflatten(node, rest));
                    }));
    if (failed(end) || llvm::is_contained(end->carried, Value()) ||
        llvm::is_contained(end->collected, Value()))
      return failure();
    fits = closeBody(block, end->carried);
    if (failed(fits))
      return failure();
    alwaysGoesOn = getKnownCondition(node, end->condition).value_or(false);
    return success(!*fits || llvm::all_of(end->collected, [&](Value value) {
      return succeeded(collect(*body, index, value));
    }));
  };
  while (!*fits) {
    body.reset();
    inits.clear();
    for (auto [form, value] : llvm::zip(forms, start.carried))
      form.flatten(node, value, inits);
    if (llvm::is_contained(inits, Value()))
      return failure();
    initShapes = llvm::map_to_vector<0>(
        inits, [&](Value value) { return node.getShape(value); });
    SmallVector<Type> types = {builder.getIndexType()};
    llvm::append_range(types, ValueRange(inits).getTypes());
    if (failed(body.emplace(graph, loc, types).fill(importBody)))
      return failure();
  }

  for (Value added : body->get().getArguments().drop_front(inits.size() + 1))
    inits.push_back(added.getType().isIndex()
                        ? graph.sizes->materialize(builder, loc, 0)
                        : createZeros(node, getTensorType(added)));
  // MLIR's patterns take an `scf.for` to keep the shapes that it starts with.
  bool isCounted = count && alwaysGoesOn && keepsShapes() &&
                   getKnownCondition(node, start.condition).value_or(false);
  auto [trips, results] =
      isCounted ? createFor(*body) : createWhile(*body, end->condition);
  SmallVector<Value> values = readResults(trips, results);
  if (llvm::is_contained(values, Value()))
    return failure();
  return values;
}

FailureOr<SmallVector<Value>> nnopt::buildLoop(Node &node,
                                               const std::optional<Size> &count,
                                               const LoopState &start,
                                               BodyBuilder buildBody) {
  if (llvm::is_contained(start.carried, Value()))
    return failure();
  return LoopBuilder(node, count, start).build(buildBody);
}
