//===- Elementwise.cpp - Elementwise ops in PyTorch -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Export/Torch/Writer.h"

#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::to_torch;

/// Returns Python's operator for a function, or nothing.
static StringRef getOperator(ScalarKind kind, bool hasFloats) {
  switch (kind) {
  case ScalarKind::Add:
    return "+";
  case ScalarKind::Sub:
    return "-";
  case ScalarKind::Mul:
    return "*";
  case ScalarKind::Div:
    return hasFloats ? "/" : "";
  case ScalarKind::BitwiseAnd:
    return "&";
  case ScalarKind::BitwiseOr:
    return "|";
  case ScalarKind::BitwiseXor:
    return "^";
  case ScalarKind::ShiftLeft:
    return "<<";
  case ScalarKind::ShiftRight:
    return ">>";
  default:
    return "";
  }
}

/// Returns a call that computes `fn`. If `x` is new, it may be overwritten.
static Text applyFunction(ScalarFnAttr fn, const Text &x, const Text &y,
                          bool hasFloats, bool isNew) {
  auto parameter = [&](unsigned index) {
    return formatFloat(fn.getParameters()[index].getValue());
  };
  auto method = [&](StringRef name, ArrayRef<Text> arguments) {
    return call(x + "." + name + (isNew ? "_" : ""), arguments);
  };
  auto activate = [&](StringRef name, const Text &argument = "") {
    return call("F." + name, {x, argument, isNew ? "inplace=True" : ""});
  };
  StringRef name = stringifyEnum(fn.getKind());
  switch (fn.getKind()) {
  case ScalarKind::Div:
    return hasFloats ? method(name, y) : call("divide", {x, y});
  case ScalarKind::Rem:
    return hasFloats ? method("fmod", y) : call("remainder", {x, y});
  case ScalarKind::Max:
  case ScalarKind::Min:
    return call("torch." + name + "imum", {x, y});
  case ScalarKind::ReluGrad:
    return call("torch.where", {x + " > 0", y, "0"});
  case ScalarKind::LeakyRelu:
  case ScalarKind::Elu:
    return activate(name, parameter(0));
  case ScalarKind::Silu:
  case ScalarKind::Mish:
    return activate(name);
  case ScalarKind::HardSwish:
    return activate("hardswish");
  case ScalarKind::Clip:
    return method("clamp", {parameter(0), parameter(1)});
  case ScalarKind::HardSigmoid:
    if (fn.getParameter(0) == 1.0f / 6 && fn.getParameter(1) == 0.5)
      return activate("hardsigmoid");
    return method("mul", parameter(0)) + call(".add_", parameter(1)) +
           ".clamp_(0, 1)";
  case ScalarKind::Gelu:
  case ScalarKind::Softplus:
    return call("F." + name, x);
  case ScalarKind::GeluTanh:
    return call("F.gelu", {x, "approximate=\"tanh\""});
  default:
    return method(name, y);
  }
}

/// Returns a constant scalar as a Python number, where that means the same.
static Text getRightOperand(Value value, Form form, int64_t rank,
                            Writer &writer) {
  std::optional<ConstantData> data = ConstantData::match(value);
  auto element = dyn_cast<FloatType>(getElementTypeOrSelf(value));
  if (!data || data->size() != 1 || !element ||
      data->getType().getRank() > rank)
    return writer.get(value, form, rank);
  return formatNumber(FloatAttr::get(element, data->getFloat(0)));
}

Text to_torch::applyPostOps(Text result, ArrayRef<Attribute> postOps,
                            ValueRange operands, Form form, Writer &writer) {
  for (Attribute step : postOps) {
    auto fn = cast<ScalarFnAttr>(step);
    Text other;
    if (fn.isBinary()) {
      other = writer.get(operands.front(), form);
      operands = operands.drop_front();
    }
    result =
        applyFunction(fn, result, other, /*hasFloats=*/true, /*isNew=*/true);
  }
  return result;
}

static Text formatCast(CastOp op, const Text &x) {
  Text dtype = formatDtype(op.getTo());
  bool saturates = isa<FloatType>(getElementTypeOrSelf(op.getInput())) &&
                   op.getTo().isInteger() && !op.getTo().isInteger(1);
  return saturates ? call("saturate", {x, dtype}) : call(x + ".to", dtype);
}

bool to_torch::writeElementwiseOp(Operation *op, Writer &writer) {
  if (!isa<ElementwiseOpInterface, BitcastOp, CastOp, CompareOp, IdentityOp,
           SelectOp>(op) ||
      isa<SplitMixOp>(op))
    return false;
  int64_t rank = getTensorType(op->getResult(0)).getRank();
  Form form = writer.chooseForm(op->getOperands(), rank);
  auto get = [&](unsigned number) {
    return writer.get(op->getOperand(number), form, rank);
  };
  auto infix = [&](StringRef symbol) {
    // A number has no rank that it could give to the result.
    bool hasRank = getTensorType(op->getOperand(0)).getRank() == rank;
    Text lhs = get(0);
    return lhs + " " + symbol.str() + " " +
           (hasRank ? getRightOperand(op->getOperand(1), form, rank, writer)
                    : get(1));
  };
  Text expression =
      TypeSwitch<Operation *, Text>(op)
          .Case([&](ElementwiseOpInterface function) {
            ScalarFnAttr fn = function.getScalarFn();
            bool hasFloats =
                isa<FloatType>(getElementTypeOrSelf(op->getResult(0)));
            if (StringRef symbol = getOperator(fn.getKind(), hasFloats);
                !symbol.empty())
              return infix(symbol);
            Text x = get(0);
            return applyFunction(fn, x, fn.isBinary() ? get(1) : "", hasFloats,
                                 /*isNew=*/false);
          })
          .Case([&](CompareOp compare) {
            return infix(
                getComparison(llvm::to_underlying(compare.getPredicate())));
          })
          .Case([&](SelectOp) {
            return call("torch.where", {get(0), get(1), get(2)});
          })
          .Case([&](CastOp cast) { return formatCast(cast, get(0)); })
          .Case([&](BitcastOp cast) {
            return call(get(0) + ".view", formatDtype(cast.getTo()));
          })
          .Default([&](Operation *) { return get(0); });
  writer.assign(op, expression, form);
  return true;
}
