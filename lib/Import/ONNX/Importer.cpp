//===- Importer.cpp - Converts an ONNX graph to a function ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/Import/ONNX.h"

#include "Import/ONNX/Graph.h"
#include "Import/ONNX/Keeping/Keeper.h"
#include "Import/ONNX/Tensors.h"
#include "nnopt/Dialect/Kept/KeptOps.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

#include <onnx/onnx_pb.h>

#include <exception>

using namespace mlir;
using namespace mlir::nnopt;

static constexpr StringLiteral kNotATensor =
    "is not a tensor; sequences and optionals may only be inside the graph, so "
    "export the model with a tensor for each of their elements";

/// Some exporters call every open dimension "?" or "None", whatever its size.
static StringRef getSymbol(StringRef name) {
  return name != "None" && llvm::any_of(name,
                                        [](char character) {
                                          return llvm::isAlpha(character) ||
                                                 !llvm::isASCII(character);
                                        })
             ? name
             : "";
}

static FailureOr<ModelInput> importInput(const onnx::ValueInfoProto &info,
                                         Location loc) {
  auto complain = [&] {
    return emitError(loc) << "input '" << info.name() << "' ";
  };
  if (!info.type().has_tensor_type())
    return complain() << kNotATensor;
  const onnx::TypeProto::Tensor &tensor = info.type().tensor_type();
  FailureOr<Type> element =
      importElementType(tensor.elem_type(), loc.getContext(), complain);
  if (failed(element))
    return failure();

  SmallVector<int64_t> shape;
  SmallVector<std::string> symbols;
  for (const onnx::TensorShapeProto::Dimension &dim : tensor.shape().dim()) {
    // Some exporters write -1 for a size that they leave open.
    int64_t size = dim.has_dim_value() ? dim.dim_value() : -1;
    if (size < -1)
      return complain() << "has the negative dimension " << size;
    shape.push_back(size == -1 ? ShapedType::kDynamic : size);
    symbols.emplace_back(getSymbol(dim.dim_param()));
  }
  auto type = RankedTensorType::get(shape, *element);
  if (failed(nn::detail::verifyLimits(type, complain)))
    return failure();
  return ModelInput{info.name(), type, std::move(symbols), tensor.has_shape()};
}

/// Returns the inputs that have no initializer, as `refine` leaves them.
static FailureOr<SmallVector<ModelInput>>
importInputs(const onnx::GraphProto &graph, const Scope &scope,
             InputRefiner refine, Location loc) {
  SmallVector<ModelInput> inputs;
  for (const onnx::ValueInfoProto &info : graph.input()) {
    if (scope.isInitializer(info.name()))
      continue;
    FailureOr<ModelInput> input = importInput(info, loc);
    if (failed(input))
      return failure();
    inputs.push_back(std::move(*input));
  }
  if (refine && failed(refine(inputs)))
    return failure();
  for (const ModelInput &input : inputs) {
    auto complain = [&] {
      return emitError(loc) << "input '" << input.name << "' ";
    };
    if (!input.hasRank)
      return complain() << "has no shape; pass --input-shape";
    if (failed(nn::detail::verifyLimits(input.type, complain)))
      return failure();
  }
  return inputs;
}

/// Gives the name of a tensor of `type`, and those of its open dimensions.
static DictionaryAttr getNameAttrs(Builder &builder, StringRef name,
                                   RankedTensorType type,
                                   ArrayRef<std::string> symbols) {
  NamedAttrList attributes;
  attributes.set(nn::kNameAttrName, builder.getStringAttr(name));
  SmallVector<StringRef> shown;
  if (llvm::size(symbols) == type.getRank())
    for (auto [symbol, size] : llvm::zip(symbols, type.getShape()))
      shown.push_back(ShapedType::isDynamic(size) ? StringRef(symbol) : "");
  if (!llvm::all_of(shown, std::mem_fn(&StringRef::empty)))
    attributes.set(nn::kSymbolsAttrName, builder.getStrArrayAttr(shown));
  return attributes.getDictionary(builder.getContext());
}

/// Leaves `builder` in the body of the function, which has no results yet.
static func::FuncOp createFunction(ArrayRef<ModelInput> inputs, Scope &scope,
                                   OpBuilder &builder, Location fileLoc) {
  SmallVector<Type> types;
  SmallVector<DictionaryAttr> names;
  for (const ModelInput &input : inputs) {
    types.push_back(input.type);
    names.push_back(
        getNameAttrs(builder, input.name, input.type, input.symbols));
  }
  auto function = func::FuncOp::create(builder, fileLoc, "main",
                                       builder.getFunctionType(types, {}));
  function.setAllArgAttrs(names);
  builder.setInsertionPointToStart(function.addEntryBlock());
  for (auto [input, argument] : llvm::zip(inputs, function.getArguments())) {
    argument.setLoc(NameLoc::get(builder.getStringAttr(input.name)));
    if (failed(scope.define(input.name, argument, fileLoc)))
      return {};
  }
  return function;
}

/// Declared shapes are often stale, so only the element type must agree.
static LogicalResult verifyOutputType(const onnx::ValueInfoProto &info,
                                      Type computed, Location loc) {
  auto complain = [&] {
    return emitError(loc) << "output '" << info.name() << "' ";
  };
  if (info.type().value_case() != onnx::TypeProto::VALUE_NOT_SET &&
      !info.type().has_tensor_type())
    return complain() << kNotATensor;
  int32_t dataType = info.type().tensor_type().elem_type();
  if (dataType == onnx::TensorProto::UNDEFINED)
    return success();
  FailureOr<Type> declared =
      importElementType(dataType, loc.getContext(), complain);
  if (succeeded(declared) && *declared != computed)
    return complain() << "is declared as " << *declared << ", but computed as "
                      << computed;
  return declared;
}

static LogicalResult importOutputs(const onnx::GraphProto &graph, Scope &scope,
                                   func::FuncOp function, GraphState &state) {
  OpBuilder &builder = state.builder;
  Location fileLoc = function.getLoc();
  if (graph.output().empty())
    return emitError(fileLoc) << "the graph has no outputs";
  SmallVector<Value> results;
  SmallVector<DictionaryAttr> names;
  for (const onnx::ValueInfoProto &info : graph.output()) {
    FailureOr<Value> value = scope.lookUp(info.name(), "output", fileLoc);
    if (succeeded(value) && isa<kept::UnknownType>(value->getType())) {
      results.push_back(*value);
      names.push_back(builder.getDictionaryAttr(builder.getNamedAttr(
          nn::kNameAttrName, builder.getStringAttr(info.name()))));
      continue;
    }
    if (succeeded(value) && !isa<RankedTensorType>(value->getType()))
      return emitError(fileLoc)
             << "output '" << info.name() << "' " << kNotATensor;
    if (failed(value) ||
        failed(verifyOutputType(info, getElementTypeOrSelf(*value), fileLoc)))
      return failure();
    results.push_back(state.materialize(state.refine(*value)));
    SmallVector<std::string> symbols;
    for (const auto &dim : info.type().tensor_type().shape().dim())
      symbols.emplace_back(getSymbol(dim.dim_param()));
    names.push_back(getNameAttrs(builder, info.name(),
                                 nn::getTensorType(results.back()), symbols));
  }
  func::ReturnOp::create(builder, fileLoc, results);
  function.setFunctionType(builder.getFunctionType(
      function.getArgumentTypes(), ValueRange(results).getTypes()));
  function.setAllResultAttrs(names);
  return success();
}

static OwningOpRef<ModuleOp> importModel(ModelSource source, Location loc,
                                         InputRefiner refineInputs,
                                         Keeping *keeping) {
  onnx::ModelProto model;
  FailureOr<int> opset = readModel(source, loc, model);
  LocalFunctions functions;
  if (failed(opset) || failed(functions.read(model, *opset, loc)))
    return nullptr;
  onnx::GraphProto &graph = *model.mutable_graph();
  HandlerTable handlers = createHandlerTable();
  Support support(handlers, functions);
  GraphState state(*loc.getContext(), *opset, source);
  std::optional<Keeper> keeper;
  if (keeping)
    state.keeper = &keeper.emplace(*keeping, model, *opset);
  Scope scope(state);
  if (failed(keeping ? support.verifyLimits(graph, *opset, loc)
                     : support.verifyModel(graph, *opset, loc)) ||
      failed(scope.declareInitializers(graph, loc)))
    return nullptr;
  FailureOr<SmallVector<ModelInput>> inputs =
      importInputs(graph, scope, refineInputs, loc);
  if (failed(inputs))
    return nullptr;

  OwningOpRef<ModuleOp> module = ModuleOp::create(loc);
  state.builder.setInsertionPointToStart(module->getBody());
  func::FuncOp function = createFunction(*inputs, scope, state.builder, loc);
  if (!function)
    return nullptr;
  state.function = &function.front();
  state.enter(function.front());
  GraphImporter importer(state, support);
  if (failed(importer.importNodes(graph, scope)) ||
      failed(importOutputs(graph, scope, function, state)))
    return nullptr;
  state.eraseUnused(function.front());
  return module;
}

static OwningOpRef<ModuleOp> importCatching(ModelSource source,
                                            MLIRContext &context,
                                            InputRefiner refineInputs,
                                            Keeping *keeping) {
  OpenFiles opened;
  source.opened = &opened;
  context.loadDialect<func::FuncDialect, nn::NNDialect, scf::SCFDialect>();
  Location loc = UnknownLoc::get(&context);
  try {
    return importModel(source, loc, refineInputs, keeping);
  } catch (const std::exception &error) {
    emitError(loc) << "cannot import the model: " << std::string(error.what());
    return nullptr;
  }
}

OwningOpRef<ModuleOp> nnopt::importONNXSource(ModelSource source,
                                              MLIRContext &context,
                                              InputRefiner refineInputs) {
  return importCatching(source, context, refineInputs, /*keeping=*/nullptr);
}

OwningOpRef<ModuleOp> nnopt::importONNXKeeping(ModelSource source,
                                               MLIRContext &context,
                                               InputRefiner refineInputs,
                                               Keeping &keeping) {
  context.loadDialect<kept::KeptDialect>();
  return importCatching(source, context, refineInputs, &keeping);
}

OwningOpRef<ModuleOp> nnopt::importONNX(StringRef path, MLIRContext &context,
                                        InputRefiner refineInputs) {
  return importONNXSource({path}, context, refineInputs);
}

OwningOpRef<ModuleOp> nnopt::importONNX(StringRef path,
                                        const FileContents &files,
                                        MLIRContext &context,
                                        InputRefiner refineInputs) {
  return importONNXSource({path, &files}, context, refineInputs);
}

FailureOr<SmallVector<ModelInput>>
nnopt::readONNXOutputs(ModelSource source, MLIRContext &context) {
  Location loc = UnknownLoc::get(&context);
  onnx::ModelProto model;
  if (failed(readModel(source, loc, model)))
    return failure();

  ScopedDiagnosticHandler silence(&context, [](Diagnostic &) {});
  SmallVector<ModelInput> outputs;
  for (const onnx::ValueInfoProto &info : model.graph().output())
    outputs.push_back(
        importInput(info, loc).value_or(ModelInput{info.name(), {}, {}}));
  return outputs;
}
