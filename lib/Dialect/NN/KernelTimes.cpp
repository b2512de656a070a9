//===- KernelTimes.cpp - Measured times of kernels ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/KernelTimes.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace mlir;
using namespace mlir::nn;
namespace json = llvm::json;

/// Files of every earlier version must stay readable.
static constexpr int64_t kVersion = 1;
/// The parser recurses, and a real file nests three deep.
static constexpr int64_t kMaxNesting = 64;

static bool nestsTooDeeply(StringRef text) {
  int64_t depth = 0;
  return llvm::any_of(text, [&](char c) {
    depth = std::max<int64_t>(0, depth + (c == '{' || c == '[') -
                                     (c == '}' || c == ']'));
    return depth > kMaxNesting;
  });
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
  int64_t version = 0;
  if (fields && fields.map("version", version) && version != kVersion)
    return reject("this nnopt reads tuning files of version " +
                  Twine(kVersion) + ", not " + Twine(version));
  KernelTimes times("", 0);
  if (version != kVersion || !fields.map("cpu", times.cpu) ||
      !fields.map("threads", times.threads) ||
      !fields.map("microseconds", times.layers))
    return reject("not a tuning file: " + toString(root.getError()));
  if (times.threads < 1)
    return reject("the number of threads must be positive");
  for (const auto &[layer, kernels] : times.layers)
    for (const auto &[kernel, time] : kernels)
      if (time < 0)
        return reject("the time of " + kernel + " on " + layer +
                      " is negative");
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
  return llvm::writeToOutput(path, [&](raw_ostream &os) {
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
