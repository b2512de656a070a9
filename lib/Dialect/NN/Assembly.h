//===- Assembly.h - Syntax that attributes and ops share ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_DIALECT_NN_ASSEMBLY_H
#define NNOPT_LIB_DIALECT_NN_ASSEMBLY_H

#include "nnopt/Dialect/NN/NNDialect.h"

#include "mlir/IR/OpImplementation.h"

namespace mlir::nn {

/// Parses `relu` or `clip(0.0, 6.0)`. Returns null on failure.
ScalarFnAttr parseScalarFn(AsmParser &parser);
void printScalarFn(AsmPrinter &printer, ScalarFnAttr fn);

} // namespace mlir::nn

#endif // NNOPT_LIB_DIALECT_NN_ASSEMBLY_H
