//===- Size.cpp - Sums and products of sizes ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Sizes/Size.h"
#include "Dialect/NN/Sizes/SizeFacts.h"

using namespace mlir;
using namespace mlir::nn;

/// Repeated squaring would otherwise take exponential time and space.
static constexpr size_t kMaxTerms = 256, kMaxDegree = 32;

// Coefficients wrap around, as the arithmetic of the compiled code does.
static int64_t addWrapping(int64_t lhs, int64_t rhs) {
  return static_cast<int64_t>(static_cast<uint64_t>(lhs) + rhs);
}

static int64_t multiplyWrapping(int64_t lhs, int64_t rhs) {
  return static_cast<int64_t>(static_cast<uint64_t>(lhs) * rhs);
}

static bool isLaterAtom(const SizeAtom *lhs, const SizeAtom *rhs) {
  return lhs->number > rhs->number;
}

/// Orders terms by degree and then by their factors. Multiplying two terms by a
/// third keeps this order, which long division relies on.
static bool precedes(const Size::Term &lhs, const Size::Term &rhs) {
  if (lhs.factors.size() != rhs.factors.size())
    return lhs.factors.size() > rhs.factors.size();
  return std::lexicographical_compare(lhs.factors.begin(), lhs.factors.end(),
                                      rhs.factors.begin(), rhs.factors.end(),
                                      isLaterAtom);
}

Size Size::get(Term term) {
  if (term.factors.empty() || term.coefficient == 0)
    return term.coefficient;
  Size size;
  size.terms.push_back(std::move(term));
  return size;
}

SizeAtom *Size::getAtom() const {
  bool isAtom = constant == 0 && terms.size() == 1 &&
                terms[0].coefficient == 1 && terms[0].factors.size() == 1;
  return isAtom ? terms[0].factors[0] : nullptr;
}

SizeFacts *Size::getFacts() const {
  return isStatic() ? nullptr : &terms[0].factors[0]->facts;
}

bool Size::dependsOnData() const {
  return llvm::any_of(terms, [](const Term &term) {
    return llvm::any_of(term.factors, std::mem_fn(&SizeAtom::dependsOnData));
  });
}

bool Size::contains(const SizeAtom *atom) const {
  SmallVector<const Size *> pending = {this};
  SmallPtrSet<const SizeAtom *, 8> seen;
  while (!pending.empty())
    for (const Term &term : pending.pop_back_val()->terms)
      for (const SizeAtom *factor : term.factors)
        if (factor->number >= atom->number && seen.insert(factor).second)
          llvm::append_range(pending,
                             llvm::make_pointer_range(factor->operands));
  return seen.contains(atom);
}

int Size::compare(const Size &lhs, const Size &rhs) {
  if (lhs.terms.size() != rhs.terms.size())
    return lhs.terms.size() < rhs.terms.size() ? -1 : 1;
  for (auto [left, right] : llvm::zip(lhs.terms, rhs.terms)) {
    if (left.factors != right.factors)
      return precedes(left, right) ? -1 : 1;
    if (left.coefficient != right.coefficient)
      return left.coefficient < right.coefficient ? -1 : 1;
  }
  return int(lhs.constant > rhs.constant) - int(lhs.constant < rhs.constant);
}

/// Also merges the terms that have the same factors, and drops those of 0.
void Size::sortTerms() {
  if (!llvm::is_sorted(terms, precedes))
    llvm::sort(terms, precedes);
  for (size_t next = 1; next < terms.size(); ++next)
    if (terms[next].factors == terms[next - 1].factors)
      terms[next].coefficient =
          addWrapping(terms[next].coefficient,
                      std::exchange(terms[next - 1].coefficient, 0));
  llvm::erase_if(terms, [](const Term &term) { return term.coefficient == 0; });
}

Size Size::add(const Size &lhs, const Size &rhs) {
  Size sum = addWrapping(lhs.constant, rhs.constant);
  sum.terms.reserve(lhs.terms.size() + rhs.terms.size());
  std::merge(lhs.terms.begin(), lhs.terms.end(), rhs.terms.begin(),
             rhs.terms.end(), std::back_inserter(sum.terms), precedes);
  sum.sortTerms();
  return sum;
}

Size Size::multiply(const Size &lhs, const Size &rhs) {
  if (!lhs.isStatic() && !rhs.isStatic() &&
      (lhs.terms.size() * rhs.terms.size() > kMaxTerms ||
       lhs.terms[0].factors.size() + rhs.terms[0].factors.size() > kMaxDegree))
    return lhs.getFacts()->getAtom(SizeAtom::Kind::Product, {lhs, rhs});

  Size product = multiplyWrapping(lhs.constant, rhs.constant);
  for (auto [side, other] : {std::pair(&lhs, &rhs), std::pair(&rhs, &lhs)})
    for (const Term &term : side->terms)
      if (other->constant != 0)
        product.terms.push_back(
            {multiplyWrapping(term.coefficient, other->constant),
             term.factors});
  for (const Term &left : lhs.terms) {
    for (const Term &right : rhs.terms) {
      Term &term = product.terms.emplace_back(
          Term{multiplyWrapping(left.coefficient, right.coefficient), {}});
      std::merge(left.factors.begin(), left.factors.end(),
                 right.factors.begin(), right.factors.end(),
                 std::back_inserter(term.factors), isLaterAtom);
    }
  }
  product.sortTerms();
  return product;
}

Size Size::product(ArrayRef<Size> sizes) {
  Size product = 1;
  for (const Size &size : sizes)
    product *= size;
  return product;
}

std::optional<Size> Size::divideExactly(const Size &divisor) const {
  auto getLeader = [](const Size &size) {
    return size.isStatic() ? Term{size.constant, {}} : size.terms.front();
  };
  if (divisor == 1 || divisor == -1)
    return *this * divisor;
  Term by = getLeader(divisor);
  Size rest = *this, quotient;
  for (size_t step = 0; rest != 0; ++step) {
    Term leader = getLeader(rest);
    if (step > kMaxTerms || by.coefficient == 0 ||
        leader.coefficient == INT64_MIN ||
        leader.coefficient % by.coefficient != 0 ||
        !std::includes(leader.factors.begin(), leader.factors.end(),
                       by.factors.begin(), by.factors.end(), isLaterAtom))
      return std::nullopt;
    Term part{leader.coefficient / by.coefficient, {}};
    std::set_difference(leader.factors.begin(), leader.factors.end(),
                        by.factors.begin(), by.factors.end(),
                        std::back_inserter(part.factors), isLaterAtom);
    quotient += get(part);
    rest = rest - get(part) * divisor;
  }
  return quotient;
}

/// Returns `size` with each of its atoms replaced by what `get` gives.
static Size substitute(const Size &size, function_ref<Size(SizeAtom *)> get) {
  SizeVector parts = {size.getConstantTerm()};
  for (const Size::Term &term : size.getTerms()) {
    Size product = term.coefficient;
    for (SizeAtom *factor : term.factors)
      product *= get(factor);
    parts.push_back(std::move(product));
  }
  // Adding one part at a time would take quadratic time.
  for (size_t gap = 1; gap < parts.size(); gap *= 2)
    for (size_t first = 0; first + gap < parts.size(); first += 2 * gap)
      parts[first] += parts[first + gap];
  return parts.front();
}

Size Size::simplify() const {
  auto stays = [](SizeAtom *atom) {
    return atom->simplify().getAtom() == atom;
  };
  if (llvm::all_of(terms, [&](const Term &term) {
        return llvm::all_of(term.factors, stays);
      }))
    return *this;
  return substitute(*this, [](SizeAtom *atom) { return atom->simplify(); });
}

int64_t
Size::evaluate(function_ref<int64_t(const SizeAtom &)> getSymbol) const {
  return replaceSymbols(getSymbol).constant;
}

Size Size::replaceSymbols(
    function_ref<Size(const SizeAtom &)> getSymbol) const {
  DenseMap<SizeAtom *, Size> values;
  std::function<Size(SizeAtom *)> evaluateAtom = [&](SizeAtom *atom) -> Size {
    if (atom->kind == SizeAtom::Kind::Symbol)
      return getSymbol(*atom);
    if (auto found = values.find(atom); found != values.end())
      return found->second;
    SizeVector operands;
    for (const Size &operand : atom->operands)
      operands.push_back(substitute(operand, evaluateAtom));
    return values[atom] = SizeAtom::apply(atom->kind, operands);
  };
  return substitute(*this, evaluateAtom);
}
