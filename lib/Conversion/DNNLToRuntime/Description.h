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

/// Returns the text from which the runtime builds `op`'s kernel.
std::string describeKernel(dnnl::PrimitiveOpInterface op);

} // namespace mlir::nn

#endif // NNOPT_LIB_CONVERSION_DNNLTORUNTIME_DESCRIPTION_H
