//===- Export.cpp - Writes nn as a PyTorch module -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Export/Torch/Export.h"

#include "Export/Torch/Writer.h"
#include "Support/OutputFile.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "llvm/Support/Path.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nn::to_torch;

static constexpr StringLiteral kHelpers =
#include "helpers.py.inc"
    ;

/// Python's keywords, and the names that the generated code uses.
static constexpr StringLiteral kReservedNames =
    "False None True and as assert async await break class continue def del "
    "elif else except finally for from global if import in is lambda nonlocal "
    "not or pass raise return try while with yield F ValueError device given "
    "int len math max min range self torch";

/// Returns the imports of helpers.py, and then each of its functions.
static SmallVector<StringRef> splitHelpers() {
  SmallVector<StringRef> parts;
  kHelpers.rtrim().split(parts, "\n\n\n");
  return parts;
}

static StringRef getHelperName(StringRef definition) {
  return definition.split(' ').second.split('(').first;
}

/// Returns whether `code` calls the function `name`, and not such a method.
static bool callsFunction(StringRef code, StringRef name) {
  Text opening = (name + "(").str();
  for (size_t at = 0; (at = code.find(opening, at + 1)) != StringRef::npos;)
    if (StringRef(" ([").contains(code[at - 1]))
      return true;
  return false;
}

/// Puts the functions that `code` needs before it. Each needs only earlier
/// ones.
static Text prependHelpers(Text code) {
  SmallVector<StringRef> parts = splitHelpers();
  for (StringRef definition : llvm::reverse(llvm::drop_begin(parts)))
    if (callsFunction(code, getHelperName(definition)))
      code.insert(0, (definition + "\n\n\n").str());
  return (parts.front() + "\n\n\n" + code).str();
}

/// Returns whether `value` may share memory with an input, a weight or another
/// of the `results`. A caller must be free to write to what it gets.
static bool mayAlias(Value value, ValueRange results) {
  Operation *op = value.getDefiningOp();
  return !isa_and_present<ElementwiseOpInterface, LayoutSensitiveOpInterface,
                          AttentionOp, ConcatOp, FusedMatmulOp, LayerNormOp,
                          MatmulOp, RmsNormOp, SoftmaxOp>(op) ||
         llvm::count(results, value) > 1;
}

static void writeReturn(ValueRange results, Writer &writer) {
  Texts texts;
  for (Value result : results) {
    // A reshape or a transpose of a new tensor is as good as new.
    Value root = result;
    while (isa_and_present<ReshapeOp, TransposeOp>(root.getDefiningOp()) &&
           root.hasOneUse())
      root = root.getDefiningOp()->getOperand(0);
    bool isShared =
        mayAlias(root, results) || (root != result && !root.hasOneUse());
    texts.push_back(writer.get(result) +
                    (isShared ? ".clone(memory_format=torch.contiguous_format)"
                              : ".contiguous()"));
  }
  writer.writeLine("return " +
                   (texts.size() == 1 ? texts.front() : formatTuple(texts)));
}

static Text formatClass(ArrayRef<Text> parameters, const Writer &writer) {
  Text code;
  llvm::raw_string_ostream os(code);
  os << "class Model(torch.nn.Module):\n"
        "    def __init__(self) -> None:\n"
        "        super().__init__()\n"
        "        weights = load_weights()\n";
  for (const Text &statement : writer.weights.getRegistrations())
    os << "        " << statement << '\n';
  if (writer.usesDevice)
    os << "        self.register_buffer(\"anchor\", torch.empty(0))\n";
  os << "\n    " << call("def forward", parameters) << " -> Any:\n";
  if (writer.usesDevice)
    os << "        device = self.anchor.device\n";
  os << writer.body;
  return code;
}

LogicalResult mlir::nnopt::exportTorch(ModuleOp module, StringRef path) {
  auto functions = llvm::filter_to_vector(module.getOps<func::FuncOp>(),
                                          std::mem_fn(&func::FuncOp::isPublic));
  if (functions.size() != 1 || !functions.front().getBody().hasOneBlock() ||
      !llvm::all_of(functions.front().getResultTypes(),
                    llvm::IsaPred<RankedTensorType>))
    return emitError(module.getLoc()) << "expected one public function, of one "
                                         "block, that returns tensors";
  Location unknown = UnknownLoc::get(module.getContext());
  if (llvm::sys::path::extension(path) != ".py" ||
      llvm::sys::path::filename(path) == ".py")
    return emitError(unknown) << "the output must be named NAME.py";
  func::FuncOp function = functions.front();

  llvm::StringSet<> reserved;
  reserved.insert_range(llvm::split(kReservedNames, ' '));
  for (StringRef definition : splitHelpers())
    reserved.insert(getHelperName(definition));
  Writer writer(std::move(reserved));
  Texts parameters = {"self"};
  for (BlockArgument argument : function.getArguments()) {
    auto name = function.getArgAttrOfType<StringAttr>(argument.getArgNumber(),
                                                      kNameAttrName);
    parameters.push_back(
        writer.addParameter(argument, name ? name.getValue() : "") +
        ": Tensor");
  }
  if (failed(writer.writeBlock(function.front())))
    return failure();
  writeReturn(function.front().getTerminator()->getOperands(), writer);

  // The code goes into place last, once its weights are there.
  llvm::Error error = writeFile(path, [&](raw_ostream &code) {
    code << "\"\"\"A model that nnopt has exported. It needs only PyTorch, and "
            "the weights beside it.\"\"\"\n\n"
         << prependHelpers(formatClass(parameters, writer));
    Text weightsPath = (path.drop_back(strlen("py")) + "safetensors").str();
    return writeFile(weightsPath, [&](raw_ostream &os) {
      writer.weights.writeSafetensors(os);
      return llvm::Error::success();
    });
  });
  if (error)
    return emitError(unknown, toString(std::move(error)));
  return success();
}
