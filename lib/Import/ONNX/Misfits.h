//===- Misfits.h - Subgraphs that can never run ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_IMPORT_ONNX_MISFITS_H
#define NNOPT_LIB_IMPORT_ONNX_MISFITS_H

#include "mlir/IR/MLIRContext.h"

#include <optional>
#include <string>

namespace mlir::nnopt {

/// Calls `import`, which reads a branch or a body. An error that says only that
/// its types or sizes do not fit is a *misfit*: the model is valid as long as
/// that subgraph never runs. It is stored in `misfit`, and not reported.
LogicalResult catchMisfit(MLIRContext *context,
                          std::optional<std::string> &misfit,
                          function_ref<LogicalResult()> import);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_MISFITS_H
