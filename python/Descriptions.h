//===- Descriptions.h - Tensors and layers as Python values ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_PYTHON_DESCRIPTIONS_H
#define NNOPT_PYTHON_DESCRIPTIONS_H

#include "Runner.h"
#include "nnopt/Import/ONNX.h"

namespace mlir::nnopt {

inline StringRef view(const nanobind::bytes &bytes) {
  return {bytes.c_str(), bytes.size()};
}

inline nanobind::bytes toBytes(StringRef text) {
  return nanobind::bytes(text.data(), text.size());
}

/// Returns the name, MLIR's name for the element type, and the shape, in which
/// an open dimension is its symbol. An input of unknown rank has None, and one
/// of unknown type has no name for it.
nanobind::tuple describe(const ModelInput &input);

nanobind::list describe(ArrayRef<TensorSpec> specs);

/// Returns NumPy's name for each of MLIR's.
nanobind::dict getElementTypes();

bool acceptsShape(nanobind::handle declared, nanobind::handle given);

/// Gives some inputs shapes that they accept. Returns the sizes of all, with a
/// negative one for each dimension that is still open.
Shapes narrowShapes(const nanobind::list &declared,
                    const nanobind::list &given);

nanobind::list describeLayers(ArrayRef<Layer> layers);

} // namespace mlir::nnopt

#endif // NNOPT_PYTHON_DESCRIPTIONS_H
