//===- SizeFacts.cpp - What is known about sizes --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Sizes/SizeFacts.h"

#include "Dialect/NN/Inference.h"

#include <cmath>
#include <numeric>

using namespace mlir;
using namespace mlir::nn;

SizeAtom *SizeFacts::createSymbol(Value value, int64_t dim,
                                  bool dependsOnData) {
  SizeAtom &atom = atoms.emplace_back(SizeAtom{*this,
                                               atoms.size(),
                                               SizeAtom::Kind::Symbol,
                                               {},
                                               value,
                                               dim,
                                               dependsOnData});
  if (isa<ShapedType>(value.getType()))
    atom.knownRange = {0, kMaxElements};
  return &atom;
}

Size SizeFacts::getAtom(SizeAtom::Kind kind, ArrayRef<Size> operands) {
  auto &known = unique[kind];
  auto found = known.find(operands);
  if (found == known.end()) {
    SizeAtom &atom = atoms.emplace_back(SizeAtom{*this, atoms.size(), kind});
    llvm::append_range(atom.operands, operands);
    atom.dependsOnData =
        llvm::any_of(operands, std::mem_fn(&Size::dependsOnData));
    found = known.emplace(atom.operands, &atom).first;
  }
  SizeAtom *atom = found->second;
  SizeRange range = atom->getRange();
  return atom->replacement || range.min == range.max ? atom->simplify()
                                                     : Size(*atom);
}

/// Returns the sum of terms in lowest terms, of which `size` is a multiple but
/// for its constant term, and that multiple.
static std::pair<Size, int64_t> factorOut(const Size &size) {
  int64_t factor = 0;
  for (const Size::Term &term : size.getTerms())
    factor = std::gcd(factor, std::max(term.coefficient, -INT64_MAX));
  if (size.getTerms().front().coefficient < 0)
    factor = -factor;
  Size terms = size - size.getConstantTerm();
  std::optional<Size> lowest = terms.divideExactly(factor);
  return lowest ? std::pair(*lowest, factor) : std::pair(terms, int64_t(1));
}

SizeRange SizeFacts::lookUpRange(const Size &size) const {
  if (ranges.empty() || size.getAtom())
    return {};
  auto [terms, factor] = factorOut(size);
  auto found = ranges.find(terms);
  if (found == ranges.end())
    return {};
  auto [min, max] = std::minmax(
      {found->second.min * double(factor), found->second.max * double(factor)});
  auto constant = static_cast<double>(size.getConstantTerm());
  return {min + constant, max + constant};
}

void SizeFacts::learnRange(const Size &size, SizeRange range) {
  if (size.isStatic())
    return;
  ++version;
  auto [terms, factor] = factorOut(size);
  auto constant = static_cast<double>(size.getConstantTerm());
  auto [min, max] = std::minmax({(range.min - constant) / double(factor),
                                 (range.max - constant) / double(factor)});
  SizeAtom *atom = terms.getAtom();
  SizeRange &known = atom ? atom->knownRange : ranges[terms];
  known = {std::max(known.min, std::ceil(min)),
           std::min(known.max, std::floor(max))};

  if (atom && atom->kind == SizeAtom::Kind::FloorDiv)
    if (auto by = static_cast<double>(atom->operands[1].getStatic()); by > 0)
      learnRange(atom->operands[0], {known.min * by, (known.max + 1) * by - 1});
}

void SizeFacts::learnNonNegative(const Size &size) {
  SizeRange range;
  range.min = 0;
  learnRange(size.simplify(), range);
}

void SizeFacts::replace(SizeAtom *atom, const Size &replacement) {
  SizeRange range = atom->getRange();
  learnRange(Size(*atom), replacement.getRange());
  // What a check on data shows of the arguments' sizes is not yet true in the
  // prologue, where they are computed with.
  if (replacement.dependsOnData() || !atom->dependsOnData)
    learnRange(replacement, range);
  atom->replacement = replacement;
  ++version;

  // An atom that contains this one is now spelt differently, and what was known
  // of it must be learnt again for its new spelling.
  SmallVector<SizeAtom *> affected;
  llvm::erase_if(replaced, [&](SizeAtom *outer) {
    bool isAffected = Size(*outer).contains(atom);
    if (isAffected)
      affected.push_back(outer);
    return isAffected;
  });
  if (atom->kind != SizeAtom::Kind::Symbol)
    replaced.push_back(atom);
  for (SizeAtom *outer : affected) {
    Size zero =
        SizeAtom::apply(outer->kind,
                        llvm::map_to_vector<4>(outer->operands,
                                               std::mem_fn(&Size::simplify))) -
        *outer->replacement;
    if (!outer->dependsOnData || zero.simplify().dependsOnData())
      learnZero(zero);
  }
}

void SizeFacts::learnZero(const Size &given) {
  Size size = given.simplify();
  if (size.isStatic())
    return;
  if (std::optional<Size> lowest = size.divideExactly(factorOut(size).second))
    size = *lowest;

  // A sum is a better replacement than a difference, since it is plainly not
  // negative. Among equally good choices, the latest atom comes first.
  std::optional<std::pair<SizeAtom *, Size>> best;
  for (const Size::Term &term : size.getTerms()) {
    SizeAtom *atom = term.factors.front();
    if (term.factors.size() != 1 ||
        (term.coefficient != 1 && term.coefficient != -1) ||
        atom->dependsOnData != size.dependsOnData())
      continue;
    Size rest = Size(*atom) - size * term.coefficient;
    if (rest.contains(atom))
      continue;
    if (!best || (best->second.getRange().min < 0 && rest.getRange().min >= 0))
      best = {atom, rest};
    // Only the latest size from data is sure to come after the others.
    if (atom->dependsOnData)
      break;
  }
  if (best)
    replace(best->first, best->second);
  else
    learnRange(size, {0, 0});
}
