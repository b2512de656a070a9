//===- LayoutGraph.cpp - A function with its transposes left out ----------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Transforms/Layout/LayoutGraph.h"

#include "Dialect/NN/Builders.h"
#include "Dialect/NN/Inference.h"
#include "Target/CPU/Blocking.h"

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Tensor/IR/Tensor.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

using namespace mlir;
using namespace mlir::nn;

static Order getIdentity(int64_t rank) {
  return llvm::to_vector<5>(llvm::seq(rank));
}

static RankedTensorType permute(Value value, ArrayRef<int64_t> permutation) {
  RankedTensorType type = getTensorType(value);
  return type.clone(applyPermutation(type.getShape(), permutation));
}

std::optional<Site> Site::getIfPermutable(Operation *op, bool foldInOps) {
  Site site{op};
  // A cast before a yield only hides the sizes that a branch does not share.
  if (op->hasTrait<LayoutAgnostic>() ||
      (isa<tensor::CastOp>(op) && op->hasOneUse() &&
       isa<scf::YieldOp>(*op->user_begin()))) {
    site.operands = llvm::to_vector(llvm::seq(op->getNumOperands()));
  } else if (auto folding = dyn_cast<FoldOperandsTransposeOpInterface>(op);
             folding && foldInOps) {
    site.kind = Kind::Folding;
    site.operands = folding.getPermutedOperands();
  } else {
    return std::nullopt;
  }
  site.results = llvm::to_vector(llvm::seq(op->getNumResults()));

  auto isRanked = llvm::IsaPred<RankedTensorType>;
  auto isRankedOrSize = llvm::IsaPred<IndexType, RankedTensorType>;
  if (site.results.empty() || !llvm::all_of(op->getResultTypes(), isRanked) ||
      !llvm::all_of(op->getOperandTypes(), isRankedOrSize) ||
      llvm::any_of(site.operands, [&](unsigned number) {
        return !isRanked(op->getOperand(number).getType());
      }))
    return std::nullopt;
  site.choice.permutation =
      getIdentity(getTensorType(op->getResult(0)).getRank());
  // A training batch norm's statistics, say, have no layout.
  llvm::erase_if(site.results, [&](unsigned number) {
    return getTensorType(op->getResult(number)).getShape().size() !=
           site.choice.permutation.size();
  });
  return site;
}

std::optional<int64_t> Site::getCost(const Choice &candidate) const {
  ArrayRef<int64_t> permutation = candidate.permutation;
  if (candidate.block && kind == Kind::Sensitive)
    return blocked && blocked->first == candidate
               ? std::optional(blocked->second * weight)
               : std::nullopt;
  if (candidate.block && !canFollowBlocks(op, permutation, candidate.block))
    return std::nullopt;
  if (isIdentityPermutation(permutation))
    return keepCost * weight;

  bool isAllowed = kind == Kind::Agnostic || kind == Kind::Carrier;
  if (kind == Kind::Sensitive)
    isAllowed = llvm::equal(permutation, switchPermutation);
  else if (kind == Kind::Folding)
    isAllowed = cast<FoldOperandsTransposeOpInterface>(op).canFoldPermutation(
        permutation);
  return isAllowed ? std::optional(switchCost * weight) : std::nullopt;
}

Order Port::getPermuted(ArrayRef<int64_t> permutation) const {
  // An operand of lower rank broadcasts as if it had leading dimensions of 1.
  Order full(permutation.size() - order.size(), -1);
  full.append(order);
  Order permuted;
  for (int64_t dim : permutation)
    if (full[dim] >= 0 || !permuted.empty())
      permuted.push_back(full[dim]);
  return permuted;
}

Order Source::getEssential(ArrayRef<int64_t> order) const {
  return llvm::filter_to_vector<5>(order, [&](int64_t dim) {
    return dim >= 0 && type.getDimSize(dim) != 1;
  });
}

/// Guesses how often `block` runs, so that a transpose rather stays outside a
/// loop.
static int64_t estimateRepeats(Block *block) {
  constexpr int64_t kTripCount = 8;
  int64_t repeats = 1;
  for (Operation *op = block->getParentOp();
       op && repeats < kTripCount * kTripCount; op = op->getParentOp())
    if (isa<scf::ForOp, scf::WhileOp>(op))
      repeats *= kTripCount;
  return repeats;
}

/// Returns `op` if it asks for one fixed dimension of a tensor.
static tensor::DimOp getPlainQuery(Operation *op) {
  auto query = dyn_cast<tensor::DimOp>(op);
  std::optional<int64_t> dim = query ? query.getConstantIndex() : std::nullopt;
  auto type =
      dim ? dyn_cast<RankedTensorType>(query.getSource().getType()) : nullptr;
  return type && *dim >= 0 && *dim < type.getRank() ? query : nullptr;
}

/// Adds a site for each tensor that `op` passes on, and notes that site's
/// number for its operands and values.
void LayoutGraph::addCarriers(Operation *op, DenseMap<void *, int> &carriers) {
  for (const Junction &junction : Junction::getAll(op)) {
    for (unsigned position : llvm::seq(junction.size())) {
      Site site{op, Site::Kind::Carrier};
      site.targets = junction.getTargets(position);
      auto type = dyn_cast<RankedTensorType>(site.targets.front().getType());
      if (!type || type.getRank() < 2)
        continue;
      auto number = static_cast<int>(sites.size());
      for (OpOperand *source : junction.getSources(position))
        carriers[source] = number;
      for (Value target : site.targets)
        carriers[target.getAsOpaquePointer()] = number;
      site.choice.permutation = getIdentity(type.getRank());
      sites.push_back(std::move(site));
    }
  }
}

/// Returns the permutation of a result that may be permuted further, or null.
static DenseI64ArrayAttr getFreeOrder(func::FuncOp func, unsigned number) {
  auto order =
      func.getResultAttrOfType<DenseI64ArrayAttr>(number, kPermutationAttrName);
  auto type = dyn_cast<RankedTensorType>(func.getResultTypes()[number]);
  return order && type && order.size() == type.getRank() ? order : nullptr;
}

void LayoutGraph::addFreeResults(func::ReturnOp op,
                                 DenseMap<void *, int> &carriers) {
  func::FuncOp func = op.getParentOp();
  for (OpOperand &operand : op->getOpOperands()) {
    DenseI64ArrayAttr order = getFreeOrder(func, operand.getOperandNumber());
    // Other returns, and calls, would have to change too.
    if (!order || !func.getBody().hasOneBlock() || !func.isPublic() ||
        (func->getParentOp() && !func.symbolKnownUseEmpty(func->getParentOp())))
      continue;
    carriers[&operand] = static_cast<int>(sites.size());
    Site site{op, Site::Kind::Carrier, {operand.getOperandNumber()}};
    site.choice.permutation = getIdentity(order.size());
    sites.push_back(std::move(site));
  }
}

static void permuteResult(func::FuncOp func, unsigned number,
                          ArrayRef<int64_t> permutation) {
  SmallVector<Type> types(func.getResultTypes());
  auto type = cast<RankedTensorType>(types[number]);
  ArrayRef<int64_t> order = getFreeOrder(func, number);
  func.setResultAttr(
      number, kPermutationAttrName,
      DenseI64ArrayAttr::get(func.getContext(),
                             applyPermutation(order, permutation)));
  types[number] = type.clone(applyPermutation(type.getShape(), permutation));
  func.setType(func.getFunctionType().clone(func.getArgumentTypes(), types));
}

LayoutGraph::LayoutGraph(Operation *root, FunctionSizes &sizes,
                         function_ref<std::optional<Site>(Operation *)> getSite)
    : sizes(sizes) {
  // For each value met so far: its source, and the order that it has.
  DenseMap<Value, std::pair<size_t, Order>> views;
  DenseMap<Operation *, int> siteNumbers;
  DenseMap<void *, int> carriers;
  // Returns the site, or none, of each of an op's `count` operands or results.
  auto findSites = [&](Operation *op, unsigned count, auto Site::*list) {
    SmallVector<int> numbers(count, Port::kNoSite);
    if (auto found = siteNumbers.find(op); found != siteNumbers.end())
      for (unsigned index : sites[found->second].*list)
        numbers[index] = found->second;
    return numbers;
  };
  auto addSource = [&](Value value, int site) {
    auto type = dyn_cast<RankedTensorType>(value.getType());
    if (!type)
      return;
    site = carriers.lookup_or(value.getAsOpaquePointer(), site);
    Order order = getIdentity(type.getRank());
    views[value] = {sources.size(), order};
    sources.push_back({value,
                       type,
                       estimateBytes(getTypicalType(value, &sizes.get(value))) *
                           estimateRepeats(value.getParentBlock()),
                       ConstantData::match(value).has_value(),
                       numOps,
                       value.getLoc(),
                       {Port{nullptr, site, order}}});
  };
  auto lookThrough = [&](Operation *op) {
    auto transpose = dyn_cast<TransposeOp>(op);
    // A transpose that also refines its result's type must stay, since its
    // replacement would not have that type.
    if (!transpose || !views.contains(transpose.getInput()) ||
        permute(transpose.getInput(), transpose.getPermutation()) !=
            transpose.getType())
      return false;
    auto [source, order] = views[transpose.getInput()];
    applyPermutationToVector(order, transpose.getPermutation());
    views[transpose] = {source, order};
    if (!sources[source].isConstant)
      sources[source].loc = op->getLoc();
    return true;
  };

  SmallVector<Operation *> users;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op != root && lookThrough(op))
      return transposes.push_back(op);
    if (op != root && isGraphFlow(op))
      addCarriers(op, carriers);
    if (auto returnOp = dyn_cast<func::ReturnOp>(op))
      addFreeResults(returnOp, carriers);
    for (Region &region : op->getRegions())
      for (Block &block : region)
        for (Value argument : block.getArguments())
          addSource(argument, Port::kNoSite);
    if (op == root)
      return;
    ++numOps;
    users.push_back(op);
    if (std::optional<Site> site = getSite(op)) {
      siteNumbers[op] = static_cast<int>(sites.size());
      site->weight = estimateRepeats(op->getBlock());
      sites.push_back(std::move(*site));
    }
    SmallVector<int> resultSites =
        findSites(op, op->getNumResults(), &Site::results);
    for (OpResult result : op->getResults())
      addSource(result, resultSites[result.getResultNumber()]);
  });

  for (Operation *op : users) {
    // This needs no transpose, only the number of another dimension.
    if (getPlainQuery(op) &&
        carriers.contains(op->getOperand(0).getAsOpaquePointer()))
      continue;
    SmallVector<int> operandSites =
        findSites(op, op->getNumOperands(), &Site::operands);
    for (OpOperand &operand : op->getOpOperands())
      if (auto view = views.find(operand.get()); view != views.end())
        sources[view->second.first].ports.push_back(
            {&operand,
             carriers.lookup_or(&operand,
                                operandSites[operand.getOperandNumber()]),
             view->second.second});
  }
}

Order LayoutGraph::getOrder(const Port &port) const {
  return port.site == Port::kNoSite
             ? port.order
             : port.getPermuted(sites[port.site].choice.permutation);
}

/// Returns where each dimension of `to` is in `from`, or -1.
static Order locate(ArrayRef<int64_t> from, ArrayRef<int64_t> to) {
  return llvm::map_to_vector<5>(to, [&](int64_t dim) -> int64_t {
    return dim < 0 ? -1 : llvm::find(from, dim) - from.begin();
  });
}

int64_t LayoutGraph::rewire(RewriterBase &rewriter,
                            const Source &source) const {
  sizes.get(source.value).setInsertionPointAfter(rewriter, source.value);
  using Form = std::pair<Order, Value>;
  SmallVector<Form> forms = {{getOrder(source.ports.front()), source.value}};
  int64_t numCreated = 0;
  for (const Port &port : llvm::drop_begin(source.ports)) {
    Order order = getOrder(port);
    auto *form = llvm::find_if(
        forms, [&](const Form &known) { return known.first == order; });
    if (form == forms.end())
      form = llvm::find_if(forms, [&](const Form &known) {
        return source.getEssential(known.first) == source.getEssential(order);
      });
    if (form == forms.end()) {
      Order present = order;
      llvm::erase(present, -1);
      Value transposed = createOrEvaluate<TransposeOp>(
          rewriter, source.loc, source.value, locate(forms[0].first, present));
      numCreated += transposed.getDefiningOp<TransposeOp>() ? 1 : 0;
      form = &forms.emplace_back(present, transposed);
    }
    if (form->first != order)
      form = &forms.emplace_back(
          order, createUnitReshape(rewriter, source.loc, form->second,
                                   locate(form->first, order)));
    port.operand->set(form->second);
  }
  for (auto &[order, value] : llvm::drop_begin(forms))
    if (value.use_empty())
      rewriter.eraseOp(value.getDefiningOp());
  return numCreated;
}

static void permuteCarried(Value target, ArrayRef<int64_t> permutation) {
  for (Operation *user : target.getUsers()) {
    tensor::DimOp query = getPlainQuery(user);
    if (!query)
      continue;
    OpBuilder builder(query);
    int64_t dim = llvm::find(permutation, *query.getConstantIndex()) -
                  permutation.begin();
    query.getIndexMutable().set(arith::ConstantOp::create(
        builder, query.getLoc(), builder.getIndexAttr(dim)));
  }
  target.setType(permute(target, permutation));
}

void LayoutGraph::apply(Explainer &explainer) {
  for (const Site &site : sites) {
    const auto &[permutation, block] = site.choice;
    if (block) {
      recordBlock(site.op, block);
      explainer.count("ops given a blocked format");
    }
    if (isIdentityPermutation(permutation))
      continue;
    if (site.kind == Site::Kind::Sensitive) {
      auto op = cast<LayoutSensitiveOpInterface>(site.op);
      op.setDataFormat(getOtherFormat(op.getDataFormat()));
      explainer.count("data formats changed");
    } else if (site.kind == Site::Kind::Folding) {
      cast<FoldOperandsTransposeOpInterface>(site.op).foldPermutation(
          permutation);
    } else if (auto returnOp = dyn_cast<func::ReturnOp>(site.op)) {
      permuteResult(returnOp.getParentOp(), site.operands.front(), permutation);
    }
    for (Value target : site.targets)
      permuteCarried(target, permutation);
    for (unsigned number : site.results) {
      Value result = site.op->getResult(number);
      result.setType(permute(result, permutation));
    }
  }

  // The prologues must be found while every op still has its operands.
  for (const Source &source : sources)
    sizes.get(source.value).getPrologueEnd();
  for (Operation *transpose : transposes) {
    transpose->dropAllUses();
    transpose->erase();
  }
  auto change = -static_cast<int64_t>(transposes.size());
  for (const Source &source : sources) {
    IRRewriter rewriter(source.value.getContext());
    change += rewire(rewriter, source);
    if (source.isConstant && source.ports.size() > 1 &&
        source.value.use_empty())
      rewriter.eraseOp(source.value.getDefiningOp());
  }
  if (change > 0)
    explainer.count("transposes added", change);
  else
    explainer.count("transposes removed", -change);
}
