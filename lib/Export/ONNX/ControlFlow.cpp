//===- ControlFlow.cpp - Branches and loops -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Export/ONNX/Writer.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt::exporter;

/// Makes `values` outputs of the graph of `writer`.
static void addOutputs(Writer &writer, ValueRange values) {
  for (auto [value, tensor] : llvm::zip(values, writer.getAll(values)))
    writer.graph.addOutput(tensor, getExportedType(value));
}

static void writeIf(Writer &writer, scf::IfOp op) {
  Tensor *condition = writer.get(op.getCondition());
  auto used = llvm::filter_to_vector(
      op.getResults(), [](Value result) { return !result.use_empty(); });
  SmallVector<std::pair<StringRef, Graph *>, 0> branches;
  for (Block *block : {op.thenBlock(), op.elseBlock()}) {
    Writer inner(*block, writer.graph.model.addGraph(&writer.graph), &writer);
    addOutputs(inner, llvm::map_to_vector(used, [&](OpResult result) {
                 return block->back().getOperand(result.getResultNumber());
               }));
    branches.emplace_back(branches.empty() ? "then_branch" : "else_branch",
                          &inner.graph);
  }
  Node &node = writer.graph.append("If", condition, {}, used.size());
  node.subgraphs = std::move(branches);
  for (auto [result, output] : llvm::zip(used, node.outputs))
    writer.define(result, output);
}

namespace {
/// The body of a Loop, with the two inputs that each has.
struct LoopBody {
  LoopBody(Writer &outer, Block &block)
      : graph(outer.graph.model.addGraph(&outer.graph)),
        writer(block, graph, &outer),
        flagType(RankedTensorType::get({}, graph.model.builder.getI1Type())),
        number(
            graph.addInput(flagType.clone(graph.model.builder.getI64Type()))),
        goesOn(graph.addInput(flagType)) {}

  void carry(Value argument) {
    writer.define(argument, graph.addInput(getExportedType(argument)));
  }

  /// Has the body read what never changes from outside. A runtime can then pack
  /// weights, and need not copy them in each iteration.
  void share(Writer &outer, Value init, Value argument, Value result) {
    writer.define(argument, outer.get(init));
    outer.define(result, outer.get(init));
  }

  /// Adds the Loop itself, and returns its outputs.
  ArrayRef<Tensor *> close(ArrayRef<Tensor *> inputs) {
    Node &node =
        graph.parent->append("Loop", inputs, {}, graph.outputs.size() - 1);
    node.subgraphs.emplace_back("body", &graph);
    return node.outputs;
  }

  Graph &graph;
  Writer writer;
  RankedTensorType flagType;
  Tensor *number, *goesOn;
};
} // namespace

static void writeFor(Writer &writer, scf::ForOp op) {
  if (!op.getInductionVar().getType().isIndex()) {
    writer.refuse(op) << "it does not count in 'index'";
    return;
  }
  Size first = writer.analysis.get(op.getLowerBound());
  Size step = writer.analysis.get(op.getStep());
  Size span = writer.analysis.get(op.getUpperBound()) - first;
  SmallVector<Tensor *> inputs = {
      writer.sizes.getScalar(Size::max(span, 0).ceilDiv(step)),
      writer.graph.fill(writer.graph.model.builder.getI1Type(), 1)};

  LoopBody body(writer, *op.getBody());
  Tensor *index = body.number;
  if (step != 1)
    index = body.graph.add("Mul", {index, writer.sizes.getScalar(step)});
  if (first != 0)
    index = body.graph.add("Add", {index, writer.sizes.getScalar(first)});
  body.writer.define(op.getInductionVar(), index);
  SmallVector<Value> yielded, results;
  for (auto [init, argument, next, result] :
       llvm::zip(op.getInitArgs(), op.getRegionIterArgs(),
                 op.getYieldedValues(), op.getResults())) {
    if (next == argument) {
      body.share(writer, init, argument, result);
      continue;
    }
    inputs.push_back(writer.get(init));
    body.carry(argument);
    yielded.push_back(next);
    results.push_back(result);
  }
  body.graph.addOutput(body.goesOn, body.flagType);
  addOutputs(body.writer, yielded);
  for (auto [result, output] : llvm::zip(results, body.close(inputs)))
    writer.define(result, output);
}

/// Returns the argument of the test that becomes the body's argument `number`.
static BlockArgument getPassedOn(scf::WhileOp op, unsigned number) {
  auto argument =
      dyn_cast<BlockArgument>(op.getConditionOp().getArgs()[number]);
  return argument && argument.getOwner() == op.getBeforeBody() ? argument
                                                               : nullptr;
}

/// If the loop only appends pieces of one shape to a list that starts empty, it
/// returns the piece. A Loop collects those without copying the list each time.
static Value findAppended(scf::WhileOp op, unsigned number, Writer &outer,
                          Writer &body) {
  BlockArgument test = getPassedOn(op, number);
  auto concat = getOnlyUser<ConcatOp>(op.getAfterArguments()[number]);
  if (!test || !test.hasOneUse() || !concat || !concat->hasOneUse() ||
      concat.getNumOperands() != 2 ||
      concat.getOperand(0) != op.getAfterArguments()[number] ||
      op.getYieldOp().getOperand(test.getArgNumber()) != concat ||
      outer.getShape(op.getInits()[test.getArgNumber()]) != SizeVector{0})
    return {};
  Value piece = concat.getOperand(1);
  if (auto reshape = piece.getDefiningOp<ReshapeOp>())
    piece = reshape.getInput();
  return llvm::all_of(body.getShape(piece),
                      [&](const Size &size) {
                        return outer.analysis.adopt(size, op).has_value();
                      })
             ? piece
             : Value();
}

/// Returns whether the body's argument `number` counts the iterations from 0.
static bool isCounter(scf::WhileOp op, unsigned number, Writer &body) {
  BlockArgument own = getPassedOn(op, number);
  return own && own.getType().isIndex() &&
         getConstantIntValue(op.getInits()[own.getArgNumber()]) == 0 &&
         body.analysis.get(op.getYieldOp().getOperand(own.getArgNumber())) ==
             body.analysis.get(op.getAfterArguments()[number]) + 1;
}

/// If the test is `condition` and a bound on `counter`, which a Loop has built
/// in, returns the bound and leaves the rest in `condition`.
static Value splitOffBound(scf::WhileOp op, Value counter, Value &condition) {
  auto both = condition.getDefiningOp<arith::AndIOp>();
  auto test = both ? both.getRhs().getDefiningOp<arith::CmpIOp>() : nullptr;
  if (!test || test.getPredicate() != arith::CmpIPredicate::slt ||
      test.getLhs() != counter ||
      test.getRhs().getParentBlock() == op.getBeforeBody())
    return {};
  condition = both.getLhs();
  return test.getRhs();
}

/// A Loop has its test at the end of its body, and once before it starts.
static void writeWhile(Writer &writer, scf::WhileOp op) {
  LoopBody body(writer, *op.getAfterBody());
  scf::ConditionOp test = op.getConditionOp();
  SmallVector<Value> tested = {test.getCondition()}, pieces, results, stacks;
  DenseSet<Value> omitted;
  SmallVector<Tensor *> inputs = {nullptr};
  for (auto [number, passed] : llvm::enumerate(test.getArgs())) {
    if (Value piece = findAppended(op, number, writer, body.writer)) {
      pieces.push_back(piece);
      stacks.push_back(op.getResult(number));
      omitted.insert(passed);
      continue;
    }
    Value argument = op.getAfterArguments()[number];
    if (BlockArgument own = getPassedOn(op, number);
        own && op.getYieldOp().getOperand(own.getArgNumber()) == argument) {
      body.share(writer, op.getInits()[own.getArgNumber()], argument,
                 op.getResult(number));
      continue;
    }
    if (Value bound = !inputs.front() && isCounter(op, number, body.writer)
                          ? splitOffBound(op, passed, tested.front())
                          : nullptr) {
      // Some runtimes take a negative count for none.
      inputs.front() =
          writer.sizes.getScalar(Size::max(writer.analysis.get(bound), 0));
      if (op.getResult(number).use_empty() && passed.hasNUses(2)) {
        body.writer.define(argument, body.number);
        omitted.insert(passed);
        continue;
      }
    }
    tested.push_back(passed);
    results.push_back(op.getResult(number));
    body.carry(argument);
  }
  auto runTest = [&](Writer &source, ValueRange operands) {
    Writer before(*op.getBeforeBody(), source.graph, &writer);
    for (auto [argument, operand] :
         llvm::zip(op.getBeforeArguments(), operands))
      if (!omitted.contains(argument))
        before.define(argument, source.get(operand));
    return before.getAll(tested);
  };
  inputs.append(runTest(writer, op.getInits()));
  for (auto [value, tensor] :
       llvm::zip(tested, runTest(body.writer, op.getYieldOp().getOperands())))
    body.graph.addOutput(tensor, getExportedType(value));
  addOutputs(body.writer, pieces);

  ArrayRef<Tensor *> outputs = body.close(inputs);
  for (auto [result, output] : llvm::zip(results, outputs))
    writer.define(result, output);
  for (auto [stack, output] :
       llvm::zip(stacks, outputs.take_back(stacks.size())))
    writer.define(stack,
                  writer.graph.add("Reshape", {output, writer.graph.list(-1)}));
}

void nnopt::exporter::addControlFlowWriters(OpTable &table) {
  table.add(writeFor);
  table.add(writeIf);
  table.add(writeWhile);
}
