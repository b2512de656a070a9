//===- WeightFile.h - The weights of a compiled library -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXECUTION_OUTPUT_WEIGHTFILE_H
#define NNOPT_LIB_EXECUTION_OUTPUT_WEIGHTFILE_H

#include "Execution/Lower.h"

namespace mlir::nnopt {

/// Writes the weights of all the variants, those with equal bytes once, and
/// records in the model's manifest where they are.
void writeWeightFile(raw_ostream &os, LoweredModel &model);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_EXECUTION_OUTPUT_WEIGHTFILE_H
