//===- Primitives.h - The kinds of kernel ---------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_PRIMITIVES_H
#define NNOPT_RUNTIME_PRIMITIVES_H

#include "KernelBuilder.h"

namespace nnopt::runtime {

/// Creates the primitives for a description and packs its constants. Throws on
/// failure.
Kernel buildKernel(const Description &description, const void *const *constants,
                   const dnnl::engine &engine, WeightPool &pool);

/// The geometry of a convolution or a pooling, as oneDNN counts it.
struct Window {
  /// `image` names the tensor that gives the number of spatial dimensions.
  Window(const Description &description, const std::string &image);
  dnnl::memory::dims strides, dilations, padBegin, padEnd;
};

// Convolution.cpp
void buildConvolution(KernelBuilder &builder);
void buildDeconvolution(KernelBuilder &builder);
void buildConvolutionBackwardData(KernelBuilder &builder);
void buildConvolutionBackwardWeights(KernelBuilder &builder);
void buildMatmul(KernelBuilder &builder);

// Pooling.cpp
void buildPooling(KernelBuilder &builder);
void buildPoolingBackward(KernelBuilder &builder);
void buildReduction(KernelBuilder &builder);

// Normalization.cpp
void buildSoftmax(KernelBuilder &builder);
void buildBatchNormalization(KernelBuilder &builder);
void buildBatchNormalizationBackward(KernelBuilder &builder);
void buildLrn(KernelBuilder &builder);
void buildLrnBackward(KernelBuilder &builder);

// Elementwise.cpp
void buildEltwise(KernelBuilder &builder);
void buildBinary(KernelBuilder &builder);
void buildReluBackward(KernelBuilder &builder);

// Movement.cpp
void buildReorder(KernelBuilder &builder);
void buildConcat(KernelBuilder &builder);

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_PRIMITIVES_H
