//===- Description.h - A dnnl op as a line of text ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_CONVERSION_DNNLTORUNTIME_DESCRIPTION_H
#define NNOPT_LIB_CONVERSION_DNNLTORUNTIME_DESCRIPTION_H

#include "nnopt/Dialect/DNNL/DNNLOps.h"

#include <string>

namespace mlir::nn {

struct KernelDescription {
  /// The line from which the runtime builds the kernel.
  std::string text;
  /// What each `$k` in it stands for.
  SmallVector<Value> sizes;
};

/// Describes a bufferized op. `builder` reads any pitch that is dynamic.
KernelDescription describeKernel(OpBuilder &builder,
                                 dnnl::PrimitiveOpInterface op);

} // namespace mlir::nn

#endif // NNOPT_LIB_CONVERSION_DNNLTORUNTIME_DESCRIPTION_H
