//===- Torch.h - What the PyTorch back end needs --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_PYTHON_TORCH_H
#define NNOPT_PYTHON_TORCH_H

#include <nanobind/nanobind.h>

namespace mlir::nnopt {

void addTorchFunctions(nanobind::module_ &module);

} // namespace mlir::nnopt

#endif // NNOPT_PYTHON_TORCH_H
