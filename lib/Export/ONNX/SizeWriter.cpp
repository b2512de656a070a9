//===- SizeWriter.cpp - Computes sizes with few nodes ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Export/ONNX/SizeWriter.h"

#include "Dialect/NN/Inference.h"

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt::exporter;

void SizeWriter::offer(Tensor *tensor, ArrayRef<Size> shape) {
  for (const Size &size : shape) {
    if (size.isStatic())
      continue;
    Source &source = sources[size];
    if (!source.tensor || source.tensor->producer)
      source = {tensor, SizeVector(shape)};
  }
}

Tensor *SizeWriter::readDims(Tensor *tensor, ArrayRef<int64_t> dims,
                             int64_t rank) {
  if (llvm::equal(dims, llvm::seq(rank)))
    return graph.add("Shape", tensor);
  int64_t end = dims.front() + llvm::size(dims);
  if (graph.has(15) && llvm::equal(dims, llvm::seq(dims.front(), end)))
    return graph.add("Shape", tensor, {{"start", dims.front()}, {"end", end}});
  return graph.add("Gather", {graph.add("Shape", tensor), graph.list(dims)});
}

Tensor *SizeWriter::readRun(ArrayRef<Size> &sizes) {
  const auto *open = llvm::find_if_not(sizes, std::mem_fn(&Size::isStatic));
  auto found = open == sizes.end() ? sources.end() : sources.find(*open);
  if (found == sources.end())
    return nullptr;
  const auto &[tensor, shape] = found->second;
  SmallVector<int64_t> dims;
  if (ArrayRef<Size>(shape) == sizes) {
    llvm::append_range(dims, llvm::seq(llvm::size(shape)));
  } else {
    // A runtime's shape inference sees static sizes best as constants.
    for (const Size &size : sizes) {
      const Size *place = llvm::find(shape, size);
      if (size.isStatic() || place == shape.end())
        break;
      dims.push_back(place - shape.begin());
    }
    if (dims.size() < 2)
      return nullptr;
  }
  sizes = sizes.drop_front(dims.size());
  return readDims(tensor, dims, llvm::size(shape));
}

Tensor *SizeWriter::getList(ArrayRef<Size> sizes) {
  if (llvm::all_of(sizes, std::mem_fn(&Size::isStatic)))
    return graph.list(getStaticShape(sizes));
  for (const auto &[entries, tensor] : llvm::reverse(lists))
    if (ArrayRef<Size>(entries) == sizes)
      return tensor;
  SmallVector<Tensor *> parts;
  for (ArrayRef<Size> rest = sizes; !rest.empty();) {
    if (Tensor *run = readRun(rest)) {
      parts.push_back(run);
      continue;
    }
    ArrayRef<Size> fixed = rest.take_while(std::mem_fn(&Size::isStatic));
    parts.push_back(fixed.empty() ? get(rest.front(), /*rank=*/1)
                                  : graph.list(getStaticShape(fixed)));
    rest = rest.drop_front(std::max<size_t>(fixed.size(), 1));
  }
  Tensor *list = parts.size() == 1 ? parts.front()
                                   : graph.add("Concat", parts, {{"axis", 0}});
  lists.emplace_back(SizeVector(sizes), list);
  return list;
}

Tensor *SizeWriter::get(const Size &size, int rank) {
  if (size.isStatic())
    return rank ? graph.list(size.getConstantTerm())
                : graph.integer(size.getConstantTerm());
  if (auto found = known[rank].find(size); found != known[rank].end())
    return found->second;
  Tensor *result = nullptr;
  if (auto other = known[!rank].find(size); other != known[!rank].end()) {
    result = rank ? graph.unsqueeze(other->second, 0)
                  : graph.squeeze(other->second, 0);
  } else if (auto found = sources.find(size); found != sources.end()) {
    const auto &[tensor, shape] = found->second;
    int64_t dim = llvm::find(shape, size) - shape.begin();
    result = rank ? readDims(tensor, dim, llvm::size(shape))
                  : graph.add("Gather",
                              {graph.add("Shape", tensor), graph.integer(dim)});
  } else if (const SizeAtom *atom = size.getAtom()) {
    result = computeAtom(*atom, rank);
  } else {
    result = computeSum(size, rank);
  }
  return known[rank][size] = result;
}

Tensor *SizeWriter::computeSum(const Size &size, int rank) {
  auto combine = [&](StringRef type, const Size &lhs, const Size &rhs) {
    return graph.add(type, {get(lhs, rank), get(rhs, rank)});
  };
  ArrayRef<Size::Term> terms = size.getTerms();
  int64_t constant = size.getConstantTerm();
  if (terms.size() > 1 || constant != 0) {
    // Multiplying out has hidden how close the size is to one that is at hand.
    for (const Size &other : llvm::make_first_range(sources)) {
      if (other.getAtom())
        continue;
      if ((size - other).isStatic())
        return combine("Add", other, size - other);
      if (std::optional<Size> factor = size.divideExactly(other))
        return combine("Mul", other, *factor);
    }
    const auto *negative = llvm::find_if(
        terms, [](const Size::Term &term) { return term.coefficient < 0; });
    if (negative != terms.end())
      return combine("Sub", size - Size::get(*negative),
                     0 - Size::get(*negative));
    Size part = constant != 0 ? Size(constant) : Size::get(terms.front());
    return combine("Add", size - part, part);
  }
  const auto &[coefficient, factors] = terms.front();
  if (coefficient != 1)
    return combine("Mul", Size::get({1, factors}), coefficient);
  return combine("Mul", Size::get({1, {factors.begin() + 1, factors.end()}}),
                 Size(*factors.front()));
}

/// Compares the terms that `difference` adds with those that it subtracts.
Tensor *SizeWriter::compare(StringRef type, const Size &difference, int rank) {
  Size rhs = 0 - Size(difference.getConstantTerm());
  for (const Size::Term &term : difference.getTerms())
    if (term.coefficient < 0)
      rhs = rhs - Size::get(term);
  return graph.add(type, {get(difference + rhs, rank), get(rhs, rank)});
}

Tensor *SizeWriter::isNonZero(const Size &size) {
  const SizeAtom *atom = size.getAtom();
  bool isTest = atom && (atom->kind == SizeAtom::Kind::IfZero ||
                         atom->kind == SizeAtom::Kind::IfNegative);
  if (isTest && atom->operands[1].cannotBe(0) && atom->operands[2] == 0)
    return compare(atom->kind == SizeAtom::Kind::IfZero ? "Equal" : "Less",
                   atom->operands[0], /*rank=*/0);
  return graph.cast(getScalar(size), graph.model.builder.getI1Type());
}

Tensor *SizeWriter::computeAtom(const SizeAtom &atom, int rank) {
  ArrayRef<Size> operands = atom.operands;
  auto operand = [&](size_t number) { return get(operands[number], rank); };
  switch (atom.kind) {
  case SizeAtom::Kind::Symbol: {
    Tensor *tensor = getTensor(atom.value);
    if (atom.value.getType().isIndex())
      return rank ? graph.unsqueeze(tensor, 0) : tensor;
    if (rank)
      return readDims(tensor, atom.dim, getTensorType(atom.value).getRank());
    return graph.add("Gather",
                     {graph.add("Shape", tensor), graph.integer(atom.dim)});
  }
  case SizeAtom::Kind::Broadcast: {
    Tensor *size = get(operands.back(), rank);
    for (const Size &first : llvm::reverse(operands.drop_back()))
      size = graph.add(
          "Where", {compare("Equal", first - 1, rank), size, get(first, rank)});
    return size;
  }
  case SizeAtom::Kind::Product:
    return graph.add("Mul", {operand(0), operand(1)});
  case SizeAtom::Kind::FloorDiv: {
    // The graph may compute a size that only a branch needs, where it is not 0.
    Tensor *dividend = operand(0);
    Tensor *divisor = get(Size::ifZero(operands[1], 1, operands[1]), rank);
    if (!Size(0).isAtMost(operands[0]) || !Size(0).isAtMost(operands[1]))
      dividend =
          graph.add("Sub", {dividend, graph.add("Mod", {dividend, divisor})});
    return graph.add("Div", {dividend, divisor});
  }
  case SizeAtom::Kind::IfNegative:
    return graph.add(
        "Where", {compare("Less", operands[0], rank), operand(1), operand(2)});
  case SizeAtom::Kind::IfZero:
    return graph.add(
        "Where", {compare("Equal", operands[0], rank), operand(1), operand(2)});
  case SizeAtom::Kind::Max:
  case SizeAtom::Kind::Min:
    return graph.extremum(atom.kind == SizeAtom::Kind::Max, operand(0),
                          operand(1));
  }
  llvm_unreachable("unknown atom");
}
