//===- Patterns.h - Rewrites of quantised graphs --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_TRANSFORMS_QUANTIZATION_PATTERNS_H
#define NNOPT_LIB_TRANSFORMS_QUANTIZATION_PATTERNS_H

#include "Transforms/Simplify/Merging.h"

namespace mlir::nn {

/// Adds the pattern that makes a layer on dequantised operands of integer sums
/// and their scale.
void populateIntegerSumPatterns(RewritePatternSet &patterns,
                                Explainer &explainer);

/// Adds the patterns that have ops which only move or select elements work on
/// integers, and that remove needless roundings.
void populateQuantizedMovementPatterns(RewritePatternSet &patterns,
                                       Explainer &explainer);

/// Adds the pattern that makes a convolution of an average pool of bytes.
void populateQuantizedAveragePatterns(RewritePatternSet &patterns,
                                      Explainer &explainer);

/// Adds the pattern that makes activations of signed bytes unsigned.
void populateUnsignedPatterns(RewritePatternSet &patterns,
                              Explainer &explainer);

/// Adds the pattern that has a gather take integers from a quantised table.
void populateQuantizedLookupPatterns(RewritePatternSet &patterns,
                                     Explainer &explainer);

/// Adds the pattern that has a matmul transpose its quantised weights itself.
void populateWeightTransposePatterns(RewritePatternSet &patterns,
                                     Explainer &explainer);

/// Adds the pattern that gives the form of `QuantizedWeights` to those of a
/// matmul of floats. It must come before the next one.
void populateWeightRowPatterns(RewritePatternSet &patterns,
                               Explainer &explainer);

/// Adds the pattern that makes floats of the constants which no kernel reads as
/// integers. It is for a graph that the others have finished with.
void populateQuantizedWeightPatterns(RewritePatternSet &patterns,
                                     Explainer &explainer);

/// Returns whether each element of `op`'s results is one of its first operand,
/// and the same one after any map that keeps their order.
bool onlySelects(Operation *op);

} // namespace mlir::nn

#endif // NNOPT_LIB_TRANSFORMS_QUANTIZATION_PATTERNS_H
