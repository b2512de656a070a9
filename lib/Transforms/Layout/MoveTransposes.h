//===- MoveTransposes.h - Cancels transposes ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_TRANSFORMS_LAYOUT_MOVETRANSPOSES_H
#define NNOPT_LIB_TRANSFORMS_LAYOUT_MOVETRANSPOSES_H

#include "Target/Explainer.h"
#include "nnopt/Transforms/Passes.h"

namespace mlir::nn {

/// Does the work of `nn-move-transposes` under `root`.
void moveTransposes(Operation *root, MoveDirection direction, bool foldInOps,
                    Explainer &explainer);

} // namespace mlir::nn

#endif // NNOPT_LIB_TRANSFORMS_LAYOUT_MOVETRANSPOSES_H
