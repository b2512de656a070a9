//===- nnopt-translate.cpp - To and from ONNX -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common/Frontend.h"
#include "Common/InitTool.h"
#include "Execution/Diagnostics.h"
#include "Support/OutputFile.h"
#include "nnopt-translate/ExportONNX.h"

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
enum class Action { ImportONNX, ExportONNX };
} // namespace
static cl::opt<Action>
    action(cl::Required, cl::desc("What to do:"),
           cl::values(clEnumValN(Action::ImportONNX, "import-onnx",
                                 "Convert ONNX to nn, without optimising"),
                      clEnumValN(Action::ExportONNX, "export-onnx",
                                 "Convert ONNX or nn to ONNX")),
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
  if (action == Action::ExportONNX)
    return emitBytecode
               ? reportError(modelPath, "--emit-bytecode needs --import-onnx")
               : runONNXExport(modelPath, outputPath, inputShapes);
  if (StringRef flag = findONNXExportFlag(); !flag.empty())
    return reportError(modelPath, "--" + flag + " needs --export-onnx");

  std::unique_ptr<MLIRContext> context = createToolContext(modelPath);
  OwningOpRef<ModuleOp> module =
      importONNX(modelPath, *context, [&](MutableArrayRef<ModelInput> inputs) {
        return applyInputShapes(inputs, inputShapes, *context);
      });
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
