//===- Support.cpp - Decides how a node is imported -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Support.h"

#include "Import/ONNX/Remedies.h"
#include "Import/ONNX/Schemas.h"

#include "llvm/ADT/StringExtras.h"

#include <onnx/defs/schema.h>

#include <exception>

using namespace mlir;
using namespace mlir::nnopt;

static constexpr int kMaxNesting = 64;
static constexpr uint64_t kMaxAddedNodes = 1'000'000;
static constexpr uint64_t kMaxAddedBytes = uint64_t(4) << 30;

static std::string getQualifiedName(const onnx::NodeProto &node) {
  return isDefaultDomain(node.domain()) ? node.op_type()
                                        : node.domain() + "." + node.op_type();
}

Resolution Support::resolve(const onnx::NodeProto &node, int opset) const {
  Resolution result;
  if (isDefaultDomain(node.domain()))
    result.schema = findSchema(node.op_type(), opset);
  auto handler = handlers.find(getQualifiedName(node));
  if (!result.schema) {
    result.localFunction = functions.lookUp(node);
    if (!result.localFunction && handler != handlers.end() &&
        !handler->second.inputs.empty())
      result.handler = &handler->second;
    return result;
  }
  if (handler != handlers.end() && handler->second.firstOpset <= opset)
    result.handler = &handler->second;
  else if (llvm::is_contained({"If", "Loop", "Scan"}, node.op_type()))
    result.isControlFlow = true;
  else
    result.hasStandardBody = hasStandardBody(*result.schema);
  return result;
}

bool Support::isSupported(const onnx::NodeProto &node, int opset) const {
  Resolution resolution = resolve(node, opset);
  if (!resolution.hasStandardBody)
    return resolution.handler || resolution.localFunction ||
           resolution.isControlFlow;

  // The types are not known yet, but they hardly change a body's operators. If
  // the node is at fault, importing it will say so.
  onnx::TypeProto floats;
  floats.mutable_tensor_type()->set_elem_type(onnx::TensorProto::FLOAT);
  std::optional<FunctionBody> body;
  try {
    resolution.schema->Verify(node);
    body = buildStandardBody(*resolution.schema, node, opset,
                             std::vector(node.input_size(), floats));
  } catch (const std::exception &) {
    return true;
  }
  return !body || llvm::all_of(body->proto.node(), [&](const auto &inner) {
    return isSupported(inner, body->opset);
  });
}

std::string Support::describe(const onnx::NodeProto &node) const {
  if (!isDefaultDomain(node.domain()))
    return getQualifiedName(node);
  auto handler = handlers.find(node.op_type());
  if (handler == handlers.end())
    return node.op_type();
  return node.op_type() + " before opset " +
         std::to_string(handler->second.firstOpset);
}

void Support::Tally::add(const Tally &other, bool isBranch) {
  for (const auto &[name, count] : other.certain)
    (isBranch ? conditional : certain)[name] += count;
  for (const auto &[name, count] : other.conditional)
    conditional[name] += count;
  addedNodes += other.addedNodes;
  addedBytes += other.addedBytes;
  nesting = std::max(nesting, other.nesting + 1);
}

static InFlightDiagnostic emitNestingError(Location loc) {
  return emitError(loc) << "the nesting of subgraphs and functions passes the "
                           "limit of "
                        << kMaxNesting << " levels";
}

/// Counts `nodes` with those of their subgraphs.
static uint64_t countNodes(const NodeList &nodes) {
  uint64_t count = nodes.size();
  for (const onnx::NodeProto &node : nodes)
    for (const onnx::AttributeProto &attribute : node.attribute())
      count += countNodes(attribute.g().node());
  return count;
}

FailureOr<Support::Tally> Support::surveyCall(const FunctionBody &function,
                                              int depth, Location loc) {
  auto [entry, isNew] = surveyed.try_emplace(&function);
  std::optional<Tally> &known = entry->second;
  if (known)
    return *known;
  if (!isNew)
    return emitError(loc) << "function '" << function.proto.name()
                          << "' calls itself, directly or through others";
  FailureOr<Tally> tally =
      survey(function.proto.node(), function.opset, depth, loc);
  if (failed(tally))
    return failure();
  tally->addedNodes += countNodes(function.proto.node());
  tally->addedBytes += function.proto.ByteSizeLong();
  known = *tally;
  return tally;
}

FailureOr<Support::Tally> Support::survey(const NodeList &nodes, int opset,
                                          int depth, Location loc) {
  if (depth > kMaxNesting)
    return emitNestingError(loc);
  Tally total;
  for (const onnx::NodeProto &node : nodes) {
    Location here = depth == 0 ? getNodeLoc(node, loc.getContext()) : loc;
    if (!isSupported(node, opset))
      ++total.certain[describe(node)];

    Resolution resolution = resolve(node, opset);
    if (resolution.localFunction) {
      FailureOr<Tally> body =
          surveyCall(*resolution.localFunction, depth + 1, here);
      if (failed(body))
        return failure();
      total.add(*body, /*isBranch=*/false);
    }
    for (const onnx::AttributeProto &attribute : node.attribute()) {
      if (!attribute.has_g())
        continue;
      FailureOr<Tally> subgraph =
          survey(attribute.g().node(), opset, depth + 1, here);
      if (failed(subgraph))
        return failure();
      total.add(*subgraph, /*isBranch=*/node.op_type() == "If");
    }

    if (depth + total.nesting > kMaxNesting)
      return emitNestingError(here);
    if (total.addedNodes > kMaxAddedNodes || total.addedBytes > kMaxAddedBytes)
      return emitError(here) << "inlining the model's functions passes the "
                                "limit of "
                             << kMaxAddedNodes << " nodes or "
                             << (kMaxAddedBytes >> 30) << " GiB";
  }
  return total;
}

LogicalResult Support::report(const Counts &certain, Location loc) const {
  if (certain.empty())
    return success();
  InFlightDiagnostic message = emitError(loc, "unsupported operators: ");
  auto list = [&](const Counts &counts) {
    llvm::ListSeparator comma;
    for (const auto &[name, count] : counts)
      message << StringRef(comma) << name << " (" << count
              << (count == 1 ? " node)" : " nodes)");
  };
  list(certain);
  if (!undecided.empty()) {
    message << "; and in If branches that may be taken: ";
    list(undecided);
  }
  return message << adviseOnOperators(
             llvm::to_vector_of<StringRef>(llvm::make_first_range(certain)));
}

LogicalResult Support::verifyModel(const onnx::GraphProto &graph, int opset,
                                   Location loc) {
  FailureOr<Tally> tally = survey(graph.node(), opset, /*depth=*/0, loc);
  if (failed(tally))
    return failure();
  undecided = tally->conditional;
  return report(tally->certain, loc);
}

LogicalResult Support::verifyBranch(const onnx::GraphProto &taken,
                                    const onnx::GraphProto &skipped, int opset,
                                    Location loc) {
  if (undecided.empty())
    return success();
  FailureOr<Tally> used = survey(taken.node(), opset, /*depth=*/0, loc);
  FailureOr<Tally> unused = survey(skipped.node(), opset, /*depth=*/0, loc);
  if (failed(used) || failed(unused))
    return failure();
  for (const Counts *decided :
       {&used->certain, &unused->certain, &unused->conditional}) {
    for (const auto &[name, count] : *decided) {
      uint64_t &left = undecided[name];
      left -= std::min(left, count);
      if (left == 0)
        undecided.erase(name);
    }
  }
  return report(used->certain, loc);
}
