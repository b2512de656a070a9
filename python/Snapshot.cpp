//===- Snapshot.cpp - A file's contents, as they are now ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Snapshot.h"

#include "Support/MappedFiles.h"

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

/// Closes `original`.
static bool replaceMapping(const llvm::MemoryBuffer &file, int original,
                           const std::string &folder) {
  auto closeOriginal = llvm::make_scope_exit([&] { close(original); });
  if (file.getBufferKind() != llvm::MemoryBuffer::MemoryBuffer_MMap)
    return true;
  int copy = open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
  if (copy < 0)
    return false;
  auto closeCopy = llvm::make_scope_exit([&] { close(copy); });
  // The bytes are the same, so a thread that is reading them notices nothing.
  return copyContents(original, copy, file.getBufferSize()) &&
         mmap(const_cast<char *>(file.getBufferStart()), file.getBufferSize(),
              PROT_READ, MAP_PRIVATE | MAP_FIXED, copy, 0) != MAP_FAILED;
}

Snapshot::Snapshot(int descriptor, std::string folder) {
  auto mapped = mapFile("snapshot", descriptor);
  if (!mapped)
    throw std::system_error(mapped.getError(), "cannot read the file");
  file = std::move(*mapped);
  isCopied =
      std::async(replaceMapping, std::cref(*file),
                 fcntl(descriptor, F_DUPFD_CLOEXEC, 0), std::move(folder));
}
