//===- MappedFiles.cpp - Files whose pages do not stay resident -----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Support/MappedFiles.h"

#include "llvm/ADT/DenseSet.h"

#include <pthread.h>
#include <sys/mman.h>

#include <mutex>

using llvm::MemoryBuffer;

namespace {
struct Mappings {
  std::mutex mutex;
  llvm::DenseSet<MemoryBuffer *> files;
  size_t copiedBytes = 0;
};
} // namespace

/// This is never destroyed, since a global of the host may hold a mapping.
static Mappings &getMappings() {
  static Mappings *mappings = [] {
    // A child must not inherit the lock as another thread holds it.
    auto unlock = [] { mappings->mutex.unlock(); };
    pthread_atfork([] { getMappings().mutex.lock(); }, unlock, unlock);
    return new Mappings;
  }();
  return *mappings;
}

static llvm::ErrorOr<std::shared_ptr<MemoryBuffer>>
addMapping(llvm::ErrorOr<std::unique_ptr<MemoryBuffer>> file) {
  if (!file)
    return file.getError();

  std::shared_ptr<MemoryBuffer> shared(file->release(), [](MemoryBuffer *own) {
    std::lock_guard lock(getMappings().mutex);
    getMappings().files.erase(own);
    delete own;
  });
  std::lock_guard lock(getMappings().mutex);
  getMappings().files.insert(shared.get());
  return shared;
}

llvm::ErrorOr<std::shared_ptr<MemoryBuffer>>
mlir::nnopt::mapFile(const llvm::Twine &path) {
  return addMapping(MemoryBuffer::getFile(path, /*IsText=*/false,
                                          /*RequiresNullTerminator=*/false));
}

llvm::ErrorOr<std::shared_ptr<MemoryBuffer>>
mlir::nnopt::mapFile(const llvm::Twine &path, int descriptor) {
  return addMapping(MemoryBuffer::getOpenFile(
      descriptor, path, /*FileSize=*/-1, /*RequiresNullTerminator=*/false));
}

void mlir::nnopt::noteWeightsCopied(size_t bytes) {
  constexpr size_t kBytesPerDrop = 16 << 20;
  Mappings &mappings = getMappings();
  std::lock_guard lock(mappings.mutex);
  mappings.copiedBytes += bytes;
  if (mappings.copiedBytes < kBytesPerDrop)
    return;
  mappings.copiedBytes = 0;
  // LLVM's dontNeedIfMmap calls posix_madvise, for which glibc does nothing.
  for (MemoryBuffer *file : mappings.files)
    if (file->getBufferKind() == MemoryBuffer::MemoryBuffer_MMap)
      madvise(const_cast<char *>(file->getBufferStart()), file->getBufferSize(),
              MADV_DONTNEED);
}
