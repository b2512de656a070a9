//===- Reader.h - Reads a model that is MLIR already ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_IMPORT_MLIR_READER_H
#define NNOPT_LIB_IMPORT_MLIR_READER_H

#include "Import/ModelSource.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::nnopt {

inline bool isIRPath(StringRef path) {
  return path.ends_with_insensitive(".mlir") ||
         path.ends_with_insensitive(".mlirbc");
}

/// Parses text or bytecode. Files in memory also give the blobs that it names
/// but does not hold. Returns null after a diagnostic.
OwningOpRef<ModuleOp> parseIR(ModelSource source, MLIRContext &context);

/// Finds `main`, or else the only public function, and hides the others.
/// Returns null after a diagnostic.
func::FuncOp selectEntry(ModuleOp module);

/// Returns the results of the entry as the file declares them. Fails after a
/// diagnostic.
FailureOr<SmallVector<ModelInput>> readIROutputs(ModelSource source,
                                                 MLIRContext &context);

/// Gives the arguments of `entry` the types that `refineInputs` chooses.
LogicalResult refineArguments(func::FuncOp entry, InputRefiner refineInputs);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_MLIR_READER_H
