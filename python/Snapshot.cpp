//===- Snapshot.cpp - A file's contents, as they are now ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Snapshot.h"

#include "Support/MappedFiles.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/ScopeExit.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

using namespace mlir::nnopt;

static bool copyContents(int from, int to, size_t bytes) {
  // Some file systems can share the blocks.
  if (ioctl(to, FICLONE, from) == 0)
    return true;
  for (off_t done = 0; static_cast<size_t>(done) < bytes;)
    if (ssize_t count = sendfile(to, from, &done, bytes - done);
        count == 0 || (count < 0 && errno != EINTR))
      return false;
  return true;
}

/// These two put a copy in the place of `bytes`. A thread that is reading them
/// notices nothing.
static bool moveToFolder(llvm::StringRef bytes, int original,
                         const std::string &folder) {
  int copy = open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  if (copy < 0)
    return false;
  auto closeCopy = llvm::make_scope_exit([&] { close(copy); });
  return copyContents(original, copy, bytes.size()) &&
         mmap(const_cast<char *>(bytes.data()), bytes.size(), PROT_READ,
              MAP_PRIVATE | MAP_FIXED, copy, 0) != MAP_FAILED;
}

static void moveToMemory(llvm::StringRef bytes) {
  // Unlike private pages, these keep their contents when they are dropped.
  void *copy = mmap(nullptr, bytes.size(), PROT_READ | PROT_WRITE,
                    MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (copy == MAP_FAILED)
    throw std::bad_alloc();
  llvm::copy(bytes, static_cast<char *>(copy));
  if (mremap(copy, bytes.size(), bytes.size(), MREMAP_MAYMOVE | MREMAP_FIXED,
             bytes.data()) != MAP_FAILED)
    return;
  munmap(copy, bytes.size());
  throw std::bad_alloc();
}

/// Closes `original`.
static void replaceMapping(const llvm::MemoryBuffer &file, int original,
                           const std::string &folder) {
  auto closeOriginal = llvm::make_scope_exit([&] { close(original); });
  if (file.getBufferKind() == llvm::MemoryBuffer::MemoryBuffer_MMap &&
      !moveToFolder(file.getBuffer(), original, folder))
    moveToMemory(file.getBuffer());
}

Snapshot::Snapshot(int descriptor, std::string folder) {
  auto mapped = mapFile("snapshot", descriptor);
  if (!mapped)
    throw std::system_error(mapped.getError(), "cannot read the file");
  file = std::move(*mapped);
  copying =
      std::async(replaceMapping, std::cref(*file),
                 fcntl(descriptor, F_DUPFD_CLOEXEC, 0), std::move(folder));
}
