//===- Model.h - Opens a model of any supported kind ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_COMPILER_MODEL_H
#define NNOPT_COMPILER_MODEL_H

#include "nnopt/Import/ONNX.h"

namespace mlir::nnopt {

struct LoadOptions {
  /// Whether TOSA and linalg ops become `nn` ops where they can. MLIR's own
  /// passes lower the others.
  bool convertToNN = true;
  /// Whether to give a remark on each op that does not.
  bool explain = false;
  /// If set, these are read in place of the disk, as by importONNX.
  const FileContents *files = nullptr;
  /// Whether an ONNX model's weights stay in its files, even those that are
  /// misaligned there. The files must not change while the module exists.
  bool borrowsWeights = false;
};

/// Reads IR if `path` ends in `.mlir` or `.mlirbc`, and ONNX otherwise.
/// The module has one public function, with any calls inlined and its shapes
/// inferred. Returns null after a diagnostic.
OwningOpRef<ModuleOp> loadModel(StringRef path, MLIRContext &context,
                                InputRefiner refineInputs = {},
                                const LoadOptions &options = {});

/// For use in an InputRefiner: gives input `index` the static `shape`, in place
/// of its symbols. Other inputs' dimensions with those symbols get the same
/// sizes, until a later call gives them their own. A dynamic size leaves its
/// dimension as it is.
LogicalResult setInputShape(MutableArrayRef<ModelInput> inputs, size_t index,
                            ArrayRef<int64_t> shape);

} // namespace mlir::nnopt

#endif // NNOPT_COMPILER_MODEL_H
