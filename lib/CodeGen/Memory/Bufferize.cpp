//===- Bufferize.cpp - From tensors to memrefs ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CodeGen/Memory/BufferLayout.h"
#include "CodeGen/Memory/OneShot.h"
#include "CodeGen/Memory/Overwrites.h"
#include "Dialect/NN/Sizes/FunctionSizes.h"
#include "nnopt/CodeGen/Passes.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotAnalysis.h"
#include "mlir/Dialect/Bufferization/Transforms/OneShotModuleBufferize.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/Dialect/SCF/IR/SCF.h"

namespace mlir::nn {
#define GEN_PASS_DEF_BUFFERIZEPASS
#include "nnopt/CodeGen/Passes.h.inc"
} // namespace mlir::nn

using namespace mlir;
using namespace mlir::bufferization;

/// Moves `alloc` out of branches and sequential loops into its scope, so that
/// it can be planned. Bufferization lets no loop yield a buffer that it
/// allocates.
static void hoist(memref::AllocOp alloc) {
  Operation *outermost = alloc;
  while (isa<scf::ForOp, scf::IfOp, scf::IndexSwitchOp, scf::WhileOp>(
             outermost->getParentOp()) &&
         !nn::isScope(outermost->getBlock()))
    outermost = outermost->getParentOp();
  if (outermost != alloc && alloc->getNumOperands() == 0)
    alloc->moveBefore(outermost);
}

/// Returns the sizes that have been stored in `op`'s list of them, or nothing
/// if it is filled in any other way.
static std::optional<nn::SizeVector> readShape(memref::ReshapeOp op,
                                               nn::SizeAnalysis &sizes) {
  auto type = dyn_cast<MemRefType>(op.getType());
  if (!type || !op.getShape().getDefiningOp<memref::AllocOp>())
    return std::nullopt;
  SmallVector<Value> entries(type.getRank());
  for (Operation *user : op.getShape().getUsers()) {
    if (isa<memref::ReshapeOp>(user))
      continue;
    auto store = dyn_cast<memref::StoreOp>(user);
    std::optional<int64_t> dim =
        store ? getConstantIntValue(store.getIndices().front()) : std::nullopt;
    if (!dim || *dim < 0 || *dim >= type.getRank() || entries[*dim] ||
        !store.getValue().getType().isIndex() ||
        store->getBlock() != op->getBlock() || !store->isBeforeInBlock(op))
      return std::nullopt;
    entries[*dim] = store.getValue();
  }
  if (llvm::is_contained(entries, Value()))
    return std::nullopt;
  nn::SizeVector shape;
  for (auto [declared, entry] : llvm::zip(type.getShape(), entries))
    shape.push_back(ShapedType::isStatic(declared) ? declared
                                                   : sizes.get(entry));
  return shape;
}

/// A `memref.reshape` takes its sizes from memory, where no analysis sees them.
static void exposeShapes(func::FuncOp func) {
  nn::FunctionSizes scopes;
  IRRewriter rewriter(func.getContext(), &scopes);
  func.walk([&](memref::ReshapeOp op) {
    nn::SizeAnalysis &sizes = scopes.get(op.getOperation());
    rewriter.setInsertionPoint(op);
    if (std::optional<nn::SizeVector> shape = readShape(op, sizes))
      rewriter.replaceOp(
          op, nn::reshapeBuffer(rewriter, op.getLoc(), op.getSource(),
                                cast<MemRefType>(op.getType()), *shape, sizes));
  });
}

/// MLIR drops this attribute from one argument at a time, and copies the
/// attributes of all the others for each.
static void dropWritability(func::FuncOp func) {
  SmallVector<DictionaryAttr> attributes;
  func.getAllArgAttrs(attributes);
  for (DictionaryAttr &dictionary : attributes) {
    NamedAttrList list(dictionary);
    list.erase(BufferizationDialect::kWritableAttrName);
    dictionary = list.getDictionary(func.getContext());
  }
  func.setAllArgAttrs(attributes);
}

/// Gives each of `overwrites` its buffer, and bufferizes the rest in place.
static LogicalResult bufferizeWith(const nn::Overwrites &overwrites,
                                   ModuleOp module,
                                   const OneShotBufferizationOptions &options) {
  BufferizationState state;
  auto reallocate = [&](ArrayRef<OpOperand *> writes, bool copy) {
    return llvm::all_of(writes, [&](OpOperand *write) {
      OpBuilder builder(write->getOwner());
      FailureOr<Value> tensor =
          allocateTensorForShapedValue(builder, write->getOwner()->getLoc(),
                                       write->get(), options, state, copy);
      if (succeeded(tensor))
        write->set(*tensor);
      return succeeded(tensor);
    });
  };
  if (!reallocate(overwrites.copied, /*copy=*/true) ||
      !reallocate(overwrites.fresh, /*copy=*/false))
    return failure();
  for (auto [write, output] : overwrites.outputs) {
    OpBuilder builder(write->getOwner());
    write->set(ToTensorOp::create(builder, write->getOwner()->getLoc(),
                                  write->get().getType(), output,
                                  /*restrict=*/true, /*writable=*/true));
  }
  for (Operation *store : overwrites.needless)
    store->erase();
  llvm::for_each(module.getOps<func::FuncOp>(), dropWritability);
  return bufferizeModuleOp(module, options, state);
}

namespace {
struct Bufferize : nn::impl::BufferizePassBase<Bufferize> {
  void runOnOperation() override {
    OneShotBufferizationOptions options;
    options.bufferizeFunctionBoundaries = true;
    options.setFunctionBoundaryTypeConversion(
        LayoutMapOption::IdentityLayoutMap);
    options.memCpyFn = [](OpBuilder &builder, Location loc, Value from,
                          Value to) {
      linalg::CopyOp::create(builder, loc, from, to);
      return success();
    };
    DenseSet<Operation *> given;
    getOperation()->walk([&](memref::AllocOp alloc) { given.insert(alloc); });
    std::optional<nn::Overwrites> overwrites =
        nn::analyzeOverwrites(getOperation(), AnalysisState(options));
    if (failed(overwrites ? bufferizeWith(*overwrites, getOperation(), options)
                          : nn::bufferizeByOneShot(getOperation(), options)))
      return signalPassFailure();
    getOperation()->walk([&](memref::AllocOp alloc) {
      if (!given.contains(alloc))
        hoist(alloc);
    });
    llvm::for_each(getOperation().getOps<func::FuncOp>(), exposeShapes);
  }
};
} // namespace
