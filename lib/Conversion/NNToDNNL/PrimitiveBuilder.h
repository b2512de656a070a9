//===- PrimitiveBuilder.h - Assembles a dnnl op ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CONVERSION_NNTODNNL_PRIMITIVEBUILDER_H
#define NNOPT_LIB_CONVERSION_NNTODNNL_PRIMITIVEBUILDER_H

#include "Conversion/NNToDNNL/View.h"
#include "Dialect/NN/Window.h"
#include "Support/Limits.h"
#include "Target/Target.h"

namespace mlir::nn {

/// Returns the oneDNN form of `fn`, if it has one.
dnnl::PostOpAttr getPostOp(ScalarFnAttr fn);

using ::nnopt::kMaxPostOps;

/// Checks that all of `op`'s tensors are of f32, f16 or bf16, and not always
/// empty. The runtime widens the last two where the CPU lacks them. A few ops
/// may also have unsigned bytes.
Obstacle checkTypes(Operation *op);
/// Returns whether `op` passes checkTypes and has an f32 result.
bool hasF32Types(Operation *op);

/// Returns the shape of an operand that broadcasts to `full`. Each size but a
/// static 1 must equal that of `full`, and is taken from there.
SizeVector getShapeWithin(Value operand, ArrayRef<Size> full);

/// If the source op was given a blocked format, its images pass through
/// reorders.
class PrimitiveBuilder {
public:
  /// The new op will stand where `source` does.
  PrimitiveBuilder(PatternRewriter &rewriter, SizeAnalysis &sizes,
                   Operation *source);
  /// Builds one op for a chain of ops, each the only user of the one before. It
  /// will stand at the last, the first place where all the operands exist.
  PrimitiveBuilder(PatternRewriter &rewriter, SizeAnalysis &sizes,
                   ArrayRef<Operation *> chain);

  PrimitiveBuilder &addInput(StringRef role, Value value, const View &view);
  PrimitiveBuilder &addInput(StringRef role, Value value) {
    return addInput(role, value, View::getPlain(sizes.getShape(value)));
  }
  PrimitiveBuilder &addInput(StringRef role, Value image, DataFormat format) {
    return addInput(role, image, View::getImage(sizes.getShape(image), format));
  }
  /// Adds an output with the type of `like`.
  PrimitiveBuilder &addOutput(StringRef role, Value like, const View &view);
  PrimitiveBuilder &addOutput(StringRef role, Value like) {
    return addOutput(role, like, View::getPlain(sizes.getShape(like)));
  }
  PrimitiveBuilder &addOutput(StringRef role, Value like, DataFormat format) {
    return addOutput(role, like, View::getImage(sizes.getShape(like), format));
  }
  PrimitiveBuilder &addWorkspace(const Size &elements);

  PrimitiveBuilder &set(StringRef name, Attribute value);
  PrimitiveBuilder &setSize(StringRef name, const Size &size);
  PrimitiveBuilder &setSizes(StringRef name, ArrayRef<Size> list);
  PrimitiveBuilder &setAlgorithm(dnnl::Algorithm algorithm);
  PrimitiveBuilder &setWindow(const Window &window);
  /// The same, but with `pads` in place of the window's own.
  PrimitiveBuilder &setWindow(const Window &window, ArrayRef<Size> pads);

  /// Appends a post-op. A binary one reads `operand` through `view`.
  void addPostOp(dnnl::PostOpAttr postOp, Value operand, const View &view);
  /// Adds the bias and post-ops that the source, a conv or matmul, may have,
  /// and then its result. One of the first `summable` post-ops may add in
  /// place. `getView` is given each tensor's shape.
  void addEpilogue(const View &biasView,
                   function_ref<View(ArrayRef<Size>)> getView,
                   size_t summable = kMaxPostOps);

  template <typename Op>
  SmallVector<Value> create() {
    return create(Op::getOperationName());
  }
  /// Creates the op, and replaces the source with its leading results.
  template <typename Op>
  LogicalResult replace() {
    rewriter.replaceOp(
        source, ArrayRef(create<Op>()).take_front(source->getNumResults()));
    for (Operation *op : llvm::reverse(absorbed))
      rewriter.eraseOp(op);
    return success();
  }

  Location loc;

private:
  SmallVector<Value> create(StringRef name);
  bool isBlocked(const View &view) const { return block && view.isImage; }

  PatternRewriter &rewriter;
  SizeAnalysis &sizes;
  Operation *source;
  /// The ops of a chain before the source.
  SmallVector<Operation *> absorbed;
  dnnl::KernelParts parts;
  SmallVector<Attribute> postOps;
  Value addend;
  int64_t block;
  /// For each output, the plain view and type that the op's users expect.
  SmallVector<std::pair<View, Type>> expected;
};

} // namespace mlir::nn

#endif // NNOPT_LIB_CONVERSION_NNTODNNL_PRIMITIVEBUILDER_H
