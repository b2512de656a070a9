//===- MinCut.cpp - Minimum cut of a flow network -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Layout/MinCut.h"

#include <algorithm>

using namespace mlir;
using namespace mlir::nn;

static constexpr int kUnreached = -1;

unsigned FlowNetwork::addNode() {
  outgoing.emplace_back();
  surcharges.emplace_back();
  return outgoing.size() - 1;
}

void FlowNetwork::chargeIfAny(ArrayRef<unsigned> nodes, Side side, Cost cost) {
  if (nodes.empty())
    return;
  // One node, the payer, is charged for being on `side`. If it is not there but
  // another node is, the edge between them is cut at the same cost. With more
  // than two nodes several edges could be cut, so the payer is a new node,
  // which the cut can move to `side` to pay only once.
  unsigned payer = nodes.size() > 2 ? addNode() : nodes.front();
  surcharges[payer] += side == Side::Source ? cost : -cost;
  for (unsigned node : nodes) {
    if (node == payer)
      continue;
    if (side == Side::Source)
      addEdge(node, payer, cost);
    else
      addEdge(payer, node, cost);
  }
}

void FlowNetwork::addEdge(unsigned from, unsigned to, Cost cost) {
  if (!cost.isPositive())
    return;
  outgoing[from].push_back(edges.size());
  edges.push_back({to, cost});
  outgoing[to].push_back(edges.size());
  edges.push_back({from, Cost()});
}

void FlowNetwork::computeLevels() {
  levels.assign(outgoing.size(), kUnreached);
  levels[kSource] = 0;
  SmallVector<unsigned> queue = {kSource};
  for (size_t head = 0; head < queue.size(); ++head) {
    unsigned node = queue[head];
    for (unsigned index : outgoing[node]) {
      const Edge &edge = edges[index];
      if (edge.room.isPositive() && levels[edge.to] == kUnreached) {
        levels[edge.to] = levels[node] + 1;
        queue.push_back(edge.to);
      }
    }
  }
}

void FlowNetwork::saturateShortestPaths() {
  SmallVector<unsigned> nextEdge(outgoing.size(), 0);
  SmallVector<unsigned> path;
  while (true) {
    unsigned node = path.empty() ? kSource : edges[path.back()].to;
    if (node == kSink) {
      auto *narrowest = llvm::min_element(path, [&](unsigned a, unsigned b) {
        return edges[a].room < edges[b].room;
      });
      Cost flow = edges[*narrowest].room;
      for (unsigned index : path) {
        edges[index].room += -flow;
        edges[index ^ 1].room += flow;
      }
      path.erase(narrowest, path.end());
    } else if (nextEdge[node] < outgoing[node].size()) {
      unsigned index = outgoing[node][nextEdge[node]];
      const Edge &edge = edges[index];
      if (edge.room.isPositive() && levels[edge.to] == levels[node] + 1)
        path.push_back(index);
      else
        ++nextEdge[node];
    } else if (path.empty()) {
      return;
    } else {
      levels[node] = kUnreached;
      path.pop_back();
    }
  }
}

BitVector FlowNetwork::findSourceSide() {
  for (auto [node, surcharge] : llvm::enumerate(surcharges)) {
    addEdge(node, kSink, surcharge);
    addEdge(kSource, node, -surcharge);
  }
  for (computeLevels(); levels[kSink] != kUnreached; computeLevels())
    saturateShortestPaths();
  BitVector side(levels.size());
  for (auto [node, level] : llvm::enumerate(levels))
    side[node] = level != kUnreached;
  return side;
}
