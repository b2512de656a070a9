//===- ModelFlags.cpp - The flags that say how to compile -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Common/ModelFlags.h"

#include "nnopt/Compiler/Tune.h"

using namespace mlir;
using namespace mlir::nnopt;
namespace cl = llvm::cl;

llvm::Expected<ModelFlags> ModelFlags::parse(int argc, char **argv,
                                             cl::OptionCategory &category,
                                             StringRef overview) {
  // The shared LLVM brings all its own options, and one has this name.
  if (cl::Option *taken = cl::getRegisteredOptions().lookup("threads"))
    taken->removeArgument();

  static cl::OptionCategory compileCategory("Compilation options");
  cl::cat own(category), compiling(compileCategory);
  static cl::opt<std::string> model(cl::Positional, cl::Required,
                                    cl::desc("<model>"), own);
  static cl::list<std::string> inputShapes(
      "input-shape", cl::value_desc("NAME=1x3x224x224"),
      cl::desc("Fix symbolic dimensions"), own);
  static cl::opt<int> threads(
      "threads", cl::value_desc("N"),
      cl::desc(
          "Default: OMP_NUM_THREADS, or the cores that the process may use"),
      own);
  static cl::opt<bool> dynamic(
      "dynamic", cl::desc("Keep symbolic dimensions open"), compiling);
  static cl::opt<bool> unoptimized(
      "O0", cl::desc("No graph rewrites; still oneDNN"), compiling);
  static cl::opt<bool> reference(
      "reference", cl::desc("No graph rewrites and no oneDNN"), compiling);
  // The flags that follow write straight into the options.
  static CompileOptions compile;
  using Text = cl::opt<std::string, /*ExternalStorage=*/true>;
  using Switch = cl::opt<bool, /*ExternalStorage=*/true>;
  using List = cl::list<std::string, std::vector<std::string>>;
  static Text forceDataFormat(
      "force-data-format", cl::location(compile.forceDataFormat),
      cl::value_desc("NCHW|NHWC|nChw8c|nChw16c"),
      cl::desc("Use one format for every layout-sensitive op"), compiling);
  static List devices(
      "devices", cl::location(compile.devices), cl::CommaSeparated,
      cl::value_desc("cpu:avx2,gpu:sm_70"),
      cl::desc("Choose formats for these devices, but run on a CPU"),
      compiling);
  static Text strategy(
      "strategy", cl::location(compile.strategy),
      cl::value_desc("per-op|global"),
      cl::desc("Whether GPU preferences are binding, or costs"), compiling);
  static Text graphviz(
      "graphviz", cl::location(compile.graphviz), cl::value_desc("FILE.dot"),
      cl::desc("Draw the graph, coloured by format"), compiling);
  static Switch strictMath("strict-math", cl::location(compile.strictMath),
                           cl::desc("Keep NaN and denormals, and use neither "
                                    "Winograd's nor Strassen's algorithm"),
                           compiling);
  static Text kernels(
      "kernels", cl::location(compile.kernels), cl::value_desc("auto|onednn"),
      cl::desc("Use nnopt's own kernels where they are faster, or never"),
      compiling);
  static Text precision(
      "precision", cl::location(compile.precision), cl::value_desc("f32|bf16"),
      cl::desc(
          "With bf16, round the operands of large convolutions and matmuls"),
      compiling);
  static List disabled(
      "disable", cl::location(compile.disabled), cl::CommaSeparated,
      cl::value_desc("NAME,..."),
      cl::desc("Do without prologues, depthwise-blocks, concat-in-place, "
               "onednn-first, winograd, strassen, or a kernel such as "
               "native.attention"),
      compiling);
  static cl::opt<bool> tune(
      "tune", cl::desc("Time the candidate kernels first, and save the times"),
      compiling);
  static Text tuning(
      "tuning", cl::location(compile.tuning), cl::value_desc("FILE.json"),
      cl::desc("The file of kernel times; with --tune, by default "
               "MODEL.tuning.json"),
      compiling);
  static Switch explain(
      "explain", cl::location(compile.explain),
      cl::desc("Say what costs the most time and why, and count the rewrites"),
      compiling);
  static Switch explainAll(
      "explain-all", cl::location(compile.explainAll),
      cl::desc("Give every remark, in the order of the passes"), compiling);
  static Switch verifyEach("verify-each", cl::location(compile.verifyEach),
                           cl::desc("Verify the IR after every pass"),
                           compiling);
  cl::HideUnrelatedOptions({&category, &compileCategory});
  cl::ParseCommandLineOptions(argc, argv, overview);

  if (threads.getNumOccurrences() && threads < 1)
    return llvm::createStringError("--threads must be at least 1");
  if (unoptimized && reference)
    return llvm::createStringError("-O0 and --reference exclude each other");
  if ((unoptimized || reference) &&
      (!compile.devices.empty() || !compile.forceDataFormat.empty() ||
       !compile.strategy.empty() || !compile.graphviz.empty() || tune ||
       !compile.tuning.empty()))
    return llvm::createStringError(
        "-O0 and --reference choose no layouts, and take no layout flags");

  if (reference && compile.precision != "f32")
    return llvm::createStringError("--reference takes no --precision but f32");

  if (reference)
    compile.level = CompileOptions::Level::Reference;
  else if (unoptimized)
    compile.level = CompileOptions::Level::Unoptimized;
  compile.threads = threads;
  if (tune && compile.tuning.empty())
    compile.tuning = model + ".tuning.json";
  compile.explain |= compile.explainAll;
  compile.ownsContext = compile.borrowsTables = true;

  ModelFlags flags{model, inputShapes, compile, tune, dynamic};
  if (flags.isCompiled())
    for (const auto &[name, option] : cl::getRegisteredOptions())
      if (option->getNumOccurrences() &&
          llvm::is_contained(option->Categories, &compileCategory))
        return llvm::createStringError("'" + flags.model +
                                       "' is compiled already, so the flag '" +
                                       name + "' cannot apply");
  return flags;
}

OwningOpRef<ModuleOp>
ModelFlags::prepareModule(MLIRContext &context, InputRefiner refineInputs,
                          const FileContents *files) const {
  LoadOptions loading;
  loading.files = files;
  loading.convertToNN = compile.level != CompileOptions::Level::Reference;
  loading.explain = compile.explain;
  loading.borrowsWeights = true;
  OwningOpRef<ModuleOp> module =
      loadModel(model, context, refineInputs, loading);
  auto reportProgress = [&](size_t done, size_t total) {
    llvm::errs() << "tuning: " << done << " of " << total
                 << " new times are in " << compile.tuning << '\n';
  };
  if (module && tune && failed(nnopt::tune(*module, compile, reportProgress)))
    return {};
  return module;
}
