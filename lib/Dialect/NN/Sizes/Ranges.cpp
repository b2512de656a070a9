//===- Ranges.cpp - Bounds on sizes ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Sizes/SizeFacts.h"

#include <cmath>
#include <numeric>

using namespace mlir;
using namespace mlir::nn;

static SizeRange intersect(SizeRange lhs, SizeRange rhs) {
  return {std::max(lhs.min, rhs.min), std::min(lhs.max, rhs.max)};
}

static SizeRange multiplyRanges(SizeRange lhs, SizeRange rhs) {
  auto times = [](double a, double b) { return a == 0 || b == 0 ? 0 : a * b; };
  auto [min, max] =
      std::minmax({times(lhs.min, rhs.min), times(lhs.min, rhs.max),
                   times(lhs.max, rhs.min), times(lhs.max, rhs.max)});
  return {min, max};
}

/// Returns the operands of which `atom` is always one, if there are such.
static ArrayRef<Size> getChoices(const SizeAtom &atom) {
  switch (atom.kind) {
  case SizeAtom::Kind::IfNegative:
  case SizeAtom::Kind::IfZero:
    return ArrayRef(atom.operands).drop_front();
  case SizeAtom::Kind::Broadcast:
  case SizeAtom::Kind::Max:
  case SizeAtom::Kind::Min:
    return atom.operands;
  default:
    return {};
  }
}

static SizeRange deriveRange(const SizeAtom &atom) {
  if (atom.kind == SizeAtom::Kind::Symbol)
    return {};
  SizeRange lhs = atom.operands[0].getRange();
  SizeRange rhs = atom.operands[1].getRange();
  switch (atom.kind) {
  case SizeAtom::Kind::Product:
    return multiplyRanges(lhs, rhs);
  case SizeAtom::Kind::Max:
    return {std::max(lhs.min, rhs.min), std::max(lhs.max, rhs.max)};
  case SizeAtom::Kind::Min:
    return {std::min(lhs.min, rhs.min), std::min(lhs.max, rhs.max)};
  case SizeAtom::Kind::FloorDiv:
    if (rhs.min < 0)
      return {};
    if (rhs.min == rhs.max)
      return {std::floor(lhs.min / rhs.min), std::floor(lhs.max / rhs.min)};
    return {std::min(lhs.min, 0.0), std::max(lhs.max, 0.0)};
  default:
    SizeRange all = getChoices(atom).front().getRange();
    for (const Size &choice : getChoices(atom)) {
      SizeRange range = choice.getRange();
      all = {std::min(all.min, range.min), std::max(all.max, range.max)};
    }
    return all;
  }
}

SizeRange SizeAtom::getRange() {
  if (range.second != facts.getVersion())
    range = {intersect(knownRange, deriveRange(*this)), facts.getVersion()};
  return range.first;
}

SizeRange Size::getRange() const {
  SizeRange sum{double(constant), double(constant)};
  for (const Term &term : terms) {
    SizeRange product{double(term.coefficient), double(term.coefficient)};
    for (SizeAtom *factor : term.factors)
      product = multiplyRanges(product, factor->getRange());
    sum = {sum.min + product.min, sum.max + product.max};
  }
  return isStatic() ? sum : intersect(sum, getFacts()->lookUpRange(*this));
}

/// Ranges forget that `min(n, 8)` is at most `n`, so this also replaces up to
/// `depth` atoms by their operands.
static bool isNonNegative(const Size &size, int depth) {
  SizeRange range = size.getRange();
  if (range.min >= 0 || range.max < 0 || depth == 0)
    return range.min >= 0;
  const auto *term = llvm::find_if(size.getTerms(), [](const Size::Term &term) {
    return term.factors.size() == 1 && !term.factors[0]->operands.empty();
  });
  if (term == size.getTerms().end())
    return false;
  const SizeAtom &atom = *term->factors[0];
  int64_t factor = term->coefficient;
  Size rest = size - Size::get(*term);

  if (atom.kind == SizeAtom::Kind::FloorDiv) {
    int64_t divisor = atom.operands[1].getStatic();
    if (divisor < 1 || divisor > INT32_MAX)
      return false;
    Size worst = atom.operands[0] - (factor > 0 ? divisor - 1 : 0);
    return isNonNegative(rest * divisor + worst * factor + divisor - 1,
                         depth - 1);
  }
  auto holdsFor = [&](const Size &choice) {
    return isNonNegative(rest + choice * factor, depth - 1);
  };
  ArrayRef<Size> choices = getChoices(atom);
  if (atom.kind == (factor > 0 ? SizeAtom::Kind::Max : SizeAtom::Kind::Min))
    return llvm::any_of(choices, holdsFor);
  return !choices.empty() && llvm::all_of(choices, holdsFor);
}

bool Size::isAtMost(const Size &other) const {
  constexpr int kDepth = 4;
  if (isStatic() && other.isStatic())
    return constant <= other.constant;
  if (getRange().max <= other.getRange().min)
    return true;
  // The difference must not wrap around.
  return llvm::isInt<62>(constant) && llvm::isInt<62>(other.constant) &&
         isNonNegative(other - *this, kDepth);
}

bool Size::cannotBe(int64_t value) const {
  Size difference = *this - value;
  if (isStatic())
    return difference != 0;
  int64_t step = 0;
  for (const Term &term : terms)
    step = std::gcd(step, std::max(term.coefficient, -INT64_MAX));
  return difference.constant % step != 0 || Size(1).isAtMost(difference) ||
         difference.isAtMost(-1);
}
