//===- Table.cpp - One instruction set's routines -------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Native/Vector/Vector.h"

namespace nnopt::runtime::NNOPT_ISA {
extern const Routines routines = {NNOPT_ISA_NAME,
                                  kLanes,
                                  kPanelVectors,
                                  multiply,
                                  fits,
                                  narrow,
                                  widen,
                                  dequantize,
                                  multiplyQuantized,
                                  convolveDepthwise,
                                  poolMax,
                                  poolSum,
                                  findFormula,
                                  applyStage,
                                  normalize,
                                  exponentiate,
                                  multiplyByTransposed,
                                  multiplyUnpacked,
                                  scaleRow,
                                  copyPadded,
                                  transposePadded,
                                  getInputTransform,
                                  getOutputTransform,
                                  kRegisters >= 32 ? multiplyFewTiles : nullptr,
                                  splitRows,
                                  mergeQuarters};
} // namespace nnopt::runtime::NNOPT_ISA
