//===- OutputFile.h - Writes a file whole or not at all -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_SUPPORT_OUTPUTFILE_H
#define NNOPT_LIB_SUPPORT_OUTPUTFILE_H

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

namespace mlir::nnopt {

/// Replaces the file `path` with what `produce` writes, and leaves it as it was
/// on any failure. Standard output, which is `-`, a device and a pipe are
/// written directly.
///
/// llvm::writeToOutput would put a cut-off file in place when the disk is full,
/// and then end the process.
llvm::Error
writeFile(llvm::StringRef path,
          llvm::function_ref<llvm::Error(llvm::raw_ostream &)> produce);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_SUPPORT_OUTPUTFILE_H
