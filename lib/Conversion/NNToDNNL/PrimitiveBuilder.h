//===- PrimitiveBuilder.h - Assembles a dnnl op ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CONVERSION_NNTODNNL_PRIMITIVEBUILDER_H
#define NNOPT_LIB_CONVERSION_NNTODNNL_PRIMITIVEBUILDER_H

#include "Dialect/NN/Window.h"
#include "nnopt/Dialect/DNNL/DNNLOps.h"

namespace mlir::nn {

/// Dimensions in oneDNN's order, and their order in memory.
struct View {
  static View getPlain(ArrayRef<int64_t> dims);
  static View getPlain(Value value);
  static View getImage(Value value, DataFormat format);

  /// Exchanges two adjacent dimensions, without moving any data.
  View &swapDims(size_t first);

  SmallVector<int64_t> dims;
  std::string order;
};

/// Returns the oneDNN form of `fn`, if it has one.
dnnl::PostOpAttr getPostOp(ScalarFnAttr fn);

/// The most post-ops that oneDNN takes.
inline constexpr size_t kMaxPostOps = 32;

/// Returns whether all of `op`'s tensors are f32, static and not empty.
bool hasSupportedTypes(Operation *op);

class PrimitiveBuilder {
public:
  /// The new op will stand where `source` does.
  PrimitiveBuilder(PatternRewriter &rewriter, Operation *source);

  PrimitiveBuilder &addInput(StringRef role, Value value, const View &view);
  PrimitiveBuilder &addInput(StringRef role, Value value) {
    return addInput(role, value, View::getPlain(value));
  }
  /// Adds an output with the type of `like`.
  PrimitiveBuilder &addOutput(StringRef role, Value like, const View &view);
  PrimitiveBuilder &addOutput(StringRef role, Value like) {
    return addOutput(role, like, View::getPlain(like));
  }
  PrimitiveBuilder &addWorkspace(int64_t elements);

  PrimitiveBuilder &set(StringRef name, Attribute value);
  PrimitiveBuilder &setAlgorithm(dnnl::Algorithm algorithm);
  PrimitiveBuilder &setWindow(const Window &window);

  /// Appends a post-op. A binary one reads `operand` through `view`.
  void addPostOp(dnnl::PostOpAttr postOp, Value operand, const View &view);
  /// Appends a sum post-op, and has the next output overwrite `addend`.
  void addSum(Value addend);
  bool hasSum() const { return static_cast<bool>(addend); }

  template <typename Op>
  Operation *create() {
    return create(Op::getOperationName());
  }
  /// Creates the op, and replaces the source with its leading results.
  template <typename Op>
  LogicalResult replace() {
    rewriter.replaceOp(
        source, create<Op>()->getResults().take_front(source->getNumResults()));
    return success();
  }

  Location loc;

private:
  Operation *create(StringRef name);
  dnnl::ViewAttr getViewAttr(StringRef role, const View &view) const;

  PatternRewriter &rewriter;
  Operation *source;
  SmallVector<Value> inputs, outputs;
  SmallVector<Attribute> inputViews, outputViews, postOps;
  NamedAttrList attributes;
  Value addend;
};

} // namespace mlir::nn

#endif // NNOPT_LIB_CONVERSION_NNTODNNL_PRIMITIVEBUILDER_H
