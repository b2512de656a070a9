//===- VerifyStage.cpp - What each stage must have removed ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/CodeGen/Passes.h"
#include "nnopt/Dialect/NN/NNOps.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "llvm/ADT/StringExtras.h"

namespace mlir::nn {
#define GEN_PASS_DEF_VERIFYSTAGEPASS
#include "nnopt/CodeGen/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;

/// In the order of Stage.
static constexpr StringLiteral kStageNames[] = {
    "imported", "optimized", "kernels", "linalg", "bufferized", "llvm"};

namespace {
enum class Stage { Imported, Optimized, Kernels, Linalg, Bufferized, LLVM };

/// No op that matches may be left after any stage from `first` to `last`.
struct StageRule {
  Stage first, last;
  bool (*matches)(Operation *);
  StringLiteral requirement;
};
} // namespace

static bool isFrom(Operation *op, ArrayRef<StringRef> dialects) {
  return llvm::is_contained(dialects, op->getName().getDialectNamespace());
}

static bool isKernelOp(Operation *op) { return isFrom(op, {"dnnl", "native"}); }

static bool isNeedlessIdentity(Operation *op) {
  auto identity = dyn_cast<nn::IdentityOp>(op);
  return identity && identity.getInput().getType() == identity.getType();
}

static bool isPrivateKernel(Operation *op) {
  auto function =
      isKernelOp(op) ? op->getParentOfType<func::FuncOp>() : nullptr;
  return function && !function.isPublic();
}

static bool computesOnTensors(Operation *op) {
  auto hasTensor = [](TypeRange types) {
    return llvm::any_of(types, llvm::IsaPred<TensorType>);
  };
  return (isKernelOp(op) || isFrom(op, {"linalg", "tensor"})) &&
         (hasTensor(op->getOperandTypes()) || hasTensor(op->getResultTypes()));
}

/// A kernel in a function of the host's own dialect is the host's to lower.
static bool isUncalledKernel(Operation *op) {
  return isKernelOp(op) && (op->getParentOfType<func::FuncOp>() ||
                            op->getParentOfType<LLVM::LLVMFuncOp>());
}

/// The rules of the first two stages are not checked at later ones, because a
/// pipeline need not use nnopt's loader, and need not optimise.
static constexpr StageRule kStageRules[] = {
    {Stage::Imported, Stage::Imported,
     [](Operation *op) { return isFrom(op, {"tosa"}); },
     "TOSA must have been converted or lowered"},
    {Stage::Optimized, Stage::Optimized, isNeedlessIdentity,
     "identities must have been removed"},
    {Stage::Kernels, Stage::Bufferized, isPrivateKernel,
     "a kernel must be in a public function, so calls must have been inlined"},
    {Stage::Linalg, Stage::LLVM,
     [](Operation *op) { return isFrom(op, {"nn"}); },
     "every nn op must have become a kernel or upstream ops"},
    {Stage::Bufferized, Stage::LLVM, computesOnTensors,
     "tensors must have become buffers"},
    {Stage::LLVM, Stage::LLVM, isUncalledKernel,
     "kernels must have become calls of the runtime"},
    {Stage::LLVM, Stage::LLVM,
     [](Operation *op) {
       return isFrom(op, {"scf"}) && op->getNumRegions() > 0;
     },
     "structured control flow must have become branches"}};

namespace {
struct VerifyStage : nn::impl::VerifyStagePassBase<VerifyStage> {
  using Base::Base;

  void runOnOperation() override {
    markAllAnalysesPreserved();
    Operation *root = getOperation();
    StringRef name = stage;
    const auto *found = llvm::find(kStageNames, name);
    if (found == std::end(kStageNames)) {
      emitError(root->getLoc())
          << "unknown stage '" << name << "'; expected one of "
          << llvm::join(ArrayRef(kStageNames), ", ");
      return signalPassFailure();
    }
    auto current = static_cast<Stage>(found - kStageNames);
    WalkResult result =
        root->walk<WalkOrder::PreOrder>([&](Operation *op) -> WalkResult {
          // Bufferization and the runtime's calls leave nested modules alone.
          if (op != root && op->hasTrait<OpTrait::SymbolTable>())
            return WalkResult::skip();
          for (const StageRule &rule : kStageRules)
            if (rule.first <= current && current <= rule.last &&
                rule.matches(op))
              return op->emitOpError("is left after the stage '")
                     << name << "': " << rule.requirement;
          return WalkResult::advance();
        });
    if (result.wasInterrupted())
      signalPassFailure();
  }
};
} // namespace
