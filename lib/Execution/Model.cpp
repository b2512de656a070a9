//===- Model.cpp - Opens a model of any supported kind --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/Compiler/Model.h"

#include "Dialect/NN/Inference.h"
#include "Execution/ForeignOps.h"
#include "Import/ONNX/ModelSource.h"
#include "nnopt/Transforms/Passes.h"

#include "mlir/Analysis/CallGraph.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/ADT/SCCIterator.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;
using namespace mlir::nnopt;

static std::string formatShape(ArrayRef<int64_t> shape) {
  if (shape.empty())
    return "scalar";
  return llvm::join(llvm::map_range(shape,
                                    [](int64_t size) -> std::string {
                                      return ShapedType::isDynamic(size)
                                                 ? "?"
                                                 : std::to_string(size);
                                    }),
                    "x");
}

/// Gives `size` to the dimensions named `symbol`. One that has been given
/// another size is open again, since its name cannot say which is meant.
static void suggestSize(ModelInput &input, StringRef symbol, int64_t size) {
  SmallVector<int64_t> dims(input.type.getShape());
  for (auto [own, dim] : llvm::zip(input.symbols, dims)) {
    if (own != symbol)
      continue;
    bool agrees = nn::areCompatibleDims(dim, size);
    dim = agrees ? size : ShapedType::kDynamic;
    if (!agrees)
      own.clear();
  }
  input.type = input.type.clone(dims);
}

LogicalResult mlir::nnopt::setInputShape(MutableArrayRef<ModelInput> inputs,
                                         size_t index,
                                         ArrayRef<int64_t> shape) {
  ModelInput &input = inputs[index];
  auto emitInputError = [&] {
    return emitError(UnknownLoc::get(input.type.getContext()))
           << "input '" << input.name << "' ";
  };
  // The size of a dimension that still has its name is only a suggestion.
  SmallVector<int64_t> required(input.type.getShape());
  for (auto [symbol, size] : llvm::zip(input.symbols, required))
    if (!symbol.empty())
      size = ShapedType::kDynamic;
  if (input.hasRank && !llvm::equal(required, shape, nn::areCompatibleDims))
    return emitInputError() << "must have the shape " << formatShape(required)
                            << ", not " << formatShape(shape);
  if (failed(nn::detail::verifyLimits(input.type.clone(shape), emitInputError)))
    return failure();

  input.type = input.type.clone(shape);
  input.hasRank = true;
  SmallVector<std::string> symbols =
      std::exchange(input.symbols, SmallVector<std::string>(shape.size()));
  for (auto [symbol, size] : llvm::zip(symbols, shape))
    if (!symbol.empty())
      for (ModelInput &other : inputs)
        suggestSize(other, symbol, size);
  return success();
}

/// Finds `main`, or else the only public function, and hides the others.
static func::FuncOp selectEntry(ModuleOp module) {
  auto candidates = llvm::filter_to_vector(
      module.getOps<func::FuncOp>(), std::mem_fn(&func::FuncOp::isPublic));
  auto entry = module.lookupSymbol<func::FuncOp>("main");
  if (!entry && candidates.size() == 1)
    entry = candidates.front();
  if (!entry || entry.isExternal()) {
    emitError(module.getLoc())
        << "expected a function named 'main', or exactly one public function";
    return {};
  }
  for (func::FuncOp func : candidates)
    func.setPrivate();
  entry.setPublic();
  return entry;
}

/// Ops of nn and TOSA take operands of a more static type. Others get a cast.
static void refineType(BlockArgument argument, Type type) {
  Type declared = argument.getType();
  argument.setType(type);
  auto needsCast = [](OpOperand &use) {
    StringRef dialect = use.getOwner()->getName().getDialectNamespace();
    return dialect != "nn" && dialect != "tosa";
  };
  if (type == declared || llvm::none_of(argument.getUses(), needsCast))
    return;
  argument.getContext()->loadDialect<tensor::TensorDialect>();
  auto builder = OpBuilder::atBlockBegin(argument.getOwner());
  auto cast =
      tensor::CastOp::create(builder, argument.getLoc(), declared, argument);
  argument.replaceUsesWithIf(cast, [&](OpOperand &use) {
    return use.getOwner() != cast && needsCast(use);
  });
}

static LogicalResult refineArguments(func::FuncOp entry,
                                     InputRefiner refineInputs) {
  SmallVector<ModelInput> inputs;
  for (auto [number, argumentType] :
       llvm::enumerate(entry.getArgumentTypes())) {
    auto type = dyn_cast<RankedTensorType>(argumentType);
    if (!type)
      return emitError(entry.getLoc())
             << "expected arguments to be ranked tensors, but got "
             << argumentType;
    auto name = entry.getArgAttrOfType<StringAttr>(number, nn::kNameAttrName);
    inputs.push_back({name ? name.str() : "arg" + std::to_string(number), type,
                      SmallVector<std::string>(type.getRank())});
  }
  if (refineInputs && failed(refineInputs(inputs)))
    return failure();
  for (auto [argument, input] : llvm::zip(entry.getArguments(), inputs))
    refineType(argument, input.type);
  entry.setType(FunctionType::get(entry.getContext(),
                                  entry.front().getArgumentTypes(),
                                  entry.getResultTypes()));
  return success();
}

/// MLIR's parser recurses on brackets, and would run out of stack.
static LogicalResult verifyNesting(StringRef text, Location loc) {
  constexpr int kMaxNesting = 256;
  int depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    StringRef rest = text.drop_front(i);
    if (rest.starts_with("//")) {
      i += std::min(rest.find_first_of("\r\n"), rest.size());
    } else if (rest.starts_with("->")) {
      ++i;
    } else if (text[i] == '"') {
      for (++i; i < text.size() && text[i] != '"'; ++i)
        i += text[i] == '\\';
    } else if (StringRef(")]}>").contains(text[i])) {
      depth = std::max(depth - 1, 0);
    } else if (StringRef("([{<").contains(text[i]) && ++depth > kMaxNesting) {
      return emitError(loc) << "the nesting of brackets passes the limit of "
                            << kMaxNesting << " levels";
    }
  }
  return success();
}

static OwningOpRef<ModuleOp> parseIR(ModelSource source, MLIRContext &context) {
  Location loc = UnknownLoc::get(&context);
  auto file = source.read();
  if (!file) {
    emitError(loc) << "cannot read the file: " << file.getError().message();
    return {};
  }
  // MLIR's lexer looks for a null after the text.
  std::string text = isBytecode(**file) ? "" : (*file)->getBuffer().str();
  StringRef contents = isBytecode(**file) ? (*file)->getBuffer() : text;
  contents.consume_front("\xEF\xBB\xBF"); // UTF-8's byte order mark.
  if (!isBytecode(**file) && failed(verifyNesting(contents, loc)))
    return {};
  return parseSourceString<ModuleOp>(contents, &context, source.path);
}

/// Fails if inlining all calls would never end, or would fill the memory.
static LogicalResult verifyCalls(ModuleOp module) {
  constexpr uint64_t kMaxAddedOps = 1'000'000;
  const CallGraph graph(module);
  SymbolTableCollection symbols;
  DenseMap<Operation *, uint64_t> inlinedSizes;
  // Callees come before their callers.
  for (auto group = llvm::scc_begin(&graph); !group.isAtEnd(); ++group) {
    if (group->front()->isExternal())
      continue;
    Operation *function = group->front()->getCallableRegion()->getParentOp();
    if (group.hasCycle())
      return emitError(function->getLoc())
             << "the function calls itself, directly or through others";
    uint64_t own = 0, added = 0;
    function->walk([&](Operation *op) {
      ++own;
      if (auto call = dyn_cast<CallOpInterface>(op))
        added += inlinedSizes.lookup(call.resolveCallableInTable(&symbols));
    });
    if (added > kMaxAddedOps)
      return emitError(function->getLoc())
             << "inlining the function's calls passes the limit of "
             << kMaxAddedOps << " ops";
    inlinedSizes[function] = own + added;
  }
  return success();
}

OwningOpRef<ModuleOp> mlir::nnopt::loadModel(StringRef path,
                                             MLIRContext &context,
                                             InputRefiner refineInputs,
                                             const LoadOptions &options) {
  if (!path.ends_with_insensitive(".mlir") &&
      !path.ends_with_insensitive(".mlirbc"))
    return options.files
               ? importONNX(path, *options.files, context, refineInputs)
               : importONNX(path, context, refineInputs);

  OwningOpRef<ModuleOp> module = parseIR({path, options.files}, context);
  func::FuncOp entry = module ? selectEntry(*module) : nullptr;
  if (!entry || failed(verifyCalls(*module)))
    return {};

  PassManager inliner(&context);
  // By default the inliner would also canonicalise, which is a rewrite.
  inliner.addPass(createInlinerPass({}, [](OpPassManager &) {}));
  inliner.addPass(createSymbolDCEPass());
  PassManager inference(&context);
  inference.addPass(nn::createInferShapesPass());
  if (failed(inliner.run(*module)) ||
      failed(refineArguments(entry, refineInputs)) ||
      failed(inference.run(*module)) ||
      (hasForeignOps(*module) && failed(lowerForeignOps(*module, options))))
    return {};
  return module;
}
