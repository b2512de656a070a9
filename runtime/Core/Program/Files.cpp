//===- Files.cpp - Loads a compiled library and its weights ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Both files are copied, not mapped. What has been checked is then what runs,
// even if someone overwrites them. And dlopen, which knows a library by its
// path, cannot answer with the model that used to be there.
//
//===----------------------------------------------------------------------===//

#include "Core/Program/Files.h"

#include "Core/Errors.h"
#include "Core/Pages.h"
#include "Support/HostIsa.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <set>
#include <system_error>

using namespace nnopt::runtime;
namespace fs = std::filesystem;

namespace {
class InputFile {
public:
  /// `name` is how messages speak of the file.
  InputFile(const std::string &path, std::string name) : name(std::move(name)) {
    // This refuses a folder or a pipe, which opening would not.
    std::error_code error;
    size = fs::file_size(path, error);
    if (error)
      fail(error.message());
    stream.open(path, std::ios::binary);
    if (!stream)
      fail(std::generic_category().message(errno));
  }

  Pages read(uint64_t bytes) {
    Pages pages = allocatePages(bytes);
    if (!stream.read(pages.get(), static_cast<std::streamsize>(bytes)))
      fail("it ends early");
    return pages;
  }

  const std::string name;
  uint64_t size;

private:
  [[noreturn]] void fail(const std::string &cause) const {
    throw std::invalid_argument("cannot read " + name + ": " + cause);
  }

  std::ifstream stream;
};

/// Reads as InputFile does.
struct InputBytes {
  Pages read(uint64_t count) {
    Pages pages = allocatePages(count);
    rest.remove_prefix(rest.copy(pages.get(), count));
    return pages;
  }

  std::string_view rest;
  std::string name;
  uint64_t size = rest.size();
};

/// A library that was opened from memory.
class Library {
public:
  explicit Library(std::string_view bytes) {
    // The descriptor is closed at once, since a host may close it at any time.
    std::unique_ptr<FILE, int (*)(FILE *)> file(
        fdopen(memfd_create("nnopt-model", MFD_CLOEXEC), "w"), std::fclose);
    struct stat status = {};
    if (!file || std::fwrite(bytes.data(), bytes.size(), 1, file.get()) != 1 ||
        std::fflush(file.get()) != 0 || fstat(fileno(file.get()), &status) != 0)
      throw std::system_error(errno, std::generic_category(),
                              "cannot copy the library");
    // dlopen returns any loaded library that had the same path, and numbers of
    // descriptors are reused. So the path also spells out the inode, in steps
    // that lead nowhere.
    std::string path = "/proc/self/fd/";
    for (auto bits = status.st_ino; bits != 0; bits /= 2)
      path += bits % 2 == 1 ? "./" : "/";
    path += std::to_string(fileno(file.get()));
    handle = check(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL));
  }
  Library(const Library &) = delete;
  Library &operator=(const Library &) = delete;
  ~Library() { dlclose(handle); }

  void *find(const char *symbol) const { return check(dlsym(handle, symbol)); }

private:
  static void *check(void *result) {
    if (!result)
      throw Failure(NNOptRtUnsupported,
                    std::string("cannot load the library: ") + dlerror());
    return result;
  }

  void *handle;
};
} // namespace

bool nnopt::runtime::supportsIsa(std::string_view isa) {
  IsaLevel host = getHostIsaLevel();
  // The code is for an architecture's baseline, and dlopen checks which.
  if (host == IsaLevel::NotX86)
    return isa == "generic";
  return isa == "x86-64" || (isa == "x86-64-v2" && host >= IsaLevel::V2) ||
         (isa == "x86-64-v3" && host >= IsaLevel::AVX2) ||
         (isa == "x86-64-v4" && host >= IsaLevel::AVX512);
}

std::string nnopt::runtime::getWeightsPath(const std::string &libraryPath) {
  return fs::path(libraryPath).replace_extension(".weights");
}

/// If only the library is a link, its weights are beside what it points to.
static std::string findWeights(const std::string &libraryPath) {
  std::string path = getWeightsPath(libraryPath);
  return !fs::exists(path) && fs::is_symlink(libraryPath)
             ? getWeightsPath(fs::canonical(libraryPath))
             : path;
}

/// Returns the weights that are kept, and the rest.
template <typename Input>
static std::pair<Weight, Pages> readWeights(Input file,
                                            const Manifest::Weights &weights) {
  if (file.size != weights.totalBytes)
    throw std::invalid_argument(
        file.name + " have " + std::to_string(file.size) + " bytes, not " +
        std::to_string(weights.totalBytes) +
        "; they are cut off, or from another compilation");
  uint64_t restBytes = weights.totalBytes - weights.keptBytes;
  Pages kept = file.read(weights.keptBytes);
  Pages rest = file.read(restBytes);
  if (getWeightsChecksum({kept.get(), weights.keptBytes},
                         {rest.get(), restBytes}) != weights.checksum)
    throw std::invalid_argument(file.name +
                                " are damaged, or from another compilation");
  return {std::move(kept), std::move(rest)};
}

/// The weights are opened last, so that a fault of the library is reported
/// first.
template <typename OpenWeights>
static Program assembleProgram(std::string_view bytes, OpenWeights openWeights,
                               int threads) {
  Program program;
  program.manifest = readManifest(bytes);
  if (!supportsIsa(program.manifest.isa))
    throw Failure(NNOptRtUnsupported,
                  "the model needs the instruction set " +
                      program.manifest.isa +
                      ", which this CPU lacks; compile it with --target-cpu");

  const Manifest::Weights &weights = program.manifest.weights;
  auto [kept, rest] = readWeights(openWeights(), weights);
  auto library = std::make_shared<Library>(bytes);
  program.code.push_back(library);

  // A weight ends where the next one starts.
  std::set<uint64_t> starts = {weights.keptBytes, weights.totalBytes};
  for (const Manifest::Variant &variant : program.manifest.variants)
    starts.insert(variant.loadOffsets.begin(), variant.loadOffsets.end());

  std::vector<Program::Loading> loadings;
  for (const Manifest::Variant &variant : program.manifest.variants) {
    size_t number = loadings.size();
    Program::Variant &loaded = program.variants.emplace_back();
    loaded.runFunction = library->find(kRunSymbols[number]);
    for (uint64_t offset : variant.runOffsets)
      loaded.weights.emplace_back(kept, kept.get() + offset);

    loadings.push_back({library->find(getLoadSymbol(number).c_str()), {}});
    for (uint64_t offset : variant.loadOffsets) {
      auto next = starts.upper_bound(offset);
      loadings.back().weights.emplace_back(
          offset < weights.keptBytes
              ? kept.get() + offset
              : rest.get() + (offset - weights.keptBytes),
          next == starts.end() ? 0 : *next - offset);
    }
  }
  const char *keptBegin = kept.get(), *keptEnd = keptBegin + weights.keptBytes;
  program.createKernels(loadings, threads, [&](std::string_view weight) {
    if (std::less<>()(weight.data(), keptBegin) ||
        !std::less<>()(weight.data(), keptEnd))
      discardPages(weight);
  });
  return program;
}

Program nnopt::runtime::loadProgram(const std::string &libraryPath,
                                    int threads) {
  InputFile file(libraryPath, "the file");
  Pages bytes = file.read(file.size);
  auto openWeights = [&] {
    std::string path = findWeights(libraryPath);
    return InputFile(path, "the weights '" + path + "'");
  };
  return assembleProgram({bytes.get(), file.size}, openWeights, threads);
}

Program nnopt::runtime::loadProgram(std::string_view library,
                                    std::string_view weights, int threads) {
  return assembleProgram(
      library, [&] { return InputBytes{weights, "the weights"}; }, threads);
}
