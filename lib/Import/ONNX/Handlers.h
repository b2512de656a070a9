//===- Handlers.h - The table of supported operators ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// To support an operator, write its handler in its family's file, add it to the
// table at the end of that file, and list it in docs/onnx.md.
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
};

/// Maps the names of operators in the default domain to their handlers.
using HandlerTable = llvm::StringMap<Handler>;

void addConstantHandlers(HandlerTable &table);
void addElementwiseHandlers(HandlerTable &table);
void addMatmulHandlers(HandlerTable &table);
void addNormalizationHandlers(HandlerTable &table);
void addReductionHandlers(HandlerTable &table);
void addReshapeHandlers(HandlerTable &table);
void addResizeHandlers(HandlerTable &table);
void addSlicingHandlers(HandlerTable &table);
void addWindowHandlers(HandlerTable &table);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_HANDLERS_H
