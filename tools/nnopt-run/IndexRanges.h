//===- IndexRanges.h - Finds the inputs that index tables -----------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_TOOLS_NNOPT_RUN_INDEXRANGES_H
#define NNOPT_TOOLS_NNOPT_RUN_INDEXRANGES_H

#include "mlir/IR/BuiltinOps.h"

#include <optional>
#include <vector>

namespace mlir::nnopt {

/// Returns, for each input of `module` that is used as indices, as token ids
/// are, the size of the smallest dimension that it indexes.
std::vector<std::optional<int64_t>> findIndexRanges(ModuleOp module);

} // namespace mlir::nnopt

#endif // NNOPT_TOOLS_NNOPT_RUN_INDEXRANGES_H
