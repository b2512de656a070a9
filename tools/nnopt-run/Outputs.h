//===- Outputs.h - Saves a model's results --------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_TOOLS_NNOPT_RUN_OUTPUTS_H
#define NNOPT_TOOLS_NNOPT_RUN_OUTPUTS_H

#include "Array.h"

namespace mlir::nnopt {

/// Writes `output_0.npy`, `output_1.npy`... into `folder`, creating it if need
/// be. No file appears or is replaced until all have been written.
llvm::Error saveOutputs(StringRef folder, ArrayRef<Array> outputs);

} // namespace mlir::nnopt

#endif // NNOPT_TOOLS_NNOPT_RUN_OUTPUTS_H
