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
  /// Names the inputs of an operator that libonnx has no schema for, as in
  /// "X W B?". A `?` marks an optional one, and `...` a last one that repeats.
  StringRef inputs = "";
};

/// Describes an operator of another domain, whose meaning does not depend on
/// the model's opset.
inline Handler withoutSchema(StringRef inputs, LogicalResult (*import)(Node &),
                             StringRef limits = "") {
  return {1, import, limits, inputs};
}

/// Maps the names of operators to their handlers. Outside the default domain, a
/// name starts with its domain and a dot.
using HandlerTable = llvm::StringMap<Handler>;

HandlerTable createHandlerTable();

void addActivationHandlers(HandlerTable &table);
void addAttentionHandlers(HandlerTable &table);
void addBitHandlers(HandlerTable &table);
void addBlockedWeightHandlers(HandlerTable &table);
void addConstantHandlers(HandlerTable &table);
void addContribLayerHandlers(HandlerTable &table);
void addContribNormHandlers(HandlerTable &table);
void addEinsumHandlers(HandlerTable &table);
void addElementwiseHandlers(HandlerTable &table);
void addFlexAttentionHandlers(HandlerTable &table);
void addFourierHandlers(HandlerTable &table);
void addGridHandlers(HandlerTable &table);
void addGroupQueryAttentionHandlers(HandlerTable &table);
void addIndexingHandlers(HandlerTable &table);
void addLogicHandlers(HandlerTable &table);
void addMatmulHandlers(HandlerTable &table);
void addMultiHeadAttentionHandlers(HandlerTable &table);
void addNgramHandlers(HandlerTable &table);
void addNormalizationHandlers(HandlerTable &table);
void addOptimizerHandlers(HandlerTable &table);
void addPackedBlockHandlers(HandlerTable &table);
void addPaddingHandlers(HandlerTable &table);
void addPlacementHandlers(HandlerTable &table);
void addQuantizationHandlers(HandlerTable &table);
void addQuantizedLayerHandlers(HandlerTable &table);
void addRandomHandlers(HandlerTable &table);
void addRecurrentHandlers(HandlerTable &table);
void addReductionHandlers(HandlerTable &table);
void addReshapeHandlers(HandlerTable &table);
void addResizeHandlers(HandlerTable &table);
void addRotaryEmbeddingHandlers(HandlerTable &table);
void addSamplingHandlers(HandlerTable &table);
void addSelectionHandlers(HandlerTable &table);
void addSequenceHandlers(HandlerTable &table);
void addSlicingHandlers(HandlerTable &table);
void addStatefulHandlers(HandlerTable &table);
void addWindowHandlers(HandlerTable &table);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_HANDLERS_H
