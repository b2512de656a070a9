//===- ONNX.h - Reads ONNX models -----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_IMPORT_ONNX_H
#define NNOPT_IMPORT_ONNX_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"

#include <string>

namespace mlir::nnopt {

/// An input that a model's caller must supply.
struct ModelInput {
  std::string name;
  RankedTensorType type;
  /// For each dimension, the name that it shares with other dynamic ones of the
  /// same size, or an empty string.
  SmallVector<std::string> symbols;
};

/// Narrows the shapes of a model's inputs in place. Reports its own errors.
using InputRefiner = function_ref<LogicalResult(MutableArrayRef<ModelInput>)>;

/// Converts the ONNX file at `path` to a module with one function, `main`.
/// Returns null after a diagnostic, whose location names the node at fault.
OwningOpRef<ModuleOp> importONNX(StringRef path, MLIRContext &context,
                                 InputRefiner refineInputs = {});

} // namespace mlir::nnopt

#endif // NNOPT_IMPORT_ONNX_H
