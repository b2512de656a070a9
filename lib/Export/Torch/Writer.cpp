//===- Writer.cpp - The statements of a module's forward ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Export/Torch/Writer.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::to_torch;

LogicalResult Writer::writeBlock(Block &block) {
  for (Operation &op : block.without_terminator()) {
    for (Value result : op.getResults()) {
      Operation *last = nullptr;
      for (Operation *user : result.getUsers())
        if (Operation *local = block.findAncestorOpInBlock(*user);
            !last || last->isBeforeInBlock(local))
          last = local;
      lastUses[last].push_back(result);
    }
  }
  for (Operation &op : block.without_terminator()) {
    if (isa<ConstantOp>(op) && !ConstantData::match(op.getResult(0)))
      return op.emitOpError("has no data");
    if (op.hasTrait<OpTrait::ConstantLike>() || isOpTriviallyDead(&op))
      continue;
    std::optional<LogicalResult> flow = writeControlFlow(&op, *this);
    if (flow && failed(*flow))
      return failure();
    if (!flow && !writeElementwiseOp(&op, *this) && !writeLayer(&op, *this) &&
        !writeMovement(&op, *this) && !writeReduction(&op, *this) &&
        !writeScalarOp(&op, *this) && !writeWindowedOp(&op, *this))
      return emitError(op.getLoc())
             << "cannot export this '" << op.getName() << "' to PyTorch";
    releaseOperands(&op);
  }
  return success();
}

void Writer::writeLine(const Twine &line) {
  body += (Text(size_t(4) * depth, ' ') + line + "\n").str();
}

LogicalResult Writer::writeSuite(const Twine &head,
                                 function_ref<LogicalResult()> writeBody) {
  writeLine(head + ":");
  size_t before = body.size();
  ++depth;
  LogicalResult result = writeBody();
  if (body.size() == before)
    writeLine("pass");
  --depth;
  return result;
}

Text Writer::takeName(StringRef stem) {
  for (unsigned number = 0;; ++number)
    if (Text name = stem.str() + (number ? std::to_string(number) : "");
        taken.insert(name).second)
      return name;
}

/// A name that is used again frees its tensor, so memory stays low.
void Writer::releaseOperands(Operation *op) {
  for (Value value : lastUses.lookup(op))
    if (auto found = variables.find(value); found != variables.end())
      taken.erase(found->second.name);
  lastUses.erase(op);
}

Text Writer::addParameter(Value value, StringRef wanted) {
  Text stem = makeIdentifier(wanted);
  if (stem.empty() || llvm::isDigit(stem.front()))
    stem.insert(0, "input");
  return (variables[value] = {takeName(stem)}).name;
}

Texts Writer::declare(ValueRange values) {
  return llvm::map_to_vector(values, [&](Value value) {
    return addParameter(value, isa<TensorType>(value.getType()) ? "x" : "n");
  });
}

void Writer::assign(Operation *op, const Text &expression, Form form) {
  releaseOperands(op);
  Text line = llvm::join(declare(op->getResults()), ", ") + " = " + expression;
  if (form == Form::Rotated)
    for (Value result : op->getResults())
      if (getTensorType(result).getRank() ==
          getTensorType(op->getResult(0)).getRank())
        variables[result].form = form;
  if (StringRef name = findName(op->getLoc()); !name.empty()) {
    llvm::raw_string_ostream os(line);
    llvm::printEscapedString(name, os << "  # ");
  }
  writeLine(line);
}

static Text formatSwitch(DataFormat from, int64_t rank) {
  return ".permute" + formatIntegers(getSwitchPermutation(from, rank));
}

Text Writer::get(Value value, Form form, int64_t rank) {
  if (!value)
    return "None";
  if (Attribute number; !isa<TensorType>(value.getType()) &&
                        matchPattern(value, m_Constant(&number))) {
    Text text = formatNumber(cast<TypedAttr>(number));
    return text.front() == '-' ? "(" + text + ")" : text;
  }
  auto type = dyn_cast<RankedTensorType>(value.getType());
  if (!type || type.getRank() == 0 || form == Form::Plain)
    return getPrepared(value, "");
  rank = std::max(rank, type.getRank());
  if (rank == type.getRank() && chooseForm(value, rank) == Form::Rotated)
    return variables.at(value).name;
  if (type.getRank() == 1)
    return getPrepared(
        value, "[:, " + llvm::join(Texts(rank - 2, "None"), ", ") + "]");
  Text extension = llvm::join(Texts(rank - type.getRank(), "None"), ", ");
  return getPrepared(value, (extension.empty() ? "" : "[" + extension + "]") +
                                formatSwitch(DataFormat::NHWC, rank));
}

Text Writer::getPrepared(Value value, const Text &method) {
  if (std::optional<ConstantData> data = ConstantData::match(value))
    return weights.getBuffer(*data, method, value.getLoc());
  const auto &[name, form] = variables.at(value);
  if (form == Form::Plain)
    return name + method;
  return name + formatSwitch(DataFormat::NCHW, getTensorType(value).getRank()) +
         method;
}

Text Writer::getSize(OpFoldResult size) {
  std::optional<int64_t> constant = getConstantIntValue(size);
  return constant ? std::to_string(*constant) : get(cast<Value>(size));
}

Texts Writer::getAll(ValueRange values) {
  return llvm::map_to_vector(values, [&](Value value) { return get(value); });
}

Form Writer::chooseForm(ValueRange values, int64_t rank) const {
  auto isRotated = [&](Value value) {
    return variables.lookup(value).form == Form::Rotated &&
           getTensorType(value).getRank() == rank;
  };
  return llvm::any_of(values, isRotated) ? Form::Rotated : Form::Plain;
}

Text Writer::getDevice() {
  usesDevice = true;
  return "device=device";
}
