//===- UnevenLoops.cpp - Loops that start unlike they go on ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A model's loop may start with a placeholder of another rank, or with values
// that its body could not take, if it then makes no iteration.
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Forms.h"
#include "Import/ONNX/Loops.h"
#include "Import/ONNX/Misfits.h"
#include "Import/ONNX/Shorthands.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

/// Requires the loop to make an iteration if `runs`, and otherwise to make
/// none.
static LogicalResult requireStart(Node &node, const std::optional<Size> &count,
                                  Value condition, bool runs,
                                  const Twine &message) {
  Size starts = count ? Size::ifNegative(*count - 1, 0, 1) : 1;
  if (condition) {
    FailureOr<Size> flag = readBool(node, condition);
    if (failed(flag))
      return failure();
    starts = Size::ifZero(*flag, 0, starts);
  }
  return node.require(Demand::equal(starts, runs ? 1 : 0), message);
}

/// Builds the first iteration by itself, and a loop of the others.
static FailureOr<SmallVector<Value>>
peelFirstIteration(Node &node, const std::optional<Size> &count,
                   const LoopState &start, BodyBuilder buildBody) {
  FailureOr<LoopState> first = buildBody(0, start.carried);
  if (failed(first))
    return failure();
  FailureOr<SmallVector<Value>> results =
      buildLoop(node, count ? std::optional(*count - 1) : std::nullopt,
                {first->carried, {}, first->condition},
                [&](const Size &index, ArrayRef<Value> carried) {
                  return buildBody(index + 1, carried);
                });
  if (failed(results))
    return failure();
  for (auto [entry, stack] :
       llvm::zip_equal(first->collected,
                       llvm::drop_begin(*results, start.carried.size()))) {
    if (isContainer(entry))
      return node.emitError() << "expects each scan output to be a tensor";
    SizeVector one = node.getShape(entry);
    one.insert(one.begin(), 1);
    SizeVector others = one;
    others.front() = node.getShape(stack).front();
    Value head = node.reshape(entry, one), tail = node.reshape(stack, others);
    if (!head || !tail)
      return failure();
    stack = node.create<ConcatOp>(ValueRange{head, tail}, 0);
    if (!stack)
      return failure();
  }
  return results;
}

FailureOr<SmallVector<Value>>
nnopt::buildUnevenLoop(Node &node, const std::optional<Size> &count,
                       const LoopState &start, bool collects,
                       BodyBuilder buildBody) {
  bool changesRank = false;
  auto buildEvenBody = [&](const Size &index,
                           ArrayRef<Value> carried) -> FailureOr<LoopState> {
    FailureOr<LoopState> end = buildBody(index, carried);
    if (failed(end))
      return failure();
    for (auto [before, after] : llvm::zip(carried, end->carried))
      changesRank |= !Form::get(before).join(Form::get(after));
    if (changesRank)
      return failure();
    return end;
  };
  FailureOr<SmallVector<Value>> results;
  auto attempt = [&] {
    results = buildLoop(node, count, start, buildEvenBody);
    return failure(failed(results));
  };
  // Only the body could give the types of what the loop collects.
  std::optional<std::string> misfit;
  if (succeeded(collects
                    ? attempt()
                    : catchMisfit(node.getLoc().getContext(), misfit, attempt)))
    return results;

  if (misfit) {
    if (failed(requireStart(node, count, start.condition, /*runs=*/false,
                            "runs its body, which fails at " + *misfit)))
      return failure();
    return start.carried;
  }
  if (!changesRank ||
      failed(requireStart(node, count, start.condition, /*runs=*/true,
                          "must run its body, which changes the rank of a "
                          "carried value")))
    return failure();
  return peelFirstIteration(node, count, start, buildBody);
}
