//===- Peaks.h - The best rates of this machine ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXECUTION_PEAKS_H
#define NNOPT_LIB_EXECUTION_PEAKS_H

#include <cstdint>

namespace mlir::nnopt {

// Each function gives the best of `trials` on the runtime's threads, and throws
// if it cannot have those, or the memory.

/// Returns the operations a second of f32 multiply-adds, in the widest vectors
/// that kernels use.
double measureArithmetic(int threads, int trials);

/// Returns the bytes a second at which the threads read, over and over, a
/// buffer of `bytes` between them.
double measureReading(int threads, int64_t bytes, int trials);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_EXECUTION_PEAKS_H
