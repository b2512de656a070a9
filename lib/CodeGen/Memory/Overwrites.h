//===- Overwrites.h - Which writes may happen in place --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CODEGEN_MEMORY_OVERWRITES_H
#define NNOPT_LIB_CODEGEN_MEMORY_OVERWRITES_H

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/IR/BuiltinOps.h"

namespace mlir::nn {

/// The destination operands that cannot be written where they are, or that have
/// a better place. All others are written in place.
struct Overwrites {
  /// These need a new buffer that holds a copy.
  SmallVector<OpOperand *> copied;
  /// These need a new buffer, whose contents do not matter.
  SmallVector<OpOperand *> fresh;
  /// These start a result, and so can use the memref that it is stored in.
  SmallVector<std::pair<OpOperand *, Value>> outputs;
  /// The stores in branches and loops that those make needless.
  SmallVector<Operation *> needless;
};

/// Decides each write in `module`, in linear time. Returns nothing if tensors
/// flow in a way that only One-Shot analysis follows.
std::optional<Overwrites>
analyzeOverwrites(ModuleOp module, const bufferization::AnalysisState &state);

/// Returns the stores to memrefs between the last op of `terminator`'s block
/// that makes a tensor and its end, in order.
SmallVector<bufferization::MaterializeInDestinationOp>
getFinalStores(Operation *terminator);

} // namespace mlir::nn

#endif // NNOPT_LIB_CODEGEN_MEMORY_OVERWRITES_H
