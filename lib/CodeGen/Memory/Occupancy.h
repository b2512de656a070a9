//===- Occupancy.h - Which bytes are taken when ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CODEGEN_MEMORY_OCCUPANCY_H
#define NNOPT_LIB_CODEGEN_MEMORY_OCCUPANCY_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/AddressRanges.h"

namespace mlir::nn {

/// Hands out the bytes of an arena for spans of time.
///
/// Two spans overlap if either starts within the other, so a segment tree over
/// time files the bytes in both ways. Adjacent bytes merge into one range,
/// which keeps a search short even if thousands of buffers are alive together.
class Occupancy {
public:
  explicit Occupancy(int64_t numTimes)
      : numTimes(numTimes), nodes(2 * numTimes) {}

  /// Takes `bytes` from the time `first` to `last`, both included, at the
  /// lowest offset that is free throughout. Returns that offset.
  int64_t take(int64_t bytes, int64_t first, int64_t last);

private:
  /// Node `i` stands for the times of nodes `2 * i` and `2 * i + 1`.
  struct Node {
    llvm::AddressRanges takenThroughout;
    llvm::AddressRanges firstTakenWithin;
  };

  SmallVector<Node *> getNodesContaining(int64_t time);
  /// Returns the few nodes whose times together are those of the span.
  SmallVector<Node *> getNodesCovering(int64_t first, int64_t last);

  int64_t numTimes;
  /// The leaves start at `numTimes`.
  SmallVector<Node, 0> nodes;
};

} // namespace mlir::nn

#endif // NNOPT_LIB_CODEGEN_MEMORY_OCCUPANCY_H
