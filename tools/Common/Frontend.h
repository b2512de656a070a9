//===- Frontend.h - What the tools that open models share -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_TOOLS_COMMON_FRONTEND_H
#define NNOPT_TOOLS_COMMON_FRONTEND_H

#include "nnopt/Compiler/Model.h"

#include "llvm/Support/Error.h"

namespace mlir::nnopt {

/// Prints `path: error: ...`, and returns the exit status for bad input.
int reportError(StringRef path, const Twine &message);
int reportError(StringRef path, llvm::Error error);

/// Returns the position of the input called `name`, or lists those there are.
FailureOr<size_t> findInput(ArrayRef<ModelInput> inputs, StringRef name,
                            MLIRContext &context);

/// Applies `--input-shape` values, each of the form `NAME=1x3x224x224`. A `?`
/// leaves a dimension as it is.
LogicalResult applyInputShapes(MutableArrayRef<ModelInput> inputs,
                               ArrayRef<std::string> flags,
                               MLIRContext &context);

/// Makes a leading symbolic dimension 1, with a warning. Any other is an error,
/// which suggests `flags`.
LogicalResult assumeBatchOfOne(MutableArrayRef<ModelInput> inputs,
                               StringRef flags, MLIRContext &context);

} // namespace mlir::nnopt

#endif // NNOPT_TOOLS_COMMON_FRONTEND_H
