//===- Polynomial.cpp - Sums of products of symbols -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Raise/Polynomial.h"

#include "llvm/ADT/STLExtras.h"

#include <cmath>

using namespace mlir;
using namespace mlir::nn;

using Term = Polynomial::Term;

/// More than any formula of interest has. It bounds the work of a product.
static constexpr size_t kMaxTerms = 8;

static auto isLike(const Term &term) {
  return [&term](const Term &other) {
    return other.powers == term.powers && other.parameter == term.parameter;
  };
}

Polynomial::Polynomial(Symbol symbol) { terms.emplace_back()[symbol] = 1; }

Polynomial Polynomial::getUnknown() {
  Polynomial unknown;
  unknown.known = false;
  return unknown;
}

void Polynomial::add(const Term &term) {
  auto *like = llvm::find_if(terms, isLike(term));
  if (like == terms.end())
    like = &terms.emplace_back(term);
  else
    like->coefficient += term.coefficient;
  known &= std::isfinite(like->coefficient) && terms.size() <= kMaxTerms;
  if (like->coefficient == 0)
    terms.erase(like);
  if (!known)
    terms.clear();
}

Polynomial Polynomial::getFactorOf(const Polynomial &product) const {
  Polynomial factor;
  factor.known = known;
  for (const Term &term : terms)
    if (term.powers == product.terms.front().powers)
      factor.add({term.coefficient, term.parameter, {}});
  return factor;
}

std::optional<double> Polynomial::getNumber() const {
  if (!known || llvm::any_of(terms, std::mem_fn(&Term::hasSymbols)) ||
      llvm::any_of(terms, std::mem_fn(&Term::parameter)))
    return std::nullopt;
  return terms.empty() ? 0 : terms.front().coefficient;
}

bool Polynomial::isCloseTo(const Polynomial &other, double tolerance) const {
  return known && other.known && terms.size() == other.terms.size() &&
         llvm::all_of(terms, [&](const Term &term) {
           const auto *like = llvm::find_if(other.terms, isLike(term));
           return like != other.terms.end() &&
                  std::abs(term.coefficient / like->coefficient - 1) <=
                      tolerance;
         });
}

Polynomial Polynomial::pow(int exponent) const {
  if (exponent >= 0) {
    Polynomial result = 1.0;
    for (int i = 0; i < exponent; ++i)
      result = result * *this;
    return result;
  }
  if (terms.size() != 1 || terms.front().parameter)
    return getUnknown();
  Term inverse = terms.front();
  inverse.coefficient = 1 / inverse.coefficient;
  for (int &power : inverse.powers)
    power = -power;
  return Polynomial(inverse).pow(-exponent);
}

Polynomial nn::operator+(Polynomial lhs, const Polynomial &rhs) {
  if (!rhs.known)
    return rhs;
  for (const Term &term : rhs.terms)
    lhs.add(term);
  return lhs;
}

Polynomial nn::operator*(const Polynomial &lhs, const Polynomial &rhs) {
  constexpr int kMaxPower = 8;
  Polynomial result;
  result.known = lhs.known && rhs.known;
  for (const Term &left : lhs.terms) {
    for (Term term : rhs.terms) {
      if (left.parameter && term.parameter)
        return Polynomial::getUnknown();
      if (left.parameter)
        term.parameter = left.parameter;
      term.coefficient *= left.coefficient;
      for (auto [power, added] : llvm::zip_equal(term.powers, left.powers)) {
        power += added;
        result.known &= std::abs(power) <= kMaxPower;
      }
      result.add(term);
    }
  }
  return result;
}
