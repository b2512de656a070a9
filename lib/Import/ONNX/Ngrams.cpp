//===- Ngrams.cpp - TfIdfVectorizer ---------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Formula.h"
#include "Import/ONNX/Handlers.h"

#include <map>

using namespace mlir;
using namespace mlir::nn;
using namespace mlir::nnopt;

using NgramTable = std::map<int64_t, int64_t>;

/// Returns what `table` has for each of `keys`, or `absent`, by binary search.
static Formula lookUpKeys(Node &node, const NgramTable &table,
                          const Formula &keys, int64_t absent) {
  // The last entry fills the lists up to a power of two.
  Node::List known = llvm::to_vector_of<int64_t>(llvm::make_first_range(table));
  Node::List values = llvm::to_vector(llvm::make_second_range(table));
  auto size = static_cast<int64_t>(llvm::bit_ceil(table.size()));
  known.resize(size, table.empty() ? 0 : known.back());
  values.resize(size, table.empty() ? absent : values.back());
  Formula sorted(node, createIntegers(node, known)), found = keys * 0;
  for (int64_t step = size / 2; step > 0; step /= 2) {
    Formula next = found + step;
    found = next.where(sorted.gather(next).is(Predicate::Le, keys), found);
  }
  Formula isFound = sorted.gather(found).is(Predicate::Eq, keys);
  return Formula(node, createIntegers(node, values))
      .gather(found)
      .where(isFound, absent);
}

namespace {
/// The n-grams that count, as a tree of their prefixes, whose root is 0.
struct NgramTree {
  /// Numbers the tokens from 1, so that 0 stands for any other.
  NgramTable tokens;
  /// For each depth, maps a prefix times `radix`, plus a token, to that longer
  /// prefix.
  std::vector<NgramTable> branches;
  int64_t radix;
  /// For each prefix, the column that counts it, or -1.
  Node::List columns = {-1};
};
} // namespace

static FailureOr<NgramTree> readNgrams(Node &node, ArrayRef<int64_t> columns,
                                       int64_t least, int64_t most) {
  Node::List pool = node.getInts("pool_int64s"),
             starts = node.getInts("ngram_counts");
  starts.push_back(llvm::size(pool));
  if (starts.front() < 0 || !llvm::is_sorted(starts))
    return node.emitError()
           << "has 'ngram_counts' that do not ascend within its pool";
  NgramTree tree;
  tree.radix = llvm::size(pool) + 1;
  for (int64_t length : llvm::seq<int64_t>(1, llvm::size(starts))) {
    ArrayRef<int64_t> grams = ArrayRef(pool).slice(
        starts[length - 1], starts[length] - starts[length - 1]);
    if (grams.size() % length != 0 || grams.size() / length > columns.size())
      return node.emitError() << "has a pool that does not match "
                                 "'ngram_counts' and 'ngram_indexes'";
    for (; !grams.empty(); grams = grams.drop_front(length)) {
      int64_t column = columns.consume_front(), prefix = 0;
      if (length < least || length > most)
        continue;
      tree.branches.resize(length);
      for (auto [token, branches] : llvm::zip(grams, tree.branches)) {
        int64_t number = tree.tokens.try_emplace(token, tree.tokens.size() + 1)
                             .first->second;
        auto [branch, isNew] = branches.try_emplace(
            prefix * tree.radix + number, tree.columns.size());
        if (isNew)
          tree.columns.push_back(-1);
        prefix = branch->second;
      }
      tree.columns[prefix] = column;
    }
  }
  return tree;
}

/// Walks down the tree from each position with each gap at once.
static LogicalResult importTfIdfVectorizer(Node &node) {
  if (node.hasAttribute("pool_strings"))
    return node.emitError()
           << "has a pool of strings, which nnopt does not support";
  StringRef mode = node.getString("mode", "");
  if (mode != "TF" && mode != "IDF" && mode != "TFIDF")
    return node.emitError() << "has the unknown mode '" << mode << "'";
  Node::List columns = node.getInts("ngram_indexes");
  int64_t skips = node.getInt("max_skip_count");
  if (columns.empty() || std::min(*llvm::min_element(columns), skips) < 0 ||
      std::max(*llvm::max_element(columns), skips) >= kMaxElements)
    return node.emitError()
           << "expects 'ngram_indexes' and 'max_skip_count' from 0 to 2^40";
  int64_t width = *llvm::max_element(columns) + 1;
  FailureOr<NgramTree> tree =
      readNgrams(node, columns, node.getInt("min_gram_length"),
                 node.getInt("max_gram_length"));
  if (failed(tree) || failed(verifyInputRank(node, 0, "X", 1, 2)))
    return failure();
  SizeVector shape = node.getInputShape(0);
  Size length = shape.pop_back_val(), rows = Size::product(shape);
  shape.push_back(width);

  // An unknown token ends each row, and an extra column counts the misses.
  Formula input =
      Formula(node, node.getInput(0)).toI64().reshape({rows, length});
  Formula tokens(
      node, fitLength(node, lookUpKeys(node, tree->tokens, input, 0).getValue(),
                      1, length + 1));
  int64_t lost = llvm::size(tree->columns);
  tree->columns.push_back(-1);
  Formula columnOfPrefix =
      Formula(node, createIntegers(node, tree->columns)) + 1;
  Formula firstOfRow = Formula::iota(node, rows).align(0, 3) * (width + 1);
  Type f32 = node.getBuilder().getF32Type();
  Value counts = createZeros(node, f32, rows * (width + 1));
  Formula prefixes(node, createScalarLike(node, input.getValue(), 0));
  for (int64_t depth : llvm::seq<int64_t>(0, tree->branches.size())) {
    Size gaps = depth == 0 ? 1 : Size::min(length, skips + 1);
    Formula places = (Formula::iota(node, gaps).align(0, 2) + 1) * depth +
                     Formula::iota(node, length);
    Formula keys =
        prefixes * tree->radix + tokens.gather(places.apply<MinOp>(length), 1);
    prefixes = lookUpKeys(node, tree->branches[depth], keys, lost);
    Size total = rows * gaps * length;
    Formula cells =
        (columnOfPrefix.gather(prefixes) + firstOfRow).reshape({total, 1});
    counts = node.create<ScatterNDOp>(
        counts, cells.getValue(),
        node.broadcastTo(node.createScalar(f32, 1), total),
        node.getBuilder().getAttr<ReduceKindAttr>(ReduceKind::Sum));
  }

  Formula result = Formula(node, counts)
                       .reshape({rows, width + 1})
                       .slice(1, 1, width)
                       .reshape(shape);
  if (mode == "IDF")
    result = result.apply<MinOp>(1);
  SmallVector<float> weights = node.getFloats("weights");
  if (mode == "TF" || weights.empty())
    return node.setOutputs(result.getValue());
  if (llvm::size(weights) < width)
    return node.emitError() << "has fewer 'weights' than columns";
  Value factors = node.createConstant(DenseElementsAttr::get(
      RankedTensorType::get(width, f32), ArrayRef(weights).take_front(width)));
  return node.setOutputs((result * Formula(node, factors)).getValue());
}

void nnopt::addNgramHandlers(HandlerTable &table) {
  table["TfIdfVectorizer"] = {9, importTfIdfVectorizer,
                              "Integers, not strings."};
}
