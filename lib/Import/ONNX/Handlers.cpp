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
  addBitHandlers(table);
  addBlockedWeightHandlers(table);
  addConstantHandlers(table);
  addContribLayerHandlers(table);
  addContribNormHandlers(table);
  addEinsumHandlers(table);
  addElementwiseHandlers(table);
  addFlexAttentionHandlers(table);
  addFourierHandlers(table);
  addGridHandlers(table);
  addGroupQueryAttentionHandlers(table);
  addIndexingHandlers(table);
  addLogicHandlers(table);
  addMatmulHandlers(table);
  addMultiHeadAttentionHandlers(table);
  addNgramHandlers(table);
  addNormalizationHandlers(table);
  addOptimizerHandlers(table);
  addPackedBlockHandlers(table);
  addPaddingHandlers(table);
  addPlacementHandlers(table);
  addQuantizationHandlers(table);
  addQuantizedLayerHandlers(table);
  addRandomHandlers(table);
  addRecurrentHandlers(table);
  addReductionHandlers(table);
  addReshapeHandlers(table);
  addResizeHandlers(table);
  addRotaryEmbeddingHandlers(table);
  addSamplingHandlers(table);
  addSelectionHandlers(table);
  addSequenceHandlers(table);
  addSlicingHandlers(table);
  addStatefulHandlers(table);
  addWindowHandlers(table);
  return table;
}
