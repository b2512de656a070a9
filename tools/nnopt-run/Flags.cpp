//===- Flags.cpp - The command line of nnopt-run --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Flags.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Process.h"

using namespace mlir::nnopt;
namespace cl = llvm::cl;

llvm::Expected<Flags> Flags::parse(int argc, char **argv) {
  static cl::OptionCategory category("nnopt-run options");
  cl::cat own(category);
  static cl::list<std::string> inputs(
      "input", cl::value_desc("[NAME=]FILE.npy"),
      cl::desc("An input; with none, all are seeded random numbers"), own);
  static cl::opt<std::string> outputFolder(
      "output-dir", cl::value_desc("DIR"),
      cl::desc("Write output_0.npy, ... instead of a summary"), own);
  static cl::opt<unsigned> benchRuns(
      "bench", cl::value_desc("N"), cl::desc("Warm up, then time N runs"), own);
  static cl::opt<bool> json(
      "json", cl::desc("Print the times of --bench as JSON"), own);
  static cl::opt<bool> profile(
      "profile", cl::desc("Print the time and kernel of each layer"), own);
  static cl::opt<std::string> traceFile(
      "trace", cl::value_desc("FILE.json"),
      cl::desc("Write the layers' times as a Chrome trace"), own);
  static cl::opt<std::string> cacheFolder(
      "cache-dir", cl::value_desc("DIR"),
      cl::desc("Keep compilations here; default: NNOPT_CACHE_DIR"), own);
  llvm::Expected<ModelFlags> common = ModelFlags::parse(
      argc, argv, category,
      "Runs an .onnx, .mlir, .mlirbc or compiled .so model\n");
  if (!common)
    return common.takeError();

  if (benchRuns.getNumOccurrences() && benchRuns < 1)
    return llvm::createStringError("--bench needs at least 1 run");
  if (json && benchRuns < 1)
    return llvm::createStringError("--json needs --bench");
  if (json && profile)
    return llvm::createStringError(
        "--json and --profile exclude each other; --trace writes JSON");
  if (!cacheFolder.getNumOccurrences())
    cacheFolder = llvm::sys::Process::GetEnv("NNOPT_CACHE_DIR").value_or("");
  return Flags{*common, inputs,  outputFolder, benchRuns,
               json,    profile, traceFile,    cacheFolder};
}
