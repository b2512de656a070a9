//===- KernelSchema.h - What each kernel takes ----------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_LIB_SUPPORT_KERNELSCHEMA_H
#define NNOPT_LIB_SUPPORT_KERNELSCHEMA_H

#include <algorithm>
#include <string_view>
#include <vector>

namespace nnopt {

/// Names separated by spaces. One that ends in `?` is optional, and a `#`
/// before that stands for any number.
class NameList {
public:
  struct Entry {
    std::string_view name;
    bool isOptional;
  };

  constexpr NameList(const char *text) : text(text) {}

  std::vector<Entry> getEntries() const {
    std::vector<Entry> entries;
    for (std::string_view rest = text; !rest.empty();) {
      std::string_view word = rest.substr(0, rest.find(' '));
      entries.push_back({word.substr(0, word.find('?')), word.back() == '?'});
      rest.remove_prefix(std::min(word.size() + 1, rest.size()));
    }
    return entries;
  }

  bool contains(std::string_view name) const {
    size_t stem = name.find_last_not_of("0123456789") + 1;
    for (const Entry &entry : getEntries()) {
      if (entry.name.back() != '#'
              ? entry.name == name
              : stem < name.size() &&
                    entry.name.substr(0, entry.name.size() - 1) ==
                        name.substr(0, stem))
        return true;
    }
    return false;
  }

  /// Returns the first required name that `has` denies, or an empty one.
  template <typename Predicate>
  std::string_view findMissing(Predicate has) const {
    for (const Entry &entry : getEntries())
      if (!entry.isOptional && !has(entry.name))
        return entry.name;
    return {};
  }

private:
  std::string_view text;
};

/// The operands and parameters of a kernel. The verifier checks ops against it,
/// the runtime checks descriptions, and docs/reference/kernels.md lists it.
struct KernelSchema {
  /// Returns null for an unknown kernel.
  static const KernelSchema *find(std::string_view name);

  /// Returns whether a parameter is a chain of elementwise steps. Each binary
  /// step reads one more operand, which `reads` does not list.
  static bool isChain(std::string_view parameter) {
    return parameter.substr(parameter.rfind('_') + 1) == "ops";
  }

  /// The first field of a description. Compiled models store it.
  std::string_view name;
  /// The roles of the operands.
  NameList reads, writes;
  NameList parameters;
};

/// The kernel of the op `native.NAME` is called `native_NAME`, and that of
/// `dnnl.NAME` just `NAME`.
inline constexpr std::string_view kNativePrefix = "native_";

inline bool isNativeKernel(std::string_view name) {
  return name.substr(0, kNativePrefix.size()) == kNativePrefix;
}

/// Both kernels for quantised convolutions have these.
inline constexpr NameList kQuantizedReads =
    "src src_scale src_zero_point weights weights_scale weights_zero_point? "
    "bias? addend?";
inline constexpr NameList kQuantizedParameters =
    "strides dilations pad_begin pad_end product_scale? product_zero_point? "
    "addend_scale? addend_zero_point? dst_scale? dst_zero_point? dst_min? "
    "dst_max? post_ops?";

inline constexpr KernelSchema kKernelSchemas[] = {
    {"batch_normalization", "src scale shift", "dst mean variance", "epsilon"},
    {"batch_normalization_backward", "src diff_dst scale mean variance",
     "diff_src diff_scale diff_shift", "epsilon"},
    {"binary", "src0 src1", "dst", "algorithm post_ops?"},
    {"concat", "src0 src#?", "dst", "axis"},
    {"convolution", "src weights bias?", "dst",
     "strides dilations pad_begin pad_end post_ops?"},
    {"convolution_backward_data", "diff_dst weights", "diff_src",
     "strides dilations pad_begin pad_end"},
    {"convolution_backward_weights", "src diff_dst", "diff_weights diff_bias?",
     "strides dilations pad_begin pad_end"},
    {"deconvolution", "src weights bias?", "dst",
     "strides dilations pad_begin pad_end post_ops?"},
    {"eltwise", "src", "dst", "algorithm alpha beta post_ops?"},
    {"layer_normalization", "src scale? shift?", "dst", "epsilon rms?"},
    {"lrn", "src", "dst workspace?", "algorithm size alpha beta k"},
    {"lrn_backward", "src diff_dst workspace?", "diff_src",
     "algorithm size alpha beta k"},
    {"matmul", "src weights bias?", "dst", "post_ops?"},
    {"pooling", "src", "dst",
     "algorithm kernel strides dilations pad_begin pad_end"},
    {"pooling_backward", "diff_dst src?", "diff_src",
     "algorithm kernel strides dilations pad_begin pad_end"},
    {"quantized_convolution", kQuantizedReads, "dst", kQuantizedParameters},
    {"reduction", "src", "dst", "algorithm"},
    {"relu_backward", "src diff_dst", "diff_src", ""},
    {"reorder", "src", "dst", ""},
    {"rnn",
     "src weights_layer weights_iter weights_peephole? bias src_iter? "
     "src_iter_c?",
     "dst dst_iter dst_iter_c?", "algorithm reverse? activation_ops?"},
    {"softmax", "src", "dst", "axis"},
    {"native_attention", "query key value mask?", "dst",
     "scores key_depth value_depth scale query_at key_at value_at mask_at? "
     "dst_at"},
    {"native_convolution", "src weights bias?", "dst",
     "strides dilations pad_begin pad_end tile? pre_ops? post_ops?"},
    {"native_depthwise_block",
     "src weights bias? expand_weights? expand_bias? project_weights? "
     "project_bias?",
     "dst",
     "strides dilations pad_begin pad_end expand_ops? depthwise_ops? "
     "post_ops?"},
    {"native_dequantizing_matmul", "src weights scales zero_points? bias?",
     "dst", "bits block zero_point? src_bits? post_ops?"},
    {"native_dynamic_quantize", "src range?", "dst scale zero_point", ""},
    {"native_layer_normalization", "src addend? scale? shift?", "dst range?",
     "epsilon"},
    {"native_map", "src", "dst", "post_ops?"},
    {"native_pooling", "src", "dst",
     "algorithm kernel strides dilations pad_begin pad_end"},
    {"native_quantized_convolution", kQuantizedReads, "dst range?",
     kQuantizedParameters},
    {"native_recurrence",
     "src weights reset_bias? peepholes? src_iter? src_iter_c? mask?",
     "dst dst_iter dst_iter_c?",
     "algorithm reverse? coupled? clip? activation_ops"},
    {"native_rms_normalization", "src addend? scale? shift?", "dst range?",
     "epsilon"},
};

inline const KernelSchema *KernelSchema::find(std::string_view name) {
  for (const KernelSchema &schema : kKernelSchemas)
    if (schema.name == name)
      return &schema;
  return nullptr;
}

} // namespace nnopt

#endif // NNOPT_LIB_SUPPORT_KERNELSCHEMA_H
