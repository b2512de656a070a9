//===- ExportONNX.h - The action --export-onnx ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_TOOLS_NNOPT_TRANSLATE_EXPORTONNX_H
#define NNOPT_TOOLS_NNOPT_TRANSLATE_EXPORTONNX_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"
#include "llvm/Support/CommandLine.h"

#include <string>

namespace mlir::nnopt {

/// Holds the flags that only this action takes.
llvm::cl::OptionCategory &getONNXExportCategory();
/// Returns the name of such a flag that has been given, or an empty string.
llvm::StringRef findONNXExportFlag();

/// Returns the exit status.
int runONNXExport(llvm::StringRef path, llvm::StringRef output,
                  llvm::ArrayRef<std::string> inputShapes);

} // namespace mlir::nnopt

#endif // NNOPT_TOOLS_NNOPT_TRANSLATE_EXPORTONNX_H
