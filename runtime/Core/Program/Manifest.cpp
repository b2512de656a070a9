//===- Manifest.cpp - What compiled code needs, and gives -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Core/Program/Manifest.h"

#include "Core/Errors.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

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
  return std::tie(tensor.name, tensor.type, tensor.shape, tensor.bytes);
}

static auto getFields(Manifest::Layer &layer) {
  return std::tie(layer.nodes, layer.op, layer.format, layer.shapes,
                  layer.kernel, layer.flops, layer.bytes);
}

static auto getFields(Manifest::Weights &weights) {
  return std::tie(weights.runOffsets, weights.loadOffsets, weights.keptBytes,
                  weights.totalBytes, weights.checksum);
}

static auto getFields(Manifest &manifest) {
  return std::tie(manifest.isa, manifest.inputs, manifest.outputs,
                  manifest.layers, manifest.weights, manifest.arenaBytes);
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
  transfer(reader, manifest);
  return manifest;
}
