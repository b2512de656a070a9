//===- LayoutSolver.cpp - Chooses a permutation for each op ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// The cost is the sum of each op's own cost and, for each value, its bytes
// times the number of distinct orders in which it is needed.
//
// Ops of one rank that share tensors form a connected component, called a
// LayoutRegion; it is unrelated to MLIR's regions. A search through it gives
// each op an orientation: a permutation under which it needs no transpose to
// its neighbours. That stays true if all the ops are then permuted alike. Each
// such common permutation that suits some op or boundary is a candidate, with
// or without channel blocks. For a candidate, each op either adopts it or stays
// as it is, and a minimum cut finds the best subset (alpha expansion). A step
// is taken only if it lowers the cost, so the search ends and never makes
// things worse.
//
// With two candidates the result is optimal. With more, or where a cycle of
// transposes allows no consistent orientation, it is a local optimum.
//
//===----------------------------------------------------------------------===//

#include "Dialect/NN/Inference.h"
#include "Target/CPU/Blocking.h"
#include "Transforms/Layout/LayoutGraph.h"
#include "Transforms/Layout/MinCut.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "llvm/ADT/SetVector.h"

#include <map>
#include <set>

using namespace mlir;
using namespace mlir::nn;

/// Transposes by `first` and then by `second`.
static Order compose(ArrayRef<int64_t> first, ArrayRef<int64_t> second) {
  return Order(applyPermutation(first, second));
}

/// Returns the permutation that takes the order `from` to `to`.
static Order between(ArrayRef<int64_t> from, ArrayRef<int64_t> to) {
  return compose(invertPermutationVector(from), to);
}

namespace {
struct LayoutRegion {
  /// Each site, and its permutation under the identity candidate.
  SmallVector<std::pair<int, Order>> sites;
  /// The sources whose cost depends on the sites.
  llvm::SetVector<size_t> sources;
  std::set<Choice> candidates;
};

/// An op that may adopt a candidate, and its node in the flow network.
struct Proposal {
  Choice choice;
  unsigned node;
};
using Proposals = DenseMap<int, Proposal>;

/// Whether orders count as equal if a reshape turns one into the other.
enum class Level { Transposes, Reshapes };

class Solver {
public:
  Solver(LayoutGraph &graph, MoveDirection direction);
  int64_t solve();

private:
  bool isMovable(int site) const {
    return site != Port::kNoSite && !graph.sites[site].isPinned;
  }
  LayoutRegion collectRegion(int seed);
  const Choice *getChoice(const Port &port) const {
    return port.site == Port::kNoSite ? nullptr
                                      : &graph.sites[port.site].choice;
  }
  Cost getPrice(const Source &source, Level level) const;
  Cost getCost(const LayoutRegion &region) const;
  void addTerms(FlowNetwork &network, const Source &source, Level level,
                const Proposals &proposals) const;
  bool expand(const LayoutRegion &region, const Choice &candidate);

  LayoutGraph &graph;
  MoveDirection direction;
  /// For each site, its ports and the numbers of their sources.
  SmallVector<SmallVector<std::pair<size_t, const Port *>, 3>, 0> sitePorts;
  BitVector seenSites;
};
} // namespace

/// Returns the form in which `port` has `source` if its site takes `choice`.
static Choice getKey(const Source &source, const Port &port,
                     const Choice *choice, Level level) {
  Order order = choice ? port.getPermuted(choice->permutation) : port.order;
  if (level == Level::Reshapes)
    return {order};
  Choice key{source.getEssential(order)};
  // A vector is the same with blocks as without.
  if (choice && choice->block && key.permutation.size() > 1 &&
      !(port.operand && staysPlain(*port.operand, choice->block)))
    key.block = choice->block;
  return key;
}

Solver::Solver(LayoutGraph &graph, MoveDirection direction)
    : graph(graph), direction(direction), sitePorts(graph.sites.size()),
      seenSites(graph.sites.size()) {
  // A constant is transposed at compile time, for free.
  for (auto [number, source] : llvm::enumerate(graph.sources))
    for (const Port &port : source.ports)
      if (!source.isConstant && isMovable(port.site))
        sitePorts[port.site].emplace_back(number, &port);
}

LayoutRegion Solver::collectRegion(int seed) {
  LayoutRegion region;
  size_t rank = graph.sites[seed].choice.permutation.size();
  // These sites belong to the region, but their orientation does not follow
  // from a neighbour's, so the search restarts at each of them.
  SmallVector<int> seeds = {seed};
  auto startAtSeed = [&] {
    while (!seeds.empty() && seenSites.test(seeds.back()))
      seeds.pop_back();
    if (seeds.empty())
      return false;
    int site = seeds.pop_back_val();
    seenSites.set(site);
    region.sites.emplace_back(site, graph.sites[site].choice.permutation);
    return true;
  };
  for (size_t head = 0; head < region.sites.size() || startAtSeed(); ++head) {
    auto [number, orientation] = region.sites[head];
    const Site &site = graph.sites[number];
    region.candidates.insert({between(orientation, site.choice.permutation)});
    if (site.kind == Site::Kind::Sensitive)
      region.candidates.insert({between(orientation, site.switchPermutation)});
    if (site.blocked)
      region.candidates.insert(
          {between(orientation, site.blocked->first.permutation),
           site.blocked->first.block});

    for (auto [source, own] : sitePorts[number]) {
      if (!region.sources.insert(source))
        continue;
      // All the ops that broadcast one value join the same region. In separate
      // regions, each would have to compute the cost of all the value's uses.
      if (own->order.size() != rank) {
        for (const Port &port : graph.sources[source].ports)
          if (isMovable(port.site) &&
              getChoice(port)->permutation.size() == rank)
            seeds.push_back(port.site);
        continue;
      }
      Order frame = compose(own->order, orientation);
      for (const Port &port : graph.sources[source].ports) {
        const Choice *choice = getChoice(port);
        if (choice && choice->permutation.size() != rank)
          continue;
        if (!isMovable(port.site)) {
          region.candidates.insert({between(frame, graph.getOrder(port)),
                                    choice ? choice->block : 0});
        } else if (!seenSites.test(port.site)) {
          seenSites.set(port.site);
          region.sites.emplace_back(port.site, between(port.order, frame));
        }
      }
    }
  }
  return region;
}

/// Returns the cost of having `source` in one more order.
Cost Solver::getPrice(const Source &source, Level level) const {
  if (level == Level::Reshapes)
    return {0, 1};
  // Ties in bytes are broken by the number of transposes, then by their
  // position, and then by the number of reshapes.
  constexpr int64_t kReshapesPerStep = 16;
  int64_t distance = direction == MoveDirection::Begin
                         ? source.position
                         : graph.numOps - source.position;
  return {source.bytes, kReshapesPerStep * (graph.numOps + distance)};
}

Cost Solver::getCost(const LayoutRegion &region) const {
  Cost cost;
  for (const auto &[number, orientation] : region.sites) {
    const Site &site = graph.sites[number];
    cost.bytes += site.getCost(site.choice).value_or(0);
  }
  for (size_t number : region.sources) {
    const Source &source = graph.sources[number];
    for (Level level : {Level::Transposes, Level::Reshapes}) {
      // The producer's own form is free.
      const Port &producer = source.ports.front();
      std::set<Choice> keys = {
          getKey(source, producer, getChoice(producer), level)};
      for (const Port &port : source.ports)
        if (keys.insert(getKey(source, port, getChoice(port), level)).second)
          cost += getPrice(source, level);
    }
  }
  return cost;
}

/// Charges once for each order that any port ends up wanting. The ops on the
/// source side of the minimum cut are those that adopt the candidate.
void Solver::addTerms(FlowNetwork &network, const Source &source, Level level,
                      const Proposals &proposals) const {
  struct Demand {
    bool isCertain = false;
    SmallVector<unsigned> ifKept, ifAdopted;
  };
  std::map<Choice, Demand> demands;
  for (const Port &port : source.ports) {
    Choice kept = getKey(source, port, getChoice(port), level);
    auto proposal = proposals.find(port.site);
    Choice adopted =
        proposal == proposals.end()
            ? kept
            : getKey(source, port, &proposal->second.choice, level);
    if (kept == adopted) {
      demands[kept].isCertain = true;
      continue;
    }
    demands[kept].ifKept.push_back(proposal->second.node);
    demands[adopted].ifAdopted.push_back(proposal->second.node);
  }

  Cost price = getPrice(source, level);
  for (const auto &[key, demand] : demands) {
    if (demand.isCertain)
      continue;
    network.chargeIfAny(demand.ifKept, FlowNetwork::Side::Sink, price);
    network.chargeIfAny(demand.ifAdopted, FlowNetwork::Side::Source, price);
  }
}

/// Lets the best subset of `region` adopt `candidate`. Returns whether any did.
bool Solver::expand(const LayoutRegion &region, const Choice &candidate) {
  FlowNetwork network;
  Proposals proposals;
  for (const auto &[number, orientation] : region.sites) {
    const Site &site = graph.sites[number];
    Choice choice{compose(orientation, candidate.permutation), candidate.block};
    std::optional<int64_t> cost = site.getCost(choice);
    // An op that cannot be blocked still adopts the permutation, so that it
    // needs no transpose to its blocked neighbours.
    if (!cost && std::exchange(choice.block, 0))
      cost = site.getCost(choice);
    if (!cost || choice == site.choice)
      continue;
    unsigned node = network.addNode();
    proposals[number] = {choice, node};
    int64_t rise = *cost - site.getCost(site.choice).value_or(0);
    network.chargeIfAny(node, FlowNetwork::Side::Source, {rise});
  }
  if (proposals.empty())
    return false;
  for (size_t source : region.sources)
    for (Level level : {Level::Transposes, Level::Reshapes})
      addTerms(network, graph.sources[source], level, proposals);

  BitVector adopts = network.findSourceSide();
  if (llvm::none_of(llvm::make_second_range(proposals),
                    [&](const Proposal &each) { return adopts[each.node]; }))
    return false;
  auto toggle = [&] {
    for (auto &[number, proposal] : proposals)
      if (adopts.test(proposal.node))
        std::swap(graph.sites[number].choice, proposal.choice);
  };
  Cost before = getCost(region);
  toggle();
  if (getCost(region) < before)
    return true;
  toggle();
  return false;
}

int64_t Solver::solve() {
  for (int seed : llvm::seq(static_cast<int>(graph.sites.size()))) {
    if (!isMovable(seed) || seenSites.test(seed))
      continue;
    LayoutRegion region = collectRegion(seed);
    for (bool improved = true; improved;) {
      improved = false;
      for (const Choice &candidate : region.candidates)
        improved |= expand(region, candidate);
    }
  }

  LayoutRegion whole;
  for (int site : llvm::seq(static_cast<int>(graph.sites.size())))
    whole.sites.emplace_back(site, Order());
  for (auto [number, source] : llvm::enumerate(graph.sources))
    if (!source.isConstant)
      whole.sources.insert(number);
  return getCost(whole).bytes;
}

int64_t nn::solveLayouts(LayoutGraph &graph, MoveDirection direction) {
  return Solver(graph, direction).solve();
}
