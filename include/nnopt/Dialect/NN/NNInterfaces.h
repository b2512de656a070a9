//===- NNInterfaces.h - Layout interfaces and traits ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_NN_NNINTERFACES_H
#define NNOPT_DIALECT_NN_NNINTERFACES_H

#include "nnopt/Dialect/NN/Devices.h"
#include "nnopt/Dialect/NN/NNDialect.h"

#include "mlir/IR/OpDefinition.h"

namespace mlir::nn {
/// The default of LayoutSensitiveOpInterface::getFormatCost.
int64_t getDefaultFormatCost(Operation *op, DataFormat format,
                             const Devices &devices);
} // namespace mlir::nn

#include "nnopt/Dialect/NN/NNInterfaces.h.inc"

namespace mlir::nn {

/// Marks an op that commutes with any transpose of its broadcast operands.
template <typename ConcreteType>
class LayoutAgnostic : public OpTrait::TraitBase<ConcreteType, LayoutAgnostic> {
};

} // namespace mlir::nn

#endif // NNOPT_DIALECT_NN_NNINTERFACES_H
