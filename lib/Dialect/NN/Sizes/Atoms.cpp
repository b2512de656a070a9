//===- Atoms.cpp - Divisions, extrema and choices of sizes ----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Sizes/SizeFacts.h"

#include <numeric>

using namespace mlir;
using namespace mlir::nn;

using AtomKind = SizeAtom::Kind;

/// At least one of `operands` is not static.
static Size createAtom(AtomKind kind, ArrayRef<Size> operands) {
  return llvm::find_if_not(operands, std::mem_fn(&Size::isStatic))
      ->getFacts()
      ->getAtom(kind, operands);
}

/// Divides a size whose terms `divisor` does not divide, and whose constant
/// term is below it.
static Size divideRemainder(const Size &rest, int64_t divisor) {
  constexpr int64_t kMaxMergedDivisor = 1 << 20;
  int64_t common = divisor;
  for (const Size::Term &term : rest.getTerms())
    common = std::gcd(common, term.coefficient % divisor);
  if (common > 1) {
    int64_t constant = rest.getConstantTerm();
    return (*(rest - constant).divideExactly(common) + constant / common)
        .floorDiv(divisor / common);
  }

  // Two divisions in a row are one, so all ways to halve an image twice agree.
  for (const Size::Term &term : rest.getTerms()) {
    SizeAtom *atom = Size::get(term).getAtom();
    if (!atom || atom->kind != AtomKind::FloorDiv)
      continue;
    int64_t inner = atom->operands[1].getStatic();
    if (inner > 0 && inner <= kMaxMergedDivisor / divisor)
      return (atom->operands[0] + (rest - Size(*atom)) * inner)
          .floorDiv(inner * divisor);
  }
  return createAtom(AtomKind::FloorDiv, {rest, divisor});
}

Size Size::floorDiv(const Size &divisor) const {
  if (divisor == 0)
    return 0;
  if (std::optional<Size> quotient = divideExactly(divisor))
    return *quotient;
  if (isStatic() && divisor.isStatic())
    return llvm::divideFloorSigned(constant, divisor.constant);
  if (!divisor.isStatic() || divisor.constant < 0)
    return createAtom(AtomKind::FloorDiv, {*this, divisor});

  int64_t by = divisor.constant;
  Size quotient = llvm::divideFloorSigned(constant, by);
  for (const Term &term : terms)
    if (term.coefficient % by == 0)
      quotient += get({term.coefficient / by, term.factors});
  Size rest = *this - quotient * by;
  return rest.isStatic() ? quotient : quotient + divideRemainder(rest, by);
}

Size Size::ceilDiv(const Size &divisor) const {
  if (Size(1).isAtMost(divisor))
    return (*this + divisor - 1).floorDiv(divisor);
  return 0 - (0 - *this).floorDiv(divisor);
}

static Size createExtremum(AtomKind kind, Size lhs, Size rhs) {
  if (lhs.isAtMost(rhs))
    return kind == AtomKind::Min ? lhs : rhs;
  if (rhs.isAtMost(lhs))
    return kind == AtomKind::Min ? rhs : lhs;
  if (Size::Order()(lhs, rhs))
    std::swap(lhs, rhs);

  // Two clamps in a row are one if the second is as tight, so all ways to crop
  // a dimension twice agree.
  int64_t shift = lhs.getConstantTerm();
  SizeAtom *inner = (lhs - shift).getAtom();
  if (inner && inner->kind == kind && rhs.isStatic() &&
      inner->operands[1].isStatic() && llvm::isInt<62>(shift) &&
      llvm::isInt<62>(inner->operands[1].getConstantTerm()) &&
      createExtremum(kind, inner->operands[1] + shift, rhs) == rhs)
    return createExtremum(kind, inner->operands[0] + shift, rhs);
  return createAtom(kind, {lhs, rhs});
}

Size Size::min(const Size &lhs, const Size &rhs) {
  return createExtremum(AtomKind::Min, lhs, rhs);
}

Size Size::max(const Size &lhs, const Size &rhs) {
  return createExtremum(AtomKind::Max, lhs, rhs);
}

Size Size::ifZero(const Size &test, const Size &then, const Size &otherwise) {
  if (test == 0)
    return then;
  // A factor that cannot be 0 makes no difference.
  if (test.constant == 0 && test.terms.size() == 1) {
    Term term{1, test.terms.front().factors};
    llvm::erase_if(term.factors,
                   [](SizeAtom *factor) { return Size(*factor).cannotBe(0); });
    if (Size simpler = get(std::move(term)); simpler != test)
      return ifZero(simpler, then, otherwise);
  }
  // The branches are also equal if they differ by a multiple of `test`.
  if (test.cannotBe(0) || (then - otherwise).divideExactly(test))
    return otherwise;
  if (test == otherwise - 1)
    return broadcast(otherwise, then);
  bool isFlipped = test.terms.front().coefficient < 0;
  return createAtom(AtomKind::IfZero,
                    {isFlipped ? 0 - test : test, then, otherwise});
}

Size Size::ifNegative(const Size &test, const Size &then,
                      const Size &otherwise) {
  if (test.isAtMost(-1))
    return then;
  if (Size(0).isAtMost(test) || then == otherwise)
    return otherwise;
  return createAtom(AtomKind::IfNegative, {test, then, otherwise});
}

/// Returns the first of `sizes` that is not 1.
static Size findFirstNotOne(ArrayRef<Size> sizes) {
  SizeVector candidates;
  for (const Size &size : sizes) {
    SizeAtom *atom = size.getAtom();
    bool isNested = atom && atom->kind == AtomKind::Broadcast;
    for (const Size &part : isNested ? atom->operands : ArrayRef(size))
      if (part != 1 && !llvm::is_contained(candidates, part) &&
          (candidates.empty() || !candidates.back().cannotBe(1)))
        candidates.push_back(part);
  }
  if (candidates.size() < 2)
    return candidates.empty() ? 1 : candidates.front();
  return createAtom(AtomKind::Broadcast, candidates);
}

Size Size::broadcast(const Size &lhs, const Size &rhs) {
  return findFirstNotOne({lhs, rhs});
}

Size SizeAtom::apply(Kind kind, ArrayRef<Size> operands) {
  switch (kind) {
  case Kind::Broadcast:
    return findFirstNotOne(operands);
  case Kind::Product:
    return Size::product(operands);
  case Kind::FloorDiv:
    return operands[0].floorDiv(operands[1]);
  case Kind::IfNegative:
    return Size::ifNegative(operands[0], operands[1], operands[2]);
  case Kind::IfZero:
    return Size::ifZero(operands[0], operands[1], operands[2]);
  case Kind::Max:
  case Kind::Min:
    return createExtremum(kind, operands[0], operands[1]);
  case Kind::Symbol:
    break;
  }
  llvm_unreachable("a symbol has no operands");
}

Size SizeAtom::simplify() {
  if (simplified.second == facts.getVersion())
    return simplified.first;
  // Facts could lead from an atom back to itself, which then stays as it is.
  simplified = {Size(*this), facts.getVersion()};
  SizeRange bounds = getRange();
  if (replacement)
    simplified.first = replacement->simplify();
  else if (bounds.min == bounds.max && std::abs(bounds.min) < 0x1p53)
    simplified.first = static_cast<int64_t>(bounds.min);
  else if (kind != Kind::Symbol)
    simplified.first = apply(
        kind, llvm::map_to_vector<4>(operands, std::mem_fn(&Size::simplify)));
  return simplified.first;
}
