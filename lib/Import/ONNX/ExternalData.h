//===- ExternalData.h - Tensors in files beside a model -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_IMPORT_ONNX_EXTERNALDATA_H
#define NNOPT_LIB_IMPORT_ONNX_EXTERNALDATA_H

#include "Import/ModelSource.h"
#include "nnopt/Dialect/NN/NNDialect.h"

#include "llvm/Support/MemoryBuffer.h"

namespace onnx {
class TensorProto;
} // namespace onnx

namespace mlir::nnopt {

struct FilePart {
  StringRef bytes;
  std::shared_ptr<llvm::MemoryBuffer> file;
};

/// Maps the data of `tensor`, which has the type `type`. The messages continue
/// a subject that `emitError` writes.
FailureOr<FilePart> readExternalData(const onnx::TensorProto &tensor,
                                     RankedTensorType type, ModelSource source,
                                     nn::EmitError emitError);

/// Fails unless `count` bytes are exactly the elements of `type`.
LogicalResult verifyByteCount(uint64_t count, RankedTensorType type,
                              nn::EmitError emitError);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_EXTERNALDATA_H
