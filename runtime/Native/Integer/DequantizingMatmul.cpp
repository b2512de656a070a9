//===- DequantizingMatmul.cpp - Rows times weights of a few bits ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The weights never exist as a whole matrix of floats. Tiles decode them in
// registers, or for many rows, a part of a panel is decoded for the usual
// product. With `src_bits`, the rows become bytes instead, by the weights'
// blocks.
//
//===----------------------------------------------------------------------===//

#include "Native/Chain.h"
#include "Native/Factories.h"
#include "Native/Integer/IntegerRoutines.h"
#include "Native/Integer/QuantizedMatrix.h"
#include "Native/PackedMatrix.h"
#include "Support/Limits.h"

#include <algorithm>
#include <numeric>

using namespace nnopt::runtime;

namespace {
class DequantizingMatmul : public NativeKernel {
public:
  explicit DequantizingMatmul(Loader &loader);
  void run(const Memory &memory) const override;
  bool roundsRows() const { return method == Method::Rounded; }

private:
  enum class Method { InRegisters, ByParts, Rounded };
  /// The rows of a panel that become floats at once, and stay in the first
  /// cache.
  static constexpr int64_t kPartDepth = 128;

  Method chooseMethod(const Loader &loader) const;
  RoundedRows getRounded(const Memory &memory) const;
  void roundRows(const Memory &memory, Range rows) const;
  void multiplyByParts(const Memory &memory, const Product &product,
                       const QuantizedPanel &panel) const;
  void multiplyPanel(const Memory &memory, Range rows, int64_t index) const;

  const Routines &routines;
  const IntegerRoutines &integers = getIntegerRoutines();
  Shape shape;
  int64_t depth;
  Operand src, dst;
  QuantizedMatrix matrix;
  Chain epilogue;
  /// How many floats of a row would be rounded by one scale.
  int64_t span;
  Method method;
  /// A task is a band of rows and a share of the panels.
  Partition bands, shares;
  /// These are for rows that are rounded, which all tasks then read.
  Partition roundings;
  Scratch bytes, spans;
  int64_t bytePitch = 0, spanPitch = 0;
  Scratch part;
};
} // namespace

DequantizingMatmul::DequantizingMatmul(Loader &loader)
    : routines(loader.routines), shape(loader.getShape("dst")),
      depth(loader.getShape("src").channels),
      src(loader.bindImages("src",
                            {shape.images, depth, shape.height, shape.width})),
      dst(loader.bindImages("dst", shape)),
      matrix(loader, depth, shape.channels),
      epilogue(Chain::getEpilogue(loader, "post_ops", shape, "bias")),
      span(std::gcd(matrix.getPanel(0).block,
                    RoundedRows::getMaxSpan(integers.saturates))),
      method(chooseMethod(loader)) {
  int64_t rows = shape.getRows();
  QuantizedPanel panel = matrix.getPanel(0);
  if (method == Method::ByParts)
    part = loader.reservePerThread(kPartDepth * matrix.getPanelWidth());
  if (method == Method::Rounded) {
    // Rows that lie a power of two apart would compete for the cache's sets.
    constexpr int64_t kLine = 64;
    bytePitch = roundUp(panel.blocks * panel.block, kLine) | kLine;
    spanPitch = panel.blocks * panel.block / span;
    bytes = loader.reserveShared(rows * bytePitch / int64_t{sizeof(float)});
    spans = loader.reserveShared(rows * spanPitch *
                                 int64_t{sizeof(RoundedSpan) / sizeof(float)});
    roundings = loader.divideRows(rows, depth);
  }

  // A band stays in a core's cache, unless it would be too short to be worth
  // reading the weights again.
  constexpr int64_t kBandBytes = 384 << 10, kMinBandRows = 96;
  int64_t rowBytes = method == Method::Rounded ? depth : depth * 4;
  int64_t panels = matrix.getPanels();
  bands = Partition::get(rows, std::max(kBandBytes / rowBytes, kMinBandRows),
                         panels < 2 * loader.threads && rows > kMinBandRows / 2
                             ? loader.threads
                             : 1);
  // These count products. Less work is not worth a task, or waking the threads.
  constexpr int64_t kTaskWork = 1 << 19, kSharedWork = 1 << 16;
  int64_t panelWork =
      std::max<int64_t>(rows, 1) * depth * matrix.getPanelWidth();
  shares =
      Partition::get(panels, divideUp(kTaskWork, panelWork),
                     panels > kSharedWork / panelWork ? loader.threads : 1);
}

DequantizingMatmul::Method
DequantizingMatmul::chooseMethod(const Loader &loader) const {
  // Without VNNI, the products of two whole bytes would saturate.
  if (loader.description.hasOption("src_bits") &&
      loader.description.getNatural("src_bits") == 8 &&
      integers.multiplyRounded && span % routines.lanes == 0 &&
      (!integers.saturates || matrix.getPanel(0).bits == 4))
    return Method::Rounded;
  // Each tile of a few rows decodes the weights anew, which costs little where
  // one vector is a table of all their values.
  bool looksUp = routines.lanes == 16 && matrix.getPanel(0).bits == 4;
  int64_t mostRows = looksUp ? 128 : 10;
  return shape.getRows() <= mostRows && depth % nnopt::kWeightBlockStep == 0
             ? Method::InRegisters
             : Method::ByParts;
}

RoundedRows DequantizingMatmul::getRounded(const Memory &memory) const {
  return {{bytes.get<int8_t>(memory), bytePitch},
          {spans.get<RoundedSpan>(memory), spanPitch},
          span};
}

void DequantizingMatmul::roundRows(const Memory &memory, Range rows) const {
  QuantizedPanel panel = matrix.getPanel(0);
  RoundedRows rounded = getRounded(memory);
  for (int64_t row = rows.begin; row < rows.end; ++row)
    integers.roundRow(src.get(memory)[row], depth, panel, rounded.from(row));
}

void DequantizingMatmul::multiplyByParts(const Memory &memory,
                                         const Product &product,
                                         const QuantizedPanel &panel) const {
  float *floats = part.get(memory);
  for (int64_t first = 0; first < depth; first += kPartDepth) {
    Range terms{first, std::min(first + kPartDepth, depth)};
    routines.dequantize(panel, first, terms.size(), floats);
    const uint32_t *next =
        panel.words + terms.end * panel.bits / 32 * matrix.getPanelWidth();
    routines.multiply(getPart(product, terms),
                      {floats, panel.columns, next, Storage::F32});
  }
}

void DequantizingMatmul::multiplyPanel(const Memory &memory, Range rows,
                                       int64_t index) const {
  QuantizedPanel panel = matrix.getPanel(index);
  int64_t column = index * matrix.getPanelWidth();
  Product product{src.get(memory).from(rows.begin),
                  dst.get(memory).from(rows.begin, column), rows.size(), depth};
  product.finish = epilogue.getFinish(memory, rows.begin, column);
  if (method == Method::Rounded)
    integers.multiplyRounded(product, getRounded(memory).from(rows.begin),
                             panel);
  else if (method == Method::InRegisters)
    routines.multiplyQuantized(product, panel);
  else
    multiplyByParts(memory, product, panel);
}

void DequantizingMatmul::run(const Memory &memory) const {
  if (roundings.parts == 1)
    roundRows(memory, roundings[0]);
  else if (roundings.parts > 1)
    runTasks(roundings.parts,
             [&](int64_t task) { roundRows(memory, roundings[task]); });

  runTasks(bands.parts * shares.parts, [&](int64_t task) {
    Range rows = bands[task / shares.parts],
          panels = shares[task % shares.parts];
    for (int64_t index = panels.begin; index < panels.end; ++index)
      multiplyPanel(memory, rows, index);
    int64_t width = matrix.getPanelWidth();
    Range columns{panels.begin * width,
                  std::min(panels.end * width, shape.channels)};
    Rows result = dst.get(memory).from(rows.begin, columns.begin);
    epilogue.apply(memory, result, result, rows, columns);
  });
}

std::unique_ptr<Kernel>
nnopt::runtime::buildNativeDequantizingMatmul(Loader &loader) {
  auto kernel = std::make_unique<DequantizingMatmul>(loader);
  if (kernel->roundsRows())
    return loader.finish(std::move(kernel), "bytes", getIntegerRoutines().name);
  return loader.finish(std::move(kernel), "floats");
}
