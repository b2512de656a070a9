//===- Manifest.cpp - What compiled code needs, and gives -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Core/Program/Manifest.h"

#include "Core/Errors.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <cmath>
#include <cstring>
#include <tuple>

using namespace nnopt::runtime;

static constexpr std::string_view kMagic = "nnopt.so";
static constexpr const char *kDamaged = "the library is damaged";

namespace {
/// The end of the file. Every version must keep the last two fields in place.
struct Trailer {
  uint64_t manifestOffset;
  /// Of all that comes before the trailer, seeded with `manifestOffset`.
  uint64_t checksum;
  uint64_t version;
  char magic[kMagic.size()];
};

struct Writer {
  void copy(const void *value, size_t size) {
    bytes.append(static_cast<const char *>(value), size);
  }
  void expect(size_t) const {}
  std::string &bytes;
};

struct Reader {
  void copy(void *value, size_t size) {
    expect(size);
    bytes.remove_prefix(bytes.copy(static_cast<char *>(value), size));
  }
  void expect(size_t size) const {
    if (size > bytes.size())
      throw std::invalid_argument(kDamaged);
  }
  std::string_view bytes;
};
} // namespace

static auto getFields(Manifest::Tensor &tensor) {
  return std::tie(tensor.name, tensor.type, tensor.shape, tensor.bytes,
                  tensor.elementBytes, tensor.symbols);
}

static auto getFields(Manifest::Work &work) {
  return std::tie(work.flops, work.bytes, work.factors);
}

static auto getFields(Manifest::Layer &layer) {
  return std::tie(layer.nodes, layer.op, layer.format, layer.shapes,
                  layer.kernel, layer.flops, layer.bytes, layer.sizes,
                  layer.work);
}

static auto getFields(Manifest::Extension &extension) {
  return std::tie(extension.output, extension.of.input, extension.of.axis);
}

static auto getFields(Manifest::Variant &variant) {
  return std::tie(variant.layers, variant.typicalSizes, variant.runOffsets,
                  variant.loadOffsets, variant.arenaBytes, variant.outputShapes,
                  variant.extensions);
}

static auto getFields(Manifest::Weights &weights) {
  return std::tie(weights.keptBytes, weights.totalBytes, weights.checksum);
}

static auto getFields(Manifest &manifest) {
  return std::tie(manifest.isa, manifest.inputs, manifest.outputs,
                  manifest.variants, manifest.weights);
}

/// One function both writes and reads, so that the two cannot disagree.
template <typename Stream, typename T>
static void transfer(Stream &stream, T &value) {
  if constexpr (std::is_scalar_v<T>) {
    stream.copy(&value, sizeof(T));
  } else if constexpr (std::is_aggregate_v<T>) {
    std::apply([&](auto &...fields) { (transfer(stream, fields), ...); },
               getFields(value));
  } else {
    uint64_t size = value.size();
    transfer(stream, size);
    stream.expect(size);
    value.resize(size);
    for (auto &element : value)
      transfer(stream, element);
  }
}

/// Version 1 has one variant, and no open dimension.
static void readVersion1(Reader &reader, Manifest &manifest) {
  auto read = [&](auto &...fields) { (transfer(reader, fields), ...); };
  auto readCount = [&](auto &list) {
    uint64_t count = 0;
    read(count);
    reader.expect(count);
    list.resize(count);
  };
  read(manifest.isa);
  for (auto *tensors : {&manifest.inputs, &manifest.outputs}) {
    readCount(*tensors);
    for (Manifest::Tensor &tensor : *tensors) {
      read(tensor.name, tensor.type, tensor.shape, tensor.bytes);
      tensor.symbols.resize(tensor.shape.size());
      tensor.elementBytes = tensor.bytes;
      for (int64_t size : tensor.shape)
        tensor.elementBytes /= std::max<int64_t>(size, 1);
    }
  }
  Manifest::Variant &variant = manifest.variants.emplace_back();
  readCount(variant.layers);
  for (Manifest::Layer &layer : variant.layers)
    read(layer.nodes, layer.op, layer.format, layer.shapes, layer.kernel,
         layer.flops, layer.bytes);
  read(variant.runOffsets, variant.loadOffsets, manifest.weights,
       variant.arenaBytes);
  for (const Manifest::Tensor &output : manifest.outputs)
    variant.outputShapes.push_back(output.shape);
}

Manifest::Layer
Manifest::Layer::resize(const std::vector<int64_t> &typical,
                        const std::vector<int64_t> &noted) const {
  Layer resized = *this;
  if (sizes.empty())
    return resized;
  size_t at = 0;
  for (int64_t number : sizes) {
    std::string &text = resized.shapes;
    at = text.find('~', at);
    text.replace(at, text.find_first_of("x, ", at) - at,
                 std::to_string(noted[number]));
  }
  resized.flops = resized.bytes = 0;
  for (const Work &part : work) {
    double scale = 1;
    for (int64_t number : part.factors)
      scale *= double(noted[number]) / double(typical[number]);
    resized.flops += std::llround(scale * double(part.flops));
    resized.bytes += std::llround(scale * double(part.bytes));
  }
  return resized;
}

const NNOptRtExtension *Manifest::Variant::findExtension(size_t output) const {
  for (const Extension &extension : extensions)
    if (extension.output == output)
      return &extension.of;
  return nullptr;
}

static uint64_t getChecksum(std::string_view bytes, uint64_t seed) {
  return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

uint64_t nnopt::runtime::getWeightsChecksum(std::string_view kept,
                                            std::string_view rest) {
  return getChecksum(rest, getChecksum(kept, /*seed=*/0));
}

void nnopt::runtime::appendManifest(std::string &library, Manifest manifest) {
  Trailer trailer = {library.size(), 0, kFormatVersion, {}};
  Writer writer{library};
  transfer(writer, manifest);
  trailer.checksum = getChecksum(library, trailer.manifestOffset);
  kMagic.copy(trailer.magic, sizeof(trailer.magic));
  writer.copy(&trailer, sizeof(trailer));
}

Manifest nnopt::runtime::readManifest(std::string_view library) {
  Trailer trailer = {};
  if (library.size() >= sizeof(trailer)) {
    Reader{library.substr(library.size() - sizeof(trailer))}.copy(
        &trailer, sizeof(trailer));
    library.remove_suffix(sizeof(trailer));
  }
  if (std::string_view(trailer.magic, sizeof(trailer.magic)) != kMagic)
    throw std::invalid_argument("the file is not a compiled model, or has "
                                "been cut off or stripped");
  if (trailer.version == 0 || trailer.version > kFormatVersion)
    throw Failure(NNOptRtUnsupported, "the model has format version " +
                                          std::to_string(trailer.version) +
                                          ", but this runtime reads version " +
                                          std::to_string(kFormatVersion) +
                                          "; load it with a newer nnopt");
  if (trailer.checksum != getChecksum(library, trailer.manifestOffset))
    throw std::invalid_argument(kDamaged);
  Manifest manifest;
  Reader reader{library.substr(trailer.manifestOffset)};
  if (trailer.version == 1)
    readVersion1(reader, manifest);
  else
    transfer(reader, manifest);
  return manifest;
}
