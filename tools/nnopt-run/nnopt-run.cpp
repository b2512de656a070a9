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
#include "ModelFiles.h"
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

/// Chooses the shapes of the run. With --dynamic, the model learns only ranks.
static LogicalResult chooseShapes(const Flags &flags, InputFiles &files,
                                  MutableArrayRef<ModelInput> inputs,
                                  MLIRContext &context) {
  SmallVector<ModelInput> declared(inputs);
  if (failed(files.bind(inputs, flags.inputShapes, context)))
    return failure();
  if (!flags.dynamic)
    return success();
  for (auto [input, original] : llvm::zip_equal(inputs, declared))
    if (original.hasRank)
      input = original;
    else
      input.type = input.type.clone(
          SmallVector<int64_t>(input.type.getRank(), ShapedType::kDynamic));
  return success();
}

static std::unique_ptr<Executable>
compile(const Flags &flags, const ModelFiles &model, InputFiles &files) {
  std::unique_ptr<MLIRContext> context = createToolContext(flags.model);
  auto refine = [&](MutableArrayRef<ModelInput> inputs) {
    return chooseShapes(flags, files, inputs, *context);
  };
  OwningOpRef<ModuleOp> module =
      flags.prepareModule(*context, refine, model.getContents());
  if (!module)
    return nullptr;
  files.inspect(*module);
  return model.compile(std::move(module), flags.compile);
}

static std::unique_ptr<Executable> load(const Flags &flags, InputFiles &files) {
  std::unique_ptr<Executable> executable;
  if (llvm::Error error = Executable::load(flags.model, flags.compile.threads)
                              .moveInto(executable)) {
    reportError(flags.model, std::move(error));
    return nullptr;
  }
  // The element types play no part in choosing shapes.
  std::unique_ptr<MLIRContext> context = createToolContext(flags.model);
  Type element = IntegerType::get(context.get(), 8);
  SmallVector<ModelInput> inputs;
  for (TensorSpec spec : executable->getInputs()) {
    llvm::replace(spec.shape, int64_t(-1), ShapedType::kDynamic);
    inputs.push_back({spec.name,
                      RankedTensorType::get(spec.shape, element),
                      {spec.symbols.begin(), spec.symbols.end()}});
  }
  if (failed(files.bind(inputs, flags.inputShapes, *context)))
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

static llvm::Error profile(const Flags &flags, Call &call) {
  llvm::Expected<Profile> measured =
      Profile::measure(call, flags.benchRuns ? flags.benchRuns : kProfileRuns,
                       flags.compile.getThreads());
  if (!measured)
    return measured.takeError();
  if (flags.profile)
    measured->print(llvm::outs());
  return flags.traceFile.empty() ? llvm::Error::success()
                                 : measured->saveTrace(flags.traceFile);
}

static llvm::Error run(const Flags &flags, const Executable &executable,
                       ArrayRef<Array> inputs, double loadMs) {
  Clock::time_point creation = Clock::now();
  llvm::Expected<Call> call = Call::create(executable, inputs);
  if (!call)
    return call.takeError();
  loadMs += getMillisecondsSince(creation);

  std::vector<double> runMs;
  uint64_t numRuns =
      flags.benchRuns ? uint64_t(kWarmUpRuns) + flags.benchRuns : 1;
  for (uint64_t i = 0; i < numRuns; ++i) {
    Clock::time_point start = Clock::now();
    if (llvm::Error error = call->run())
      return error;
    if (i >= kWarmUpRuns)
      runMs.push_back(getMillisecondsSince(start));
  }

  if (flags.profile || !flags.traceFile.empty())
    if (llvm::Error error = profile(flags, *call))
      return error;
  std::vector<Array> outputs = call->takeOutputs();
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
  // The general variant is compiled only if these inputs need it.
  flags->compile.variants = CompileOptions::Variants::Usual;
  Clock::time_point loadStart = Clock::now();
  ModelFiles model(flags->model, flags->isCompiled() ? "" : flags->cacheFolder);
  std::unique_ptr<Executable> executable = flags->isCompiled()
                                               ? load(*flags, *files)
                                               : compile(*flags, model, *files);
  if (!executable)
    return 1;
  double loadMs = getMillisecondsSince(loadStart);

  llvm::Expected<std::vector<Array>> inputs =
      files->take(executable->getInputs());
  if (!inputs)
    return reportError(flags->model, inputs.takeError());
  llvm::Error error = run(*flags, *executable, *inputs, loadMs);
  if (error.isA<AssumptionError>() && !flags->isCompiled()) {
    llvm::consumeError(std::move(error));
    flags->compile.variants = CompileOptions::Variants::General;
    executable.reset();
    executable = compile(*flags, model, *files);
    if (!executable)
      return 1;
    error = run(*flags, *executable, *inputs, getMillisecondsSince(loadStart));
  }
  return error ? reportError(flags->model, std::move(error)) : 0;
}
