//===- StrassenProduct.cpp - Seven products of quarters, not eight --------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The quarters are made of neighbouring rows, neighbouring panels, and the
// halves of a part of each sum. The weights' sums are made at load. Quarters
// would pass their rounding errors to each other, so every row, column and term
// is first scaled by a power of two to about the same size. Zeros fill up the
// terms and the columns to whole steps.
//
//===----------------------------------------------------------------------===//

#include "Native/Chain.h"
#include "Native/Factories.h"
#include "Native/Filter.h"
#include "Native/Strassen.h"
#include "Support/Winograd.h"

#include <cmath>

using namespace nnopt::runtime;
using nnopt::kStrassenStep;

static constexpr std::string_view kStrassenForm = "strassen";
/// The most terms and pairs of rows whose operands are in the cache together.
static constexpr int64_t kPartTerms = 768, kBlockPairs = 108;
/// A thread repays splitting its rows with this many columns, and fetching the
/// larger weights with this many pairs.
static constexpr int64_t kMinOwnColumns = 256, kMinOwnPairs = 48;

/// Returns whether threads divide the rows. If they divide the columns, each
/// must split all the rows.
static bool dividesPairs(int64_t pairs, int64_t threads) {
  return pairs >= threads * kMinOwnPairs;
}

namespace {
class StrassenProduct : public NativeKernel {
public:
  StrassenProduct(Loader &loader, const Filter &filter);
  void run(const Memory &memory) const override;

private:
  Range getTerms(int64_t part) const {
    return {parts[part].begin * kStrassenStep, parts[part].end * kStrassenStep};
  }
  /// Returns where the right operands for a pair of panels start.
  int64_t locate(Range terms, const PackedLayout::Place &place) const {
    return (terms.begin * outputs / 2 + terms.size() * place.columns.begin) /
           2 * kStrassenProducts;
  }
  void pack(const Filter &filter, const float *given, float *to) const;
  void split(const Memory &memory, Range pairs, Range terms) const;
  void computePanels(const Memory &memory, Range block, Range pairs,
                     Range terms, int64_t panel) const;

  const Routines &routines;
  Geometry geometry;
  /// These are filled up.
  int64_t inputs, outputs;
  /// That of the left columns of all the pairs of panels.
  PackedLayout layout;
  Operand src, dst;
  Chain epilogue;
  /// The scales of the terms and the columns, and the right operands.
  const float *termScales, *columnScales, *weights;
  /// The parts of each sum, in steps, go one after another. A task is a block
  /// of pairs, a pair of panels, and one of so many pieces of the block.
  Partition parts, blocks;
  int64_t pieces = 1;
  int64_t operandPitch, operandStride, productStride;
  Scratch operands, rowScales, products;
};
} // namespace

StrassenProduct::StrassenProduct(Loader &loader, const Filter &filter)
    : routines(loader.routines),
      geometry(loader, filter, loader.getShape("src"), loader.getShape("dst")),
      inputs(roundUp(filter.inputs, kStrassenStep)),
      outputs(roundUp(filter.outputs, kStrassenStep)),
      layout(routines, inputs, outputs / 2),
      src(loader.bindImages("src", geometry.src)),
      dst(loader.bindImages("dst", geometry.dst)),
      epilogue(Chain::getEpilogue(loader, "post_ops", geometry.dst, "bias")),
      parts(
          Partition::get(inputs / kStrassenStep, kPartTerms / kStrassenStep)) {
  Loader::require(!geometry.down.isPadded() && !geometry.across.isPadded(),
                  "no padding for Strassen's algorithm");
  int64_t scales = inputs + outputs;
  termScales = loader.pack(
      filter.name, kStrassenForm,
      scales + inputs * outputs / 4 * kStrassenProducts,
      [&](const float *given, float *to) { pack(filter, given, to); });
  columnScales = termScales + inputs;
  weights = termScales + scales;

  int64_t pairs = divideUp(geometry.dst.getRows(), 2), threads = loader.threads;
  blocks = Partition::get(pairs, kBlockPairs,
                          dividesPairs(pairs, threads) ? threads : 1);
  if (pairs == 0)
    return;
  constexpr int64_t kEnoughTasks = 8;
  if (threads > 1 && blocks.parts * layout.getPanels() < kEnoughTasks * threads)
    pieces = std::min<int64_t>(2, pairs / blocks.parts);
  int64_t most = blocks.getLargest();
  operandPitch = spreadOverSets(parts.getLargest() * kStrassenStep / 2);
  operandStride = spreadOverSets(most * operandPitch);
  productStride =
      spreadOverSets(most * (routines.panelVectors + 1) * routines.lanes);
  operands = loader.reservePerThread(kStrassenProducts * operandStride);
  rowScales = loader.reservePerThread(2 * most);
  products = loader.reservePerThread(kStrassenProducts * productStride);
  for (int64_t thread = 0; thread < threads; ++thread)
    firstWeights.push_back(
        weights +
        locate(getTerms(0),
               layout.getPlace(blocks.parts * layout.getPanels() * thread /
                               threads % layout.getPanels())));
}

void StrassenProduct::pack(const Filter &filter, const float *given,
                           float *to) const {
  int64_t depth = inputs, panels = layout.getPanels();
  float *termFactors = to, *columnFactors = to + depth;
  to = columnFactors + outputs;
  // The left and the right panels, and what each pair adds to each term's size.
  std::unique_ptr<float[]> plain(new float[2 * layout.getSize()]);
  std::vector<float> termSizes(panels * depth), termDowns(depth);
  constexpr int64_t kMaxWidth = 80, kTogether = 4;
  runTasks(panels, [&](int64_t panel) {
    auto [offset, width, columns] = layout.getPlace(panel);
    for (int64_t side = 0; side < 2; ++side) {
      Rows rows{&plain[side * layout.getSize() + offset], width};
      int64_t first = 2 * columns.begin + side * width;
      int64_t count = std::clamp<int64_t>(filter.outputs - first, 0, width);
      if (count < width || filter.inputs < depth)
        std::fill_n(rows.data, depth * width, 0.0F);
      const float *from = given + first * filter.outputStride;
      if (filter.outputStride == 1)
        routines.copyPadded({from, filter.inputStride}, rows, filter.inputs,
                            count);
      else
        routines.transposePadded({from, filter.outputStride}, rows, count,
                                 filter.inputs);
      float sizes[kMaxWidth] = {}, downs[kMaxWidth];
      for (int64_t k = 0; k < depth; ++k)
        for (int64_t c = 0; c < width; ++c)
          sizes[c] += std::abs(rows[k][c]);
      for (int64_t c = 0; c < width; ++c) {
        Balance balance(sizes[c]);
        columnFactors[first + c] = balance.up;
        downs[c] = balance.down;
        for (int64_t k = 0; !balance.isFinite && k < depth; ++k)
          rows[k][c] = 0;
      }
      for (int64_t k = 0; k < depth; ++k) {
        float sums[kTogether] = {};
        for (int64_t c = 0; c < width; c += kTogether)
          for (int64_t i = 0; i < kTogether; ++i)
            sums[i] += std::abs(rows[k][c + i] *= downs[c + i]);
        termSizes[panel * depth + k] += sums[0] + sums[1] + sums[2] + sums[3];
      }
    }
  });
  for (int64_t k = 0; k < depth; ++k) {
    for (int64_t panel = 1; panel < panels; ++panel)
      termSizes[k] += termSizes[panel * depth + k];
    // Each column's size is below 2, so no factor makes an input overflow.
    Balance balance(termSizes[k] / static_cast<float>(2 * outputs));
    termFactors[k] = balance.up;
    termDowns[k] = balance.down;
  }
  runTasks(parts.parts * panels, [&](int64_t task) {
    Range terms = getTerms(task / panels);
    PackedLayout::Place place = layout.getPlace(task % panels);
    int64_t half = terms.size() / 2, width = place.width;
    ConstRows left{&plain[place.offset], width};
    ConstRows right = left.from(0, layout.getSize());
    float *first = to + locate(terms, place);
    for (int64_t k = terms.begin; k < terms.begin + half; ++k, first += width) {
      float block[kStrassenProducts][kMaxWidth];
      float top = termDowns[k], bottom = termDowns[k + half];
      for (int64_t c = 0; c < width; ++c) {
        Operands<float> sums = getRightOperands(
            left[k][c] * top, right[k][c] * top, left[k + half][c] * bottom,
            right[k + half][c] * bottom);
        for (int64_t i = 0; i < kStrassenProducts; ++i)
          block[i][c] = sums[i];
      }
      routines.copyPadded({block[0], kMaxWidth}, {first, half * width},
                          kStrassenProducts, width);
    }
  });
}

void StrassenProduct::split(const Memory &memory, Range pairs,
                            Range terms) const {
  const auto &[from, to, down, across] = geometry;
  int64_t length = std::min(terms.end, from.channels) - terms.begin;
  alignas(64) float filled[2][kPartTerms];
  for (float *row : filled)
    std::fill(row + length, row + terms.size(), 0.0F);
  auto getRow = [&, &from = from, &to = to, &down = down,
                 &across = across](int64_t wanted) -> const float * {
    // An odd row at the end is paired with itself.
    int64_t row = std::min(wanted, to.getRows() - 1);
    if (from.getPixels() != to.getPixels()) {
      int64_t line = row / to.width;
      int64_t y =
          line / to.height * from.height + down.locate(line % to.height);
      row = y * from.width + across.locate(row % to.width);
    }
    const float *data = src.get(memory)[row] + terms.begin;
    if (length == terms.size())
      return data;
    std::copy_n(data, length, filled[wanted % 2]);
    return filled[wanted % 2];
  };
  Rows firsts{operands.get(memory), operandPitch};
  float *factors = rowScales.get(memory);
  for (int64_t pair = pairs.begin; pair < pairs.end; ++pair, factors += 2)
    routines.splitRows({{getRow(2 * pair), getRow(2 * pair + 1)},
                        termScales + terms.begin,
                        terms.size() / 2,
                        {firsts[pair - pairs.begin], operandStride},
                        factors});
}

/// `pairs` count within the block.
void StrassenProduct::computePanels(const Memory &memory, Range block,
                                    Range pairs, Range terms,
                                    int64_t panel) const {
  PackedLayout::Place place = layout.getPlace(panel);
  int64_t half = terms.size() / 2, size = half * place.width;
  const float *right = weights + locate(terms, place);
  Range rows{2 * (block.begin + pairs.begin),
             std::min(2 * (block.begin + pairs.end), geometry.dst.getRows())};
  Range columns{2 * place.columns.begin,
                std::min(2 * place.columns.end, geometry.dst.channels)};
  Product whole{src.get(memory),
                dst.get(memory).from(rows.begin, columns.begin), rows.size(),
                inputs};
  whole.finish = epilogue.getFinish(memory, rows.begin, columns.begin);
  Quarters quarters{{},
                    rowScales.get(memory) + 2 * pairs.begin,
                    columnScales + columns.begin,
                    whole.result,
                    rows.size(),
                    place.width,
                    columns.size(),
                    getPart(whole, terms).finish};
  // To fetch the result's cache lines takes a while, which products can hide.
  int64_t inResult = rows.size() % 2 == 0 ? 4 : 2;
  if (quarters.finish.addend.data == whole.result.data ||
      columns.size() < 2 * place.width)
    inResult = 0;
  ConstRows left = Rows{operands.get(memory), operandPitch}.from(pairs.begin);
  for (int64_t i = 0; i < kStrassenProducts; ++i, right += size) {
    quarters.products[i] =
        i < inResult
            ? whole.result.from(i / 2, i % 2 * place.width).every(2)
            : Rows{products.get(memory) + i * productStride, place.width};
    routines.multiply({left.from(0, i * operandStride), quarters.products[i],
                       pairs.size(), half},
                      {right, place.width, right + size, Storage::F32});
  }
  routines.mergeQuarters(quarters);
  if (terms.end == whole.depth)
    epilogue.apply(memory, whole.result, whole.result, rows, columns);
}

void StrassenProduct::run(const Memory &memory) const {
  int64_t perBlock = layout.getPanels() * pieces;
  for (int64_t part = 0; part < parts.parts; ++part)
    runTasks(blocks.parts * perBlock, [&](int64_t task, int64_t previous) {
      Range block = blocks[task / perBlock], terms = getTerms(part);
      if (previous == kNoTask || previous / perBlock != task / perBlock)
        split(memory, block, terms);
      computePanels(memory, block,
                    Partition{block.size(), pieces}[task % pieces], terms,
                    task % perBlock / pieces);
    });
}

/// Sparse weights may hold independent products side by side, and the errors of
/// a large one would drown a small one.
static bool isSparse(const float *weights, int64_t size) {
  return std::count(weights, weights + size, 0.0F) > size / 4;
}

bool nnopt::runtime::gainsByStrassen(const Loader &loader,
                                     const Filter &filter) {
  if (filter.groups > 1 || filter.inputs * filter.outputs == 0 ||
      !loader.hasChannelsLast("src") || loader.description.hasOption("pre_ops"))
    return false;
  if (!loader.getGiven(filter.name))
    return loader.isPacked(filter.name, kStrassenForm);
  // Many threads would wait for memory, unless they have many rows.
  constexpr int64_t kPairsPerThread = 8;
  int64_t pairs = loader.getShape("dst").getRows() / 2;
  return pairs >= kPairsPerThread * loader.threads &&
         (filter.outputs >= kMinOwnColumns * loader.threads ||
          dividesPairs(pairs, loader.threads)) &&
         filter.chooseLayout(loader).getStorage() == Storage::F32 &&
         !isSparse(loader.getGiven(filter.name),
                   filter.inputs * filter.outputs);
}

std::unique_ptr<Kernel> nnopt::runtime::buildStrassenProduct(Loader &loader) {
  return loader.finish(
      std::make_unique<StrassenProduct>(loader, Filter(loader, "weights")),
      "strassen");
}
