//===- Roofline.cpp - The least time that layers could take ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Reading is faster the smaller the cache that holds the data. A layer's
// operands may all have just been used, so their own size decides. Its weights
// were last read a whole run ago, so for them the size of all weights does.
//
//===----------------------------------------------------------------------===//

#include "Execution/Roofline.h"

#include "Execution/Lower.h"
#include "Execution/Peaks.h"

#include "llvm/ADT/bit.h"

#include <map>

using namespace mlir;
using namespace mlir::nnopt;

llvm::Expected<Roofline> Roofline::measure(ArrayRef<Layer> layers,
                                           int threads) {
  // No cache is smaller than the first size, and few are as large as the
  // second.
  constexpr int64_t kMinBytes = 16 << 10, kMaxBytes = 256 << 20;
  constexpr int kArithmeticTrials = 8, kReadingTrials = 2;
  std::map<int64_t, double> rates;
  auto timeReading = [&](int64_t bytes, int64_t among) {
    // Rounding down keeps the result a limit.
    auto size = static_cast<int64_t>(
        llvm::bit_floor<uint64_t>(std::clamp(among, kMinBytes, kMaxBytes)));
    auto [rate, isNew] = rates.try_emplace(size);
    if (isNew)
      rate->second = measureReading(threads, size, kReadingTrials);
    return static_cast<double>(bytes) / rate->second;
  };
  int64_t allWeights = 0;
  for (const Layer &layer : layers)
    allWeights += layer.weightBytes;

  Roofline roofline;
  if (llvm::Error error = catchErrors([&] {
        roofline.flopsPerSecond = measureArithmetic(threads, kArithmeticTrials);
        for (const Layer &layer : layers) {
          double computing =
              static_cast<double>(layer.flops) / roofline.flopsPerSecond;
          double reading = std::max(timeReading(layer.bytes, layer.bytes),
                                    timeReading(layer.weightBytes, allWeights));
          roofline.seconds.push_back(std::max(computing, reading));
          roofline.isMemoryBound.push_back(reading > computing);
        }
      }))
    return error;
  return roofline;
}
