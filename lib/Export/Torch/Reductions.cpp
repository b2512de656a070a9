//===- Reductions.cpp - Ops along an axis in PyTorch ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Export/Torch/Writer.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::to_torch;

static Text formatReduce(ReduceOp op, const Text &x, Form form) {
  RankedTensorType type = op.getInput().getType();
  if (op.getAxes().empty())
    return x;
  bool isEmpty = false;
  SmallVector<int64_t> axes;
  for (int64_t axis : op.getAxes()) {
    axes.push_back(mapAxis(axis, type.getRank(), form));
    isEmpty |= type.getDimSize(axis) == 0;
  }
  Text dims = formatIntegers(axes);
  bool hasFloats = isa<FloatType>(type.getElementType());
  StringRef kind = stringifyEnum(op.getKind());
  if (op.getKind() == ReduceKind::Sum)
    return call(
        x + ".sum",
        {dims, "keepdim=True",
         hasFloats ? "" : "dtype=" + formatDtype(type.getElementType())});
  if (op.getKind() == ReduceKind::Mean && hasFloats)
    return call(x + ".mean", {dims, "keepdim=True"});
  if (llvm::is_contained({ReduceKind::Max, ReduceKind::Min}, op.getKind()) &&
      !isEmpty)
    return call(x + ".a" + kind, {dims, "keepdim=True"});
  return call("reduce", {x, quoteWord(kind), dims});
}

static Text formatArgReduce(ArgReduceOp op, const Text &x, const Text &dim) {
  Text method =
      call(".arg" + stringifyEnum(op.getKind()), {dim, "keepdim=True"});
  if (!op.getLast())
    return x + method;
  return x + ".shape[" + dim + "] - 1 - " + call(x + ".flip", dim) + method;
}

bool to_torch::writeReduction(Operation *op, Writer &writer) {
  if (!isa<ArgReduceOp, CumProdOp, CumSumOp, LogCumSumExpOp, NonZeroOp,
           ReduceOp, SoftmaxOp, SortRowsOp, TopKOp>(op))
    return false;
  Value input = op->getOperand(0);
  int64_t rank = getTensorType(input).getRank();
  Form form = writer.chooseForm(input, rank);
  Text x = writer.get(input, form);
  auto getDim = [&](auto along) {
    return std::to_string(mapAxis(along.getAxis(), rank, form));
  };
  auto formatScan = [&](auto scan, StringRef method, const char *start) {
    return call("scan", {x, quoteWord(method), getDim(scan),
                         scan.getExclusive() ? start : "None",
                         formatBool(scan.getReverse())});
  };
  Text expression =
      TypeSwitch<Operation *, Text>(op)
          .Case([&](ReduceOp reduce) { return formatReduce(reduce, x, form); })
          .Case([&](ArgReduceOp reduce) {
            return formatArgReduce(reduce, x, getDim(reduce));
          })
          .Case([&](SoftmaxOp softmax) {
            return call(x + (softmax.getLog() ? ".log_softmax" : ".softmax"),
                        getDim(softmax));
          })
          .Case([&](CumSumOp scan) { return formatScan(scan, "cumsum", "0"); })
          .Case(
              [&](CumProdOp scan) { return formatScan(scan, "cumprod", "1"); })
          .Case([&](LogCumSumExpOp scan) {
            return formatScan(scan, "logcumsumexp", "-math.inf");
          })
          .Case([&](TopKOp top) {
            OpFoldResult k = cast<SizedOpInterface>(op).getList("k").front();
            return call("top_k", {x, getDim(top), writer.getSize(k),
                                  formatBool(!top.getSmallest())});
          })
          .Case([&](NonZeroOp) { return call("nonzero", x); })
          .Default([&](Operation *) { return call("sort_rows", x); });
  writer.assign(op, expression, form);
  return true;
}
