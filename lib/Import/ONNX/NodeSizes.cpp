//===- NodeSizes.cpp - Reads and checks the sizes of a node ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Node.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"

#include <onnx/onnx_pb.h>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

/// The most integers that an input may list. A splat could claim far more.
static constexpr int64_t kMaxListSize = 1 << 16;
/// The most that are read at run time, each with its own checks.
static constexpr int64_t kMaxOpenListSize = 256;

LogicalResult Node::require(const Demand &demand, const Twine &complaint) {
  if (hasFailed || graph.sizes->isMet(demand))
    return failure(hasFailed);
  std::string text = complaint.str();
  if (!text.empty() && demand.lhs.simplify().isStatic() &&
      demand.rhs.simplify().isStatic())
    return emitError() << text;
  Operation *oldEnd = graph.sizes->getPrologueEnd();
  hasFailed = failed(graph.sizes->require(graph.builder, loc, demand));
  bool readsData = demand.lhs.dependsOnData() || demand.rhs.dependsOnData();
  if (hasFailed || (text.empty() && !readsData))
    return failure(hasFailed);

  // The assertion ends the prologue, unless it depends on data.
  Operation *last = graph.sizes->getPrologueEnd();
  auto assertion =
      cast<cf::AssertOp>(last != oldEnd && isa<cf::AssertOp>(last)
                             ? last
                             : &*std::prev(graph.builder.getInsertionPoint()));
  std::string message =
      proto.op_type() + " " + (text.empty() ? "has unsuitable sizes" : text);
  // A long formula explains less than the complaint alone.
  constexpr size_t kMaxFormulaLength = 120;
  if (assertion.getMsg().size() <= kMaxFormulaLength)
    message += "; " + assertion.getMsg().str();
  assertion.setMsg(message);
  return success();
}

std::pair<Value, int64_t> nnopt::traceElement(Value value, int64_t position) {
  while (Operation *op = value.getDefiningOp()) {
    if (op->getNumOperands() == 0 ||
        !llvm::all_of(op->getOperandTypes(), canBeSymbolic))
      break;
    Value source = op->getOperand(0);
    bool isList = getTensorType(value).getRank() == 1;
    bool widens = isa<CastOp>(op) &&
                  getElementTypeOrSelf(source).isInteger(32) &&
                  getElementTypeOrSelf(value).isSignlessInteger(64);
    if (auto slice = dyn_cast<SliceOp>(op); slice && isList) {
      position = slice.getStarts()[0] + position * slice.getSteps()[0];
    } else if (isa<ConcatOp>(op) && isList) {
      for (Value part : op->getOperands()) {
        source = part;
        if (position < getTensorType(part).getNumElements())
          break;
        position -= getTensorType(part).getNumElements();
      }
    } else if (!widens && !isa<IdentityOp, ReshapeOp>(op)) {
      break;
    }
    value = source;
  }
  return {value, position};
}

Size Node::readElement(Value value, int64_t position) {
  if (!isSymbolic(value))
    std::tie(value, position) = traceElement(value, position);
  if (auto found = graph.symbolicValues.find(value);
      found != graph.symbolicValues.end())
    return found->second[position].numerator.simplify();
  if (std::optional<ConstantData> data = getKnown(value))
    return data->getInteger(position);

  auto [entry, isNew] = graph.extractedSizes.try_emplace({value, position});
  if (isNew) {
    OpBuilder &builder = graph.builder;
    SmallVector<Value> indices;
    for (int64_t index :
         delinearize(position, computeStrides(getTensorType(value).getShape())))
      indices.push_back(graph.sizes->materialize(builder, loc, index));
    Value size = arith::IndexCastOp::create(
        builder, loc, builder.getIndexType(),
        tensor::ExtractOp::create(builder, loc, value, indices));
    entry->second = graph.sizes->get(size);
  }
  return entry->second.simplify();
}

FailureOr<SizeVector> Node::readSizes(Value value, StringRef name) {
  if (hasFailed)
    return failure();
  RankedTensorType type = getTensorType(value);
  if (!type.hasStaticShape())
    return emitNeedsStaticShape();
  Type element = type.getElementType();
  if ((!element.isSignlessInteger(32) && !element.isSignlessInteger(64)) ||
      type.getNumElements() > kMaxListSize)
    return emitError() << "expects '" << name << "' to be at most "
                       << kMaxListSize << " integers, but got " << type;
  if (std::optional<ConstantData> data = computeKnown(value))
    return toSizes(data->getIntegers());
  if (type.getNumElements() > kMaxOpenListSize)
    return emitError() << "expects '" << name
                       << "' to be a constant or at most " << kMaxOpenListSize
                       << " integers, but got " << type;
  return llvm::map_to_vector<4>(
      llvm::seq(type.getNumElements()),
      [&](int64_t i) { return readElement(value, i); });
}

FailureOr<SizeVector> Node::getSizes(size_t index, StringRef name,
                                     std::optional<int64_t> count) {
  Value value = getInput(index);
  if (!value)
    return toSizes(getInts(name));
  if (getType(index).getRank() > 1)
    return emitError() << "expects '" << name << "' to be a list, but got "
                       << getType(index);
  if (count && !getType(index).hasStaticShape())
    value = reshape(value, {*count});
  FailureOr<SizeVector> sizes = readSizes(value, name);
  if (failed(sizes) || isSymbolic(value))
    return sizes;
  for (const Size &size : *sizes) {
    if (!size.dependsOnData())
      continue;
    for (const Demand &demand : {Demand::atMost(-kMaxElements, size),
                                 Demand::atMost(size, kMaxElements)})
      if (failed(require(demand, "has an entry of '" + name +
                                     "' beyond the limit of 2^40")))
        return failure();
  }
  return sizes;
}

Value Node::createSizes(ArrayRef<Size> sizes, ArrayRef<int64_t> shape) {
  auto type = RankedTensorType::get(shape, getBuilder().getI64Type());
  Numbers numbers;
  for (const Size &size : sizes)
    numbers.push_back({size});
  if (std::optional<ConstantData> data = toConstant(numbers, type))
    return createConstant(data->getAttribute());
  Value placeholder =
      UnrealizedConversionCastOp::create(graph.builder, loc, type, ValueRange())
          .getResult(0);
  graph.symbolicValues[placeholder] = std::move(numbers);
  return placeholder;
}

Node::List Node::split(ArrayRef<Size> sizes, SmallVectorImpl<Value> &operands) {
  MixedSizes mixed = graph.sizes->split(graph.builder, loc, sizes);
  llvm::append_range(operands, mixed.values);
  return mixed.entries;
}
