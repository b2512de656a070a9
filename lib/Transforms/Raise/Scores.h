//===- Scores.h - What precedes attention's softmax -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_TRANSFORMS_RAISE_SCORES_H
#define NNOPT_LIB_TRANSFORMS_RAISE_SCORES_H

#include "Transforms/Raise/Pieces.h"

namespace mlir::nn {

/// An op that multiplies `data` by a number.
struct Scaling {
  static std::optional<Scaling> match(Operation *op);

  Value data;
  double factor;
};

/// Returns whether `value` is zero, as a constant or as a mask times zero.
bool isZero(Value value);

/// Returns whether a reshape changes only the dimensions before the last two.
bool keepsMatrices(Value from, Value to, SizeAnalysis &sizes);

/// Returns the sizes of a stack of matrices, but for the last two.
SizeVector getBatch(Value value, SizeAnalysis &sizes);

/// Gives a stack of matrices the dimensions `batch` before the last two.
Value createRebatched(RewriterBase &rewriter, SizeAnalysis &sizes, Location loc,
                      Value value, ArrayRef<Size> batch);

/// A matrix product that is scaled, masked and reshaped in any order, seen as
/// `product * scale + mask`.
class Scores {
public:
  /// Looks back from the input of a softmax.
  static std::optional<Scores> match(Value value);

  MatmulOp getProduct() const { return product; }
  /// Returns whether the product is transposed, so that its left side is the
  /// key.
  bool isTransposed() const;
  /// Returns the product and the ops after it, in order.
  SmallVector<Operation *> getPieces() const;
  double getScale() const;
  bool isReshaped() const;
  /// Returns the scores to whose shape the mask broadcasts.
  Value getMasked() const;
  /// Returns whether the mask is known to hold no infinity or NaN.
  bool hasFiniteMask() const;
  /// Returns whether the last steps mask the scores just where `factor` is
  /// zero.
  bool isMaskedBy(Value factor) const;

  /// Checks that an additive mask has the same effect as the ops.
  Obstacle check(SizeAnalysis &sizes) const;
  /// Returns null if there is no mask.
  Value createMask(RewriterBase &rewriter, SizeAnalysis &sizes,
                   Location loc) const;

private:
  enum class Kind {
    Scale,
    Add,
    Select,
    /// A product with zeros and ones, which the next step makes redundant.
    Zero,
    Reshape,
    Transpose
  };
  struct Step {
    bool masks() const { return kind == Kind::Add || kind == Kind::Select; }

    Kind kind;
    Operation *op;
    Value data;
    /// The addend, the value that is selected instead, or the zeros and ones.
    Value other = {};
    double factor = 1;
    /// The number that a select, or a product with zeros, puts for a score.
    std::optional<double> fill = std::nullopt;
  };

  static SmallVector<Step, 2> getReadings(Operation *op);
  bool extend(Value value, int depth);
  void findFills();
  Obstacle checkSelect(const Step &step) const;
  Value createSelect(RewriterBase &rewriter, Location loc, const Step &step,
                     Value mask) const;

  MatmulOp product;
  SmallVector<Step> steps;
};

} // namespace mlir::nn

#endif // NNOPT_LIB_TRANSFORMS_RAISE_SCORES_H
