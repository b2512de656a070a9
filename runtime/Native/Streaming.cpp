//===- Streaming.cpp - Kernels that pass once over their input ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Native/Chain.h"
#include "Native/Factories.h"
#include "Native/Integer/RangeOutput.h"

using namespace nnopt::runtime;

namespace {
class Map : public NativeKernel {
public:
  explicit Map(Loader &loader)
      : shape(loader.getShape("dst")), src(loader.bindImages("src", shape)),
        dst(loader.bindImages("dst", shape)), chain(loader, "post_ops", shape),
        blocks(loader.divideRows(shape.getRows(), shape.channels)) {}

  void run(const Memory &memory) const override {
    runTasks(blocks.parts, [&](int64_t block) {
      Range rows = blocks[block];
      chain.apply(memory, src.get(memory).from(rows.begin),
                  dst.get(memory).from(rows.begin), rows, {0, shape.channels});
    });
  }

private:
  Shape shape;
  Operand src, dst;
  Chain chain;
  Partition blocks;
};

class Normalizer : public NativeKernel {
public:
  Normalizer(Loader &loader, bool subtractsMean)
      : routines(loader.routines), shape(loader.getShape("dst")),
        src(loader.bindImages("src", shape)),
        dst(loader.bindImages("dst", shape)), range(loader),
        epsilon(loader.description.getFloat("epsilon")),
        subtractsMean(subtractsMean),
        blocks(loader.divideRows(shape.getRows(), shape.channels)) {
    auto bindIfGiven = [&](const char *name, const Shape &expected) {
      return loader.description.hasTensor(name)
                 ? loader.bindImages(name, expected)
                 : Operand();
    };
    addend = bindIfGiven("addend", shape);
    scale = bindIfGiven("scale", {1, shape.channels, 1, 1});
    shift = bindIfGiven("shift", {1, shape.channels, 1, 1});
  }

  void run(const Memory &memory) const override {
    range.clear(memory);
    runTasks(blocks.parts, [&](int64_t block) {
      Range rows = blocks[block];
      for (int64_t row = rows.begin; row < rows.end; ++row)
        routines.normalize(
            {src.get(memory)[row], addend.get(memory).from(row).data,
             scale.get(memory).data, shift.get(memory).data,
             dst.get(memory)[row], shape.channels, epsilon, subtractsMean});
      range.cover(memory, dst.get(memory).from(rows.begin), rows.size(),
                  shape.channels);
    });
  }

private:
  const Routines &routines;
  Shape shape;
  Operand src, dst, addend, scale, shift;
  RangeOutput range;
  float epsilon;
  bool subtractsMean;
  Partition blocks;
};
} // namespace

std::unique_ptr<Kernel> nnopt::runtime::buildNativeMap(Loader &loader) {
  return loader.finish(std::make_unique<Map>(loader), "map");
}

std::unique_ptr<Kernel>
nnopt::runtime::buildNativeLayerNormalization(Loader &loader) {
  return loader.finish(
      std::make_unique<Normalizer>(loader, /*subtractsMean=*/true),
      "normalization");
}

std::unique_ptr<Kernel>
nnopt::runtime::buildNativeRmsNormalization(Loader &loader) {
  return loader.finish(
      std::make_unique<Normalizer>(loader, /*subtractsMean=*/false),
      "normalization");
}
