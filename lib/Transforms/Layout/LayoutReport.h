//===- LayoutReport.h - Shows the chosen layouts --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_TRANSFORMS_LAYOUT_LAYOUTREPORT_H
#define NNOPT_LIB_TRANSFORMS_LAYOUT_LAYOUTREPORT_H

#include "mlir/IR/Operation.h"

namespace mlir::nn {

/// Gives a remark on each transpose: its size, and the ops that force it.
void explainTransposes(Operation *root);

/// Draws the ops under `root`, coloured by format, into the Graphviz file
/// `path`.
LogicalResult writeGraphviz(Operation *root, StringRef path);

} // namespace mlir::nn

#endif // NNOPT_LIB_TRANSFORMS_LAYOUT_LAYOUTREPORT_H
