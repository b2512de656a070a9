//===- Npy.h - NumPy's file format ----------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_TOOLS_NNOPT_RUN_NPY_H
#define NNOPT_TOOLS_NNOPT_RUN_NPY_H

#include "Array.h"

namespace mlir::nnopt {

/// Reads an array of either byte order, in C or Fortran order.
llvm::Expected<Array> readNpy(StringRef path);

/// Writes `array`, widening bf16, which NumPy lacks, to f32.
llvm::Error writeNpy(raw_ostream &os, const Array &array);

} // namespace mlir::nnopt

#endif // NNOPT_TOOLS_NNOPT_RUN_NPY_H
