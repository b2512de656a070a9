//===- QuantizedMatrix.cpp - Weights of a few bits, in panels -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Native/Integer/QuantizedMatrix.h"

#include "Support/Limits.h"

#include <algorithm>
#include <cstring>

using namespace nnopt::runtime;

void QuantizedMatrix::checkMatrix(const Loader &loader, std::string_view name,
                                  ElementType type, int64_t length) const {
  const Description::Tensor &tensor = loader.description.getTensor(name);
  Loader::require(
      loader.isConstant(name) && !tensor.isPitched && !tensor.block &&
          tensor.type == type && tensor.order == "ab" &&
          tensor.dims[0] == columns && tensor.dims[1] == length,
      "constant weights, scales and zero points that fit 'src' and 'dst'");
}

const uint32_t *QuantizedMatrix::packWeights(Loader &loader, int bits) const {
  int64_t pitch = divideUp(depth * bits, 8), perWord = 32 / first.bits;
  checkMatrix(loader, "weights", ElementType::I8, pitch);
  auto readWord = [&](const uint8_t *row, int64_t k) {
    uint32_t word = 0;
    if (bits == first.bits && k + perWord <= depth) {
      std::memcpy(&word, row + k * bits / 8, sizeof(word));
      return word;
    }
    for (int64_t i = 0; i < perWord && k + i < depth; ++i) {
      int64_t bit = (k + i) * bits;
      word |= (row[bit / 8] >> bit % 8 & ((1U << bits) - 1)) << i * first.bits;
    }
    return word;
  };
  auto fill = [&](const float *given, float *packed) {
    const auto *bytes = reinterpret_cast<const uint8_t *>(given);
    runTasks(getPanels(), [&](int64_t panel) {
      auto *to = reinterpret_cast<uint32_t *>(packed) + panel * getPanelWords();
      for (int64_t k = 0; k < first.blocks * first.block; k += perWord)
        for (int64_t c = panel * width, end = c + width; c < end; ++c)
          *to++ = c < columns ? readWord(bytes + c * pitch, k) : 0;
    });
  };
  return reinterpret_cast<const uint32_t *>(
      loader.pack("weights", "words", getPanels() * getPanelWords(), fill));
}

static std::string_view getParameterForm(Storage storage) {
  return storage == Storage::F16    ? "f16 blocks"
         : storage == Storage::BF16 ? "bf16 blocks"
                                    : "blocks";
}

/// Scales that were computed from weights of 16 bits mostly fit in 16 bits, and
/// zero points always do.
static Storage chooseParameterStorage(const Loader &loader) {
  const float *given = loader.getGiven("scales");
  for (Storage storage : {Storage::BF16, Storage::F16})
    if (given ? loader.routines.fits(storage, given, loader.getSize("scales"))
              : loader.isPacked("scales", getParameterForm(storage)))
      return storage;
  return Storage::F32;
}

template <typename T>
const void *QuantizedMatrix::packParameters(Loader &loader,
                                            std::string_view name) const {
  int64_t rowFloats = first.storage == Storage::F32 ? width : width / 2;
  auto fill = [&](const float *given, float *packed) {
    const auto *elements = reinterpret_cast<const T *>(given);
    runTasks(getPanels(), [&](int64_t panel) {
      constexpr int64_t kMaxWidth = 64;
      float row[kMaxWidth] = {};
      int64_t begin = panel * width, count = std::min(width, columns - begin);
      for (int64_t block = 0; block < first.blocks; ++block) {
        for (int64_t i = 0; i < count; ++i)
          row[i] = elements[(begin + i) * first.blocks + block];
        float *to = packed + (panel * first.blocks + block) * rowFloats;
        if (first.storage == Storage::F32)
          std::copy_n(row, width, to);
        else
          loader.routines.narrow(first.storage, row, to, width);
      }
    });
  };
  return loader.pack(name, getParameterForm(first.storage),
                     getPanels() * first.blocks * rowFloats, fill);
}

QuantizedMatrix::QuantizedMatrix(Loader &loader, int64_t depth, int64_t columns)
    : depth(depth), columns(columns),
      width(getQuantizedVectors(loader.routines.lanes) * loader.routines.lanes),
      first() {
  const Description &description = loader.description;
  int bits = description.getNatural("bits");
  int64_t block = description.getNatural("block");
  Loader::require(bits == 2 || bits == 4 || bits == 8, "2, 4 or 8 bits");
  Loader::require(depth > 0 && nnopt::isWeightBlock(block, depth),
                  "one block, or blocks of a multiple of 8 weights");
  first.bits = std::max(bits, 4);
  // One block is filled up to whole spans of rounded floats.
  first.block =
      block >= depth ? roundUp(depth, RoundedRows::getMaxSpan(true)) : block;
  first.blocks = divideUp(depth, block);
  first.words = packWeights(loader, bits);

  checkMatrix(loader, "scales", ElementType::F32, first.blocks);
  first.storage = chooseParameterStorage(loader);
  first.scales = packParameters<float>(loader, "scales");
  if (description.hasTensor("zero_points")) {
    checkMatrix(loader, "zero_points", ElementType::I8, first.blocks);
    first.zeroPoints = packParameters<uint8_t>(loader, "zero_points");
  } else if (description.hasOption("zero_point")) {
    first.zeroPoint = static_cast<int32_t>(
        description.getIntegers("zero_point", 1, 0, UINT8_MAX).front());
  }
}

QuantizedPanel QuantizedMatrix::getPanel(int64_t index) const {
  QuantizedPanel panel = first;
  panel.columns = std::min(width, columns - index * width);
  panel.words += index * getPanelWords();
  int64_t bytes =
      index * first.blocks * width * (first.storage == Storage::F32 ? 4 : 2);
  for (const void **parameters : {&panel.scales, &panel.zeroPoints})
    if (*parameters)
      *parameters = static_cast<const char *>(*parameters) + bytes;
  return panel;
}
