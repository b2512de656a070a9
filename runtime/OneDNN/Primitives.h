//===- Primitives.h - The kinds of kernel ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_ONEDNN_PRIMITIVES_H
#define NNOPT_RUNTIME_ONEDNN_PRIMITIVES_H

#include "Core/Window.h"
#include "OneDNN/KernelBuilder.h"

namespace nnopt::runtime {

// Convolution.cpp
void buildConvolution(KernelBuilder &builder);
void buildDeconvolution(KernelBuilder &builder);
void buildConvolutionBackwardData(KernelBuilder &builder);
void buildConvolutionBackwardWeights(KernelBuilder &builder);
void buildMatmul(KernelBuilder &builder);

// Pooling.cpp
void buildPooling(KernelBuilder &builder);
void buildPoolingBackward(KernelBuilder &builder);
void buildQuantizedConvolution(KernelBuilder &builder);
void buildReduction(KernelBuilder &builder);

// Normalization.cpp
void buildSoftmax(KernelBuilder &builder);
void buildBatchNormalization(KernelBuilder &builder);
void buildBatchNormalizationBackward(KernelBuilder &builder);
void buildLayerNormalization(KernelBuilder &builder);
void buildLrn(KernelBuilder &builder);
void buildLrnBackward(KernelBuilder &builder);

// Elementwise.cpp
void buildEltwise(KernelBuilder &builder);
void buildBinary(KernelBuilder &builder);
void buildReluBackward(KernelBuilder &builder);

// Recurrent.cpp
void buildRnn(KernelBuilder &builder);

// Empty.cpp
/// Stands in for a kernel that reads an empty tensor, and writes one that is
/// not.
void buildFromNothing(KernelBuilder &builder);

// Movement.cpp
void buildReorder(KernelBuilder &builder);
void buildConcat(KernelBuilder &builder);

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_ONEDNN_PRIMITIVES_H
