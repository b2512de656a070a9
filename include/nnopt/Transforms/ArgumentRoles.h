//===- ArgumentRoles.h - What a lowered function takes --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_TRANSFORMS_ARGUMENTROLES_H
#define NNOPT_TRANSFORMS_ARGUMENTROLES_H

#include "llvm/ADT/StringRef.h"

namespace mlir::nn {

/// Argument attributes. An argument that has none of these is an input.
inline constexpr llvm::StringLiteral kOutputAttrName = "nn.output";
inline constexpr llvm::StringLiteral kWeightAttrName = "nn.weight";
inline constexpr llvm::StringLiteral kArenaAttrName = "nn.arena";
inline constexpr llvm::StringLiteral kContextAttrName = "nn.context";

/// A function attribute that describes its table of buffers: for each entry,
/// the attributes of the argument that it replaced, and its type.
inline constexpr llvm::StringLiteral kBuffersAttrName = "nn.buffers";
inline constexpr llvm::StringLiteral kBufferTypeKey = "type";

/// A function attribute with an entry for each call of `nnoptRtEndLayer`. Only
/// the entry of a runtime kernel has that kernel's number.
inline constexpr llvm::StringLiteral kLayersAttrName = "nn.layers";
inline constexpr llvm::StringLiteral kLayerNodesKey = "nodes";
inline constexpr llvm::StringLiteral kLayerOpKey = "op";
inline constexpr llvm::StringLiteral kLayerKernelKey = "kernel";
inline constexpr llvm::StringLiteral kLayerFormatKey = "format";
inline constexpr llvm::StringLiteral kLayerShapesKey = "shapes";
inline constexpr llvm::StringLiteral kLayerFlopsKey = "flops";
inline constexpr llvm::StringLiteral kLayerBytesKey = "bytes";

/// A function attribute with an entry for each output that is an input with
/// more elements along an axis. Whoever allocates that output puts the input
/// in.
inline constexpr llvm::StringLiteral kExtensionsAttrName = "nn.extensions";
inline constexpr llvm::StringLiteral kExtensionOutputKey = "output";
inline constexpr llvm::StringLiteral kExtensionInputKey = "input";
inline constexpr llvm::StringLiteral kExtensionAxisKey = "axis";

/// Follows a function's name in that of the one which loads it.
inline constexpr llvm::StringLiteral kLoadSuffix = ".load";

} // namespace mlir::nn

#endif // NNOPT_TRANSFORMS_ARGUMENTROLES_H
