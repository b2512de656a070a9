//===- DynamicQuantize.cpp - Quantises to the data's range ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Native/Factories.h"
#include "Native/Integer/RangeOutput.h"

#include <cmath>

using namespace nnopt::runtime;

namespace {
class DynamicQuantize : public NativeKernel {
public:
  explicit DynamicQuantize(Loader &loader)
      : routines(getIntegerRoutines()), src(loader.bind("src")),
        dst(loader.bind("dst", ElementType::I8)),
        scale(loader.bindScalar("scale", ElementType::F32)),
        zeroPoint(loader.bindScalar("zero_point", ElementType::I8)),
        known(loader), blocks(loader.divideRows(loader.getSize("src"), 1)) {
    Loader::require(loader.getSize("src") == loader.getSize("dst") &&
                        !loader.description.hasPitchedTensor(),
                    "contiguous tensors of one size");
  }

  void run(const Memory &memory) const override;

private:
  const IntegerRoutines &routines;
  Operand src, dst, scale, zeroPoint;
  RangeOutput known;
  Partition blocks;
};
} // namespace

void DynamicQuantize::run(const Memory &memory) const {
  const float *from = src.get(memory).data;
  Extremes all;
  if (known)
    all = known.get(memory);
  else
    runTasks(blocks.parts, [&](int64_t block) {
      mergeExtremes(all, routines.findExtremes({from + blocks[block].begin}, 1,
                                               blocks[block].size()));
    });

  float step = all.high == all.low ? 1 : (all.high - all.low) / UINT8_MAX;
  float zero = std::fmin(std::fmax(std::nearbyint(-all.low / step), 0.0F),
                         float{UINT8_MAX});
  *scale.get(memory).data = step;
  *reinterpret_cast<uint8_t *>(zeroPoint.get(memory).data) =
      static_cast<uint8_t>(zero);

  Rounding rounding{-zero, UINT8_MAX - zero, static_cast<int32_t>(zero)};
  auto *to = reinterpret_cast<uint8_t *>(dst.get(memory).data);
  runTasks(blocks.parts, [&](int64_t block) {
    Range range = blocks[block];
    routines.quantize(from + range.begin, step, rounding, to + range.begin,
                      range.size());
  });
}

std::unique_ptr<Kernel>
nnopt::runtime::buildNativeDynamicQuantize(Loader &loader) {
  return loader.finish(std::make_unique<DynamicQuantize>(loader), "quantize");
}
