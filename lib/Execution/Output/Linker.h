//===- Linker.h - Runs the system's linker --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXECUTION_OUTPUT_LINKER_H
#define NNOPT_LIB_EXECUTION_OUTPUT_LINKER_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

#include <string>

namespace mlir::nnopt {

/// Returns the path of the linker `name` or, if that is empty, of any.
llvm::Expected<std::string> findLinker(llvm::StringRef name);

/// Links `objects` with the runtime into the shared `library`. The linker's
/// messages go through the file `log`.
llvm::Error linkLibrary(llvm::StringRef linker,
                        llvm::ArrayRef<std::string> objects,
                        llvm::StringRef library, llvm::StringRef log);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_EXECUTION_OUTPUT_LINKER_H
