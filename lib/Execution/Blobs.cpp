//===- Blobs.cpp - Frees the weights that nothing uses --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Execution/Blobs.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/BuiltinDialect.h"
#include "mlir/IR/DialectResourceBlobManager.h"
#include "mlir/IR/Operation.h"
#include "llvm/ADT/StringSet.h"

using namespace mlir;

void mlir::nnopt::freeUnusedBlobs(ArrayRef<Operation *> roots) {
  llvm::StringSet<> used;
  AttrTypeWalker walker;
  walker.addWalk([&](DenseResourceElementsAttr attribute) {
    used.insert(attribute.getRawHandle().getKey());
  });
  auto visit = [&](Operation *op) {
    walker.walk(op->getAttrDictionary());
    // Weights never pass through LLVM, whose IR is many times larger.
    return isa<LLVM::LLVMFuncOp>(op) ? WalkResult::skip()
                                     : WalkResult::advance();
  };
  for (Operation *root : roots)
    root->walk<WalkOrder::PreOrder>(visit);

  DialectResourceBlobManager &manager =
      DenseResourceElementsHandle::getManagerInterface(
          roots.front()->getContext())
          .getBlobManager();
  SmallVector<StringRef> unused;
  manager.getBlobMap([&](const auto &blobs) {
    for (const auto &entry : blobs)
      if (!used.contains(entry.getKey()))
        unused.push_back(entry.getKey());
  });
  for (StringRef key : unused)
    manager.update(key, AsmResourceBlob());
}

void mlir::nnopt::FreeUnusedBlobs::runAfterPass(Pass *, Operation *op) {
  if (!op->getParentOp())
    freeUnusedBlobs(roots);
}
