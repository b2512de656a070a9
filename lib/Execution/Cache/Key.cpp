//===- Key.cpp - What a compilation depends on ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Execution/Cache/Key.h"

#include "Pipelines/Stages.h"
#include "Support/HostIsa.h"
#include "Support/MappedFiles.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/ExecutionEngine/Orc/JITTargetMachineBuilder.h"
#include "llvm/Support/xxhash.h"

#include <link.h>

using namespace mlir;
using namespace mlir::nnopt;

std::string mlir::nnopt::getDigest(StringRef bytes) {
  // In pieces, so that a large file is never resident as a whole.
  constexpr size_t kPieceBytes = 8 << 20;
  auto hash = [](StringRef piece) {
    llvm::XXH128_hash_t digest =
        llvm::xxh3_128bits(llvm::arrayRefFromStringRef(piece));
    return std::string(reinterpret_cast<const char *>(&digest), sizeof(digest));
  };
  std::string digests;
  for (size_t done = 0; done < bytes.size(); done += kPieceBytes) {
    StringRef piece = bytes.substr(done, kPieceBytes);
    digests += hash(piece);
    noteWeightsCopied(piece.size());
  }
  return hash(digests);
}

static StringRef findBuildIdIn(StringRef notes, size_t alignment) {
  while (notes.size() >= sizeof(ElfW(Nhdr))) {
    const auto &note = *reinterpret_cast<const ElfW(Nhdr) *>(notes.data());
    size_t start = llvm::alignTo(sizeof(note) + note.n_namesz, alignment);
    if (note.n_type == NT_GNU_BUILD_ID &&
        notes.substr(sizeof(note)).starts_with(ELF_NOTE_GNU))
      return notes.substr(start, note.n_descsz);
    notes = notes.substr(llvm::alignTo(start + note.n_descsz, alignment));
  }
  return {};
}

/// Returns the linker's hash of the binary that holds the compiler. A version
/// number is the same for many builds, and the file on disk may be a newer one.
static StringRef getBuildId() {
  auto visit = [](dl_phdr_info *binary, size_t, void *result) -> int {
    StringRef id;
    bool holdsCompiler = false;
    for (const auto &segment :
         ArrayRef(binary->dlpi_phdr, binary->dlpi_phnum)) {
      uintptr_t start = binary->dlpi_addr + segment.p_vaddr;
      // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives numbers.
      StringRef bytes(reinterpret_cast<const char *>(start), segment.p_memsz);
      if (segment.p_type == PT_LOAD)
        holdsCompiler |=
            reinterpret_cast<uintptr_t>(getBuildId) - start < bytes.size();
      else if (segment.p_type == PT_NOTE && id.empty())
        id = findBuildIdIn(bytes, std::max<size_t>(segment.p_align, 4));
    }
    if (holdsCompiler)
      *static_cast<StringRef *>(result) = id;
    return holdsCompiler;
  };
  StringRef id;
  dl_iterate_phdr(visit, static_cast<void *>(&id));
  return id;
}

/// The options act through the passes, so the text of those covers them all.
static llvm::Expected<std::string>
describePasses(const CompileOptions &options) {
  Settings settings(options);
  if (!settings.tuning.empty()) {
    auto times = mapFile(settings.tuning);
    if (!times)
      return llvm::createFileError(settings.tuning, times.getError());
    settings.tuning = llvm::toHex(getDigest((*times)->getBuffer()));
  }
  OpPassManager pm(ModuleOp::getOperationName());
  addOptimization(pm, settings);
  addLowering(pm, settings);
  std::string text;
  llvm::raw_string_ostream os(text);
  pm.printAsTextualPipeline(os);
  os << static_cast<int>(options.level) << static_cast<int>(options.variants)
     << options.borrowsTables;
  return text;
}

llvm::Expected<std::string>
mlir::nnopt::getCacheKey(const CacheOptions &cache,
                         const CompileOptions &options) {
  StringRef build = getBuildId();
  if (build.empty())
    return llvm::createStringError("the program was linked without --build-id");
  auto host = llvm::orc::JITTargetMachineBuilder::detectHost();
  if (!host)
    return host.takeError();
  std::vector<std::string> features = host->getFeatures().getFeatures();
  llvm::sort(features);
  llvm::Expected<std::string> passes = describePasses(options);
  if (!passes)
    return passes.takeError();

  std::string parts[] = {
      build.str(),
      LLVM_VERSION_STRING,
      host->getCPU(),
      llvm::join(features, ""),
      ::nnopt::readIsaCapName(),
      std::to_string(static_cast<int>(::nnopt::getKernelIsaLevel())),
      *passes,
      cache.request};
  std::string digests;
  for (StringRef part : parts)
    digests += getDigest(part);
  for (StringRef file : cache.files)
    digests += getDigest(file);
  return llvm::toHex(getDigest(digests), /*LowerCase=*/true);
}
