//===- Random.h - Random numbers, as hashes of positions ------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_IMPORT_ONNX_RANDOM_H
#define NNOPT_LIB_IMPORT_ONNX_RANDOM_H

#include "Import/ONNX/Formula.h"

namespace mlir::nnopt {

/// Creates the i64 scalar from which a node's numbers follow. Without a `seed`,
/// it is new in each run. With one, it still differs between iterations.
Value createRandomKey(Node &node, std::optional<int64_t> seed);

/// Creates floats of the type `element` that are at least 0 and below 1. Each
/// `stream` of a key is independent of the others.
Formula drawUniform(Node &node, Value key, ArrayRef<nn::Size> shape,
                    Type element, int stream = 0);

} // namespace mlir::nnopt

#endif // NNOPT_LIB_IMPORT_ONNX_RANDOM_H
