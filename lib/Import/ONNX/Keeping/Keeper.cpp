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
      {"Scan", 9},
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

bool Keeper::canKeep(const Request &request) const {
  const onnx::NodeProto &proto = request.proto;
  int opset = request.state.opset;
  if (proto.op_type() == "Constant")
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
           return isResolved(input) || isContainer(input) ||
                  read.contains(input);
         });
}

Keeper::Results Keeper::reconsider(const Request &request, Node &node,
                                   ArrayRef<Operation *> created,
                                   SmallVector<Value> results) {
  const onnx::NodeProto &proto = request.proto;
  if (!isDefaultDomain(proto.domain()) && !keepsContrib)
    return results;
  if (hasSubgraphs(proto) || llvm::any_of(request.inputs, isContainer) ||
      llvm::any_of(results, isContainer))
    return reconsiderSequences(request, node, created, results);
  if (!mustKeep(proto, node)) {
    bool isConstant = llvm::all_of(node.getInputs(), [&](Value input) {
      return !input || node.getKnown(input);
    });
    if (isConstant ? fold(proto, node, results)
                   : isPlain(proto, node, created, results))
      return results;
  }
  return keep(request, created, results);
}

/// A Scan, and a sequence of open length, take many ops and copies. But their
/// nodes can stay only if all those that gave their sequences can.
Keeper::Results Keeper::reconsiderSequences(const Request &request, Node &node,
                                            ArrayRef<Operation *> created,
                                            const SmallVector<Value> &results) {
  const onnx::NodeProto &proto = request.proto;
  bool givesSequences = llvm::any_of(results, isContainer);
  bool isPreferred =
      hasSubgraphs(proto) && (proto.op_type() != "Loop" || givesSequences ||
                              llvm::any_of(request.inputs, isContainer));
  for (Value input : request.inputs)
    isPreferred |= twins.lookup(input).isPreferred;
  for (Value result : results)
    isPreferred |= isContainer(result) &&
                   Container::get(result).kind == Container::Kind::Packed;
  if (!request.state.outer.empty() ||
      (!isPreferred && !givesSequences &&
       (hasSubgraphs(proto) || isPlain(proto, node, created, results))))
    return results;

  ScopedDiagnosticHandler silence(request.loc.getContext(),
                                  [](Diagnostic &) {});
  Results whole = keep(request, created, results);
  if (failed(whole))
    return results;
  for (auto [result, own] : llvm::zip(results, *whole))
    if (isContainer(result))
      twins.try_emplace(result, Twin{std::exchange(own, result), isPreferred});
  return whole;
}

LogicalResult Keeper::requireKnown(ArrayRef<Value> values, Location loc) const {
  if (isVerbatim || llvm::none_of(values, isUnknown))
    return success();
  return emitError(loc) << "an export does not support a value of unknown type "
                           "here; the model's own opset may avoid that";
}

/// Returns the ops after `last`, other than those of the prologue.
static SmallVector<Operation *> getOpsAfter(Operation *last,
                                            GraphState &state) {
  Block &block = *state.builder.getBlock();
  SmallVector<Operation *> ops;
  for (Operation &op : llvm::make_range(
           last ? ++last->getIterator() : block.begin(), block.end()))
    ops.push_back(&op);
  if (auto *end = llvm::find(ops, state.sizes->getPrologueEnd());
      end != ops.end())
    ops.erase(ops.begin(), end + 1);
  return ops;
}

/// Any other error says that the model is at fault.
static bool blamesImporter(StringRef error) {
  return error.contains("support") || error.contains("--input-shape") ||
         error.contains("to be a constant");
}

Keeper::Results Keeper::import(const Request &request) {
  GraphState &state = request.state;
  bool canStay = canKeep(request);
  if (isVerbatim && request.proto.op_type() != "Constant") {
    if (canStay)
      return keepUnknown(request);
    return emitError(request.loc)
           << "an export does not support this " << request.proto.op_type()
           << " in opset " << targetOpset << ", in a subgraph that must stay";
  }
  bool canBeUnknown = canStay && state.outer.empty() && !isInBody;
  if (canBeUnknown && llvm::any_of(request.inputs, isUnknown))
    return keepUnknown(request);
  if (failed(requireKnown(request.inputs, request.loc)))
    return failure();
  llvm::SaveAndRestore within(isInBody,
                              isInBody || !hasSubgraphs(request.proto));
  if (!canStay)
    return request.import();

  onnx::NodeProto copy = request.proto;
  Request intact{copy,        request.inputs, state,
                 request.loc, request.import, request.importGraph};
  Node node(copy, /*position=*/0, request.loc, llvm::to_vector(request.inputs),
            state);
  Block &block = *state.builder.getBlock();
  Operation *last = block.empty() ? nullptr : &block.back();
  Results results;
  bool isLacking = false;
  {
    ScopedDiagnosticHandler handler(
        request.loc.getContext(), [&](Diagnostic &error) {
          isLacking = canBeUnknown && blamesImporter(error.str());
          return success(isLacking);
        });
    results = request.import();
  }
  if (failed(results))
    return isLacking ? keepUnknown(intact) : results;
  if (results->empty())
    return results;
  return reconsider(intact, node, getOpsAfter(last, state), *results);
}
