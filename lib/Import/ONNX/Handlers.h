//===- Handlers.h - The table of supported operators ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// To support an operator, write its handler in its family's file, and add it to
// the table at the end of that file. An operator that ONNX defines by a
// function body needs no handler, unless one is faster or more accurate.
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_IMPORT_ONNX_HANDLERS_H
#define NNOPT_LIB_IMPORT_ONNX_HANDLERS_H

#include "Import/ONNX/Node.h"

#include "llvm/ADT/StringMap.h"

namespace mlir::nnopt {

struct Handler {
  /// The oldest opset whose meaning `import` knows.
  int firstOpset;
  LogicalResult (*import)(Node &node);
  /// For docs/reference/operators.md, in Markdown.
  StringRef limits = "";
};

/// Maps the names of operators in the default domain to their handlers.
using HandlerTable = llvm::StringMap<Handler>;

HandlerTable createHandlerTable();

void addActivationHandlers(HandlerTable &table);
void addAttentionHandlers(HandlerTable &table);
void addConstantHandlers(HandlerTable &table);
void addEinsumHandlers(HandlerTable &table);
void addElementwiseHandlers(HandlerTable &table);
void addGridHandlers(HandlerTable &table);
void addIndexingHandlers(HandlerTable &table);
void addLogicHandlers(HandlerTable &table);
void addMatmulHandlers(HandlerTable &table);
void addNormalizationHandlers(HandlerTable &table);
void addPaddingHandlers(HandlerTable &table);
void addReductionHandlers(HandlerTable &table);
void addReshapeHandlers(HandlerTable &table);
void addResizeHandlers(HandlerTable &table);
void addSlicingHandlers(HandlerTable &table);
void addWindowHandlers(HandlerTable &table);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_HANDLERS_H
