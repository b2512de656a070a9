//===- KernelTimes.cpp - Measured times of kernels ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/KernelTimes.h"

#include "Support/OutputFile.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;
namespace json = llvm::json;

/// Files of every earlier version must stay readable.
static constexpr int64_t kVersion = 1;
/// The parser recurses, and a real file nests three deep.
static constexpr int64_t kMaxNesting = 64;

static constexpr int64_t kMaxThreads = 1 << 20;

static bool nestsTooDeeply(StringRef text) {
  int64_t depth = 0;
  bool isInString = false;
  for (size_t i = 0; i < text.size() && depth <= kMaxNesting; ++i) {
    char c = text[i];
    if (c == '"')
      isInString = !isInString;
    else if (isInString)
      i += c == '\\' ? 1 : 0;
    else
      depth += (c == '{' || c == '[') - (c == '}' || c == ']');
  }
  return depth > kMaxNesting;
}

llvm::Expected<KernelTimes> KernelTimes::read(StringRef path) {
  auto reject = [&](const Twine &cause) {
    return llvm::createFileError(path, llvm::createStringError(cause));
  };
  auto file = llvm::MemoryBuffer::getFile(path);
  if (!file)
    return llvm::createFileError(path, file.getError());
  StringRef text = (*file)->getBuffer();
  text.consume_front("\xEF\xBB\xBF");
  if (nestsTooDeeply(text))
    return reject("not a tuning file: it nests more than " +
                  Twine(kMaxNesting) + " deep");
  llvm::Expected<json::Value> value = json::parse(text);
  if (!value)
    return reject("not a tuning file, which is JSON in UTF-8: " +
                  toString(value.takeError()));

  json::Path::Root root("the file");
  json::ObjectMapper fields(*value, root);
  // LLVM's conversion of a JSON number to an integer overflows at 2^63.
  double version = 0, threads = 0;
  if (fields && fields.map("version", version) && version != kVersion)
    return reject(
        llvm::formatv("this nnopt reads tuning files of version {0}, not {1}",
                      kVersion, json::Value(version))
            .str());
  KernelTimes times("", 0);
  if (version != kVersion || !fields.map("cpu", times.cpu) ||
      !fields.map("threads", threads) ||
      !fields.map("microseconds", times.layers))
    return reject("not a tuning file: " + toString(root.getError()));
  if (threads < 1 || threads > kMaxThreads || threads != std::floor(threads))
    return reject("the number of threads must be an integer from 1 to " +
                  Twine(kMaxThreads));
  times.threads = static_cast<int64_t>(threads);
  for (const auto &[layer, kernels] : times.layers)
    for (const auto &[kernel, time] : kernels)
      if (time < 0 || !std::isfinite(time))
        return reject("the time of " + kernel + " on " + layer +
                      " is negative or infinite");
  return times;
}

llvm::Error KernelTimes::write(StringRef path) const {
  json::Object table;
  for (const auto &[layer, kernels] : layers)
    for (const auto &[kernel, time] : kernels)
      (*table.try_emplace(layer, json::Object())
            .first->second.getAsObject())[kernel] = time;
  json::Value value = json::Object{{"version", kVersion},
                                   {"cpu", cpu},
                                   {"threads", threads},
                                   {"microseconds", std::move(table)}};
  return nnopt::writeFile(path, [&](raw_ostream &os) {
    os << llvm::formatv("{0:2}\n", value);
    return llvm::Error::success();
  });
}

std::optional<double> KernelTimes::lookup(StringRef layer,
                                          StringRef kernel) const {
  auto kernels = layers.find(layer.str());
  if (kernels == layers.end())
    return std::nullopt;
  auto time = kernels->second.find(kernel.str());
  return time == kernels->second.end() ? std::nullopt
                                       : std::optional(time->second);
}
