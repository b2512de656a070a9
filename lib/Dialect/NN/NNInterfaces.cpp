//===- NNInterfaces.cpp - Defaults of the layout interfaces ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/Dialect/NN/NNInterfaces.h"

#include "Dialect/NN/Inference.h"

using namespace mlir;
using namespace mlir::nn;
using nn::detail::LayoutAdvisor;

static const LayoutAdvisor *registeredAdvisor = nullptr;

void nn::detail::registerAdvisor(const LayoutAdvisor &advisor) {
  registeredAdvisor = &advisor;
}

const LayoutAdvisor &nn::detail::getAdvisor(Operation *op) {
  static const LayoutAdvisor indifferent;
  return registeredAdvisor && isa<NNDialect>(op->getDialect())
             ? *registeredAdvisor
             : indifferent;
}

int64_t nn::estimateDependentBytes(LayoutSensitiveOpInterface op) {
  int64_t bytes = 0;
  for (unsigned number : op.getLayoutDependentOperands())
    bytes += estimateBytes(getTensorType(op->getOperand(number)));
  for (unsigned number : op.getLayoutDependentResults())
    bytes += estimateBytes(getTensorType(op->getResult(number)));
  return bytes;
}

int64_t nn::getDefaultFormatCost(Operation *op, DataFormat format,
                                 const Devices &devices) {
  auto sensitive = cast<LayoutSensitiveOpInterface>(op);
  return sensitive.getOptimalFormat(devices).value_or(format) == format
             ? 0
             : estimateDependentBytes(sensitive);
}
