//===- MappedFiles.h - Files whose pages do not stay resident -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_SUPPORT_MAPPEDFILES_H
#define NNOPT_LIB_SUPPORT_MAPPEDFILES_H

#include "llvm/Support/MemoryBuffer.h"

#include <memory>

namespace mlir::nnopt {

/// Maps a file, or reads it if it is small or cannot be mapped.
llvm::ErrorOr<std::shared_ptr<llvm::MemoryBuffer>>
mapFile(const llvm::Twine &path);

/// As above, for the file at `path` that is open as `descriptor`.
llvm::ErrorOr<std::shared_ptr<llvm::MemoryBuffer>>
mapFile(const llvm::Twine &path, int descriptor);

/// Notes that so many bytes of weights have been put into another form. Every
/// few MiB, this drops the resident pages of all that mapFile has mapped, so
/// that both forms do not add up. The system's cache still has those pages.
void noteWeightsCopied(size_t bytes);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_SUPPORT_MAPPEDFILES_H
