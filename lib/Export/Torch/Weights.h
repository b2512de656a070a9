//===- Weights.h - The buffers of an exported module ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_EXPORT_TORCH_WEIGHTS_H
#define NNOPT_LIB_EXPORT_TORCH_WEIGHTS_H

#include "Dialect/NN/ConstantData.h"
#include "Export/Torch/Syntax.h"

#include "llvm/ADT/MapVector.h"

#include <map>

namespace mlir::nn::to_torch {

class Weights {
public:
  /// Returns the module's buffer that holds `data`, once `method` has been
  /// applied to it. `loc` suggests a name.
  Text getBuffer(const ConstantData &data, const Text &method, Location loc);

  /// Returns the statements that register the buffers, from `weights`.
  ArrayRef<Text> getRegistrations() const { return registrations; }
  void writeSafetensors(raw_ostream &os) const;

private:
  struct Entry {
    Text name;
    ConstantData data;
  };

  llvm::MapVector<Attribute, Entry> entries;
  std::map<Text, Text> buffers;
  Texts registrations;
};

} // namespace mlir::nn::to_torch

#endif // NNOPT_LIB_EXPORT_TORCH_WEIGHTS_H
