//===- Size.h - Sizes as polynomials --------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_DIALECT_NN_SIZES_SIZE_H
#define NNOPT_LIB_DIALECT_NN_SIZES_SIZE_H

#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Value.h"
#include "llvm/ADT/SmallVectorExtras.h"

#include <limits>

namespace mlir::nn {

class SizeFacts;
struct SizeAtom;

/// Bounds on a size. Doubles are exact for any real size, and cannot overflow.
struct SizeRange {
  double min = -std::numeric_limits<double>::infinity();
  double max = std::numeric_limits<double>::infinity();
};

/// An integer that may be known only at run time, as a polynomial in atoms. Its
/// form is canonical, so `==` proves two sizes equal; `!=` proves nothing. One
/// that is not static lasts only as long as the analysis that made its atoms.
class Size {
public:
  struct Term {
    int64_t coefficient;
    /// At least one, the latest first.
    SmallVector<SizeAtom *, 2> factors;
  };

  Size(int64_t value = 0) : constant(value) {}
  explicit Size(SizeAtom &atom) : terms({{1, {&atom}}}) {}

  bool isStatic() const { return terms.empty(); }
  /// Returns the size as a type would hold it.
  int64_t getStatic() const {
    return isStatic() ? constant : ShapedType::kDynamic;
  }
  int64_t getConstantTerm() const { return constant; }
  /// The term of the highest degree comes first.
  ArrayRef<Term> getTerms() const { return terms; }
  /// Returns null unless the size is just one atom.
  SizeAtom *getAtom() const;
  /// Returns null for a static size.
  SizeFacts *getFacts() const;
  /// Returns whether it is not yet known when its scope is entered.
  bool dependsOnData() const;
  bool contains(const SizeAtom *atom) const;

  /// Applies the facts that have been learnt since this size was made.
  Size simplify() const;
  SizeRange getRange() const;
  /// These return false if they cannot tell.
  bool isAtMost(const Size &other) const;
  bool cannotBe(int64_t value) const;

  /// Computes the size from the values of its symbols.
  int64_t evaluate(function_ref<int64_t(const SizeAtom &)> getSymbol) const;
  /// Returns the size with each of its symbols replaced, by a size that may
  /// belong to another analysis.
  Size replaceSymbols(function_ref<Size(const SizeAtom &)> getSymbol) const;
  /// Writes the size for a user, with the names of the function's arguments.
  std::string str() const;

  /// A divisor must not be 0 at run time.
  Size floorDiv(const Size &divisor) const;
  Size ceilDiv(const Size &divisor) const;
  /// Returns the size whose product with `divisor` is this one, if there is
  /// one.
  std::optional<Size> divideExactly(const Size &divisor) const;
  static Size min(const Size &lhs, const Size &rhs);
  static Size max(const Size &lhs, const Size &rhs);
  static Size ifZero(const Size &test, const Size &then, const Size &otherwise);
  static Size ifNegative(const Size &test, const Size &then,
                         const Size &otherwise);
  /// Returns `rhs` if `lhs` is 1, and otherwise `lhs`.
  static Size broadcast(const Size &lhs, const Size &rhs);
  static Size product(ArrayRef<Size> sizes);

  friend Size operator+(const Size &lhs, const Size &rhs) {
    return add(lhs, rhs);
  }
  friend Size operator*(const Size &lhs, const Size &rhs) {
    return multiply(lhs, rhs);
  }
  friend Size operator-(const Size &lhs, const Size &rhs) {
    return add(lhs, multiply(rhs, -1));
  }
  Size &operator+=(const Size &other) { return *this = *this + other; }
  Size &operator*=(const Size &other) { return *this = *this * other; }
  friend bool operator==(const Size &lhs, const Size &rhs) {
    return compare(lhs, rhs) == 0;
  }
  friend bool operator!=(const Size &lhs, const Size &rhs) {
    return compare(lhs, rhs) != 0;
  }

  /// An arbitrary order, for maps. It says nothing of which size is larger.
  struct Order {
    bool operator()(const Size &lhs, const Size &rhs) const {
      return compare(lhs, rhs) < 0;
    }
  };

  /// Returns the size that has just this term.
  static Size get(Term term);

private:
  static int compare(const Size &lhs, const Size &rhs);
  static Size add(const Size &lhs, const Size &rhs);
  static Size multiply(const Size &lhs, const Size &rhs);
  void sortTerms();

  int64_t constant = 0;
  SmallVector<Term, 0> terms;
};

using SizeVector = SmallVector<Size, 4>;

inline SizeVector toSizes(ArrayRef<int64_t> values) {
  return {values.begin(), values.end()};
}

inline SmallVector<int64_t> getStaticShape(ArrayRef<Size> sizes) {
  return llvm::map_to_vector(sizes, std::mem_fn(&Size::getStatic));
}

} // namespace mlir::nn

#endif // NNOPT_LIB_DIALECT_NN_SIZES_SIZE_H
