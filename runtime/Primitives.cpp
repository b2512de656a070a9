//===- Primitives.cpp - The kinds of kernel -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Primitives.h"

#include "Native/Loader.h"

#include <limits>
#include <stdexcept>

using namespace nnopt::runtime;

Window::Window(const Description &description, const std::string &image) {
  int rank = description.getTensor(image).desc.get_ndims();
  if (rank < 3 || rank > 5)
    throw std::invalid_argument("'" + image + "' must have 3 to 5 dimensions");
  size_t count = rank - 2;
  strides = description.getIntegers("strides", count, /*minimum=*/1);
  dilations = description.getIntegers("dilations", count, /*minimum=*/1);
  padBegin = description.getIntegers("pad_begin", count, /*minimum=*/0);
  // A negative amount is how a deconvolution extends its result.
  padEnd = description.getIntegers("pad_end", count,
                                   std::numeric_limits<int>::min());
  // Descriptions call a dense window dilation 1, and oneDNN calls it 0.
  for (int64_t &dilation : dilations)
    --dilation;
}

/// Uses the tensors' own types and blocks if oneDNN has a fast kernel for them
/// on this CPU, and otherwise converts them.
static Kernel buildFastest(void (*build)(KernelBuilder &),
                           const Description &description,
                           const void *const *constants,
                           const dnnl::engine &engine, WeightPool &pool) {
  auto attempt = [&](bool convertsTensors) {
    KernelBuilder builder(description, constants, engine, pool,
                          convertsTensors);
    build(builder);
    return builder.finish();
  };
  if (description.isOrdinary() || build == buildReorder)
    return attempt(/*convertsTensors=*/false);
  try {
    Kernel kernel = attempt(/*convertsTensors=*/false);
    if (kernel.implementation.find("ref") == std::string::npos)
      return kernel;
  } catch (const dnnl::error &error) {
    if (error.status != dnnl_unimplemented)
      throw;
  }
  return attempt(/*convertsTensors=*/true);
}

Kernel nnopt::runtime::buildKernel(const Description &description,
                                   const void *const *constants,
                                   const dnnl::engine &engine,
                                   WeightPool &pool) {
  static constexpr std::pair<std::string_view, Kernel (*)(Loader &)>
      kNativeBuilders[] = {
          {"native_attention", buildNativeAttention},
          {"native_convolution", buildNativeConvolution},
          {"native_depthwise_block", buildNativeDepthwiseBlock},
          {"native_layer_normalization", buildNativeLayerNormalization},
          {"native_map", buildNativeMap},
          {"native_pooling", buildNativePooling},
          {"native_rms_normalization", buildNativeRmsNormalization},
      };
  for (auto [name, build] : kNativeBuilders) {
    if (name == description.getPrimitive()) {
      Loader loader(description, constants, pool);
      return build(loader);
    }
  }

  if (description.hasPitchedTensor())
    throw std::invalid_argument("only native kernels take a pitch");
  static constexpr std::pair<std::string_view, void (*)(KernelBuilder &)>
      kBuilders[] = {
          {"batch_normalization", buildBatchNormalization},
          {"batch_normalization_backward", buildBatchNormalizationBackward},
          {"binary", buildBinary},
          {"concat", buildConcat},
          {"convolution", buildConvolution},
          {"convolution_backward_data", buildConvolutionBackwardData},
          {"convolution_backward_weights", buildConvolutionBackwardWeights},
          {"deconvolution", buildDeconvolution},
          {"eltwise", buildEltwise},
          {"lrn", buildLrn},
          {"lrn_backward", buildLrnBackward},
          {"matmul", buildMatmul},
          {"pooling", buildPooling},
          {"pooling_backward", buildPoolingBackward},
          {"reduction", buildReduction},
          {"relu_backward", buildReluBackward},
          {"reorder", buildReorder},
          {"softmax", buildSoftmax},
      };
  for (auto [name, build] : kBuilders)
    if (name == description.getPrimitive()) {
      Kernel kernel = buildFastest(build, description, constants, engine, pool);
      kernel.hasBarriers = build == buildBatchNormalization ||
                           build == buildBatchNormalizationBackward ||
                           build == buildConvolutionBackwardWeights;
      return kernel;
    }
  throw std::invalid_argument("unknown primitive '" +
                              description.getPrimitive() + "'");
}
