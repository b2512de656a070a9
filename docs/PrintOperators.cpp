//===- PrintOperators.cpp - Writes the page of ONNX operators -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Handlers.h"
#include "Import/ONNX/Schemas.h"
#include "Import/ONNX/Support.h"

#include "mlir/IR/Diagnostics.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

#include <onnx/defs/schema.h>

#include <set>

using namespace mlir;
using namespace mlir::nnopt;

/// Returns whether `schema` has a body, all of whose operators are supported.
static bool hasSupportedBody(const onnx::OpSchema &schema,
                             const HandlerTable &handlers) {
  onnx::GraphProto graph;
  onnx::NodeProto &node = *graph.add_node();
  node.set_op_type(schema.Name());
  for (const auto &input : schema.inputs())
    node.add_input(input.GetName());
  for (const auto &output : schema.outputs())
    node.add_output(output.GetName());
  // The survey passes a node that is invalid, so one that lacks an attribute
  // would prove nothing.
  if (!hasStandardBody(schema) ||
      llvm::any_of(schema.attributes(),
                   [](const auto &entry) { return entry.second.required; }))
    return false;
  MLIRContext context;
  ScopedDiagnosticHandler silence(&context, [](Diagnostic &) {});
  LocalFunctions functions;
  return succeeded(Support(handlers, functions)
                       .verifyModel(graph, getKnownOpsets().second,
                                    UnknownLoc::get(&context)));
}

int main() {
  HandlerTable handlers = createHandlerTable();
  raw_ostream &os = llvm::outs();
  os << "<!-- Generated from the importer's handler table; do not edit. -->\n"
        "# ONNX operators\n\n"
        "Each operator works from the given opset up to "
     << getKnownOpsets().second
     << ", with all its attributes and outputs unless a limit\n"
        "says otherwise. [ONNX import](../onnx.md) gives the element types, "
        "and says what counts as constant.\n\n"
        "| Operator | From opset | Limits |\n|---|---|---|\n";
  for (StringRef name :
       std::set(handlers.keys().begin(), handlers.keys().end())) {
    const Handler &handler = handlers.at(name);
    os << "| " << name << " | " << handler.firstOpset << " | " << handler.limits
       << " |\n";
  }

  os << "\n## Control flow\n\nIf, Loop and Scan, as described in "
        "[Branches and loops](../onnx.md#branches-and-loops).\n";

  std::set<std::string> expanded;
  for (const onnx::OpSchema &schema : onnx::OpSchemaRegistry::get_all_schemas())
    if (schema.domain() == onnx::ONNX_DOMAIN &&
        !handlers.contains(schema.Name()) && hasSupportedBody(schema, handlers))
      expanded.insert(schema.Name());
  os << "\n## Operators that ONNX defines by others\n\n"
        "The importer expands these into the operators above, whose limits "
        "they have.\n\n"
     << llvm::join(expanded, ", ") << ".\n";
  return 0;
}
