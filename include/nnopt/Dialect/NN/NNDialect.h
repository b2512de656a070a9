//===- NNDialect.h - The nn dialect and its attributes --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_NN_NNDIALECT_H
#define NNOPT_DIALECT_NN_NNDIALECT_H

#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Dialect.h"

#include "nnopt/Dialect/NN/NNDialect.h.inc"
#include "nnopt/Dialect/NN/NNEnums.h.inc"

#define GET_ATTRDEF_CLASSES
#include "nnopt/Dialect/NN/NNAttributes.h.inc"

namespace mlir::nn {

/// The attribute that names a function's argument or result.
inline constexpr StringLiteral kNameAttrName = "nn.name";
/// Gives the names that a file has for the dimensions of an argument or result.
inline constexpr StringLiteral kSymbolsAttrName = "nn.symbols";
/// Gives the shape of an argument for which to estimate costs.
inline constexpr StringLiteral kTypicalShapeAttrName = "nn.typical_shape";
/// Marks an assertion that valid inputs may break.
inline constexpr StringLiteral kAssumptionAttrName = "nn.assumption";
/// The attribute that lists a module's devices.
inline constexpr StringLiteral kDevicesAttrName = "nn.devices";
/// The attribute that places an op on a device.
inline constexpr StringLiteral kDeviceAttrName = "device";
/// Marks a cast that an importer added, and that therefore need not round.
inline constexpr StringLiteral kImplicitAttrName = "nn.implicit";
/// Marks a convolution in which each result's error may depend only on the
/// inputs of its own window.
inline constexpr StringLiteral kLocalBoundAttrName = "nn.local_bound";
/// Marks a function whose ops must not run on kernels that drop NaN.
inline constexpr StringLiteral kKeepNaNAttrName = "nn.keep_nan";

/// Starts an error message. It may go nowhere, if the caller only wants to know
/// whether something is valid.
using EmitError = function_ref<InFlightDiagnostic()>;

inline DataFormat getOtherFormat(DataFormat format) {
  return format == DataFormat::NCHW ? DataFormat::NHWC : DataFormat::NCHW;
}

inline int64_t getChannelDim(DataFormat format, int64_t rank) {
  return format == DataFormat::NCHW ? 1 : rank - 1;
}

inline int64_t getFirstSpatialDim(DataFormat format) {
  return format == DataFormat::NCHW ? 2 : 1;
}

/// Returns the permutation that takes a tensor from `format` to the other one.
SmallVector<int64_t> getSwitchPermutation(DataFormat format, size_t rank);

} // namespace mlir::nn

#endif // NNOPT_DIALECT_NN_NNDIALECT_H
