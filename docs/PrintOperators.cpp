//===- PrintOperators.cpp - Writes the page of ONNX operators -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Handlers.h"
#include "Import/ONNX/Schemas.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

#include <onnx/defs/schema.h>

#include <set>

using namespace mlir;
using namespace mlir::nnopt;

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

  std::set<std::string> expanded;
  for (const onnx::OpSchema &schema : onnx::OpSchemaRegistry::get_all_schemas())
    if (schema.domain() == onnx::ONNX_DOMAIN &&
        !handlers.contains(schema.Name()) &&
        (schema.HasFunction() || schema.HasContextDependentFunction()))
      expanded.insert(schema.Name());
  os << "\n## Operators that ONNX defines by others\n\n"
        "The importer expands these. One works if its definition needs only "
        "supported operators, and has their limits.\n\n"
     << llvm::join(expanded, ", ") << ".\n";
  return 0;
}
