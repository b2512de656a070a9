//===- Model.h - Opens a model of any supported kind ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_COMPILER_MODEL_H
#define NNOPT_COMPILER_MODEL_H

#include "nnopt/Import/ONNX.h"

namespace mlir::nnopt {

/// Reads `nn` IR if `path` ends in `.mlir` or `.mlirbc`, and ONNX otherwise.
/// The module has one public function, with any calls inlined and its shapes
/// inferred. Returns null after a diagnostic.
OwningOpRef<ModuleOp> loadModel(StringRef path, MLIRContext &context,
                                InputRefiner refineInputs = {});

/// For use in an InputRefiner: gives input `index` the static `shape`, and the
/// same sizes to the dimensions of all inputs that share its symbols.
LogicalResult setInputShape(MutableArrayRef<ModelInput> inputs, size_t index,
                            ArrayRef<int64_t> shape);

} // namespace mlir::nnopt

#endif // NNOPT_COMPILER_MODEL_H
