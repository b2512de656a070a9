//===- Einsum.cpp - Einstein summation ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The operands are multiplied from left to right, each pair by one matmul.
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Handlers.h"
#include "Import/ONNX/Shorthands.h"
#include "Import/ONNX/Slice.h"

#include "llvm/ADT/StringExtras.h"

#include <map>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

/// A label is a letter, or a negative number for a dimension of the ellipsis,
/// counted from its end. Their order is that of an implicit output.
using Labels = SmallVector<int>;

namespace {
/// A tensor with a label for each dimension.
struct Term {
  Value value;
  Labels labels;
};

class Contraction {
public:
  explicit Contraction(Node &node) : node(node) {}

  LogicalResult parse(StringRef equation);
  Value create();

private:
  FailureOr<Labels> parseLabels(StringRef text, std::optional<int64_t> rank);
  LogicalResult addOperand(StringRef text, Value value);
  LogicalResult parseOutput(StringRef text);

  SizeVector getShape(ArrayRef<int> labels) const;
  Size getSize(ArrayRef<int> labels) const;
  Value arrange(const Term &term, ArrayRef<int> labels);
  void dropBroadcastDims(Term &term);
  void takeDiagonals(Term &term);
  void sumUnread(Term &term);
  Term multiply(const Term &lhs, const Term &rhs);

  Node &node;
  SmallVector<Term> operands;
  Labels output;
  int64_t ellipsisRank = 0;
  std::map<int, Size> sizes;
  /// How often each label occurs in the output and the terms that remain.
  std::map<int, int64_t> counts;
};
} // namespace

static Labels join(ArrayRef<int> first, ArrayRef<int> second,
                   ArrayRef<int> third = {}) {
  return llvm::to_vector_of<int>(llvm::concat<const int>(first, second, third));
}

//===----------------------------------------------------------------------===//
// The equation
//===----------------------------------------------------------------------===//

/// Without a `rank`, an ellipsis is as long as the operands' longest.
FailureOr<Labels> Contraction::parseLabels(StringRef text,
                                           std::optional<int64_t> rank) {
  auto [before, after] = text.split("...");
  if (!llvm::all_of(llvm::concat<const char>(before, after), llvm::isAlpha))
    return node.emitError() << "has the malformed term '" << text << "'";
  auto letters = static_cast<int64_t>(before.size() + after.size());
  int64_t hidden = 0;
  if (before.size() != text.size())
    hidden = rank ? std::max<int64_t>(*rank - letters, 0) : ellipsisRank;
  if (rank && letters + hidden != *rank)
    return node.emitError()
           << "has the term '" << text << "' for an input of rank " << *rank;
  ellipsisRank = std::max(ellipsisRank, hidden);
  Labels labels(before.begin(), before.end());
  llvm::append_range(labels, llvm::seq(-static_cast<int>(hidden), 0));
  llvm::append_range(labels, after);
  return labels;
}

LogicalResult Contraction::addOperand(StringRef text, Value value) {
  RankedTensorType type = getTensorType(value);
  FailureOr<Labels> labels = parseLabels(text, type.getRank());
  if (failed(labels))
    return failure();
  for (auto [label, size] : llvm::zip_equal(*labels, node.getShape(value))) {
    Size &full = sizes.try_emplace(label, 1).first->second;
    if (size.cannotBe(1) && full.cannotBe(1) && (size - full).cannotBe(0))
      return node.emitError()
             << "cannot match the sizes " << full.str() << " and " << size.str()
             << " in the term '" << text << "'";
    full = node.broadcastSizes({full, size});
    ++counts[label];
  }
  operands.push_back({widen(node, value), std::move(*labels)});
  return success();
}

LogicalResult Contraction::parseOutput(StringRef text) {
  FailureOr<Labels> labels = parseLabels(text, std::nullopt);
  if (failed(labels))
    return failure();
  for (int label : *labels) {
    if (sizes.count(label) == 0 || llvm::is_contained(output, label))
      return node.emitError()
             << "has '" << static_cast<char>(label)
             << "' twice in its output, or in none of its inputs";
    output.push_back(label);
  }
  return success();
}

LogicalResult Contraction::parse(StringRef equation) {
  std::string compact = equation.str();
  llvm::erase(compact, ' ');
  auto [left, right] = StringRef(compact).split("->");
  SmallVector<StringRef> terms;
  left.split(terms, ',');
  if (terms.size() != node.getInputs().size())
    return node.emitError() << "has " << terms.size() << " terms for "
                            << node.getInputs().size() << " inputs";
  for (auto [text, value] : llvm::zip_equal(terms, node.getInputs()))
    if (failed(addOperand(text, value)))
      return failure();
  if (left.size() != compact.size())
    return parseOutput(right);
  for (auto [label, count] : counts)
    if (label < 0 || count == 1)
      output.push_back(label);
  return success();
}

//===----------------------------------------------------------------------===//
// Ops
//===----------------------------------------------------------------------===//

SizeVector Contraction::getShape(ArrayRef<int> labels) const {
  return llvm::map_to_vector<4>(
      labels, [&](int label) { return sizes.at(label).simplify(); });
}

/// The labels are those of one tensor, so their product cannot overflow.
Size Contraction::getSize(ArrayRef<int> labels) const {
  return Size::product(getShape(labels));
}

/// Transposes `term` to `labels`. Equal labels keep their order.
Value Contraction::arrange(const Term &term, ArrayRef<int> labels) {
  Node::List permutation;
  for (int label : labels)
    for (auto [dim, own] : llvm::enumerate(term.labels))
      if (own == label && !llvm::is_contained(permutation, int64_t(dim)))
        permutation.push_back(static_cast<int64_t>(dim));
  return transposeBy(node, term.value, permutation);
}

void Contraction::dropBroadcastDims(Term &term) {
  term.value = node.fitTo(term.value, "Inputs", getShape(term.labels));
  if (!term.value)
    return;
  Labels kept;
  for (auto [label, size] :
       llvm::zip_equal(term.labels, getTensorType(term.value).getShape())) {
    if (size != 1 || getSize(label) == 1)
      kept.push_back(label);
    else
      --counts[label];
  }
  term = {reshapeTo(node, term.value, getShape(kept)), kept};
}

/// The diagonal of a flattened square of side n is each (n + 1)th element.
void Contraction::takeDiagonals(Term &term) {
  for (int label : Labels(term.labels)) {
    int64_t count = llvm::count(term.labels, label);
    if (count == 1)
      continue;
    Labels labels = term.labels;
    llvm::erase(labels, label);
    labels.push_back(label);
    Size side = getSize(label), step = 1;
    for (int64_t i = 1; i < count; ++i)
      step = step * side + 1;
    int64_t last = llvm::size(labels) - 1;
    Value flat = node.flattenFrom(arrange(term, labels), last);
    if (flat) {
      Slice diagonal(getTensorType(flat));
      diagonal.take(last, 0, side, step);
      flat = diagonal.create(node, flat);
    }
    term = {flat, labels};
    counts[label] -= count - 1;
  }
}

/// Sums along the labels that occur nowhere else.
void Contraction::sumUnread(Term &term) {
  Labels kept;
  Node::List axes;
  for (auto [dim, label] : llvm::enumerate(term.labels)) {
    if (counts[label] > 1)
      kept.push_back(label);
    else
      axes.push_back(static_cast<int64_t>(dim));
  }
  if (axes.empty())
    return;
  Value sum = node.create<ReduceOp>(term.value, ReduceKind::Sum, axes);
  term = {node.reshape(sum, getShape(kept)), kept};
}

Term Contraction::multiply(const Term &lhs, const Term &rhs) {
  Labels batch, rows, inner, columns;
  for (int label : lhs.labels) {
    if (!llvm::is_contained(rhs.labels, label))
      rows.push_back(label);
    else
      (--counts[label] > 1 ? batch : inner).push_back(label);
  }
  for (int label : rhs.labels)
    if (!llvm::is_contained(lhs.labels, label))
      columns.push_back(label);

  auto toMatrices = [&](const Term &term, ArrayRef<int> first,
                        ArrayRef<int> second) {
    SizeVector shape = getShape(batch);
    shape.append({getSize(first), getSize(second)});
    return reshapeTo(node, arrange(term, join(batch, first, second)), shape);
  };
  Value left = toMatrices(lhs, rows, inner);
  Value right = toMatrices(rhs, inner, columns);
  Value product = inner.empty()
                      ? node.create<MulOp>(left, right)
                      : node.create<MatmulOp>(left, right,
                                              /*transpose_lhs=*/false,
                                              /*transpose_rhs=*/false);
  Labels labels = join(batch, rows, columns);
  return {reshapeTo(node, product, getShape(labels)), labels};
}

Value Contraction::create() {
  for (int label : output)
    ++counts[label];
  for (Term &term : operands) {
    dropBroadcastDims(term);
    takeDiagonals(term);
  }
  for (Term &term : operands)
    sumUnread(term);
  Term result = operands.front();
  for (const Term &term : llvm::drop_begin(operands))
    if (result.value)
      result = multiply(result, term);
  return node.convert(arrange(result, output),
                      node.getType(0).getElementType());
}

static LogicalResult importEinsum(Node &node) {
  Contraction contraction(node);
  if (failed(contraction.parse(node.getString("equation", ""))))
    return failure();
  return node.setOutputs(contraction.create());
}

void nnopt::addEinsumHandlers(HandlerTable &table) {
  table["Einsum"] = {12, importEinsum,
                     "The operands are multiplied from left to right."};
}
