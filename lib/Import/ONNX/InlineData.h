//===- InlineData.h - Leaves weights in the model's file ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_IMPORT_ONNX_INLINEDATA_H
#define NNOPT_LIB_IMPORT_ONNX_INLINEDATA_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/StringRef.h"

#include <optional>
#include <string>

namespace onnx {
class TensorProto;
} // namespace onnx

namespace mlir::nnopt {

/// Returns the serialised ModelProto `file`, with a note of its place instead
/// of each large `raw_data`, which protobuf would copy. What is malformed stays
/// as it is.
std::string omitInlineData(StringRef file);

/// Returns the data that was omitted from `tensor`, if any was.
std::optional<StringRef> findInlineData(const onnx::TensorProto &tensor,
                                        StringRef file);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_INLINEDATA_H
