//===- Entry.h - One compilation, as the cache stores it ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXECUTION_CACHE_ENTRY_H
#define NNOPT_LIB_EXECUTION_CACHE_ENTRY_H

#include "Core/Program/Program.h"
#include "Execution/Lower.h"

#include "llvm/ADT/SmallString.h"

namespace mlir::nnopt {

/// Lays out a compilation for writing. It holds no copy of the weights, so the
/// model must outlive it.
class CacheEntryWriter {
public:
  /// `files` are the model's. The other arguments are a CompilationObserver's.
  CacheEntryWriter(StringRef key, ArrayRef<StringRef> files,
                   const LoweredModel &model, ArrayRef<SmallString<0>> objects,
                   const DenseSet<Attribute> &borrowed);

  uint64_t getSize() const;
  void write(raw_ostream &os) const;

private:
  std::string index;
  /// Those that are in none of the model's files.
  std::vector<StringRef> weights;
  uint64_t weightBytes = 0;
};

/// Loads what CacheEntryWriter wrote for `key`. Fails if it is damaged. The
/// program needs `entry` no longer, and `files` only for borrowed tables.
llvm::Expected<runtime::Program> loadCacheEntry(StringRef entry, StringRef key,
                                                ArrayRef<StringRef> files,
                                                int threads);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_EXECUTION_CACHE_ENTRY_H
