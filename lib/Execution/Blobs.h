//===- Blobs.h - Frees the weights that nothing uses ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXECUTION_BLOBS_H
#define NNOPT_LIB_EXECUTION_BLOBS_H

#include "mlir/Pass/PassInstrumentation.h"
#include "llvm/ADT/ArrayRef.h"

namespace mlir::nnopt {

/// Frees each blob of the context to which nothing under `roots` refers. MLIR
/// counts no references, so only the context's owner may call this.
void freeUnusedBlobs(ArrayRef<Operation *> roots);

/// Calls freeUnusedBlobs after each pass that runs on a whole module.
struct FreeUnusedBlobs : PassInstrumentation {
  explicit FreeUnusedBlobs(ArrayRef<Operation *> roots) : roots(roots) {}

  void runAfterPass(Pass *pass, Operation *op) override;

  SmallVector<Operation *> roots;
};

} // namespace mlir::nnopt

#endif // NNOPT_LIB_EXECUTION_BLOBS_H
