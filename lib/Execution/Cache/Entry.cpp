//===- Entry.cpp - One compilation, as the cache stores it ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// An entry is a header, an index, and the weights that the passes have made.
// Any other weight is read from the model's files. For each variant, the index
// has an object file, which the JIT links without the system's linker, and the
// places of its two tables of weights. The manifest ends it.
//
// Only the build that wrote an entry reads it, so the format has no version.
//
//===----------------------------------------------------------------------===//

#include "Execution/Cache/Entry.h"

#include "Core/Pages.h"
#include "Execution/Cache/Key.h"
#include "Execution/JIT.h"

#include "llvm/ADT/StringExtras.h"

#include <cstring>
#include <stdexcept>

using namespace mlir;
using namespace mlir::nnopt;

static constexpr size_t kDigestBytes = 16;
static constexpr size_t kWeightAlignment = 64;

namespace {
struct EntryHeader {
  char indexDigest[kDigestBytes];
  uint64_t indexBytes;
};

/// Where a weight's bytes are.
struct WeightPlace {
  /// The position of a model's file. The one after the last is the entry.
  uint32_t file;
  uint32_t isBorrowed;
  uint64_t offset;
  /// A splat stores only one element.
  uint64_t storedBytes, bytes;
  /// Only for the entry's own, since the key covers the model's files.
  char digest[kDigestBytes];
};

/// Takes apart what `appendValue` has put together.
struct EntryReader {
  StringRef takeBytes(uint64_t count) {
    if (count > rest.size())
      throw std::invalid_argument("the entry is cut off");
    return std::exchange(rest, rest.drop_front(count)).take_front(count);
  }

  template <typename T>
  T take() {
    T value;
    std::memcpy(&value, takeBytes(sizeof(T)).begin(), sizeof(T));
    return value;
  }

  StringRef rest;
};
} // namespace

template <typename T>
static void appendValue(std::string &bytes, const T &value) {
  bytes.append(reinterpret_cast<const char *>(&value), sizeof(T));
}

static uint64_t getWeightsStart(uint64_t indexBytes) {
  return llvm::alignTo(sizeof(EntryHeader) + indexBytes, kWeightAlignment);
}

CacheEntryWriter::CacheEntryWriter(StringRef key, ArrayRef<StringRef> files,
                                   const LoweredModel &model,
                                   ArrayRef<SmallString<0>> objects,
                                   const DenseSet<Attribute> &borrowed)
    : index(key) {
  auto place = [&](const nn::ConstantData &weight) {
    StringRef bytes = llvm::toStringRef(weight.getBytes());
    WeightPlace result = {};
    result.storedBytes = bytes.size();
    result.bytes = nn::getSizeInBytes(weight.getType());
    for (StringRef file : files) {
      result.offset = reinterpret_cast<uintptr_t>(bytes.data()) -
                      reinterpret_cast<uintptr_t>(file.data());
      if (result.offset < file.size()) {
        result.isBorrowed = borrowed.contains(weight.getAttribute());
        return result;
      }
      ++result.file;
    }
    result.offset = weightBytes;
    getDigest(bytes).copy(result.digest, kDigestBytes);
    weights.push_back(bytes);
    weightBytes += llvm::alignTo(bytes.size(), kWeightAlignment);
    return result;
  };
  DenseMap<Attribute, WeightPlace> places;
  auto appendTable = [&](ModuleOp module, StringRef function) {
    std::vector<nn::ConstantData> table = getWeights(module, function);
    appendValue<uint64_t>(index, table.size());
    for (const nn::ConstantData &weight : table) {
      auto [found, isNew] = places.try_emplace(weight.getAttribute());
      if (isNew)
        found->second = place(weight);
      appendValue(index, found->second);
    }
  };
  for (auto [number, object] : llvm::enumerate(objects)) {
    appendValue<uint64_t>(index, object.size());
    index += object.str();
    appendTable(*model.variants[number], runtime::getLoadSymbol(number));
    appendTable(*model.variants[number], runtime::kRunSymbols[number]);
  }
  runtime::appendManifest(index, model.manifest);
}

uint64_t CacheEntryWriter::getSize() const {
  return getWeightsStart(index.size()) + weightBytes;
}

void CacheEntryWriter::write(raw_ostream &os) const {
  auto writePadded = [&](StringRef bytes) {
    os << bytes;
    os.write_zeros(llvm::alignTo(bytes.size(), kWeightAlignment) -
                   bytes.size());
  };
  EntryHeader header = {{}, index.size()};
  getDigest(index).copy(header.indexDigest, kDigestBytes);
  std::string start;
  appendValue(start, header);
  writePadded(start + index);
  llvm::for_each(weights, writePadded);
}

static void requireDigest(StringRef bytes, const char *digest) {
  if (getDigest(bytes) != StringRef(digest, kDigestBytes))
    throw std::invalid_argument("the entry is damaged");
}

/// Writes all the bytes of a weight, of which a splat stores only the first.
static void expandWeight(StringRef stored, uint64_t bytes, char *to) {
  for (uint64_t done = 0; done < bytes; done += stored.size())
    llvm::copy(stored, to + done);
}

static runtime::Program readEntry(StringRef entry, StringRef key,
                                  ArrayRef<StringRef> files, int threads) {
  EntryReader whole{entry};
  auto header = whole.take<EntryHeader>();
  EntryReader index{whole.takeBytes(header.indexBytes)};
  requireDigest(index.rest, header.indexDigest);
  runtime::Program program;
  program.manifest = runtime::readManifest(index.rest);
  if (!index.rest.consume_front(key))
    throw std::invalid_argument("the entry is another model's");

  StringRef own = entry.substr(getWeightsStart(header.indexBytes));
  auto forEachWeight = [&](auto use) {
    for (auto count = index.take<uint64_t>(); count > 0; --count) {
      auto place = index.take<WeightPlace>();
      bool isOwn = place.file >= files.size();
      StringRef stored = (isOwn ? own : files[place.file])
                             .substr(place.offset, place.storedBytes);
      if (isOwn)
        requireDigest(stored, place.digest);
      use(place, stored);
    }
  };

  std::vector<runtime::Program::Loading> loadings;
  std::vector<runtime::Pages> splats;
  runtime::WeightPool pool;
  while (loadings.size() < program.manifest.variants.size()) {
    runtime::Program::Loading &loading = loadings.emplace_back();
    if (llvm::Error error =
            linkVariant(index.takeBytes(index.take<uint64_t>()), program)
                .moveInto(loading.function))
      throw std::invalid_argument(toString(std::move(error)));
    forEachWeight([&](const WeightPlace &place, StringRef stored) {
      if (stored.size() < place.bytes) {
        splats.push_back(runtime::allocatePages(place.bytes));
        expandWeight(stored, place.bytes, splats.back().get());
        stored = {splats.back().get(), place.bytes};
      }
      loading.weights.push_back(stored);
    });
    forEachWeight([&](const WeightPlace &place, StringRef stored) {
      auto copy = [&](char *to) {
        expandWeight(stored, place.bytes, to);
        noteWeightsCopied(stored.size());
      };
      program.variants.back().weights.push_back(
          place.isBorrowed
              ? runtime::Weight(stored.begin(), [](const char *) {})
              : pool.add(place.bytes, copy));
    });
  }
  program.createKernels(loadings, threads, [](std::string_view weight) {
    noteWeightsCopied(weight.size());
  });
  return program;
}

llvm::Expected<runtime::Program>
mlir::nnopt::loadCacheEntry(StringRef entry, StringRef key,
                            ArrayRef<StringRef> files, int threads) {
  runtime::Program program;
  if (llvm::Error error =
          catchErrors([&] { program = readEntry(entry, key, files, threads); }))
    return error;
  return program;
}
