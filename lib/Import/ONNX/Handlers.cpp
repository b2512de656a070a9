//===- Handlers.cpp - The table of supported operators --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Import/ONNX/Handlers.h"

using namespace mlir;
using namespace mlir::nnopt;

HandlerTable nnopt::createHandlerTable() {
  HandlerTable table;
  addActivationHandlers(table);
  addAttentionHandlers(table);
  addBlockedWeightHandlers(table);
  addConstantHandlers(table);
  addContribLayerHandlers(table);
  addContribNormHandlers(table);
  addEinsumHandlers(table);
  addElementwiseHandlers(table);
  addGridHandlers(table);
  addGroupQueryAttentionHandlers(table);
  addIndexingHandlers(table);
  addLogicHandlers(table);
  addMatmulHandlers(table);
  addMultiHeadAttentionHandlers(table);
  addNormalizationHandlers(table);
  addPaddingHandlers(table);
  addQuantizationHandlers(table);
  addQuantizedLayerHandlers(table);
  addRecurrentHandlers(table);
  addReductionHandlers(table);
  addReshapeHandlers(table);
  addResizeHandlers(table);
  addRotaryEmbeddingHandlers(table);
  addSequenceHandlers(table);
  addSlicingHandlers(table);
  addWindowHandlers(table);
  return table;
}
