//===- Keeper.cpp - Decides which nodes stay whole ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A node stays whole unless it became ops that the rewrites know, and that the
// exporter writes as one node again.
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Keeping/Keeper.h"

#include "Import/ONNX/Containers.h"
#include "Import/ONNX/Quantization.h"
#include "Import/ONNX/Schemas.h"
#include "Import/ONNX/Tensors.h"
#include "nnopt/Dialect/Kept/KeptOps.h"

#include "mlir/Dialect/ControlFlow/IR/ControlFlowOps.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

#include <onnx/defs/schema.h>

#include <exception>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

/// Folding one node may add this much to the file.
static constexpr size_t kMaxAddedByFolding = 16 << 10;

static void visitNodes(const NodeList &nodes,
                       function_ref<void(const onnx::NodeProto &)> visit) {
  for (const onnx::NodeProto &node : nodes) {
    visit(node);
    for (const onnx::AttributeProto &attribute : node.attribute())
      visitNodes(attribute.g().node(), visit);
  }
}

void nnopt::forEachNode(const onnx::ModelProto &model,
                        function_ref<void(const onnx::NodeProto &)> visit) {
  visitNodes(model.graph().node(), visit);
  for (const onnx::FunctionProto &function : model.functions())
    visitNodes(function.node(), visit);
}

FailureOr<std::map<std::string, int64_t>>
nnopt::countOperators(ModelSource source, MLIRContext &context) {
  onnx::ModelProto model;
  if (failed(readModel(source, UnknownLoc::get(&context), model)))
    return failure();
  std::map<std::string, int64_t> counts;
  forEachNode(model, [&](const onnx::NodeProto &node) {
    ++counts[(isDefaultDomain(node.domain()) ? "" : node.domain() + ".") +
             node.op_type()];
  });
  return counts;
}

static bool isQuantizedContrib(const onnx::NodeProto &node) {
  StringRef name = node.op_type();
  return node.domain() == "com.microsoft" &&
         (name.contains_insensitive("quant") || name.contains("NBits") ||
          name.contains("Integer") ||
          (name.size() > 1 && name[0] == 'Q' && llvm::isUpper(name[1])));
}

static std::string serializeHeader(onnx::ModelProto &model) {
  // The bulk of the model is set aside, so as not to be copied.
  onnx::GraphProto &graph = *model.mutable_graph(), aside;
  auto swapBulk = [&] {
    graph.mutable_node()->Swap(aside.mutable_node());
    graph.mutable_initializer()->Swap(aside.mutable_initializer());
  };
  swapBulk();
  onnx::ModelProto header = model;
  swapBulk();
  // These refer to names that the export does not keep.
  header.clear_functions();
  header.clear_training_info();
  header.mutable_graph()->clear_value_info();
  header.mutable_graph()->clear_quantization_annotation();
  return header.SerializeAsString();
}

Keeper::Keeper(Keeping &keeping, onnx::ModelProto &model, int opset)
    : targetOpset(keeping.opset ? keeping.opset
                                : std::max(opset, keeping.oldestOpset)),
      keepsContrib(keeping.contrib == Contrib::Keep) {
  keeping.opset = targetOpset;
  keeping.header = serializeHeader(model);
  forEachNode(model, [&](const onnx::NodeProto &node) {
    keepsContrib |=
        keeping.contrib == Contrib::Auto && isQuantizedContrib(node);
    for (StringRef name : node.input())
      ++readers[name];
  });
}

/// Returns whether a node that is valid in both opsets may differ in them.
static bool changesMeaning(StringRef name, int first, int second) {
  static constexpr std::pair<StringLiteral, int> kChanges[] = {
      {"BatchNormalization", 7},
      {"BatchNormalization", 14},
      {"DFT", 20},
      {"Dropout", 7},
      {"Dropout", 10},
      {"GridSample", 20},
      {"GroupNormalization", 21},
      {"Hardmax", 13},
      {"LogSoftmax", 13},
      {"OneHot", 11},
      {"PRelu", 7},
      {"Resize", 11},
      {"RoiAlign", 16},
      {"Softmax", 13},
      {"Split", 18}};
  return llvm::any_of(kChanges, [&](const auto &change) {
    return change.first == name &&
           (first < change.second) != (second < change.second);
  });
}

static bool hasSubgraphs(const onnx::NodeProto &proto) {
  return llvm::any_of(proto.attribute(),
                      std::mem_fn(&onnx::AttributeProto::has_g));
}

bool Keeper::canKeep(const onnx::NodeProto &proto, int opset) const {
  if (proto.op_type() == "Constant" || hasSubgraphs(proto))
    return false;
  if (!isDefaultDomain(proto.domain()))
    return true;
  // Without a schema, it is ONNX Runtime's in the wrong domain, or very new.
  if (!findSchema(proto.op_type(), opset))
    return opset == targetOpset && opset == getKnownOpsets().second &&
           proto.op_type() != "SimplifiedLayerNormalization";
  const onnx::OpSchema *schema = findSchema(proto.op_type(), targetOpset);
  if (!schema || changesMeaning(proto.op_type(), opset, targetOpset))
    return false;
  try {
    schema->Verify(proto);
  } catch (const std::exception &) {
    return false;
  }
  return true;
}

/// Returns whether a node must stay, however simple or constant it is.
static bool mustKeep(const onnx::NodeProto &proto, Node &node) {
  StringRef name = proto.op_type();
  return !isDefaultDomain(proto.domain()) ||
         !findSchema(proto.op_type(), node.getOpset()) ||
         name.starts_with("Random") ||
         llvm::is_contained(
             {"Bernoulli", "DequantizeLinear", "Multinomial", "QuantizeLinear"},
             name) ||
         llvm::any_of(node.getInputs(), [](Value input) {
           return input && getTensorType(input).getElementType().isInteger(8) &&
                  findPackedBits(input) > 0;
         });
}

bool Keeper::fold(const onnx::NodeProto &proto, Node &node,
                  MutableArrayRef<Value> results) const {
  // A constant that others read too stays in the file for them.
  size_t read = 0, freed = 0;
  for (auto [name, input] : llvm::zip(proto.input(), node.getInputs())) {
    size_t bytes = input ? node.getKnown(input)->getBytes().size() : 0;
    read += bytes;
    freed += bytes / std::max<size_t>(readers.lookup(name), 1);
  }
  size_t allowed =
      proto.op_type() == "Identity" ? SIZE_MAX : freed + kMaxAddedByFolding;
  size_t stored = 0;
  SmallVector<Value> constants;
  for (Value result : results) {
    // Only small operands are likely to give a splat, which takes no room.
    RankedTensorType type = result ? getTensorType(result) : nullptr;
    if (type && (!type.hasStaticShape() ||
                 (read > kMaxAddedByFolding && getSizeInBytes(type) > allowed)))
      return false;
    constants.push_back(node.fold(result));
    if (!result)
      continue;
    std::optional<ConstantData> data = ConstantData::match(constants.back());
    if (!data)
      return false;
    stored += data->getBytes().size();
  }
  if (stored > allowed)
    return false;
  llvm::copy(constants, results.begin());
  return true;
}

static bool isWrittenAsOneNode(ArrayRef<Operation *> ops) {
  if (ops.size() == 2)
    return (isa<ConvOp, ConvTransposeOp, MatmulOp>(ops[0]) &&
            isa<BiasAddOp>(ops[1])) ||
           (isa<ReduceOp>(ops[0]) && isa<ReshapeOp>(ops[1])) ||
           (isa<SliceOp>(ops[0]) && ops[0]->getNumOperands() == 1 &&
            isa<ReshapeOp>(ops[1]) &&
            getTensorType(ops[1]->getResult(0)).getRank() <
                getTensorType(ops[0]->getResult(0)).getRank());
  if (ops.size() != 1)
    return ops.empty();
  Operation *op = ops.front();
  if (auto norm = dyn_cast<BatchNormOp>(op))
    return !norm.isTraining();
  if (auto dropout = dyn_cast<DropoutOp>(op))
    return !dropout.isActive();
  if (auto select = dyn_cast<SelectOp>(op))
    return !select.getType().getElementType().isInteger(1);
  if (isa<PadOp, SliceOp>(op))
    return op->getNumOperands() == 1;
  return op->hasTrait<LayoutAgnostic>() ||
         isa<AvgPoolOp, ConcatOp, ConvOp, ConvTransposeOp, LrnOp, MatmulOp,
             MaxPoolOp, ReduceOp, ReshapeOp, SoftmaxOp, SplitOp, TransposeOp>(
             op);
}

/// Returns whether `created`, which compute `results`, may stand for the node.
static bool isPlain(const onnx::NodeProto &proto, Node &node,
                    ArrayRef<Operation *> created, ArrayRef<Value> results) {
  auto isResolved = [&](Value value) {
    return !value || node.isSymbolic(value) || node.getKnown(value);
  };
  if (llvm::all_of(results, isResolved) || proto.op_type() == "CastLike")
    return true;
  SmallVector<Operation *> ops;
  DenseSet<Value> read(llvm::from_range, results);
  for (Operation *op : created) {
    if (!isa<NNDialect>(op->getDialect()) || isResolved(op->getResult(0)))
      continue;
    read.insert_range(op->getOperands());
    // ONNX's operators broadcast by themselves.
    if (!isa<BroadcastOp>(op))
      ops.push_back(op);
  }
  // An input that no op reads gave sizes, with arithmetic for all their cases.
  return isWrittenAsOneNode(ops) &&
         llvm::all_of(node.getInputs(), [&](Value input) {
           return isResolved(input) || read.contains(input);
         });
}

static FailureOr<DictionaryAttr> convertAttributes(onnx::NodeProto &proto,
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
    default:
      return node.emitError() << "cannot be exported with '" << name << "'";
    }
    settings.set(name, value);
  }
  return settings.getDictionary(builder.getContext());
}

/// Appends the dynamic sizes of `result` that need none of the ops `hidden`.
static void appendSizes(Node &node, Value result,
                        const DenseSet<Operation *> &hidden,
                        SmallVectorImpl<Value> &sizes,
                        SmallVectorImpl<bool> &hasSize) {
  GraphState &state = node.getGraph();
  for (auto [declared, size] :
       llvm::zip(getTensorType(result).getShape(), node.getShape(result))) {
    if (ShapedType::isStatic(declared))
      continue;
    bool &isKnown = hasSize.emplace_back(true);
    (void)size.replaceSymbols([&](const SizeAtom &symbol) {
      // An earlier node that stayed whole may have read the same element.
      Operation *op = symbol.value.getDefiningOp();
      isKnown &=
          !isa_and_present<arith::IndexCastOp>(op) && !hidden.contains(op);
      return Size(1);
    });
    if (isKnown)
      sizes.push_back(
          state.sizes->materialize(state.builder, node.getLoc(), size));
  }
}

/// Creates the `kept.node`, with a result for each of `types` that is not null.
static Keeper::Results createKept(onnx::NodeProto &proto, Node &node,
                                  ArrayRef<Value> inputs, ArrayRef<Type> types,
                                  ValueRange sizes, ArrayRef<bool> hasSize) {
  FailureOr<DictionaryAttr> settings = convertAttributes(proto, node);
  if (failed(settings))
    return failure();
  GraphState &state = node.getGraph();
  SmallVector<Value> operands, results;
  for (Value input : inputs)
    if (input)
      operands.push_back(state.materialize(state.capture(input)));
  auto isGiven = [](auto each) { return each != nullptr; };
  auto op = kept::NodeOp::create(
      state.builder, node.getLoc(), llvm::filter_to_vector(types, isGiven),
      operands, sizes, proto.op_type(),
      isDefaultDomain(proto.domain()) ? "" : proto.domain(), *settings,
      llvm::map_to_vector(inputs, isGiven), llvm::map_to_vector(types, isGiven),
      hasSize);
  unsigned next = 0;
  for (Type type : types)
    results.push_back(type ? op.getResult(next++) : Value());
  return results;
}

/// Returns what replaces `results`, which the ops `created` compute.
static Keeper::Results keep(onnx::NodeProto &proto, Node &node,
                            ArrayRef<Value> inputs,
                            ArrayRef<Operation *> created,
                            ArrayRef<Value> results) {
  DenseSet<Operation *> hidden(llvm::from_range, created);
  SmallVector<Type> types;
  SmallVector<Value> sizes;
  SmallVector<bool> hasSize;
  for (auto [name, result] : llvm::zip(proto.output(), results)) {
    types.push_back(result && !name.empty() ? result.getType() : Type());
    if (types.back())
      appendSizes(node, result, hidden, sizes, hasSize);
  }
  // Only their checks would keep the replaced ops alive.
  for (Operation *op : created)
    if (isa<cf::AssertOp>(op))
      op->erase();
  return createKept(proto, node, inputs, types, sizes, hasSize);
}

static bool isUnknown(Value value) {
  return value && isa<kept::UnknownType>(value.getType());
}

LogicalResult Keeper::requireKnown(ArrayRef<Value> values, StringRef user,
                                   Location loc) {
  const Value *unknown = llvm::find_if(values, isUnknown);
  if (unknown == values.end())
    return success();
  // The first such node is the one that could not be imported.
  auto source = unknown->getDefiningOp<kept::NodeOp>();
  for (ValueRange inputs = source.getInputs(); llvm::any_of(inputs, isUnknown);
       inputs = source.getInputs())
    source = (*llvm::find_if(inputs, isUnknown)).getDefiningOp<kept::NodeOp>();
  return emitError(loc) << user << " cannot be exported behind "
                        << source.getOpType()
                        << ", the ranks of whose results are not known";
}

static Keeper::Results keepUnknown(onnx::NodeProto &proto, Node &node,
                                   ArrayRef<Value> inputs) {
  Type unknown = kept::UnknownType::get(node.getLoc().getContext());
  SmallVector<Type> types;
  for (StringRef name : proto.output())
    types.push_back(name.empty() ? Type() : unknown);
  return createKept(proto, node, inputs, types, {}, {});
}

Keeper::Results Keeper::import(const onnx::NodeProto &proto,
                               ArrayRef<Value> inputs, GraphState &state,
                               Location loc, function_ref<Results()> import) {
  bool canStay =
      canKeep(proto, state.opset) && llvm::none_of(inputs, isContainer);
  bool canBeUnknown = canStay && state.outer.empty() && !isInBody;
  if (!canBeUnknown && failed(requireKnown(inputs, proto.op_type(), loc)))
    return failure();
  if (!canBeUnknown && !import)
    return emitError(loc) << proto.op_type()
                          << " is an unsupported operator, and cannot stay as "
                             "it is here";
  llvm::SaveAndRestore within(isInBody, isInBody || !hasSubgraphs(proto));
  if (!canStay)
    return import();
  onnx::NodeProto copy = proto;
  Node node(copy, /*position=*/0, loc, llvm::to_vector(inputs), state);
  if (!import || llvm::any_of(inputs, isUnknown))
    return keepUnknown(copy, node, inputs);

  Block &block = *state.builder.getBlock();
  Operation *last = block.empty() ? nullptr : &block.back();
  Results results;
  bool needsShapes = false;
  {
    ScopedDiagnosticHandler handler(loc.getContext(), [&](Diagnostic &error) {
      needsShapes =
          canBeUnknown && StringRef(error.str()).contains(Node::kFixShapes);
      return success(needsShapes);
    });
    results = import();
  }
  if (failed(results) && needsShapes)
    return keepUnknown(copy, node, inputs);
  if (failed(results) || llvm::any_of(*results, isContainer) ||
      (!isDefaultDomain(copy.domain()) && !keepsContrib))
    return results;
  SmallVector<Operation *> created;
  for (Operation &op : llvm::make_range(
           last ? ++last->getIterator() : block.begin(), block.end()))
    created.push_back(&op);
  if (Operation *end = state.sizes->getPrologueEnd())
    if (auto *found = llvm::find(created, end); found != created.end())
      created.erase(created.begin(), found + 1);

  if (!mustKeep(copy, node)) {
    bool isConstant = llvm::all_of(node.getInputs(), [&](Value input) {
      return !input || node.getKnown(input);
    });
    if (isConstant ? fold(copy, node, *results)
                   : isPlain(copy, node, created, *results))
      return results;
  }
  return keep(copy, node, inputs, created, *results);
}
