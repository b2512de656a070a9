//===- ByteFilter.cpp - The weights of a quantised layer ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Native/Integer/ByteFilter.h"

#include <algorithm>
#include <cstring>

using namespace nnopt::runtime;

ByteFilter::ByteFilter(Loader &loader)
    : Filter(loader, "weights"),
      given(reinterpret_cast<const int8_t *>(loader.getGiven("weights"))) {
  Loader::require(loader.description.getTensor("weights").type ==
                      ElementType::I8,
                  "weights of bytes");
  if (!loader.description.hasTensor("weights_zero_point"))
    return;
  Loader::require(loader.isConstant("weights_zero_point") &&
                      loader.getSize("weights_zero_point") == getChannels(),
                  "a constant zero point for each channel");
  zeroPoints = reinterpret_cast<const int8_t *>(
      loader.bind("weights_zero_point", ElementType::I8).constant);
}

/// Returns whether no two weights are so large that their products with bytes
/// could pass 16 bits. Quantisers call that a reduced range.
static bool hasReducedRange(const ByteFilter &filter) {
  constexpr int8_t kLimit = 64;
  int64_t size = filter.getChannels() * filter.inputs * filter.getTaps();
  return std::all_of(filter.given, filter.given + size, [](int8_t weight) {
    return weight >= -kLimit && weight <= kLimit;
  });
}

static std::string_view getPackedForm(PackedBytes::Kind kind) {
  return kind == PackedBytes::Kind::Bytes ? "bytes" : "halves";
}

void PackedBytes::choose(Loader &loader, const ByteFilter &filter) {
  const IntegerRoutines &routines = getIntegerRoutines();
  auto takesBytes = [&] {
    if (!filter.given)
      return loader.isPacked("weights", getPackedForm(Kind::Bytes));
    return routines.multiplyBytes &&
           (!routines.saturates || hasReducedRange(filter));
  };
  kind = filter.isDepthwise() ? Kind::Lanes
         : takesBytes()       ? Kind::Bytes
                              : Kind::Pairs;
  multiply = kind == Kind::Lanes   ? routines.multiplyLanes
             : kind == Kind::Bytes ? routines.multiplyBytes
                                   : routines.multiplyPairs;
  lanes = routines.lanes;
  panelColumns = lanes * routines.panelVectors;
}

PackedBytes::PackedBytes(Loader &loader, const ByteFilter &filter,
                         bool joinsColumns)
    : pieces(joinsColumns ? filter.height : filter.getTaps()),
      depth(filter.inputs * (joinsColumns ? filter.width : 1)),
      groups(filter.isDepthwise() ? 1 : filter.groups),
      outputs(filter.getChannels() / groups), inputs(filter.inputs) {
  choose(loader, filter);
  words = divideUp(depth * getInputBytes(), sizeof(int32_t));
  panelsPerGroup = divideUp(outputs, panelColumns);

  auto packIntegers = [&](std::string_view form, int64_t count, auto fill) {
    return reinterpret_cast<const int32_t *>(
        loader.pack("weights", form, count, [&](const float *, float *to) {
          fill(reinterpret_cast<int32_t *>(to));
        }));
  };
  data =
      packIntegers(getPackedForm(kind), locate(getPanels()), [&](int32_t *to) {
        runTasks(getPanels(), [&](int64_t panel) {
          fillPanel(filter, panel, to + locate(panel));
        });
      });
  if (kind != Kind::Pairs)
    sums = packIntegers("sums", filter.getChannels(), [&](int32_t *to) {
      for (int64_t output = 0; output < filter.getChannels(); ++output) {
        uint32_t sum = 0;
        for (int64_t input = 0; input < inputs; ++input)
          for (int64_t tap = 0; tap < filter.getTaps(); ++tap)
            sum += filter.get(output, input, tap) - filter.getZeroPoint(output);
        to[output] = static_cast<int32_t>(sum);
      }
    });
  if (kind == Kind::Bytes && filter.zeroPoints)
    offsets = packIntegers("offsets", filter.getChannels(), [&](int32_t *to) {
      for (int64_t output = 0; output < filter.getChannels(); ++output)
        to[output] = -filter.getZeroPoint(output);
    });
}

int64_t PackedBytes::locate(int64_t panel) const {
  return (panel / panelsPerGroup * roundUp(outputs, lanes) +
          panel % panelsPerGroup * panelColumns) *
         pieces * words;
}

PackedBytes::Panel PackedBytes::getPanel(int64_t panel) const {
  int64_t group = panel / panelsPerGroup;
  int64_t first = group * outputs + panel % panelsPerGroup * panelColumns;
  return {data ? data + locate(panel) : nullptr,
          {first, std::min(first + panelColumns, (group + 1) * outputs)},
          kind == Kind::Lanes ? first : group * inputs};
}

void PackedBytes::fillPanel(const ByteFilter &filter, int64_t panel,
                            int32_t *to) const {
  Range range = getPanel(panel).outputs;
  int64_t width = roundUp(range.size(), lanes);
  std::fill_n(to, pieces * words * width, 0);
  int64_t bytes = kind == Kind::Bytes ? 1 : 2, tapsPerPiece = depth / inputs;
  for (int64_t tap = 0; tap < filter.getTaps(); ++tap) {
    for (int64_t input = 0; input < inputs; ++input) {
      int64_t position = (tap % tapsPerPiece * inputs + input) * bytes;
      char *row =
          reinterpret_cast<char *>(
              to + (tap / tapsPerPiece * words + position / 4) * width) +
          position % 4;
      for (int64_t output = range.begin; output < range.end;
           ++output, row += sizeof(int32_t)) {
        int32_t weight = filter.get(output, input, tap);
        auto half = static_cast<int16_t>(weight - filter.getZeroPoint(output));
        if (kind == Kind::Bytes)
          *row = static_cast<char>(weight);
        else
          std::memcpy(row, &half, sizeof(half));
      }
    }
  }
}
