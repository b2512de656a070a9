//===- nnopt-opt.cpp - mlir-opt with nnopt's dialects and passes ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common/InitTool.h"
#include "Support/OutputFile.h"
#include "nnopt/Compiler/Pipelines.h"

#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Process.h"

using namespace mlir;

/// MLIR's own driver empties the output first, and deletes it on a failure.
static llvm::Error processFile(StringRef inputPath, StringRef outputPath,
                               DialectRegistry &registry,
                               const MlirOptMainConfig &config) {
  if (inputPath == "-" && llvm::sys::Process::StandardInIsUserInput())
    llvm::errs() << "(reading standard input; Ctrl-D ends it)\n";
  std::string cause;
  std::unique_ptr<llvm::MemoryBuffer> input = openInputFile(inputPath, &cause);
  if (!input)
    return llvm::createStringError(Twine(cause));
  return nnopt::writeFile(outputPath, [&](raw_ostream &os) -> llvm::Error {
    // A diagnostic has given the cause, so this error has no message.
    if (failed(MlirOptMain(os, std::move(input), registry, config)))
      return llvm::createStringError("");
    return llvm::Error::success();
  });
}

int main(int argc, char **argv) {
  nnopt::InitTool init(argc, argv);
  registerAllPasses();
  nnopt::registerPasses();

  DialectRegistry registry;
  registerAllDialects(registry);
  registerAllExtensions(registry);
  nnopt::registerDialects(registry);

  auto [inputPath, outputPath] = registerAndParseCLIOptions(
      argc, argv, "nnopt's optimiser driver\n", registry);
  MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return asMainReturnCode(MlirOptMain(
        llvm::outs(), llvm::MemoryBuffer::getMemBuffer(""), registry, config));

  llvm::Error error = processFile(inputPath, outputPath, registry, config);
  if (!error)
    return 0;
  if (std::string message = toString(std::move(error)); !message.empty())
    llvm::errs() << "nnopt-opt: error: " << message << '\n';
  return 1;
}
