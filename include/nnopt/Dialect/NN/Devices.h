//===- Devices.h - The hardware that a module targets ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_NN_DEVICES_H
#define NNOPT_DIALECT_NN_DEVICES_H

#include "mlir/Support/LLVM.h"
#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"

namespace mlir::nn {

/// The devices on which an op may run.
class Devices {
public:
  /// The CPU that nnopt itself runs on.
  static Devices getHost() { return Devices({Kind::CPU}); }

  bool hasCPU() const { return llvm::is_contained(kinds, Kind::CPU); }

private:
  enum class Kind { CPU };
  explicit Devices(ArrayRef<Kind> kinds) : kinds(kinds) {}

  SmallVector<Kind> kinds;
};

} // namespace mlir::nn

#endif // NNOPT_DIALECT_NN_DEVICES_H
