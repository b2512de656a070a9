//===- Primitives.cpp - The kinds of kernel -------------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "OneDNN/Primitives.h"

#include <algorithm>
#include <mutex>
#include <stdexcept>

using namespace nnopt::runtime;

/// Uses the tensors' own types and blocks if oneDNN has a fast kernel for them
/// on this CPU, and otherwise converts them.
static std::unique_ptr<Kernel> buildFastest(void (*build)(KernelBuilder &),
                                            const KernelSource &source) {
  auto attempt = [&](bool convertsTensors) {
    KernelBuilder builder(source, convertsTensors);
    build(builder);
    return builder.finish();
  };
  const auto &tensors = source.description.getTensors();
  if (build != buildConcat &&
      std::any_of(tensors.begin(), tensors.end(), [](const auto &tensor) {
        return !tensor.isWritten && tensor.getElements() == 0;
      })) {
    build = buildFromNothing;
    return attempt(/*convertsTensors=*/true);
  }
  bool hasBytes =
      std::any_of(tensors.begin(), tensors.end(), [](const auto &tensor) {
        return tensor.type == ElementType::I8;
      });
  if (source.description.isOrdinary() || hasBytes || build == buildReorder)
    return attempt(/*convertsTensors=*/false);
  try {
    std::unique_ptr<Kernel> kernel = attempt(/*convertsTensors=*/false);
    if (kernel->implementation.find("ref") == std::string::npos)
      return kernel;
  } catch (const dnnl::error &error) {
    if (error.status != dnnl_unimplemented)
      throw;
  }
  if (source.constants.isLoading())
    source.constants.clear();
  return attempt(/*convertsTensors=*/true);
}

/// oneDNN keeps the code of its 1,024 latest primitives. Open sizes would fill
/// that cache, with over 300 MiB if they are matmuls.
static void shrinkPrimitiveCache() {
  constexpr int kDefaultCapacity = 1024, kCapacity = 128;
  static std::once_flag once;
  std::call_once(once, [] {
    if (dnnl::get_primitive_cache_capacity() == kDefaultCapacity)
      dnnl::set_primitive_cache_capacity(kCapacity);
  });
}

/// Packs the constants of an open description for its typical sizes. If oneDNN
/// refuses those, they are kept as they are, and each run has its own verdict.
static std::unique_ptr<Kernel> buildTrial(void (*build)(KernelBuilder &),
                                          const KernelSource &source) {
  shrinkPrimitiveCache();
  KernelBuilder builder(source, /*convertsTensors=*/false);
  std::unique_ptr<Kernel> kernel;
  try {
    kernel = buildFastest(build, source);
  } catch (const dnnl::error &) {
    kernel = std::make_unique<PrimitiveKernel>();
  }
  for (const Description::Tensor &tensor : source.description.getTensors())
    if (builder.isConstant(tensor.role) &&
        source.constants.getForms(tensor.index).empty())
      builder.bindInput(tensor.role);
  return kernel;
}

std::unique_ptr<Kernel>
nnopt::runtime::createOneDNNKernel(const KernelSource &source) {
  const Description &description = source.description;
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
          {"layer_normalization", buildLayerNormalization},
          {"lrn", buildLrn},
          {"lrn_backward", buildLrnBackward},
          {"matmul", buildMatmul},
          {"pooling", buildPooling},
          {"pooling_backward", buildPoolingBackward},
          {"quantized_convolution", buildQuantizedConvolution},
          {"reduction", buildReduction},
          {"relu_backward", buildReluBackward},
          {"reorder", buildReorder},
          {"rnn", buildRnn},
          {"softmax", buildSoftmax},
      };
  for (auto [name, build] : kBuilders)
    if (name == description.getSchema().name) {
      std::unique_ptr<Kernel> kernel = translateErrors([&, build = build] {
        return source.isTrial() ? buildTrial(build, source)
                                : buildFastest(build, source);
      });
      kernel->hasBarriers = build == buildBatchNormalization ||
                            build == buildBatchNormalizationBackward ||
                            build == buildConvolutionBackwardWeights;
      return kernel;
    }
  throw std::logic_error("the kernel has a schema, but no factory");
}

const void *nnopt::runtime::wakeOneDNN() {
  return translateErrors([] {
    dnnl::memory::desc vector({1 << 20}, dnnl::memory::data_type::f32,
                              dnnl::memory::format_tag::a);
    dnnl::softmax_forward::primitive_desc unused(
        {dnnl::engine::kind::cpu, 0}, dnnl::prop_kind::forward_inference,
        dnnl::algorithm::softmax_accurate, vector, vector, /*axis=*/0);
    return dnnl::version();
  });
}
