//===- Profile.cpp - Time per layer ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Profile.h"

#include "Execution/Diagnostics.h"
#include "Support/OutputFile.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/JSON.h"

#include <array>

using namespace mlir;
using namespace mlir::nnopt;

double nnopt::getMedian(std::vector<double> values) {
  llvm::sort(values);
  return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

llvm::Expected<Profile> Profile::measure(Call &call, unsigned numRuns,
                                         int threads) {
  std::vector<std::vector<double>> samples;
  for (unsigned run = 0; run < numRuns; ++run) {
    std::vector<double> times;
    if (llvm::Error error = call.run(&times))
      return error;
    samples.resize(times.size());
    for (auto [list, time] : llvm::zip_equal(samples, times))
      list.push_back(time);
  }
  Profile profile;
  profile.layers = call.getLayers();
  llvm::append_range(profile.seconds, llvm::map_range(samples, getMedian));
  if (llvm::Error error =
          Roofline::measure(profile.layers, threads).moveInto(profile.roofline))
    return error;
  return profile;
}

/// A node's name may hold any bytes, but JSON must be UTF-8.
static std::string toText(const std::string &name) {
  return llvm::json::isUTF8(name) ? name : llvm::json::fixUTF8(name);
}

static std::string getName(const Layer &layer) {
  return toText(llvm::join(layer.nodes, ", "));
}

static std::string getKernel(const Layer &layer) {
  return StringRef(layer.op + " " + layer.implementation).rtrim().str();
}

void Profile::print(raw_ostream &os) const {
  using Text = std::array<std::string, 3>;
  auto getText = [](const Layer &layer) {
    return Text{getKernel(layer), layer.format, layer.shapes};
  };
  // A concat of many inputs must not widen every row.
  constexpr size_t kMaxWidth = 56;
  Text heads = {"kernel", "format", "shapes"};
  std::array<size_t, 3> widths = {6, 6, 6};
  double total = 0, spare = 0;
  int64_t flops = 0, bytes = 0;
  auto getSpare = [&](size_t index) {
    return std::max(seconds[index] - roofline.seconds[index], 0.0);
  };
  for (auto [index, layer] : llvm::enumerate(layers)) {
    for (auto [width, cell] : llvm::zip(widths, getText(layer)))
      width = std::clamp(cell.size(), width, kMaxWidth);
    total += seconds[index];
    spare += getSpare(index);
    flops += layer.flops;
    bytes += layer.bytes;
  }
  auto printText = [&](const Text &text) {
    for (auto [width, cell] : llvm::zip(widths, text))
      os << llvm::left_justify(cell, width) << "  ";
  };
  auto divide = [](double a, double b) { return b > 0 ? a / b : 0; };
  auto printLimit = [&](double share, const char *bound, double saving) {
    os << llvm::format("%7.0f%% %-6s %8.3f  ", 100 * share, bound,
                       saving * 1e3);
  };
  auto printNumbers = [&](double time, int64_t flops, int64_t bytes) {
    os << llvm::format("%9.3f %5.1f%% %8.1f %7.1f  ", time * 1e3,
                       divide(100 * time, total),
                       divide(static_cast<double>(flops), time * 1e9),
                       divide(static_cast<double>(bytes), time * 1e9));
  };

  os << "       ms  share  GFLOP/s    GB/s  of limit bound  spare ms  ";
  printText(heads);
  os << "nodes\n";
  auto order = llvm::to_vector(llvm::seq(layers.size()));
  llvm::stable_sort(
      order, [&](size_t a, size_t b) { return seconds[a] > seconds[b]; });
  for (size_t index : order) {
    const Layer &layer = layers[index];
    printNumbers(seconds[index], layer.flops, layer.bytes);
    printLimit(divide(roofline.seconds[index], seconds[index]),
               roofline.isMemoryBound[index] ? "memory" : "FMA",
               getSpare(index));
    printText(getText(layer));
    os << makePrintable(llvm::join(layer.nodes, ", ")) << '\n';
  }
  printNumbers(total, flops, bytes);
  printLimit(divide(total - spare, total), "", spare);
  os << llvm::format("total of %zu layers, %.3f GFLOP; FMA peak %.0f GFLOP/s\n",
                     layers.size(), static_cast<double>(flops) / 1e9,
                     roofline.flopsPerSecond / 1e9);
}

llvm::Error Profile::saveTrace(StringRef path) const {
  using llvm::json::Object;
  llvm::json::Array events;
  double start = 0;
  for (auto [layer, time, limit] :
       llvm::zip(layers, seconds, roofline.seconds)) {
    Object details{
        {"nodes", llvm::json::Array(llvm::map_range(layer.nodes, toText))},
        {"kernel", getKernel(layer)},
        {"format", layer.format},
        {"shapes", layer.shapes},
        {"flops", layer.flops},
        {"bytes", layer.bytes},
        {"limit_us", limit * 1e6}};
    events.push_back(
        Object{{"name", layer.nodes.empty() ? layer.op : getName(layer)},
               {"cat", layer.op},
               {"ph", "X"},
               {"pid", 0},
               {"tid", 0},
               {"ts", start * 1e6},
               {"dur", time * 1e6},
               {"args", std::move(details)}});
    start += time;
  }
  return writeFile(path, [&](raw_ostream &os) {
    os << llvm::json::Value(Object{{"traceEvents", std::move(events)}}) << '\n';
    return llvm::Error::success();
  });
}
