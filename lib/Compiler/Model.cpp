//===- Model.cpp - Opens a model of any supported kind --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/Compiler/Model.h"

#include "Dialect/NN/Inference.h"
#include "nnopt/Transforms/Passes.h"

#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "mlir/Transforms/Passes.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SourceMgr.h"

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

LogicalResult nnopt::setInputShape(MutableArrayRef<ModelInput> inputs,
                                   size_t index, ArrayRef<int64_t> shape) {
  ModelInput &input = inputs[index];
  auto emitInputError = [&] {
    return emitError(UnknownLoc::get(input.type.getContext()))
           << "input '" << input.name << "' ";
  };
  if (!llvm::equal(input.type.getShape(), shape, nn::areCompatibleDims))
    return emitInputError()
           << "must have the shape " << formatShape(input.type.getShape())
           << ", not " << formatShape(shape);
  if (failed(nn::detail::verifyLimits(input.type.clone(shape), emitInputError)))
    return failure();

  llvm::StringMap<int64_t> sizes;
  for (auto [symbol, size] : llvm::zip(input.symbols, shape))
    if (!symbol.empty() &&
        sizes.try_emplace(symbol, size).first->second != size)
      return emitInputError()
             << "must have one size for all its dimensions '" << symbol << "'";
  input.type = input.type.clone(shape);
  for (ModelInput &other : inputs) {
    SmallVector<int64_t> dims(other.type.getShape());
    for (auto [symbol, size] : llvm::zip(other.symbols, dims))
      if (auto found = sizes.find(symbol); found != sizes.end())
        size = found->second;
    other.type = other.type.clone(dims);
  }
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
    argument.setType(input.type);
  entry.setType(FunctionType::get(entry.getContext(),
                                  entry.front().getArgumentTypes(),
                                  entry.getResultTypes()));
  return success();
}

OwningOpRef<ModuleOp> nnopt::loadModel(StringRef path, MLIRContext &context,
                                       InputRefiner refineInputs) {
  if (!path.ends_with_insensitive(".mlir") &&
      !path.ends_with_insensitive(".mlirbc"))
    return importONNX(path, context, refineInputs);

  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file) {
    emitError(UnknownLoc::get(&context))
        << "cannot read the file: " << file.getError().message();
    return {};
  }
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(*file), SMLoc());
  auto module = parseSourceFile<ModuleOp>(sources, &context);
  func::FuncOp entry = module ? selectEntry(*module) : nullptr;
  if (!entry)
    return {};

  PassManager inliner(&context);
  // By default the inliner would also canonicalise, which is a rewrite.
  inliner.addPass(createInlinerPass({}, [](OpPassManager &) {}));
  inliner.addPass(createSymbolDCEPass());
  PassManager inference(&context);
  inference.addPass(nn::createInferShapesPass());
  if (failed(inliner.run(*module)) ||
      failed(refineArguments(entry, refineInputs)) ||
      failed(inference.run(*module)))
    return {};
  return module;
}
