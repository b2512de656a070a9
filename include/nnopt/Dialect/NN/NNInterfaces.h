//===- NNInterfaces.h - Layout interfaces and traits ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_DIALECT_NN_NNINTERFACES_H
#define NNOPT_DIALECT_NN_NNINTERFACES_H

#include "nnopt/Dialect/NN/Devices.h"
#include "nnopt/Dialect/NN/NNDialect.h"

#include "mlir/IR/OpDefinition.h"

namespace mlir::nn {
/// The default of LayoutSensitiveOpInterface::getFormatCost.
int64_t getDefaultFormatCost(Operation *op, DataFormat format,
                             const Devices &devices);

namespace detail {
/// Answers for an op that does not override LayoutSensitiveOpInterface's
/// questions about devices. This class prefers no format; lib/Target registers
/// the one that speaks for `nn` ops.
struct LayoutAdvisor {
  virtual ~LayoutAdvisor() = default;
  virtual std::optional<DataFormat> getOptimalFormat(Operation *op,
                                                     const Devices &) const {
    return std::nullopt;
  }
  virtual int64_t getFormatCost(Operation *op, DataFormat format,
                                const Devices &devices) const {
    return getDefaultFormatCost(op, format, devices);
  }
  virtual std::optional<int64_t> getBlockedCost(Operation *op, int64_t block,
                                                const Devices &) const {
    return std::nullopt;
  }
};

const LayoutAdvisor &getAdvisor(Operation *op);
void registerAdvisor(const LayoutAdvisor &advisor);
} // namespace detail
} // namespace mlir::nn

#include "nnopt/Dialect/NN/NNInterfaces.h.inc"

namespace mlir::nn {

/// Marks an op that commutes with any transpose of its broadcast operands.
template <typename ConcreteType>
class LayoutAgnostic : public OpTrait::TraitBase<ConcreteType, LayoutAgnostic> {
};

} // namespace mlir::nn

#endif // NNOPT_DIALECT_NN_NNINTERFACES_H
