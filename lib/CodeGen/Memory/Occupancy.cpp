//===- Occupancy.cpp - Which bytes are taken when -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "CodeGen/Memory/Occupancy.h"

using namespace mlir;
using namespace mlir::nn;

SmallVector<Occupancy::Node *> Occupancy::getNodesContaining(int64_t time) {
  SmallVector<Node *> found;
  for (int64_t index = numTimes + time; index > 0; index /= 2)
    found.push_back(&nodes[index]);
  return found;
}

SmallVector<Occupancy::Node *> Occupancy::getNodesCovering(int64_t first,
                                                           int64_t last) {
  SmallVector<Node *> found;
  for (int64_t begin = numTimes + first, end = numTimes + last + 1; begin < end;
       begin /= 2, end /= 2) {
    if (begin % 2 == 1)
      found.push_back(&nodes[begin++]);
    if (end % 2 == 1)
      found.push_back(&nodes[--end]);
  }
  return found;
}

int64_t Occupancy::take(int64_t bytes, int64_t first, int64_t last) {
  SmallVector<Node *> atStart = getNodesContaining(first);
  SmallVector<Node *> alongSpan = getNodesCovering(first, last);
  SmallVector<llvm::AddressRange> taken;
  for (Node *node : atStart)
    llvm::append_range(taken, node->takenThroughout);
  for (Node *node : alongSpan)
    llvm::append_range(taken, node->firstTakenWithin);
  llvm::sort(taken);

  uint64_t offset = 0;
  for (llvm::AddressRange range : taken)
    if (range.start() < offset + bytes)
      offset = std::max(offset, range.end());

  for (Node *node : atStart)
    node->firstTakenWithin.insert({offset, offset + bytes});
  for (Node *node : alongSpan)
    node->takenThroughout.insert({offset, offset + bytes});
  return static_cast<int64_t>(offset);
}
