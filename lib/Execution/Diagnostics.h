//===- Diagnostics.h - Messages as users see them -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXECUTION_DIAGNOSTICS_H
#define NNOPT_LIB_EXECUTION_DIAGNOSTICS_H

#include "mlir/IR/MLIRContext.h"
#include "llvm/Support/raw_ostream.h"

#include <memory>
#include <string>

namespace mlir::nnopt {

/// Writes control characters and invalid UTF-8 as `\x1B`, so that a name can
/// neither break a line nor steer the terminal.
std::string makePrintable(StringRef text);

/// Returns a context that prints diagnostics as `path: error: node 'x': ...`.
std::unique_ptr<MLIRContext> createToolContext(StringRef path,
                                               raw_ostream &os = llvm::errs());

} // namespace mlir::nnopt

#endif // NNOPT_LIB_EXECUTION_DIAGNOSTICS_H
