//===- camera-run.cpp - A compiler that embeds nnopt ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Optimises a function of camera and nn ops and prints it. Then compiles it,
// runs it on the input 0, 1, 2, ..., and prints the result.
//
//===----------------------------------------------------------------------===//

#include "Camera.h"

#include "nnopt/Compiler/Executable.h"
#include "nnopt/Compiler/Pipelines.h"

#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "llvm/Support/SourceMgr.h"

#include <numeric>

using namespace mlir;

static bool isOneF32Tensor(ArrayRef<nnopt::TensorSpec> specs) {
  return specs.size() == 1 && specs[0].type == nnopt::ElementType::F32;
}

static llvm::Error runAndPrint(const nnopt::Executable &executable) {
  if (!isOneF32Tensor(executable.getInputs()) ||
      !isOneF32Tensor(executable.getOutputs()))
    return llvm::createStringError("expected one f32 input and one f32 output");
  std::vector<float> input(executable.getInputs()[0].getNumElements());
  std::vector<float> output(executable.getOutputs()[0].getNumElements());
  std::iota(input.begin(), input.end(), 0.0F);

  auto context = executable.createContext();
  if (!context)
    return context.takeError();
  if (llvm::Error error = context->run({input.data()}, {output.data()}))
    return error;
  llvm::outs() << "result: ";
  llvm::interleaveComma(output, llvm::outs());
  llvm::outs() << "\n";
  return llvm::Error::success();
}

int main(int argc, char **argv) {
  if (argc != 2) {
    llvm::errs() << "usage: camera-run FILE.mlir\n";
    return 1;
  }
  DialectRegistry registry;
  registry.insert<camera::CameraDialect>();
  nnopt::registerAll(registry);
  MLIRContext context(registry);
  llvm::SourceMgr sources;
  SourceMgrDiagnosticHandler diagnostics(sources, &context);

  auto module = parseSourceFile<ModuleOp>(argv[1], sources, &context);
  PassManager passes(&context);
  nnopt::buildOptimizePipeline(passes, nnopt::OptimizeOptions());
  if (!module || failed(passes.run(*module)))
    return 1;
  llvm::outs() << *module << "\n";

  camera::lowerToLinalg(*module);
  nnopt::CompileOptions options;
  // The graph has been rewritten already.
  options.level = nnopt::CompileOptions::Level::Unoptimized;
  auto executable = nnopt::Executable::compile(std::move(module), options);
  if (!executable)
    return 1;
  llvm::ExitOnError("camera-run: ")(runAndPrint(*executable));
  return 0;
}
