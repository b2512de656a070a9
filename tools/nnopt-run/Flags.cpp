//===- Flags.cpp - The command line of nnopt-run --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Flags.h"

#include "llvm/Support/CommandLine.h"

using namespace mlir::nnopt;
namespace cl = llvm::cl;

llvm::Expected<Flags> Flags::parse(int argc, char **argv) {
  // The shared LLVM brings all its own options, and one has this name.
  if (cl::Option *taken = cl::getRegisteredOptions().lookup("threads"))
    taken->removeArgument();

  static cl::OptionCategory category("nnopt-run options");
  cl::cat own(category);
  static cl::opt<std::string> model(cl::Positional, cl::Required,
                                    cl::desc("<.onnx, .mlir or .mlirbc model>"),
                                    own);
  static cl::list<std::string> inputs(
      "input", cl::value_desc("[NAME=]FILE.npy"),
      cl::desc("An input; with none, all are seeded random numbers"), own);
  static cl::list<std::string> inputShapes(
      "input-shape", cl::value_desc("NAME=1x3x224x224"),
      cl::desc("Fix symbolic dimensions"), own);
  static cl::opt<std::string> outputFolder(
      "output-dir", cl::value_desc("DIR"),
      cl::desc("Write output_0.npy, ... instead of a summary"), own);
  static cl::opt<int> threads(
      "threads", cl::value_desc("N"),
      cl::desc("Default: the cores that the process may use"), own);
  static cl::opt<bool> unoptimized(
      "O0", cl::desc("No graph rewrites; still oneDNN"), own);
  static cl::opt<bool> reference(
      "reference", cl::desc("No graph rewrites and no oneDNN"), own);
  static cl::opt<std::string> forceDataFormat(
      "force-data-format", cl::value_desc("NCHW|NHWC|nChw8c|nChw16c"),
      cl::desc("Use one format for every layout-sensitive op"), own);
  static cl::list<std::string> devices(
      "devices", cl::CommaSeparated, cl::value_desc("cpu:avx2,gpu:sm_70"),
      cl::desc("Choose formats for these devices, but run on this CPU"), own);
  static cl::opt<std::string> strategy(
      "strategy", cl::value_desc("per-op|global"),
      cl::desc("Whether GPU preferences are binding, or costs"), own);
  static cl::opt<std::string> graphviz(
      "graphviz", cl::value_desc("FILE.dot"),
      cl::desc("Draw the graph, coloured by format"), own);
  static cl::opt<bool> strictMath(
      "strict-math", cl::desc("Use no Winograd convolution, which rounds more"),
      own);
  static cl::list<std::string> disabled(
      "disable", cl::CommaSeparated, cl::value_desc("TECHNIQUE,..."),
      cl::desc("Do without native-kernels, prologues, depthwise-blocks or "
               "concat-in-place"),
      own);
  static cl::opt<bool> tune(
      "tune", cl::desc("Time the candidate kernels first, and save the times"),
      own);
  static cl::opt<std::string> tuning(
      "tuning", cl::value_desc("FILE.json"),
      cl::desc("The file of kernel times; with --tune, by default "
               "MODEL.tuning.json"),
      own);
  static cl::opt<bool> explain(
      "explain", cl::desc("Say what was rewritten, what was not, and why"),
      own);
  static cl::opt<unsigned> benchRuns(
      "bench", cl::value_desc("N"), cl::desc("Warm up, then time N runs"), own);
  static cl::opt<bool> json(
      "json", cl::desc("Print the times of --bench as JSON"), own);
  static cl::opt<bool> profile(
      "profile", cl::desc("Print the time and kernel of each layer"), own);
  static cl::opt<std::string> traceFile(
      "trace", cl::value_desc("FILE.json"),
      cl::desc("Write the layers' times as a Chrome trace"), own);
  static cl::opt<bool> verifyEach(
      "verify-each", cl::desc("Verify the IR after every pass"), own);
  cl::HideUnrelatedOptions(category);
  cl::ParseCommandLineOptions(argc, argv, "Compiles and runs a model\n");

  if (threads.getNumOccurrences() && threads < 1)
    return llvm::createStringError("--threads must be at least 1");
  if (benchRuns.getNumOccurrences() && benchRuns < 1)
    return llvm::createStringError("--bench needs at least 1 run");
  if (json && benchRuns < 1)
    return llvm::createStringError("--json needs --bench");
  if (json && profile)
    return llvm::createStringError(
        "--json and --profile exclude each other; --trace writes JSON");

  if (unoptimized && reference)
    return llvm::createStringError("-O0 and --reference exclude each other");
  if ((unoptimized || reference) &&
      (!devices.empty() || !forceDataFormat.empty() || !strategy.empty() ||
       !graphviz.empty() || tune || !tuning.empty()))
    return llvm::createStringError(
        "-O0 and --reference choose no layouts, and take no layout flags");

  CompileOptions compile;
  if (reference)
    compile.level = CompileOptions::Level::Reference;
  else if (unoptimized)
    compile.level = CompileOptions::Level::Unoptimized;
  compile.threads = threads;
  compile.forceDataFormat = forceDataFormat;
  compile.devices = devices;
  compile.strategy = strategy;
  compile.graphviz = graphviz;
  compile.strictMath = strictMath;
  compile.disabled = disabled;
  compile.tuning = tune && tuning.empty() ? model + ".tuning.json" : tuning;
  compile.explain = explain;
  compile.verifyEach = verifyEach;
  compile.ownsContext = true;
  return Flags{model,     inputs, inputShapes, outputFolder, compile,
               benchRuns, json,   profile,     traceFile,    tune};
}
