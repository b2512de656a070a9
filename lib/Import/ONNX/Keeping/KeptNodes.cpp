//===- KeptNodes.cpp - Creates the ops of nodes that stay -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Containers.h"
#include "Import/ONNX/Keeping/Keeper.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

/// Marks a loop that lives on only to give the sizes of its sequences' items.
static constexpr StringLiteral kReplacedAttrName = "kept.replaced";

static FailureOr<DictionaryAttr> convertAttributes(const onnx::NodeProto &proto,
                                                   Node &node) {
  Builder &builder = node.getBuilder();
  NamedAttrList settings;
  for (const onnx::AttributeProto &attribute : proto.attribute()) {
    StringRef name = attribute.name();
    Attribute value;
    switch (attribute.type()) {
    case onnx::AttributeProto::INT:
      value = builder.getI64IntegerAttr(node.getInt(name));
      break;
    case onnx::AttributeProto::FLOAT:
      value = node.getFloatAttr(name, 0);
      break;
    case onnx::AttributeProto::STRING:
      value = builder.getStringAttr(node.getString(name, ""));
      break;
    case onnx::AttributeProto::INTS:
      value = builder.getDenseI64ArrayAttr(node.getInts(name));
      break;
    case onnx::AttributeProto::FLOATS:
      value = builder.getDenseF32ArrayAttr(node.getFloats(name));
      break;
    case onnx::AttributeProto::STRINGS:
      value = builder.getStrArrayAttr(node.getStrings(name));
      break;
    case onnx::AttributeProto::TENSOR:
      value = node.takeTensor(name).value_or(nullptr);
      if (!value)
        return failure();
      break;
    case onnx::AttributeProto::GRAPH:
      continue;
    default:
      return node.emitError() << "cannot be exported with '" << name << "'";
    }
    settings.set(name, value);
  }
  return settings.getDictionary(builder.getContext());
}

/// Appends the dynamic sizes of `result` that need none of the ops `hidden`.
static void appendSizes(const Keeper::Request &request, Value result,
                        const DenseSet<Operation *> &hidden,
                        SmallVectorImpl<Value> &sizes,
                        SmallVectorImpl<bool> &hasSize) {
  GraphState &state = request.state;
  for (auto [declared, size] : llvm::zip(getTensorType(result).getShape(),
                                         state.sizes->getShape(result))) {
    if (ShapedType::isStatic(declared))
      continue;
    bool &isKnown = hasSize.emplace_back(true);
    (void)size.replaceSymbols([&](const SizeAtom &symbol) {
      // An earlier node that stayed whole may have read the same element.
      Operation *op = symbol.value.getDefiningOp();
      isKnown &= !isa_and_present<arith::IndexCastOp>(op) &&
                 !hidden.contains(op) &&
                 !(op && op->hasAttr(kReplacedAttrName));
      return Size(1);
    });
    if (isKnown)
      sizes.push_back(
          state.sizes->materialize(state.builder, request.loc, size));
  }
}

Value Keeper::getOperand(Value value, const Request &request) const {
  if (!isContainer(value))
    return request.state.materialize(request.state.capture(value));
  Value twin = twins.lookup(value).value;
  if (!twin)
    emitError(request.loc) << "an export does not support a sequence that "
                              "comes out of a branch here";
  return twin;
}

LogicalResult Keeper::keepGraph(const Request &request,
                                const onnx::AttributeProto &attribute,
                                Region &region, NamedAttrList &signatures) {
  const onnx::GraphProto &graph = attribute.g();
  onnx::GraphProto signature;
  *signature.mutable_output() = graph.output();
  for (const onnx::ValueInfoProto &input : graph.input())
    if (llvm::none_of(graph.initializer(), [&](const onnx::TensorProto &each) {
          return each.name() == input.name();
        }))
      *signature.add_input() = input;
  OpBuilder &builder = request.state.builder;
  signatures.set(attribute.name(),
                 builder.getStringAttr(signature.SerializeAsString()));

  llvm::SaveAndRestore verbatim(isVerbatim, true);
  NestedBlock block(request.state, request.loc,
                    SmallVector<Type>(signature.input_size(),
                                      builder.getType<kept::UnknownType>()));
  auto fill = [&] {
    Results results = request.importGraph(
        attribute.name(), llvm::to_vector_of<Value>(block.get().getArguments()),
        signature.output_size());
    if (failed(results))
      return failure();
    for (Value &result : *results)
      result = getOperand(result, request);
    if (llvm::is_contained(*results, Value()))
      return failure();
    kept::YieldOp::create(builder, request.loc, *results);
    return success();
  };
  if (failed(block.fill(fill)))
    return failure();
  block.moveTo(region);
  return success();
}

Keeper::Results Keeper::create(const Request &request, ArrayRef<Type> types,
                               ValueRange sizes, ArrayRef<bool> hasSize) {
  onnx::NodeProto proto = request.proto;
  Node node(proto, /*position=*/0, request.loc, {}, request.state);
  FailureOr<DictionaryAttr> settings = convertAttributes(proto, node);
  if (failed(settings))
    return failure();
  SmallVector<Value> operands, results;
  for (Value input : request.inputs)
    if (input && !operands.emplace_back(getOperand(input, request)))
      return failure();
  // In the order of their names, as a dictionary has them.
  std::map<std::string, Region> graphs;
  NamedAttrList signatures;
  for (const onnx::AttributeProto &attribute : proto.attribute())
    if (attribute.has_g() &&
        failed(keepGraph(request, attribute, graphs[attribute.name()],
                         signatures)))
      return failure();

  auto isGiven = [](auto each) { return each != nullptr; };
  auto op = kept::NodeOp::create(
      request.state.builder, request.loc,
      llvm::filter_to_vector(types, isGiven), operands, sizes, proto.op_type(),
      isDefaultDomain(proto.domain()) ? "" : proto.domain(), *settings,
      llvm::map_to_vector(request.inputs, isGiven),
      llvm::map_to_vector(types, isGiven), hasSize,
      signatures.getDictionary(request.loc.getContext()), graphs.size());
  for (auto [region, entry] : llvm::zip(op.getGraphs(), graphs))
    region.takeBody(entry.second);
  unsigned next = 0;
  for (Type type : types)
    results.push_back(type ? op.getResult(next++) : Value());
  return results;
}

Keeper::Results Keeper::keepUnknown(const Request &request) {
  Type unknown = kept::UnknownType::get(request.loc.getContext());
  SmallVector<Type> types;
  for (StringRef name : request.proto.output())
    types.push_back(name.empty() ? Type() : unknown);
  return create(request, types);
}

Keeper::Results Keeper::keep(const Request &request,
                             ArrayRef<Operation *> created,
                             ArrayRef<Value> results) {
  DenseSet<Operation *> hidden(llvm::from_range, created);
  SmallVector<Type> types;
  SmallVector<Value> sizes;
  SmallVector<bool> hasSize;
  for (auto [name, result] : llvm::zip(request.proto.output(), results)) {
    Type &type = types.emplace_back();
    if (isContainer(result)) {
      type = kept::UnknownType::get(result.getContext());
    } else if (result && !name.empty()) {
      type = result.getType();
      appendSizes(request, result, hidden, sizes, hasSize);
    }
  }
  Results replacements = create(request, types, sizes, hasSize);
  if (failed(replacements))
    return failure();
  for (Operation *op : created) {
    // Only their checks would keep the replaced ops alive.
    if (isa<cf::AssertOp>(op))
      op->erase();
    else if (op->getNumRegions() > 0)
      op->setAttr(kReplacedAttrName, UnitAttr::get(op->getContext()));
  }
  return replacements;
}
