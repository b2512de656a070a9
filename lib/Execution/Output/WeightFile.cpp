//===- WeightFile.cpp - The weights of a compiled library -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Execution/Output/WeightFile.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/xxhash.h"

#include <map>

using namespace mlir;
using namespace mlir::nnopt;

namespace {
class WeightWriter {
public:
  explicit WeightWriter(raw_ostream &os) : os(os) {}

  /// Writes `weight` unless an equal one is there. Returns where it starts.
  uint64_t add(const nn::ConstantData &weight) {
    // Each variant folds constants for itself, so attributes say too little.
    size_t size = nn::getSizeInBytes(weight.getType());
    uint64_t hash = llvm::xxh3_64bits(
        llvm::arrayRefFromStringRef(llvm::toStringRef(weight.getBytes())));
    auto &alike = written[{size, hash}];
    for (auto &[earlier, offset] : alike) {
      if (earlier.getBytes() == weight.getBytes()) {
        noteWeightsCopied(size);
        return offset;
      }
    }

    // Each weight starts on a cache line.
    constexpr uint64_t kAlignment = 64;
    alike.emplace_back(weight, os.tell());
    writeElements(weight, [&](ArrayRef<char> bytes) {
      os.write(bytes.data(), bytes.size());
    });
    os.write_zeros(llvm::alignTo(size, kAlignment) - size);
    return alike.back().second;
  }

private:
  raw_ostream &os;
  /// By size and hash.
  std::map<std::pair<size_t, uint64_t>,
           std::vector<std::pair<nn::ConstantData, uint64_t>>>
      written;
};
} // namespace

void mlir::nnopt::writeWeightFile(raw_ostream &os, LoweredModel &model) {
  WeightWriter writer(os);
  runtime::Manifest &manifest = model.manifest;
  for (auto [number, module] : llvm::enumerate(model.variants))
    for (const nn::ConstantData &weight :
         getWeights(*module, runtime::kRunSymbols[number]))
      manifest.variants[number].runOffsets.push_back(writer.add(weight));
  manifest.weights.keptBytes = os.tell();

  for (auto [number, module] : llvm::enumerate(model.variants))
    for (const nn::ConstantData &weight :
         getWeights(*module, runtime::getLoadSymbol(number)))
      manifest.variants[number].loadOffsets.push_back(writer.add(weight));
  manifest.weights.totalBytes = os.tell();
}
