//===- Folder.cpp - A bounded folder of entries ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Execution/Cache/Folder.h"

#include "Support/MappedFiles.h"
#include "Support/OutputFile.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

#include <sys/time.h>

using namespace mlir;
using namespace mlir::nnopt;

static std::string getEntryPath(StringRef folder, StringRef key) {
  return (folder + "/" + key + ".nnopt").str();
}

static llvm::Expected<uint64_t> readCacheLimit() {
  uint32_t mebibytes = 4096;
  if (StringRef text = std::getenv("NNOPT_CACHE_MIB");
      !text.empty() && text.getAsInteger(10, mebibytes))
    return llvm::createStringError("NNOPT_CACHE_MIB is '" + text +
                                   "', which is not a whole number");
  return uint64_t(mebibytes) << 20;
}

/// Touches only files of the cache's own, since the folder may hold others.
/// llvm::pruneCache goes by access times, which many systems hardly update.
static void pruneFolder(StringRef folder, uint64_t limit) {
  namespace fs = llvm::sys::fs;
  llvm::Regex entryName("^[0-9a-f]{32}\\.nnopt$");
  // What writeFile leaves if its process is killed.
  llvm::Regex partialName("^\\.nnopt-[0-9a-f]{12}$");
  auto abandoned = std::chrono::system_clock::now() - std::chrono::hours(1);

  std::vector<std::tuple<llvm::sys::TimePoint<>, uint64_t, std::string>> found;
  std::error_code error;
  for (fs::directory_iterator file(folder, error), end; !error && file != end;
       file.increment(error)) {
    StringRef name = llvm::sys::path::filename(file->path());
    llvm::ErrorOr<fs::basic_file_status> status = file->status();
    if (!status || !fs::is_regular_file(*status))
      continue;
    llvm::sys::TimePoint<> used = status->getLastModificationTime();
    if (entryName.match(name))
      found.emplace_back(used, status->getSize(), file->path());
    else if (partialName.match(name) && used < abandoned)
      std::ignore = fs::remove(file->path());
  }

  llvm::sort(found, std::greater<>());
  uint64_t total = 0;
  for (const auto &[used, bytes, path] : found) {
    total += bytes;
    if (total > limit)
      std::ignore = fs::remove(path);
  }
}

std::shared_ptr<llvm::MemoryBuffer> CacheFolder::read(StringRef key) const {
  std::string entry = getEntryPath(path, key);
  auto file = mapFile(entry);
  if (!file)
    return nullptr;
  // This fails in a read-only folder, from which nothing is removed either.
  utimes(entry.c_str(), nullptr);
  return *file;
}

llvm::Error
CacheFolder::write(StringRef key, uint64_t bytes,
                   function_ref<void(raw_ostream &)> produce) const {
  llvm::Expected<uint64_t> limit = readCacheLimit();
  if (!limit)
    return limit.takeError();
  if (bytes > *limit)
    return llvm::createStringError(
        "the model needs " + Twine(llvm::divideCeil(bytes, 1 << 20)) +
        " MiB, and NNOPT_CACHE_MIB allows " + Twine(*limit >> 20));
  // Whoever can write an entry can run code in the processes that read it.
  if (std::error_code error = llvm::sys::fs::create_directories(
          path, /*IgnoreExisting=*/true, llvm::sys::fs::owner_all))
    return llvm::createFileError(path, error);
  if (llvm::Error error =
          writeFile(getEntryPath(path, key), [&](raw_ostream &os) {
            produce(os);
            return llvm::Error::success();
          }))
    return error;
  pruneFolder(path, *limit);
  return llvm::Error::success();
}
