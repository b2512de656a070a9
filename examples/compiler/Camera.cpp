//===- Camera.cpp - The camera dialect ------------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Camera.h"

#include "mlir/IR/Builders.h"
#include "mlir/IR/OpImplementation.h"

using namespace camera;
using mlir::nn::DataFormat;

#include "CameraDialect.cpp.inc"

#define GET_OP_CLASSES
#include "CameraOps.cpp.inc"

void CameraDialect::initialize() { addOperations<MirrorOp>(); }

// These two are all that layout assignment needs. The op states no preference
// and no cost, so it takes the format that saves its neighbours a transpose.

DataFormat MirrorOp::getDataFormat() {
  return getChannelsLast() ? DataFormat::NHWC : DataFormat::NCHW;
}

void MirrorOp::setDataFormat(DataFormat format) {
  setChannelsLast(format == DataFormat::NHWC);
}
