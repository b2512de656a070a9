//===- ExportONNX.cpp - The action --export-onnx --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt-translate/ExportONNX.h"

#include "Common/Frontend.h"
#include "Execution/Diagnostics.h"
#include "Execution/Export/ToONNX.h"
#include "Import/MLIR/Reader.h"
#include "nnopt-translate/Check.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace mlir::nnopt;
namespace cl = llvm::cl;

cl::OptionCategory &nnopt::getONNXExportCategory() {
  static cl::OptionCategory flags("Options of --export-onnx");
  return flags;
}

static cl::opt<bool> optimizes("optimize", cl::desc("Simplify the graph first"),
                               cl::cat(getONNXExportCategory()));
static cl::opt<int> opset("opset", cl::value_desc("N"),
                          cl::desc("The opset; by default the model's own"),
                          cl::cat(getONNXExportCategory()));
static cl::opt<Contrib> contrib(
    "contrib", cl::desc("What becomes of ONNX Runtime's own operators"),
    cl::values(clEnumValN(Contrib::Auto, "auto",
                          "keep them only if one is quantised (default)"),
               clEnumValN(Contrib::Keep, "keep", "leave them as they are"),
               clEnumValN(Contrib::Expand, "expand",
                          "write them as standard operators")),
    cl::cat(getONNXExportCategory()));
static cl::opt<bool>
    externalData("external-data",
                 cl::desc("Put the weights in a second file, even below 2 GiB"),
                 cl::cat(getONNXExportCategory()));
static cl::opt<bool>
    checks("check", cl::desc("Compare with the original on seeded inputs"),
           cl::cat(getONNXExportCategory()));
static cl::list<std::string>
    checkShapes("check-shape", cl::value_desc("NAME=1x3x224x224"),
                cl::desc("Check at this shape, and leave it open"),
                cl::cat(getONNXExportCategory()));

StringRef nnopt::findONNXExportFlag() {
  for (const cl::Option *flag : std::initializer_list<const cl::Option *>{
           &optimizes, &opset, &contrib, &externalData, &checks,
           std::addressof(checkShapes)})
    if (flag->getNumOccurrences() > 0)
      return flag->ArgStr;
  return "";
}

namespace {
struct Inventory {
  std::map<std::string, int64_t> counts;
  uint64_t bytes = 0;
};
} // namespace

/// IR has no operators of ONNX to count.
static FailureOr<Inventory> takeInventory(StringRef path,
                                          MLIRContext &context) {
  Inventory inventory;
  std::map<std::string, std::string> files;
  if (!isIRPath(path)) {
    auto counts = countOperators({path}, context);
    if (failed(counts))
      return failure();
    auto external = findExternalFiles(path, context);
    if (failed(external))
      return failure();
    inventory.counts = std::move(*counts);
    files = std::move(*external);
  }
  files[""] = path.str();
  for (const auto &[location, file] : files)
    if (uint64_t size = 0; !llvm::sys::fs::file_size(file, size))
      inventory.bytes += size;
  return inventory;
}

static void printComparison(raw_ostream &os, const Inventory &before,
                            const Inventory &after) {
  std::map<std::string, std::array<int64_t, 2>> rows;
  std::array<int64_t, 2> totals = {};
  size_t width = StringRef("Operator").size();
  for (auto [side, inventory] : llvm::enumerate(std::array{&before, &after})) {
    for (const auto &[name, count] : inventory->counts) {
      std::string shown = makePrintable(name);
      width = std::max(width, shown.size());
      rows[shown][side] = count;
      totals[side] += count;
    }
  }
  auto print = [&](StringRef name, auto first, auto second) {
    os << llvm::left_justify(name, width)
       << llvm::formatv("{0,13}{1,13}\n", first, second);
  };
  auto printCounts = [&](StringRef name, std::array<int64_t, 2> counts) {
    print(name, totals[0] > 0 ? std::to_string(counts[0]) : "-", counts[1]);
  };
  print("Operator", "Before", "After");
  for (const auto &[name, counts] : rows)
    printCounts(name, counts);
  printCounts("Nodes", totals);
  print("Bytes", before.bytes, after.bytes);
}

int nnopt::runONNXExport(StringRef path, StringRef output,
                         ArrayRef<std::string> inputShapes) {
  FailureOr<ONNXFiles> files;
  FailureOr<Inventory> before;
  {
    std::unique_ptr<MLIRContext> context = createToolContext(path);
    auto refine = [&](MutableArrayRef<ModelInput> inputs) {
      return applyInputShapes(inputs, inputShapes, *context);
    };
    files =
        convertToONNX({path}, *context, refine,
                      {optimizes, opset, contrib, output.str(), externalData});
    if (succeeded(files))
      before = takeInventory(path, *context);
  }
  if (failed(before))
    return 1;

  FileContents contents;
  contents[kExportedName] = files->model;
  contents[getDataLocation(output)] = files->data;
  std::unique_ptr<MLIRContext> context = createToolContext(output);
  auto counts = countOperators({kExportedName, &contents}, *context);
  if (failed(counts))
    return 1;
  FailureOr<double> error;
  if (checks || !checkShapes.empty()) {
    error = checkExport(path, contents, inputShapes, checkShapes);
    if (failed(error))
      return 1;
  }
  if (llvm::Error fault = saveONNX(*files, output, path))
    return reportError(path, std::move(fault));

  raw_ostream &os =
      getDataLocation(output).empty() ? llvm::errs() : llvm::outs();
  printComparison(os, *before,
                  {*counts, files->model.size() + files->data.size()});
  if (succeeded(error))
    os << llvm::format("The results agree; the relative error is %.1e.\n",
                       *error);
  return 0;
}
