//===- Tensors.h - Converts ONNX's types and tensors ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_IMPORT_ONNX_TENSORS_H
#define NNOPT_LIB_IMPORT_ONNX_TENSORS_H

#include "Import/ModelSource.h"
#include "nnopt/Dialect/NN/NNDialect.h"

#include "mlir/IR/BuiltinTypes.h"

namespace onnx {
class TensorProto;
} // namespace onnx

namespace mlir::nnopt {

// The messages of these functions continue a subject that `emitError` writes,
// such as "tensor 'w' ".

/// Converts a `TensorProto::DataType`.
FailureOr<Type> importElementType(int64_t dataType, MLIRContext *context,
                                  nn::EmitError emitError);

/// The inverse of `importElementType`.
int32_t getDataType(Type element);

/// Returns a static type, unless `dims` are negative or too large.
FailureOr<RankedTensorType> getStaticType(ArrayRef<int64_t> dims, Type element,
                                          nn::EmitError emitError);

/// Takes the data out of `tensor`, or maps it from a file beside the model.
FailureOr<ElementsAttr> importTensor(onnx::TensorProto &tensor,
                                     ModelSource source, MLIRContext *context,
                                     nn::EmitError emitError);

/// A type of integers that ONNX keeps several to a byte.
struct PackedType {
  static std::optional<PackedType> find(int64_t dataType, MLIRContext *context);

  /// The type that holds one of them in the dialect.
  Type byte;
  int64_t bits;
};

/// Creates the value of `tensor`: a constant, which is unpacked if need be.
FailureOr<Value> importInitializer(onnx::TensorProto &tensor,
                                   ModelSource source, OpBuilder &builder,
                                   Location loc, nn::EmitError emitError);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_TENSORS_H
