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

#include "Program/Files.h"

#include "Errors.h"
#include "Pages.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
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

/// A library that was opened from memory.
class Library {
public:
  Library() = default;
  Library(const Library &) = delete;
  Library &operator=(const Library &) = delete;
  ~Library() {
    if (handle)
      dlclose(handle);
    if (descriptor >= 0)
      close(descriptor);
  }

  void open(std::string_view bytes) {
    descriptor = memfd_create("nnopt-model", MFD_CLOEXEC);
    while (!bytes.empty()) {
      ssize_t written =
          descriptor < 0 ? -1 : write(descriptor, bytes.data(), bytes.size());
      if (written < 0)
        throw std::system_error(errno, std::generic_category(),
                                "cannot copy the library");
      bytes.remove_prefix(written);
    }
    std::string path = "/proc/self/fd/" + std::to_string(descriptor);
    handle = check(dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL));
  }

  void *find(const char *symbol) const { return check(dlsym(handle, symbol)); }

private:
  static void *check(void *result) {
    if (!result)
      throw Failure(NNOptRtUnsupported,
                    std::string("cannot load the library: ") + dlerror());
    return result;
  }

  /// It stays open, so that no other library gets the same path.
  int descriptor = -1;
  void *handle = nullptr;
};
} // namespace

bool nnopt::runtime::supportsIsa(std::string_view isa) {
#ifdef __x86_64__
  __builtin_cpu_init();
  return isa == "x86-64" ||
         (isa == "x86-64-v2" && __builtin_cpu_supports("x86-64-v2")) ||
         (isa == "x86-64-v3" && __builtin_cpu_supports("x86-64-v3")) ||
         (isa == "x86-64-v4" && __builtin_cpu_supports("x86-64-v4"));
#else
  // The code is for an architecture's baseline, and dlopen checks which.
  return isa == "generic";
#endif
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
static std::pair<Weight, Pages> readWeights(const std::string &path,
                                            const Manifest::Weights &weights) {
  InputFile file(path, "the weights '" + path + "'");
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

Program nnopt::runtime::loadProgram(const std::string &libraryPath,
                                    int threads) {
  InputFile file(libraryPath, "the file");
  Pages bytes = file.read(file.size);
  Program program;
  program.manifest = readManifest({bytes.get(), file.size});
  if (!supportsIsa(program.manifest.isa))
    throw Failure(NNOptRtUnsupported,
                  "the model needs the instruction set " +
                      program.manifest.isa +
                      ", which this CPU lacks; compile it with --target-cpu");

  const Manifest::Weights &weights = program.manifest.weights;
  auto [kept, rest] = readWeights(findWeights(libraryPath), weights);
  std::vector<const void *> constants;
  constants.reserve(weights.loadOffsets.size());
  for (uint64_t offset : weights.loadOffsets)
    constants.push_back(offset < weights.keptBytes
                            ? kept.get() + offset
                            : rest.get() + (offset - weights.keptBytes));
  for (uint64_t offset : weights.runOffsets)
    program.weights.emplace_back(kept, kept.get() + offset);

  auto library = std::make_shared<Library>();
  library->open({bytes.get(), file.size});
  program.code = library;
  program.runFunction = library->find(kRunSymbol);
  program.createKernels(library->find(kLoadSymbol), constants, threads);
  return program;
}
