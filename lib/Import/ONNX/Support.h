//===- Support.h - Decides how a node is imported -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_IMPORT_ONNX_SUPPORT_H
#define NNOPT_LIB_IMPORT_ONNX_SUPPORT_H

#include "Import/ONNX/Functions.h"
#include "Import/ONNX/Handlers.h"
#include "Import/ONNX/ModelFile.h"

#include <map>

namespace mlir::nnopt {

/// How a node is imported. At most one of the last four members is set.
struct Resolution {
  /// Null unless the node is one of ONNX's own operators.
  const onnx::OpSchema *schema = nullptr;

  const Handler *handler = nullptr;
  const FunctionBody *localFunction = nullptr;
  bool hasStandardBody = false;
  bool isControlFlow = false;
};

/// Knows which operators are supported. It surveys a model before any node is
/// imported, so that one message lists all that is missing, and so that
/// functions are never expanded past the limits.
class Support {
public:
  Support(const HandlerTable &handlers, const LocalFunctions &functions)
      : handlers(handlers), functions(functions) {}

  Resolution resolve(const onnx::NodeProto &node, int opset) const;

  /// Fails if `graph` passes a limit, or has an unsupported operator outside
  /// the branches of an If.
  LogicalResult verifyModel(const onnx::GraphProto &graph, int opset,
                            Location loc);

  /// Checks only the limits, and leaves each unsupported operator to its node.
  LogicalResult verifyLimits(const onnx::GraphProto &graph, int opset,
                             Location loc) {
    return survey(graph.node(), opset, /*depth=*/0, loc);
  }

  /// Fails if `taken` has an unsupported operator. Those of `skipped` cease to
  /// matter.
  LogicalResult verifyBranch(const onnx::GraphProto &taken,
                             const onnx::GraphProto &skipped, int opset,
                             Location loc);

private:
  using Counts = std::map<std::string, uint64_t>;

  /// What some nodes amount to once their functions are expanded.
  struct Tally {
    void add(const Tally &other, bool isBranch);

    /// The unsupported operators outside any If, and those inside one.
    Counts certain, conditional;
    /// What the expansion of local functions adds.
    uint64_t addedNodes = 0, addedBytes = 0;
    int nesting = 0;
  };

  /// `depth` is the number of graphs and functions around `nodes`.
  FailureOr<Tally> survey(const NodeList &nodes, int opset, int depth,
                          Location loc);
  FailureOr<Tally> surveyCall(const FunctionBody &function, int depth,
                              Location loc);
  bool isSupported(const onnx::NodeProto &node, int opset) const;
  std::string describe(const onnx::NodeProto &node) const;
  LogicalResult report(const Counts &certain, Location loc) const;

  const HandlerTable &handlers;
  const LocalFunctions &functions;
  /// Holds none for a function that is still being surveyed.
  std::map<const FunctionBody *, std::optional<Tally>> surveyed;
  /// The unsupported operators of the Ifs that are not decided yet.
  Counts undecided;
};

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_SUPPORT_H
