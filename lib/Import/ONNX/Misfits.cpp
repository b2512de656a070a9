//===- Misfits.cpp - Subgraphs that can never run -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Misfits.h"

#include "mlir/IR/Diagnostics.h"

using namespace mlir;

/// The other errors say that the file is damaged, or that nnopt lacks
/// something.
static bool isMisfit(StringRef error) {
  return llvm::none_of(
      ArrayRef<StringRef>({"support", "--input-shape", "to be a constant",
                           "invalid ", "defined", "initializer", "cycle"}),
      [&](StringRef words) { return error.contains(words); });
}

LogicalResult nnopt::catchMisfit(MLIRContext *context,
                                 std::optional<std::string> &misfit,
                                 function_ref<LogicalResult()> import) {
  ScopedDiagnosticHandler handler(context, [&](Diagnostic &error) {
    if (error.getSeverity() != DiagnosticSeverity::Error ||
        !isMisfit(error.str()))
      return failure();
    auto where = dyn_cast<NameLoc>(error.getLocation());
    if (!misfit)
      misfit = (where ? "'" + where.getName().str() + "': " : "") + error.str();
    return success();
  });
  return import();
}
