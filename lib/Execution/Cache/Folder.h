//===- Folder.h - A bounded folder of entries -----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXECUTION_CACHE_FOLDER_H
#define NNOPT_LIB_EXECUTION_CACHE_FOLDER_H

#include "mlir/Support/LLVM.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

namespace mlir::nnopt {

/// An entry appears by a rename and goes by an unlink, and is never changed. So
/// processes share a folder without locks.
struct CacheFolder {
  /// Returns null if there is no such entry. Counts as a use of it.
  std::shared_ptr<llvm::MemoryBuffer> read(StringRef key) const;

  /// Adds or replaces an entry of so many `bytes`, and removes the least
  /// recently used others until all fit the limit.
  llvm::Error write(StringRef key, uint64_t bytes,
                    function_ref<void(raw_ostream &)> produce) const;

  StringRef path;
};

} // namespace mlir::nnopt

#endif // NNOPT_LIB_EXECUTION_CACHE_FOLDER_H
