//===- Reader.cpp - Reads a model that is MLIR already --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/MLIR/Reader.h"

#include "Dialect/NN/ConstantData.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/Parser/Parser.h"

using namespace mlir;
using namespace mlir::nnopt;

func::FuncOp mlir::nnopt::selectEntry(ModuleOp module) {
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

/// The type is null unless `type` is that of a ranked tensor.
static ModelInput describeTensor(Type type, const NamedAttrList &attributes,
                                 const Twine &defaultName) {
  auto name =
      dyn_cast_if_present<StringAttr>(attributes.get(nn::kNameAttrName));
  ModelInput tensor = {name ? name.str() : defaultName.str(),
                       dyn_cast<RankedTensorType>(type),
                       {}};
  tensor.symbols.resize(tensor.type ? tensor.type.getRank() : 0);
  if (auto names =
          dyn_cast_if_present<ArrayAttr>(attributes.get(nn::kSymbolsAttrName)))
    for (auto [dim, symbol, given] :
         llvm::zip(llvm::seq(names.size()), tensor.symbols, names))
      if (isa<StringAttr>(given) && tensor.type.isDynamicDim(dim))
        symbol = cast<StringAttr>(given).str();
  return tensor;
}

FailureOr<SmallVector<ModelInput>>
mlir::nnopt::readIROutputs(ModelSource source, MLIRContext &context) {
  OwningOpRef<ModuleOp> module = parseIR(source, context);
  func::FuncOp entry = module ? selectEntry(*module) : nullptr;
  if (!entry)
    return failure();
  SmallVector<ModelInput> outputs;
  for (auto [number, type] : llvm::enumerate(entry.getResultTypes()))
    outputs.push_back(describeTensor(type, entry.getResultAttrDict(number),
                                     "result" + Twine(number)));
  return outputs;
}

LogicalResult mlir::nnopt::refineArguments(func::FuncOp entry,
                                           InputRefiner refineInputs) {
  SmallVector<ModelInput> inputs;
  for (auto [number, argumentType] :
       llvm::enumerate(entry.getArgumentTypes())) {
    auto type = dyn_cast<RankedTensorType>(argumentType);
    if (!type)
      return emitError(entry.getLoc())
             << "expected arguments to be ranked tensors, but got "
             << argumentType;
    inputs.push_back(describeTensor(type, entry.getArgAttrDict(number),
                                    "arg" + Twine(number)));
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

/// Has each constant that lacks its blob read the file of that blob's name.
static void attachBlobs(ModuleOp module, const FileContents &files) {
  module.walk([&](nn::ConstantOp op) {
    auto resource = dyn_cast<DenseResourceElementsAttr>(op.getValue());
    if (!resource || resource.getRawHandle().getBlob())
      return;
    RankedTensorType type = op.getType();
    StringRef bytes = files.lookup(resource.getRawHandle().getKey());
    if (bytes.size() == nn::getSizeInBytes(type))
      op.setValueAttr(nn::getElementsAttr(
          type, UnmanagedAsmResourceBlob::allocateWithAlign(
                    {bytes.data(), bytes.size()}, nn::getElementBytes(type))));
  });
}

OwningOpRef<ModuleOp> mlir::nnopt::parseIR(ModelSource source,
                                           MLIRContext &context) {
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
  auto module = parseSourceString<ModuleOp>(contents, &context, source.path);
  if (module && source.files)
    attachBlobs(*module, *source.files);
  return module;
}
