//===- MinCut.h - Minimum cut of a flow network ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_TRANSFORMS_LAYOUT_MINCUT_H
#define NNOPT_LIB_TRANSFORMS_LAYOUT_MINCUT_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/BitVector.h"
#include "llvm/ADT/SmallVector.h"

#include <tuple>

namespace mlir::nn {

/// Bytes, and a second number that only ranks choices of equal bytes.
struct Cost {
  int64_t bytes = 0;
  int64_t tieBreak = 0;

  Cost &operator+=(Cost other) {
    bytes += other.bytes;
    tieBreak += other.tieBreak;
    return *this;
  }
  Cost operator-() const { return {-bytes, -tieBreak}; }
  bool operator<(Cost other) const {
    return std::tie(bytes, tieBreak) < std::tie(other.bytes, other.tieBreak);
  }
  bool isPositive() const { return Cost() < *this; }
};

/// Finds a minimum cut with Dinic's algorithm. It is written out here so that
/// the passes need nothing but MLIR.
class FlowNetwork {
public:
  enum class Side { Source, Sink };

  unsigned addNode();
  /// Charges `cost` once if any of `nodes` is on `side`. With several nodes it
  /// may not be negative.
  void chargeIfAny(ArrayRef<unsigned> nodes, Side side, Cost cost);

  /// Returns the smallest source side among the minimum cuts.
  BitVector findSourceSide();

private:
  static constexpr unsigned kSource = 0;
  static constexpr unsigned kSink = 1;

  struct Edge {
    unsigned to;
    Cost room;
  };

  /// Charges `cost` if `from` is on the source's side and `to` is not.
  void addEdge(unsigned from, unsigned to, Cost cost);
  /// Sets `levels` to each node's distance from the source.
  void computeLevels();
  void saturateShortestPaths();

  /// The reverse of edge `i` is edge `i ^ 1`.
  SmallVector<Edge> edges;
  SmallVector<SmallVector<unsigned, 4>, 0> outgoing{2};
  /// How much more each node costs on the source's side than on the sink's,
  /// regardless of the other nodes.
  SmallVector<Cost> surcharges{Cost(), Cost()};
  SmallVector<int> levels;
};

} // namespace mlir::nn

#endif // NNOPT_LIB_TRANSFORMS_LAYOUT_MINCUT_H
