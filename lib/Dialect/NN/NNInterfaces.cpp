//===- NNInterfaces.cpp - Defaults of the layout interfaces ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/Dialect/NN/NNInterfaces.h"

#include "Dialect/NN/Inference.h"
#include "Dialect/NN/Sizes/SizeAnalysis.h"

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

int64_t nn::estimateDependentBytes(LayoutSensitiveOpInterface op,
                                   SizeAnalysis *sizes) {
  int64_t bytes = 0;
  for (unsigned number : op.getLayoutDependentOperands())
    bytes += estimateBytes(getTypicalType(op->getOperand(number), sizes));
  for (unsigned number : op.getLayoutDependentResults())
    bytes += estimateBytes(getTypicalType(op->getResult(number), sizes));
  return bytes;
}

int64_t nn::getDefaultFormatCost(Operation *op, DataFormat format,
                                 const Devices &devices) {
  auto sensitive = cast<LayoutSensitiveOpInterface>(op);
  return sensitive.getOptimalFormat(devices).value_or(format) == format
             ? 0
             : estimateDependentBytes(sensitive);
}
