//===- Staging.h - Writes several files, or none --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXECUTION_OUTPUT_STAGING_H
#define NNOPT_LIB_EXECUTION_OUTPUT_STAGING_H

#include "Support/Temporary.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/MemoryBuffer.h"

#include <optional>
#include <string>

namespace llvm {
class raw_pwrite_stream;
} // namespace llvm

namespace mlir::nnopt {

/// A temporary folder inside the one that its files are meant for.
class Staging {
public:
  llvm::Error create(llvm::StringRef destination);

  std::string getPath(llvm::StringRef name) const;
  llvm::Error
  write(llvm::StringRef name,
        llvm::function_ref<llvm::Error(llvm::raw_pwrite_stream &)> produce);

  llvm::Expected<std::unique_ptr<llvm::MemoryBuffer>>
  read(llvm::StringRef name) const;

  /// Renames the files into place, in order. On a failure, puts back those that
  /// it has replaced.
  llvm::Error publish(llvm::ArrayRef<std::string> names);

private:
  std::string destination;
  std::optional<Temporary> folder;
};

} // namespace mlir::nnopt

#endif // NNOPT_LIB_EXECUTION_OUTPUT_STAGING_H
