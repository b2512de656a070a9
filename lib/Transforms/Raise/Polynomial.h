//===- Polynomial.h - Sums of products of symbols -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_TRANSFORMS_RAISE_POLYNOMIAL_H
#define NNOPT_LIB_TRANSFORMS_RAISE_POLYNOMIAL_H

#include "mlir/IR/Value.h"

#include <array>

namespace mlir::nn {

/// A tensor that a formula is written in. Each matcher gives meanings to those
/// after the input.
enum class Symbol { Input, A, B, C };

/// A sum of terms in which symbols have integer powers, negative ones too.
/// Arithmetic that has no such result gives one that is unknown, and that
/// equals nothing.
class Polynomial {
public:
  struct Term {
    bool hasSymbols() const { return powers != decltype(powers){}; }
    int &operator[](Symbol symbol) { return powers[static_cast<int>(symbol)]; }

    double coefficient = 1;
    /// A further factor that does not depend on the symbols, or null.
    Value parameter;
    std::array<int, 4> powers = {};
  };

  // These convert implicitly, so that formulas read as they do on paper.
  Polynomial(double constant = 0) { add({constant, {}, {}}); }
  Polynomial(const Term &term) { add(term); }
  Polynomial(Symbol symbol);

  static Polynomial getParameter(Value value) { return Term{1, value, {}}; }
  static Polynomial getUnknown();

  bool isKnown() const { return known; }
  ArrayRef<Term> getTerms() const { return terms; }

  /// Returns what multiplies the symbols of `product`, which is one term.
  Polynomial getFactorOf(const Polynomial &product) const;
  /// Returns the value of a polynomial that is only a number.
  std::optional<double> getNumber() const;
  /// Compares the coefficients to within a relative `tolerance`.
  bool isCloseTo(const Polynomial &other, double tolerance) const;

  Polynomial pow(int exponent) const;
  friend Polynomial operator+(Polynomial lhs, const Polynomial &rhs);
  friend Polynomial operator*(const Polynomial &lhs, const Polynomial &rhs);

private:
  void add(const Term &term);

  /// No two are alike, and no coefficient is zero.
  SmallVector<Term, 3> terms;
  bool known = true;
};

Polynomial operator+(Polynomial lhs, const Polynomial &rhs);
Polynomial operator*(const Polynomial &lhs, const Polynomial &rhs);

inline Polynomial operator-(const Polynomial &lhs, const Polynomial &rhs) {
  return lhs + -1.0 * rhs;
}

inline Polynomial operator/(const Polynomial &lhs, const Polynomial &rhs) {
  return lhs * rhs.pow(-1);
}

} // namespace mlir::nn

#endif // NNOPT_LIB_TRANSFORMS_RAISE_POLYNOMIAL_H
