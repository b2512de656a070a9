//===- nnopt-translate.cpp - To and from ONNX -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common/Frontend.h"
#include "Common/InitTool.h"
#include "Execution/Diagnostics.h"
#include "Export/Torch/Export.h"
#include "Support/OutputFile.h"
#include "nnopt-translate/ExportONNX.h"
#include "nnopt/Compiler/Model.h"

#include "mlir/Bytecode/BytecodeWriter.h"
#include "mlir/IR/AsmState.h"
#include "llvm/Support/CommandLine.h"

using namespace mlir;
using namespace mlir::nnopt;
namespace cl = llvm::cl;

static cl::OptionCategory category("nnopt-translate options");
static cl::opt<std::string> modelPath(cl::Positional, cl::Required,
                                      cl::desc("<model>"), cl::cat(category));
namespace {
enum class Action { ImportONNX, ExportONNX, ExportTorch };
} // namespace
static cl::opt<Action>
    action(cl::Required, cl::desc("What to do:"),
           cl::values(clEnumValN(Action::ImportONNX, "import-onnx",
                                 "Convert ONNX to nn, without optimising"),
                      clEnumValN(Action::ExportONNX, "export-onnx",
                                 "Convert ONNX or nn to ONNX"),
                      clEnumValN(Action::ExportTorch, "export-torch",
                                 "Convert nn to a PyTorch module")),
           cl::cat(category));
static cl::opt<std::string> outputPath("o", cl::init("-"),
                                       cl::value_desc("file"),
                                       cl::desc("Where to write the result"),
                                       cl::cat(category));
static cl::list<std::string> inputShapes("input-shape",
                                         cl::value_desc("NAME=1x3x224x224"),
                                         cl::desc("Fix symbolic dimensions"),
                                         cl::cat(category));
static cl::opt<bool>
    emitBytecode("emit-bytecode",
                 cl::desc("Write bytecode; the default for a .mlirbc file"),
                 cl::cat(category));

int main(int argc, char **argv) {
  InitTool init(argc, argv);
  registerAsmPrinterCLOptions();
  cl::HideUnrelatedOptions({&category, &getONNXExportCategory()});
  cl::ParseCommandLineOptions(argc, argv,
                              "Converts a model to or from the nn dialect\n");
  if (emitBytecode && action != Action::ImportONNX)
    return reportError(modelPath, "--emit-bytecode needs --import-onnx");
  if (action == Action::ExportONNX)
    return runONNXExport(modelPath, outputPath, inputShapes);
  if (StringRef flag = findONNXExportFlag(); !flag.empty())
    return reportError(modelPath, "--" + flag + " needs --export-onnx");

  std::unique_ptr<MLIRContext> context = createToolContext(modelPath);
  auto refine = [&](MutableArrayRef<ModelInput> inputs) {
    return applyInputShapes(inputs, inputShapes, *context);
  };
  if (action == Action::ExportTorch) {
    OwningOpRef<ModuleOp> module = loadModel(modelPath, *context, refine);
    return module && succeeded(exportTorch(*module, outputPath)) ? 0 : 1;
  }
  OwningOpRef<ModuleOp> module = importONNX(modelPath, *context, refine);
  if (!module)
    return 1;

  llvm::Error error =
      writeFile(outputPath, [&](raw_ostream &os) -> llvm::Error {
        if (!emitBytecode && !StringRef(outputPath).ends_with(".mlirbc"))
          // Locations carry the node names that later messages use.
          module->print(os, OpPrintingFlags().enableDebugInfo());
        else if (failed(writeBytecodeToFile(*module, os)))
          return llvm::createStringError("cannot write bytecode");
        return llvm::Error::success();
      });
  return error ? reportError(modelPath, std::move(error)) : 0;
}
