//===- SizeFacts.h - What is known about sizes ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_DIALECT_NN_SIZES_SIZEFACTS_H
#define NNOPT_LIB_DIALECT_NN_SIZES_SIZEFACTS_H

#include "Dialect/NN/Sizes/Size.h"

#include <deque>
#include <map>

namespace mlir::nn {

/// A part of a size that is not a sum or a product of other parts.
struct SizeAtom {
  enum class Kind {
    /// A dimension of `value`, or `value` itself if that is an index.
    Symbol,
    /// The first of two or more operands that is not 1, or else 1.
    Broadcast,
    /// A product that would have too many terms if it were multiplied out.
    Product,
    // Each of these is the function of Size that has its name.
    FloorDiv,
    IfNegative,
    IfZero,
    Max,
    Min,
  };

  /// Computes an atom of `kind` from its operands, simplified if it can be.
  static Size apply(Kind kind, ArrayRef<Size> operands);

  Size simplify();
  SizeRange getRange();

  SizeFacts &facts;
  /// Atoms are numbered as they are made, and so after their operands.
  size_t number;
  Kind kind;
  SmallVector<Size, 0> operands = {};
  Value value = {};
  int64_t dim = 0;
  bool dependsOnData = false;

  /// What has been learnt about the atom.
  SizeRange knownRange = {};
  std::optional<Size> replacement = std::nullopt;

  /// The results of the two methods, and how many facts were known at the time.
  std::pair<Size, size_t> simplified = {0, SIZE_MAX};
  std::pair<SizeRange, size_t> range = {{}, SIZE_MAX};
};

/// Owns the atoms of a function's sizes, and learns how they are related.
class SizeFacts {
public:
  SizeFacts() = default;
  SizeFacts(const SizeFacts &) = delete;
  SizeFacts &operator=(const SizeFacts &) = delete;

  SizeAtom *createSymbol(Value value, int64_t dim, bool dependsOnData);
  /// Returns the one atom with these operands, or what has replaced it.
  Size getAtom(SizeAtom::Kind kind, ArrayRef<Size> operands);

  /// Learns that `size` is 0. If it can, it replaces an atom by the others.
  void learnZero(const Size &size);
  void learnNonNegative(const Size &size);
  /// Returns the bounds that have been learnt for this very sum of terms.
  SizeRange lookUpRange(const Size &size) const;

  /// Changes whenever something is learnt.
  size_t getVersion() const { return version; }

private:
  void learnRange(const Size &size, SizeRange range);
  void replace(SizeAtom *atom, const Size &replacement);

  struct OperandOrder {
    bool operator()(ArrayRef<Size> lhs, ArrayRef<Size> rhs) const {
      return std::lexicographical_compare(lhs.begin(), lhs.end(), rhs.begin(),
                                          rhs.end(), Size::Order());
    }
  };

  std::deque<SizeAtom> atoms;
  std::map<SizeAtom::Kind, std::map<ArrayRef<Size>, SizeAtom *, OperandOrder>>
      unique;
  /// The keys have no constant term.
  std::map<Size, SizeRange, Size::Order> ranges;
  /// The atoms other than symbols that have been replaced.
  SmallVector<SizeAtom *> replaced;
  size_t version = 0;
};

} // namespace mlir::nn

#endif // NNOPT_LIB_DIALECT_NN_SIZES_SIZEFACTS_H
