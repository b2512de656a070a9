//===- Branches.cpp - Imports If ------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An If whose condition is known is replaced by the branch that it takes. Any
// other becomes an `scf.if`, whose results need one rank on both sides.
// Exporters break that with an If that squeezes a dimension only if it is 1.
// Both sides then absorb the nodes that follow, until what remains in use
// agrees again.
//
// Often one side soon comes to a node that its ranks or sizes do not fit, and
// would fail in any runtime. The If is then an assertion, and its other branch.
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Forms.h"
#include "Import/ONNX/Graph.h"
#include "Import/ONNX/Loops.h"
#include "Import/ONNX/Misfits.h"
#include "Import/ONNX/Shorthands.h"

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "llvm/ADT/StringMap.h"

#include <onnx/onnx_pb.h>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

static StringRef getBranchName(bool condition) {
  return condition ? "then_branch" : "else_branch";
}

/// The import of an If whose condition is known only at run time.
class GraphImporter::Branching {
public:
  Branching(GraphImporter &importer, const onnx::NodeProto &proto, Node &node,
            Scope &scope, Cursor &cursor)
      : importer(importer), proto(proto), node(node), scope(scope),
        cursor(cursor), sides{{*this, true}, {*this, false}} {}

  /// After a failure, `misfit` may say that there has been no diagnostic.
  LogicalResult run(Value condition);

  /// The side that can never run without an error, and that error.
  std::optional<std::pair<bool, std::string>> misfit;

private:
  struct Side {
    Side(Branching &owner, bool condition)
        : condition(condition),
          block(owner.importer.state, owner.node.getLoc()),
          scope(owner.importer.state, &owner.scope), cursor(owner.cursor) {
      cursor.isShared = true;
    }

    bool condition;
    NestedBlock block;
    Scope scope;
    Cursor cursor;
    SmallVector<Value> results;
  };

  LogicalResult attempt(Side &side, function_ref<LogicalResult()> import);
  SmallVector<StringRef> findLiveNames();
  /// Sets `forms` to those of `names`, as far as the sides agree on them.
  LogicalResult joinSides();
  LogicalResult absorbNodes();
  LogicalResult createBranch(Value condition);

  GraphImporter &importer;
  const onnx::NodeProto &proto;
  Node &node;
  Scope &scope;
  Cursor &cursor;
  Side sides[2];
  /// What the `scf.if` gives.
  SmallVector<StringRef> names;
  SmallVector<Form> forms;
  /// For each name that later nodes read, the step after its last reader.
  llvm::StringMap<size_t> lastReads;
};

LogicalResult
GraphImporter::Branching::attempt(Side &side,
                                  function_ref<LogicalResult()> import) {
  std::optional<std::string> error;
  LogicalResult result = catchMisfit(node.getLoc().getContext(), error,
                                     [&] { return side.block.fill(import); });
  if (error)
    misfit = {side.condition, *error};
  return result;
}

/// Returns what the If and the nodes that it has absorbed define for the rest.
SmallVector<StringRef> GraphImporter::Branching::findLiveNames() {
  if (lastReads.empty()) {
    for (size_t step : llvm::seq(cursor.next, cursor.order.size()))
      for (StringRef name : getReadNames(cursor.nodes[cursor.order[step]]))
        lastReads[name] = step + 1;
    for (StringRef name : cursor.outputs)
      lastReads[name] = SIZE_MAX;
  }
  SmallVector<StringRef> live;
  size_t end = sides[0].cursor.next;
  for (size_t step : llvm::seq(cursor.next - 1, end))
    for (StringRef name : cursor.nodes[cursor.order[step]].output())
      if (!name.empty() && lastReads.lookup(name) > end)
        live.push_back(name);
  return live;
}

LogicalResult GraphImporter::Branching::joinSides() {
  for (Side &side : sides) {
    side.results.clear();
    auto lookUp = [&] {
      for (StringRef name : names) {
        FailureOr<Value> value =
            side.scope.lookUp(name, "output", node.getLoc());
        if (failed(value))
          return failure();
        side.results.push_back(importer.state.refine(*value));
      }
      return success();
    };
    if (failed(side.block.fill(lookUp)))
      return failure();
  }
  forms.clear();
  for (auto [first, second] : llvm::zip(sides[0].results, sides[1].results)) {
    std::optional<Form> form = Form::get(first).join(Form::get(second));
    if (!form)
      break;
    forms.push_back(*form);
  }
  return success();
}

/// Imports the nodes after the If on both its sides, until the ranks agree.
LogicalResult GraphImporter::Branching::absorbNodes() {
  while (true) {
    Side &behind = sides[sides[1].cursor.next < sides[0].cursor.next];
    if (sides[0].cursor.next == sides[1].cursor.next) {
      names = findLiveNames();
      if (failed(joinSides()))
        return failure();
      if (forms.size() == names.size())
        return success();
      if (behind.cursor.next == cursor.order.size())
        break;
    }
    if (failed(attempt(behind, [&] {
          return importer.importNext(behind.cursor, behind.scope);
        })))
      return failure();
  }
  if (node.isSymbolic(node.getInput(0)))
    return node.emitNeedsStaticShape();
  return node.emitError()
         << "does not support branches after which the rank or the type of '"
         << names[forms.size()] << "' depends on data";
}

LogicalResult GraphImporter::Branching::createBranch(Value condition) {
  OpBuilder &builder = importer.state.builder;
  Location loc = node.getLoc();
  SmallVector<Type> types;
  for (const Form &form : forms)
    form.appendTypes(types);
  for (Side &side : sides) {
    auto yield = [&] {
      SmallVector<Value> values;
      for (auto [form, result] : llvm::zip(forms, side.results))
        form.flatten(node, result, values);
      if (llvm::is_contained(values, Value()))
        return failure();
      scf::YieldOp::create(builder, loc, values);
      return success();
    };
    if (failed(side.block.fill(yield)))
      return failure();
  }

  auto branch =
      scf::IfOp::create(builder, loc, types, createCondition(node, condition),
                        /*addThenBlock=*/false, /*addElseBlock=*/false);
  for (auto [side, region] : llvm::zip(sides, branch->getRegions()))
    side.block.moveTo(region);
  cursor.next = sides[0].cursor.next;
  ValueRange rest = branch.getResults();
  for (auto [name, form] : llvm::zip(names, forms))
    if (failed(scope.define(name, form.unflatten(node, rest), loc)))
      return failure();
  return success();
}

LogicalResult GraphImporter::Branching::run(Value condition) {
  auto loc = cast<NameLoc>(node.getLoc());
  for (Side &side : sides) {
    StringRef name = getBranchName(side.condition);
    if (failed(importer.support.verifyBranch(getSubgraph(proto, name), {},
                                             importer.state.opset, loc)) ||
        failed(attempt(side, [&] {
          Results results = importer.importSubgraph(
              proto, name, {}, proto.output_size(), scope, loc);
          return failure(failed(results) || failed(side.scope.defineOutputs(
                                                proto, *results, loc)));
        })))
      return failure();
  }
  llvm::copy_if(proto.output(), std::back_inserter(names),
                [](StringRef name) { return !name.empty(); });
  if (failed(joinSides()) ||
      (forms.size() < names.size() && failed(absorbNodes())))
    return failure();
  return createBranch(condition);
}

LogicalResult GraphImporter::importIf(const onnx::NodeProto &proto, Node &node,
                                      Scope &scope, Cursor &cursor) {
  auto loc = cast<NameLoc>(node.getLoc());
  Value condition = getCondition(node, node.getInput(0), "cond");
  if (!condition)
    return failure();
  std::optional<bool> taken = getKnownCondition(node, condition);
  if (!taken) {
    std::optional<std::pair<bool, std::string>> misfit;
    {
      Branching branching(*this, proto, node, scope, cursor);
      if (succeeded(branching.run(condition)))
        return success();
      misfit = std::move(branching.misfit);
    }
    if (!misfit)
      return failure();
    taken = !misfit->first;
    FailureOr<Size> flag = readBool(node, condition);
    if (failed(flag) ||
        failed(node.require(Demand::equal(*flag, *taken),
                            "takes its " + getBranchName(!*taken) +
                                ", which fails at " + misfit->second)))
      return failure();
  }

  if (failed(support.verifyBranch(getSubgraph(proto, getBranchName(*taken)),
                                  getSubgraph(proto, getBranchName(!*taken)),
                                  state.opset, loc)))
    return failure();
  Results results = importSubgraph(proto, getBranchName(*taken), {},
                                   proto.output_size(), scope, loc);
  return failure(failed(results) ||
                 failed(scope.defineOutputs(proto, *results, loc)));
}
