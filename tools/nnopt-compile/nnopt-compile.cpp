//===- nnopt-compile.cpp - Compiles a model ahead of time -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common/Frontend.h"
#include "Common/InitTool.h"
#include "Common/ModelFlags.h"
#include "Execution/Diagnostics.h"
#include "nnopt/Compiler/SharedLibrary.h"

using namespace mlir;
using namespace mlir::nnopt;
namespace cl = llvm::cl;

int main(int argc, char **argv) {
  InitTool init(argc, argv);
  static cl::OptionCategory category("nnopt-compile options");
  cl::cat own(category);
  static cl::opt<std::string> output(
      "o", cl::Required, cl::value_desc("NAME.so"),
      cl::desc("The library; NAME.weights and NAME.h go beside it"), own);
  static cl::opt<std::string> targetCPU(
      "target-cpu", cl::value_desc("CPU"), cl::init("native"),
      cl::desc("Such as x86-64-v3 or znver4; by default, this machine's"), own);
  static cl::opt<std::string> linker("linker", cl::value_desc("PROGRAM"),
                                     cl::desc("Default: ld.lld or ld"), own);
  llvm::Expected<ModelFlags> flags = ModelFlags::parse(
      argc, argv, category, "Compiles a model to a shared library\n");
  if (!flags)
    return reportError("nnopt-compile", flags.takeError());
  if (flags->isCompiled())
    return reportError(flags->model, "the model is compiled already");

  std::unique_ptr<MLIRContext> context = createToolContext(flags->model);
  if (flags->compile.threads != 0 && !flags->tune)
    emitWarning(UnknownLoc::get(context.get()))
        << "--threads only matters to --tune; whoever loads the model chooses "
           "its threads";
  OwningOpRef<ModuleOp> module =
      flags->prepareModule(*context, [&](MutableArrayRef<ModelInput> inputs) {
        if (failed(applyInputShapes(inputs, flags->inputShapes, *context)))
          return failure();
        return flags->dynamic
                   ? success()
                   : assumeBatchOfOne(
                         inputs, "--input-shape, or keep them with --dynamic",
                         *context);
      });
  if (!module)
    return 1;
  return failed(compileToSharedLibrary(std::move(module), output,
                                       flags->compile, {targetCPU, linker}));
}
