//===- Scalars.cpp - Sizes, branches and loops in Python ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Export/Torch/Writer.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::to_torch;

static Text formatArithmetic(Operation *op, Writer &writer) {
  if (llvm::any_of(op->getOperandTypes(), llvm::IsaPred<ShapedType>))
    return "";
  Texts operands = writer.getAll(op->getOperands());
  auto infix = [&](StringRef symbol) -> Text {
    return symbol.empty() ? ""
                          : llvm::join(operands, (" " + symbol + " ").str());
  };
  return TypeSwitch<Operation *, Text>(op)
      .Case([&](arith::AddIOp) { return infix("+"); })
      .Case([&](arith::SubIOp) { return infix("-"); })
      .Case([&](arith::MulIOp) { return infix("*"); })
      .Case([&](arith::AndIOp) { return infix("&"); })
      .Case([&](arith::OrIOp) { return infix("|"); })
      .Case([&](arith::XOrIOp) { return infix("^"); })
      .Case<arith::DivUIOp, arith::FloorDivSIOp>(
          [&](auto) { return infix("//"); })
      .Case([&](arith::CeilDivSIOp) { return "-(-" + infix("//") + ")"; })
      .Case([&](arith::DivSIOp) { return call("divide_sizes", operands); })
      .Case([&](arith::MaxSIOp) { return call("max", operands); })
      .Case([&](arith::MinSIOp) { return call("min", operands); })
      .Case([&](arith::CmpIOp compare) {
        return infix(
            getComparison(llvm::to_underlying(compare.getPredicate())));
      })
      .Case([&](arith::SelectOp) {
        return operands[1] + " if " + operands[0] + " else " + operands[2];
      })
      .Case<arith::ExtSIOp, arith::ExtUIOp, arith::IndexCastOp,
            arith::IndexCastUIOp>([&](auto) { return call("int", operands); })
      .Default([](Operation *) { return ""; });
}

static void writeAssertion(cf::AssertOp op, Writer &writer) {
  // The message may hold a user's names, so it is written byte by byte.
  Text message;
  for (char letter : op.getMsg())
    message += llvm::isPrint(letter) && letter != '"' && letter != '\\'
                   ? Text(1, letter)
                   : "\\x" + llvm::toHex(StringRef(&letter, 1));
  (void)writer.writeSuite("if not " + writer.get(op.getArg()), [&] {
    writer.writeLine("raise ValueError(\"" + message + "\")");
    return success();
  });
}

bool to_torch::writeScalarOp(Operation *op, Writer &writer) {
  if (auto assertion = dyn_cast<cf::AssertOp>(op)) {
    writeAssertion(assertion, writer);
    return true;
  }
  auto get = [&](unsigned number) {
    return writer.get(op->getOperand(number));
  };
  Text expression =
      TypeSwitch<Operation *, Text>(op)
          .Case([&](tensor::DimOp) {
            Text x = get(0);
            return x + ".shape[" + get(1) + "]";
          })
          .Case([&](tensor::CastOp) { return get(0); })
          .Case([&](tensor::ExtractOp extract) {
            Text index = llvm::join(writer.getAll(extract.getIndices()), ", ");
            return get(0) + (index.empty() ? "" : "[" + index + "]") +
                   ".item()";
          })
          .Case([&](tensor::FromElementsOp list) {
            RankedTensorType type = list.getType();
            return call("torch.tensor",
                        {formatTuple(writer.getAll(list.getElements())),
                         "dtype=" + formatDtype(type.getElementType()),
                         writer.getDevice()}) +
                   call(".view", formatIntegers(type.getShape()));
          })
          .Default([&](Operation *) { return formatArithmetic(op, writer); });
  if (!expression.empty())
    writer.assign(op, expression);
  return !expression.empty();
}

static void passOn(ArrayRef<Text> targets, ArrayRef<Text> values,
                   Writer &writer) {
  if (!targets.empty())
    writer.writeLine(llvm::join(targets, ", ") + " = " +
                     llvm::join(values, ", "));
}

/// Writes `block`, and assigns what it yields to `targets`.
static LogicalResult writeYielding(Block &block, ArrayRef<Text> targets,
                                   Writer &writer) {
  if (failed(writer.writeBlock(block)))
    return failure();
  passOn(targets, writer.getAll(block.getTerminator()->getOperands()), writer);
  return success();
}

static LogicalResult writeIf(scf::IfOp op, Writer &writer) {
  Texts results = writer.declare(op.getResults());
  auto writeSide = [&](const Text &head, Region &side) {
    return side.empty() || succeeded(writer.writeSuite(head, [&] {
             return writeYielding(side.front(), results, writer);
           }));
  };
  return success(
      writeSide("if " + writer.get(op.getCondition()), op.getThenRegion()) &&
      writeSide("else", op.getElseRegion()));
}

static LogicalResult writeFor(scf::ForOp op, Writer &writer) {
  Texts carried = writer.declare(op.getRegionIterArgs());
  passOn(carried, writer.getAll(op.getInitArgs()), writer);
  Text range = call("range", writer.getAll(op->getOperands().take_front(3)));
  Text index = writer.declare(op.getInductionVar()).front();
  if (failed(writer.writeSuite("for " + index + " in " + range, [&] {
        return writeYielding(*op.getBody(), carried, writer);
      })))
    return failure();
  passOn(writer.declare(op.getResults()), carried, writer);
  return success();
}

static LogicalResult writeWhile(scf::WhileOp op, Writer &writer) {
  Texts before = writer.declare(op.getBeforeArguments());
  Texts after = writer.declare(op.getAfterArguments());
  passOn(before, writer.getAll(op.getInits()), writer);
  if (failed(writer.writeSuite("while True", [&] {
        if (failed(writer.writeBlock(*op.getBeforeBody())))
          return failure();
        scf::ConditionOp condition = op.getConditionOp();
        passOn(after, writer.getAll(condition.getArgs()), writer);
        writer.writeLine("if not " + writer.get(condition.getCondition()) +
                         ":");
        writer.writeLine("    break");
        return writeYielding(*op.getAfterBody(), before, writer);
      })))
    return failure();
  passOn(writer.declare(op.getResults()), after, writer);
  return success();
}

std::optional<LogicalResult> to_torch::writeControlFlow(Operation *op,
                                                        Writer &writer) {
  return TypeSwitch<Operation *, std::optional<LogicalResult>>(op)
      .Case([&](scf::IfOp branch) { return writeIf(branch, writer); })
      .Case([&](scf::ForOp loop) { return writeFor(loop, writer); })
      .Case([&](scf::WhileOp loop) { return writeWhile(loop, writer); })
      .Default([](Operation *) { return std::nullopt; });
}
