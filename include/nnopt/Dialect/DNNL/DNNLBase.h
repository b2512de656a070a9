//===- DNNLBase.h - What dnnl and native ops share ------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_DNNL_DNNLBASE_H
#define NNOPT_DIALECT_DNNL_DNNLBASE_H

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/IR/BuiltinTypes.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/DestinationStyleOpInterface.h"
#include "mlir/Interfaces/SideEffectInterfaces.h"

#include "nnopt/Dialect/DNNL/DNNLDialect.h.inc"
#include "nnopt/Dialect/DNNL/DNNLEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "nnopt/Dialect/DNNL/DNNLAttributes.h.inc"

#include "nnopt/Dialect/DNNL/DNNLInterfaces.h.inc"

namespace mlir::dnnl {
/// Marks an op whose kernel may take denormal operands and results for zero.
inline constexpr StringLiteral kFlushDenormalsAttrName = "dnnl.flush_denormals";

/// Holds a likely value for each of an op's sizes.
inline constexpr StringLiteral kTypicalSizesAttrName = "dnnl.typical_sizes";

/// Marks an op whose memrefs may be slices of a longer last dimension.
template <typename ConcreteType>
class Pitched : public OpTrait::TraitBase<ConcreteType, Pitched> {};

/// Returns the distance between the rows of `type`, in elements, if each row is
/// contiguous and all are evenly spaced. It may be dynamic. Dynamic strides are
/// trusted to space the rows evenly.
std::optional<int64_t> getPitch(MemRefType type);

/// Returns whether `type` proves that its elements have no gaps between them.
bool isContiguous(MemRefType type);

namespace detail {
MutableOperandRange dropSizes(const MutableOperandRange &outputs);
} // namespace detail
} // namespace mlir::dnnl

/// Registers the native dialect as well, since a parser may meet one of its ops
/// before any of dnnl's.
template <>
void mlir::DialectRegistry::insert<mlir::dnnl::DNNLDialect>();

#endif // NNOPT_DIALECT_DNNL_DNNLBASE_H
