//===- Snapshot.h - A file's contents, as they are now --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_PYTHON_SNAPSHOT_H
#define NNOPT_PYTHON_SNAPSHOT_H

#include "llvm/Support/MemoryBuffer.h"

#include <future>
#include <string>

namespace mlir::nnopt {

/// Keeps the contents of a large file without keeping them in memory. The file
/// is mapped at once. Another thread copies it to a file that has no name, and
/// that copy then takes over the mapping.
class Snapshot {
public:
  /// The copy goes to `folder`, or else to memory. This does not close
  /// `descriptor`, or need it afterwards.
  Snapshot(int descriptor, std::string folder);

  llvm::StringRef getBytes() const { return file->getBuffer(); }

  /// Waits for the copy. Until then, the original must not change.
  void finish() const { copying.get(); }

private:
  std::shared_ptr<llvm::MemoryBuffer> file;
  /// Its destructor waits for the thread, so this comes last.
  std::shared_future<void> copying;
};

} // namespace mlir::nnopt

#endif // NNOPT_PYTHON_SNAPSHOT_H
