//===- ONNX.h - Reads ONNX models -----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_IMPORT_ONNX_H
#define NNOPT_IMPORT_ONNX_H

#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/OwningOpRef.h"
#include "llvm/ADT/StringMap.h"

#include <map>
#include <string>

namespace mlir::nnopt {

/// An input that a model's caller must supply.
struct ModelInput {
  std::string name;
  RankedTensorType type;
  /// For each dimension, the name that the model gives it, or an empty string.
  /// Dimensions that share a name mostly have the same size, but need not.
  SmallVector<std::string> symbols;
  /// If the model gives no rank, only the element type of `type` counts. The
  /// import fails unless a refiner gives a shape and sets this.
  bool hasRank = true;
};

/// Narrows the shapes of a model's inputs in place. Reports its own errors.
using InputRefiner = function_ref<LogicalResult(MutableArrayRef<ModelInput>)>;

/// Converts the ONNX file at `path` to a module with one function, `main`.
/// Returns null after a diagnostic, whose location names the node at fault.
OwningOpRef<ModuleOp> importONNX(StringRef path, MLIRContext &context,
                                 InputRefiner refineInputs = {});

/// The contents of files that are in memory, by name. The name of external data
/// is the location that the model gives.
using FileContents = llvm::StringMap<StringRef>;

/// Returns the real path of each file of external data that the model at `path`
/// needs, by its name in FileContents. Fails after a diagnostic.
FailureOr<std::map<std::string, std::string>>
findExternalFiles(StringRef path, MLIRContext &context);

/// As importONNX above, but reads `files` in place of the disk. They must last
/// as long as the module's weights are in use.
OwningOpRef<ModuleOp> importONNX(StringRef path, const FileContents &files,
                                 MLIRContext &context,
                                 InputRefiner refineInputs = {});

} // namespace mlir::nnopt

#endif // NNOPT_IMPORT_ONNX_H
