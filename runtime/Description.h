//===- Description.h - The text that specifies a kernel -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_DESCRIPTION_H
#define NNOPT_RUNTIME_DESCRIPTION_H

#include "oneapi/dnnl/dnnl.hpp"

#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace nnopt::runtime {

/// One step of a chain that follows a primitive.
struct PostOp {
  enum class Kind { Sum, Eltwise, Binary };
  Kind kind = Kind::Sum;
  dnnl::algorithm algorithm = dnnl::algorithm::undef;
  float alpha = 0;
  float beta = 0;
  /// The tensor that a binary step reads.
  std::string operand;
};

/// A parsed kernel description: a primitive's name, then `%tensor=...` and
/// `option=...` fields. Every method throws std::invalid_argument on a field
/// that is missing or malformed.
class Description {
public:
  struct Tensor {
    /// The position in the kernel's array of buffers.
    size_t index;
    dnnl::memory::desc desc;
    /// The same tensor in f32, with channels last in place of any blocks.
    dnnl::memory::desc ordinary;
    std::string order;
    /// The distance between runs of the innermost dimension.
    int64_t pitch = 0;
    /// Whether that is more than their length, which `desc` does not show.
    bool isPitched = false;
  };

  explicit Description(std::string_view text);

  const std::string &getPrimitive() const { return primitive; }
  /// Returns whether every tensor is f32 and has no blocks.
  bool isOrdinary() const;
  bool hasPitchedTensor() const;
  bool hasTensor(const std::string &name) const { return tensors.count(name); }
  const Tensor &getTensor(const std::string &name) const;

  bool hasOption(const std::string &name) const { return options.count(name); }
  /// Returns integers, none below `minimum`.
  dnnl::memory::dims getIntegers(const std::string &name, int minimum) const;
  /// Returns exactly `count` of them.
  dnnl::memory::dims getIntegers(const std::string &name, size_t count,
                                 int minimum) const;
  int getNatural(const std::string &name) const;
  float getFloat(const std::string &name) const;
  dnnl::algorithm getAlgorithm() const;
  bool flushesDenormals() const;
  /// Returns no steps if the option is absent.
  std::vector<PostOp> getChain(const std::string &name) const;

private:
  const std::string &getOption(const std::string &name) const;

  std::string primitive;
  std::map<std::string, Tensor> tensors;
  std::map<std::string, std::string> options;
};

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_DESCRIPTION_H
