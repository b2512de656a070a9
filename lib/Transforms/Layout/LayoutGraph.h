//===- LayoutGraph.h - A function with its transposes left out ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// Both layout passes ask one question: by which permutation should each op's
// tensors be transposed? This graph poses it. Every use of a value is traced
// back through transposes, and remembers the order in which it wants the
// dimensions. A transpose is then needed for each distinct order of a value.
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_TRANSFORMS_LAYOUT_LAYOUTGRAPH_H
#define NNOPT_LIB_TRANSFORMS_LAYOUT_LAYOUTGRAPH_H

#include "Dialect/NN/Sizes/FunctionSizes.h"
#include "Target/Explainer.h"
#include "nnopt/Transforms/Passes.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

#include <optional>

namespace mlir::nn {

/// Lists a value's dimensions in some order. -1 is an added one of size 1.
using Order = SmallVector<int64_t, 5>;

/// Marks an op that could fold a transpose, but whose format has been chosen.
inline constexpr StringLiteral kAssignedAttrName = "nn.assigned";

/// Marks a result of a function whose caller takes it in any order of
/// dimensions. It says how the result has been permuted so far.
inline constexpr StringLiteral kPermutationAttrName = "nn.permutation";

/// How an op's tensors change.
struct Choice {
  bool operator==(const Choice &other) const {
    return block == other.block && permutation == other.permutation;
  }
  bool operator<(const Choice &other) const {
    return std::tie(block, permutation) <
           std::tie(other.block, other.permutation);
  }

  Order permutation;
  /// If not 0, the permuted tensors are NCHW, with channels in such blocks.
  int64_t block = 0;
};

/// An op whose tensors can be permuted.
struct Site {
  /// A `Carrier` is one tensor that a branch or a loop passes on, or that a
  /// function returns in any order.
  enum class Kind { Agnostic, Carrier, Folding, Sensitive };

  /// Describes an op that is layout-agnostic or, if `foldInOps`, that folds
  /// transposes.
  static std::optional<Site> getIfPermutable(Operation *op, bool foldInOps);

  /// Returns what the op itself costs under `candidate`, if it allows it.
  std::optional<int64_t> getCost(const Choice &candidate) const;

  Operation *op = nullptr;
  Kind kind = Kind::Agnostic;
  SmallVector<unsigned> operands = {};
  SmallVector<unsigned> results = {};
  Choice choice = {};
  bool isPinned = false;
  /// For a layout-sensitive op, these are the permutation that switches it to
  /// the other format, and its cost without and with that switch.
  Order switchPermutation = {};
  int64_t keepCost = 0;
  int64_t switchCost = 0;
  /// For a sensitive op that has a blocked kernel: that choice and its cost.
  std::optional<std::pair<Choice, int64_t>> blocked = std::nullopt;

  /// For a carrier, the arguments and results that receive its tensor.
  SmallVector<Value, 2> targets = {};
  /// How often the op is likely to run.
  int64_t weight = 1;
};

/// A place where a value is produced or used.
struct Port {
  static constexpr int kNoSite = -1;
  /// Null for the producer.
  OpOperand *operand;
  int site;
  /// The order in the IR as it stands.
  Order order;

  /// Returns the order once the port's site is permuted.
  Order getPermuted(ArrayRef<int64_t> permutation) const;
};

/// A value that no transpose produces.
struct Source {
  /// Returns `order` without its dimensions of size 1. If two orders agree
  /// after that, a reshape turns one into the other, and no data moves.
  Order getEssential(ArrayRef<int64_t> order) const;

  Value value;
  RankedTensorType type;
  /// Its typical size, times how often it is likely to be computed.
  int64_t bytes;
  bool isConstant;
  /// How many ops come before the value's definition.
  int64_t position;
  /// The location for new transposes.
  Location loc;
  /// The producer comes first.
  SmallVector<Port, 2> ports;
};

class LayoutGraph {
public:
  LayoutGraph(Operation *root, FunctionSizes &sizes,
              function_ref<std::optional<Site>(Operation *)> getSite);

  /// Returns the order that `port` wants under the current choices.
  Order getOrder(const Port &port) const;

  /// Permutes the ops as chosen, and replaces all the transposes.
  void apply(Explainer &explainer);

  SmallVector<Site, 0> sites;
  SmallVector<Source, 0> sources;
  int64_t numOps = 0;

private:
  void addCarriers(Operation *op, DenseMap<void *, int> &carriers);
  void addFreeResults(func::ReturnOp op, DenseMap<void *, int> &carriers);
  /// Returns how many transposes it created.
  int64_t rewire(RewriterBase &rewriter, const Source &source) const;

  FunctionSizes &sizes;
  SmallVector<Operation *> transposes;
};

/// Chooses for the sites that are not pinned, and returns the total cost.
int64_t solveLayouts(LayoutGraph &graph, MoveDirection direction);

} // namespace mlir::nn

#endif // NNOPT_LIB_TRANSFORMS_LAYOUT_LAYOUTGRAPH_H
