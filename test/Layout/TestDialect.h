//===- TestDialect.h - A dialect that the passes do not know --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The ops know nothing of nn. They join the layout passes through external
// models alone, as a downstream project's would.
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_TEST_LAYOUT_TESTDIALECT_H
#define NNOPT_TEST_LAYOUT_TESTDIALECT_H

#include "nnopt/Dialect/NN/NNOps.h"
#include "nnopt/Transforms/Passes.h"

#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"

namespace mlir::nn::test {

template <typename ConcreteOp>
struct TestOp
    : Op<ConcreteOp, OpTrait::VariadicOperands, OpTrait::VariadicResults> {
  using Op<ConcreteOp, OpTrait::VariadicOperands, OpTrait::VariadicResults>::Op;
  static ArrayRef<StringRef> getAttributeNames() { return {}; }
};

/// Works on images in `format`. The attributes `NCHW`, `NHWC` and optionally
/// `blocked` are its costs, and the optional `prefers` is its optimal format.
struct KernelOp : TestOp<KernelOp> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(KernelOp)
  using TestOp::TestOp;
  static StringRef getOperationName() { return "test.kernel"; }
};

/// Reverses a tensor along `axis`.
struct ReverseOp : TestOp<ReverseOp> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(ReverseOp)
  using TestOp::TestOp;
  static StringRef getOperationName() { return "test.reverse"; }
};

/// Counts a tensor's nonzero elements, whatever their order.
struct CountOp : TestOp<CountOp> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(CountOp)
  using TestOp::TestOp;
  static StringRef getOperationName() { return "test.count"; }
};

struct TestDialect : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(TestDialect)
  explicit TestDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<TestDialect>()) {
    addOperations<KernelOp, ReverseOp, CountOp>();
  }
  static StringRef getDialectNamespace() { return "test"; }
};

inline std::optional<int64_t> getInteger(Operation *op, StringRef name) {
  auto attribute = op->getAttrOfType<IntegerAttr>(name);
  return attribute ? std::optional(attribute.getInt()) : std::nullopt;
}

inline std::optional<DataFormat> getFormat(Operation *op, StringRef name) {
  auto attribute = op->getAttrOfType<StringAttr>(name);
  return attribute ? symbolizeDataFormat(attribute) : std::nullopt;
}

struct KernelModel
    : LayoutSensitiveOpInterface::ExternalModel<KernelModel, KernelOp> {
  DataFormat getDataFormat(Operation *op) const {
    return getFormat(op, "format").value();
  }
  void setDataFormat(Operation *op, DataFormat format) const {
    op->setAttr("format", Builder(op).getStringAttr(stringifyEnum(format)));
  }
  SmallVector<unsigned> getLayoutDependentOperands(Operation *op) const {
    return llvm::to_vector(llvm::seq(op->getNumOperands()));
  }
  SmallVector<unsigned> getLayoutDependentResults(Operation *op) const {
    return llvm::to_vector(llvm::seq(op->getNumResults()));
  }
  std::optional<DataFormat> getOptimalFormat(Operation *op,
                                             const Devices &) const {
    return getFormat(op, "prefers");
  }
  int64_t getFormatCost(Operation *op, DataFormat format,
                        const Devices &) const {
    return getInteger(op, stringifyEnum(format)).value_or(0);
  }
  std::optional<int64_t> getBlockedCost(Operation *op, int64_t,
                                        const Devices &) const {
    return getInteger(op, "blocked");
  }
};

struct ReverseModel
    : FoldOperandsTransposeOpInterface::ExternalModel<ReverseModel, ReverseOp> {
  void foldPermutation(Operation *op, ArrayRef<int64_t> permutation) const {
    const int64_t *axis = llvm::find(permutation, getInteger(op, "axis"));
    op->setAttr("axis",
                Builder(op).getI64IntegerAttr(axis - permutation.begin()));
  }
};

struct CountModel
    : FoldOperandsTransposeOpInterface::ExternalModel<CountModel, CountOp> {
  SmallVector<unsigned> getPermutedOperands(Operation *) const { return {}; }
  bool canFoldPermutation(Operation *, ArrayRef<int64_t>) const {
    return false;
  }
  void foldPermutation(Operation *, ArrayRef<int64_t>) const {}
  LogicalResult foldOperandTranspose(Operation *, unsigned,
                                     ArrayRef<int64_t>) const {
    return success();
  }
};

/// A context that has the dialect.
struct TestContext : MLIRContext {
  TestContext() : MLIRContext(Threading::DISABLED) {
    loadDialect<func::FuncDialect, NNDialect, TestDialect>();
  }

  void attachModels() {
    KernelOp::attachInterface<KernelModel>(*this);
    ReverseOp::attachInterface<ReverseModel>(*this);
    CountOp::attachInterface<CountModel>(*this);
  }

  OwningOpRef<ModuleOp> parse(StringRef source) {
    return parseSourceString<ModuleOp>(source, this);
  }

  /// Runs `pass` with `options`, and then the verifier.
  LogicalResult run(ModuleOp module, std::unique_ptr<Pass> pass,
                    StringRef options) {
    auto reject = [&](const Twine &message) -> LogicalResult {
      return emitError(module.getLoc(), message);
    };
    if (failed(pass->initializeOptions(options, reject)))
      return failure();
    PassManager manager(this);
    manager.addPass(std::move(pass));
    return manager.run(module);
  }
};

} // namespace mlir::nn::test

#endif // NNOPT_TEST_LAYOUT_TESTDIALECT_H
