//===- Keeping.h - Imports a model to export it again ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_IMPORT_ONNX_KEEPING_KEEPING_H
#define NNOPT_LIB_IMPORT_ONNX_KEEPING_KEEPING_H

#include "Import/ModelSource.h"

namespace mlir::nnopt {

/// What becomes of the operators that are not ONNX's own.
enum class Contrib {
  /// They stay if one of them is quantised, and are otherwise expanded.
  Auto,
  Keep,
  Expand,
};

/// Asks for a `kept.node` in place of each node that would not come back as
/// itself from the `nn` ops that it is made of.
struct Keeping {
  /// The opset that those nodes must suit. The import replaces 0 with the
  /// model's own, or `oldestOpset` if that is newer.
  int opset = 0;
  int oldestOpset = 1;
  Contrib contrib = Contrib::Auto;
  /// The import sets this to the serialised model without nodes and weights.
  std::string header = {};
};

/// As importONNXSource. It also folds the constants that do not grow by it.
OwningOpRef<ModuleOp> importONNXKeeping(ModelSource source,
                                        MLIRContext &context,
                                        InputRefiner refineInputs,
                                        Keeping &keeping);

/// Counts a model's nodes by operator, in all its graphs and functions. Outside
/// the default domain, a name starts with its domain and a dot.
FailureOr<std::map<std::string, int64_t>> countOperators(ModelSource source,
                                                         MLIRContext &context);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_KEEPING_KEEPING_H
