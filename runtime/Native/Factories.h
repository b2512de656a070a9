//===- Factories.h - The native kernels by name ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_NATIVE_FACTORIES_H
#define NNOPT_RUNTIME_NATIVE_FACTORIES_H

#include "Native/Loader.h"

namespace nnopt::runtime {

std::unique_ptr<Kernel> buildNativeAttention(Loader &loader);
std::unique_ptr<Kernel> buildNativeConvolution(Loader &loader);
std::unique_ptr<Kernel> buildNativeDepthwiseBlock(Loader &loader);
std::unique_ptr<Kernel> buildNativeDequantizingMatmul(Loader &loader);
std::unique_ptr<Kernel> buildNativeDynamicQuantize(Loader &loader);
std::unique_ptr<Kernel> buildNativeLayerNormalization(Loader &loader);
std::unique_ptr<Kernel> buildNativeMap(Loader &loader);
std::unique_ptr<Kernel> buildNativePooling(Loader &loader);
std::unique_ptr<Kernel> buildNativeQuantizedConvolution(Loader &loader);
std::unique_ptr<Kernel> buildNativeRecurrence(Loader &loader);
std::unique_ptr<Kernel> buildNativeRmsNormalization(Loader &loader);
std::unique_ptr<Kernel> buildStrassenProduct(Loader &loader);
std::unique_ptr<Kernel> buildTapConvolution(Loader &loader);
std::unique_ptr<Kernel> buildWinogradConvolution(Loader &loader);

struct Axis;
std::unique_ptr<Kernel> buildBytePooling(Loader &loader, const Axis &down,
                                         const Axis &across);

struct Filter;
/// Returns null unless a Winograd convolution has few enough tiles.
std::unique_ptr<NativeKernel> createFewTileConvolution(Loader &loader,
                                                       const Filter &filter);
/// Returns whether a pointwise convolution is faster by Strassen's algorithm.
bool gainsByStrassen(const Loader &loader, const Filter &filter);
/// Returns whether a convolution's groups are small enough to share a vector,
/// so that the depthwise kernel runs it.
bool hasNarrowGroups(const Loader &loader, const Filter &filter);
/// Returns whether a convolution is faster one tap at a time.
bool isMostlyPadding(const Loader &loader, const Filter &filter);

struct NativeFactory {
  std::string_view name;
  std::unique_ptr<Kernel> (*build)(Loader &);
  /// Whether the kernel itself checks the types of its tensors.
  bool takesIntegers = false;
};

inline constexpr NativeFactory kNativeFactories[] = {
    {"native_attention", buildNativeAttention},
    {"native_convolution", buildNativeConvolution},
    {"native_depthwise_block", buildNativeDepthwiseBlock},
    {"native_dequantizing_matmul", buildNativeDequantizingMatmul, true},
    {"native_dynamic_quantize", buildNativeDynamicQuantize, true},
    {"native_layer_normalization", buildNativeLayerNormalization},
    {"native_map", buildNativeMap},
    {"native_pooling", buildNativePooling, true},
    {"native_quantized_convolution", buildNativeQuantizedConvolution, true},
    {"native_recurrence", buildNativeRecurrence},
    {"native_rms_normalization", buildNativeRmsNormalization},
};

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_NATIVE_FACTORIES_H
