//===- LayerSizes.h - The sizes in a profile ------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CODEGEN_ABI_LAYERSIZES_H
#define NNOPT_LIB_CODEGEN_ABI_LAYERSIZES_H

#include "Dialect/NN/Sizes/SizeAnalysis.h"

#include "mlir/Dialect/Func/IR/FuncOps.h"

namespace mlir::nn {

/// A function attribute with the typical value of each size that a profiled run
/// notes. The run stores the real ones after the times of its layers.
inline constexpr StringLiteral kNotedSizesAttrName = "nn.noted_sizes";
/// In an entry of `nn.layers`, the number of the size for each `~` in the
/// shapes.
inline constexpr StringLiteral kLayerSizesKey = "sizes";
/// Lists the parts of a layer's work. Each has its flops and bytes at typical
/// sizes, and then the numbers of the sizes to which it is proportional.
inline constexpr StringLiteral kLayerWorkKey = "work";

/// Numbers the dynamic sizes of one scope's layers.
class LayerSizes {
public:
  /// The function's other scopes have taken the numbers below `firstNumber`.
  LayerSizes(Block &scope, size_t firstNumber)
      : analysis(scope), scope(scope), firstNumber(firstNumber) {}

  /// `size` is dynamic, and belongs to an op of the scope's own block.
  int64_t getNumber(const Size &size);
  /// Has the scope note its sizes, after the times of `numLayers` layers.
  /// Returns their typical values.
  SmallVector<int64_t> finish(Value context, size_t numLayers,
                              SymbolTable &symbols);

  SizeAnalysis analysis;

private:
  Block &scope;
  size_t firstNumber;
  SizeVector sizes;
};

} // namespace mlir::nn

#endif // NNOPT_LIB_CODEGEN_ABI_LAYERSIZES_H
