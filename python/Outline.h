//===- Outline.h - What an ONNX file says about itself --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_PYTHON_OUTLINE_H
#define NNOPT_PYTHON_OUTLINE_H

#include "Import/ModelSource.h"

#include <nanobind/nanobind.h>

namespace mlir::nnopt {

/// Returns the metadata, the initializers' names, and the inputs and outputs,
/// all as the file spells them. _native.pyi lists the keys. Fails after a
/// diagnostic.
FailureOr<nanobind::dict> outlineModel(ModelSource source,
                                       MLIRContext &context);

} // namespace mlir::nnopt

#endif // NNOPT_PYTHON_OUTLINE_H
