//===- NNOps.h - All nn ops -----------------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_NN_NNOPS_H
#define NNOPT_DIALECT_NN_NNOPS_H

#include "nnopt/Dialect/NN/NNInterfaces.h"

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/IR/PatternMatch.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

namespace mlir::nn {
namespace detail {
/// Returns whether the types could be equal once their shapes are all known.
bool areCompatible(TypeRange lhs, TypeRange rhs);
/// Checks that the types are ranked tensors whose sizes cannot overflow.
LogicalResult verifyLimits(TypeRange types, EmitError emitError);
LogicalResult verifyInferredTypes(Operation *op);
} // namespace detail

/// Verifies an op by inferring its result types.
template <typename ConcreteType>
class CheckedInference
    : public OpTrait::TraitBase<ConcreteType, CheckedInference> {
public:
  static LogicalResult verifyTrait(Operation *op) {
    return detail::verifyInferredTypes(op);
  }
};
} // namespace mlir::nn

#define GET_OP_CLASSES
#include "nnopt/Dialect/NN/NNOps.h.inc"

#endif // NNOPT_DIALECT_NN_NNOPS_H
