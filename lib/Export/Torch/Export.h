//===- Export.h - Writes nn as a PyTorch module ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXPORT_TORCH_EXPORT_H
#define NNOPT_LIB_EXPORT_TORCH_EXPORT_H

#include "mlir/IR/BuiltinOps.h"

namespace mlir::nnopt {

/// Writes the Python file `path`, which defines `Model()`, and its weights
/// beside it as safetensors. Each tensor has the memory format that it has in
/// `module`, whose one public function has no calls. Fails after a diagnostic,
/// and then leaves both files as they were.
LogicalResult exportTorch(ModuleOp module, StringRef path);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_EXPORT_TORCH_EXPORT_H
