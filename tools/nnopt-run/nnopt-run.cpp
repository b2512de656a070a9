//===- nnopt-run.cpp - Compiles and runs a model --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common/Frontend.h"
#include "Common/InitTool.h"
#include "Execution/Diagnostics.h"
#include "Flags.h"
#include "Inputs.h"
#include "Outputs.h"
#include "Profile.h"

#include "llvm/Support/Format.h"
#include "llvm/Support/JSON.h"

#include <chrono>

using namespace mlir;
using namespace mlir::nnopt;
using Clock = std::chrono::steady_clock;

static constexpr unsigned kWarmUpRuns = 3;
/// How many runs a profile takes without --bench.
static constexpr unsigned kProfileRuns = 10;

static double getMillisecondsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start)
      .count();
}

static std::unique_ptr<Executable> compile(const Flags &flags,
                                           InputFiles &files) {
  std::unique_ptr<MLIRContext> context = createToolContext(flags.model);
  OwningOpRef<ModuleOp> module =
      flags.prepareModule(*context, [&](MutableArrayRef<ModelInput> inputs) {
        return files.bind(inputs, *context);
      });
  if (!module)
    return nullptr;
  files.inspect(*module);
  return Executable::compile(std::move(module), flags.compile);
}

static std::unique_ptr<Executable> load(const Flags &flags, InputFiles &files) {
  std::unique_ptr<Executable> executable;
  if (llvm::Error error = Executable::load(flags.model, flags.compile.threads)
                              .moveInto(executable)) {
    reportError(flags.model, std::move(error));
    return nullptr;
  }
  // The shapes are fixed, so the flags can only be checked against them. The
  // element types play no part in that.
  std::unique_ptr<MLIRContext> context = createToolContext(flags.model);
  Type element = IntegerType::get(context.get(), 8);
  SmallVector<ModelInput> inputs;
  for (const TensorSpec &spec : executable->getInputs())
    inputs.push_back({spec.name, RankedTensorType::get(spec.shape, element),
                      SmallVector<std::string>(spec.shape.size())});
  if (failed(applyInputShapes(inputs, flags.inputShapes, *context)) ||
      failed(files.bind(inputs, *context)))
    return nullptr;
  return executable;
}

static void printTimes(double loadMs, std::vector<double> runMs, bool asJSON) {
  if (asJSON) {
    llvm::outs() << llvm::json::Value(llvm::json::Object{{"load_ms", loadMs},
                                                         {"run_ms", runMs}})
                 << '\n';
    return;
  }
  llvm::sort(runMs);
  llvm::outs() << llvm::format(
      "load %.1f ms; %zu runs: median %.3f ms, min %.3f ms, max %.3f ms\n",
      loadMs, runMs.size(), getMedian(runMs), runMs.front(), runMs.back());
}

static llvm::Error profile(const Flags &flags, const Executable &executable,
                           Executable::Context &context,
                           ArrayRef<const void *> inputs,
                           ArrayRef<void *> outputs) {
  llvm::Expected<Profile> measured =
      Profile::measure(executable, context, inputs, outputs,
                       flags.benchRuns ? flags.benchRuns : kProfileRuns);
  if (!measured)
    return measured.takeError();
  if (flags.profile)
    measured->print(llvm::outs());
  return flags.traceFile.empty() ? llvm::Error::success()
                                 : measured->saveTrace(flags.traceFile);
}

static llvm::Error run(const Flags &flags, const Executable &executable,
                       InputFiles &files, Clock::time_point loadStart) {
  llvm::Expected<Executable::Context> context = executable.createContext();
  if (!context)
    return context.takeError();
  double loadMs = getMillisecondsSince(loadStart);

  std::vector<Array> inputs, outputs;
  if (llvm::Error error = files.take(executable.getInputs()).moveInto(inputs))
    return error;
  for (const TensorSpec &spec : executable.getOutputs()) {
    llvm::Expected<Array> output = Array::allocate(spec);
    if (!output)
      return output.takeError();
    outputs.push_back(std::move(*output));
  }
  auto getData = [](const Array &array) -> void * {
    return array.getBytes().data();
  };
  SmallVector<void *> inputData = llvm::map_to_vector(inputs, getData);
  SmallVector<void *> outputData = llvm::map_to_vector(outputs, getData);

  std::vector<double> runMs;
  uint64_t numRuns =
      flags.benchRuns ? uint64_t(kWarmUpRuns) + flags.benchRuns : 1;
  for (uint64_t i = 0; i < numRuns; ++i) {
    Clock::time_point start = Clock::now();
    if (llvm::Error error = context->run(inputData, outputData))
      return error;
    if (i >= kWarmUpRuns)
      runMs.push_back(getMillisecondsSince(start));
  }

  if (flags.profile || !flags.traceFile.empty())
    if (llvm::Error error =
            profile(flags, executable, *context, inputData, outputData))
      return error;
  if (!flags.outputFolder.empty())
    if (llvm::Error error = saveOutputs(flags.outputFolder, outputs))
      return error;
  if (flags.benchRuns)
    printTimes(loadMs, std::move(runMs), flags.json);
  else if (flags.outputFolder.empty() && !flags.profile)
    for (const Array &output : outputs)
      output.printSummary(llvm::outs()
                          << makePrintable(output.getSpec().name) << ": ");
  return llvm::Error::success();
}

int main(int argc, char **argv) {
  InitTool init(argc, argv);
  llvm::Expected<Flags> flags = Flags::parse(argc, argv);
  if (!flags)
    return reportError("nnopt-run", flags.takeError());
  llvm::Expected<InputFiles> files = InputFiles::read(flags->inputs);
  if (!files)
    return reportError(flags->model, files.takeError());
  Clock::time_point loadStart = Clock::now();
  std::unique_ptr<Executable> executable =
      flags->isCompiled() ? load(*flags, *files) : compile(*flags, *files);
  if (!executable)
    return 1;
  llvm::Error error = run(*flags, *executable, *files, loadStart);
  return error ? reportError(flags->model, std::move(error)) : 0;
}
