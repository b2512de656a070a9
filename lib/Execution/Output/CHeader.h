//===- CHeader.h - The C header of a compiled model -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXECUTION_OUTPUT_CHEADER_H
#define NNOPT_LIB_EXECUTION_OUTPUT_CHEADER_H

#include "Core/Program/Manifest.h"

#include "llvm/Support/raw_ostream.h"

namespace mlir::nnopt {

/// Writes the runtime's C API, and macros that describe the inputs and outputs
/// of the model `name`.
void writeCHeader(llvm::raw_ostream &os, llvm::StringRef name,
                  const ::nnopt::runtime::Manifest &manifest);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_EXECUTION_OUTPUT_CHEADER_H
