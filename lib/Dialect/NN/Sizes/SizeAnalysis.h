//===- SizeAnalysis.h - The sizes of a function's tensors -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_DIALECT_NN_SIZES_SIZEANALYSIS_H
#define NNOPT_LIB_DIALECT_NN_SIZES_SIZEANALYSIS_H

#include "Dialect/NN/Sizes/Scopes.h"
#include "Dialect/NN/Sizes/SizeFacts.h"

#include "mlir/IR/PatternMatch.h"

namespace mlir::nn {

/// A relation between two sizes that must hold at run time.
struct Demand {
  enum class Kind { Equal, AtMost, OneOrEqual };

  static Demand equal(const Size &lhs, const Size &rhs) {
    return {Kind::Equal, lhs, rhs};
  }
  static Demand atMost(const Size &lhs, const Size &rhs) {
    return {Kind::AtMost, lhs, rhs};
  }

  Kind kind;
  Size lhs, rhs;
};

/// Sizes as an op takes them: each dynamic entry has a value, in order.
struct MixedSizes {
  SmallVector<int64_t> entries;
  SmallVector<Value> values;
};

/// Gives the dimensions of one scope's tensors and memrefs, and its `index`
/// values, as Sizes. It works on demand, so static shapes cost next to nothing.
///
/// The scope's *prologue* is the run of size arithmetic, constants and
/// assertions at its start. The analysis learns what those assertions say, and
/// those that have run before the scope is entered. It adds to the prologue
/// whatever is known at that point. All else is said to *depend on data*.
///
/// An analysis that outlasts a change to the IR must be the rewriter's
/// listener.
class SizeAnalysis : public RewriterBase::Listener {
public:
  /// Outside any scope, every dynamic size is a symbol.
  SizeAnalysis() = default;
  /// `op` is a function, or any op within the scope.
  explicit SizeAnalysis(Operation *op) : body(getScope(op)) {}
  explicit SizeAnalysis(Block &scope) : body(&scope) {}

  SizeVector getShape(Value shaped);
  Size getSize(Value shaped, int64_t dim);
  Size getNumElements(Value shaped) { return Size::product(getShape(shaped)); }
  /// Takes an integer attribute, or a value of the type `index`.
  Size get(OpFoldResult number);
  SizeVector get(ArrayRef<OpFoldResult> numbers);
  /// Returns in this analysis's terms a size that another one gave. Fails if it
  /// depends on a value that is defined within `hidden`.
  std::optional<Size> adopt(const Size &size, Operation *hidden = nullptr);
  /// Returns whether the shapes are provably the same.
  bool haveSameShape(Value lhs, Value rhs) {
    return getShape(lhs) == getShape(rhs);
  }

  /// Returns a likely value of a size, for estimates of cost. It is at least 1,
  /// unless the size is static.
  int64_t getTypical(const Size &size);
  SmallVector<int64_t> getTypicalShape(Value shaped);

  /// Returns `size` as an `index`, for use where `builder` stands, which must
  /// be after the prologue.
  Value materialize(OpBuilder &builder, Location loc, const Size &size);
  /// As above, but a static size becomes an attribute.
  OpFoldResult getMixed(OpBuilder &builder, Location loc, const Size &size);
  SmallVector<OpFoldResult> getMixed(OpBuilder &builder, Location loc,
                                     ArrayRef<Size> sizes);
  MixedSizes split(OpBuilder &builder, Location loc, ArrayRef<Size> sizes);

  /// Returns what an `nn` op needs of its operands' dynamic sizes.
  SmallVector<Demand> getDemands(Operation *op);
  bool isMet(const Demand &demand) const;
  /// Asserts `demand` for the node at `loc`, unless it is known to be met, and
  /// knows it from then on. Fails with an error if it cannot be met.
  LogicalResult require(OpBuilder &builder, Location loc, const Demand &demand);
  /// Requires all of `op`'s demands, before it.
  LogicalResult requireDemands(OpBuilder &builder, Operation *op);
  /// As `require`, but a run that breaks it is not at fault: it needs a variant
  /// of the function that does not assume it. Returns false, and does nothing,
  /// if it cannot hold or depends on data.
  bool assume(OpBuilder &builder, Location loc, const Demand &demand);
  /// Learns from `op` if it is an assertion on sizes. What follows is then true
  /// only of the ops after it.
  void learnFrom(Operation *op) { readAssertion(op, /*isInPrologue=*/false); }

  /// Returns the last op of the prologue that is not a constant, or null.
  Operation *getPrologueEnd();
  bool isInPrologue(Operation *op);
  /// Moves `builder` to where the prologue ends.
  void enterPrologue(OpBuilder &builder);
  /// Moves `builder` to the first place after the definition of `value` that
  /// does not cut the prologue in two.
  void setInsertionPointAfter(OpBuilder &builder, Value value);

  void notifyOperationModified(Operation *op) override;
  void notifyOperationReplaced(Operation *op, ValueRange values) override;
  using Listener::notifyOperationReplaced;
  void notifyOperationErased(Operation *op) override;

  /// Implements ReifyRankedShapedTypeOpInterface from `op`'s operands alone.
  static void reify(OpBuilder &builder, Operation *op,
                    SmallVectorImpl<SmallVector<OpFoldResult>> &shapes);

private:
  struct Entry {
    /// The type that the value had, in case it has been changed in place.
    Type type;
    /// The dimensions of a shaped value, or just the value of an index.
    SizeVector sizes;
    size_t version;
  };
  using Materialized = std::map<Size, Value, Size::Order>;

  void readPrologue();
  void readOuterScopes(Block &inner);
  static bool isImpossible(const Demand &demand);
  /// Takes an equation or an inequality that has been asserted.
  void learn(const Demand &demand, bool isInPrologue);
  void readAssertion(Operation *op, bool isInPrologue);
  bool isKnown(Value value) const;
  const SizeVector &lookUp(Value value);
  void compute(Value value);
  void record(Value value, std::optional<SizeVector> sizes);

  Value build(OpBuilder &builder, Location loc, const Size &size,
              Materialized &local);
  Value buildSum(OpBuilder &builder, Location loc, const Size &size,
                 Materialized &local);
  Value buildAtom(OpBuilder &builder, Location loc, const SizeAtom &atom,
                  Materialized &local);

  Operation *createAssertion(OpBuilder &builder, Location loc,
                             const Demand &demand);

  /// The scope, or null.
  Block *body = nullptr;
  bool hasReadPrologue = false;
  std::optional<Operation *> prologueEnd;

  SizeFacts facts;
  DenseMap<Value, Entry> entries;
  DenseMap<std::pair<Value, int64_t>, SizeAtom *> symbols;
  /// The values of the prologue by their sizes, and the reverse.
  Materialized materialized;
  DenseMap<Value, SizeVector> materializedAs;
};

/// Returns whether `op` only computes with sizes, or asserts something of them.
bool isSizeOp(Operation *op);

/// Adds the assertions that the `nn` ops under `function` need. Fails after a
/// diagnostic if no sizes could fit.
LogicalResult checkSizes(Operation *function);

/// Returns the type that `tensor` typically has. Without `sizes`, its dynamic
/// dimensions stay dynamic.
RankedTensorType getTypicalType(Value tensor, SizeAnalysis *sizes);

} // namespace mlir::nn

#endif // NNOPT_LIB_DIALECT_NN_SIZES_SIZEANALYSIS_H
