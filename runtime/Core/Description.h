//===- Description.h - The text that specifies a kernel -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_CORE_DESCRIPTION_H
#define NNOPT_RUNTIME_CORE_DESCRIPTION_H

#include "Support/KernelSchema.h"

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace nnopt::runtime {

using Dims = std::vector<int64_t>;

/// The most that a size may be when only a run knows it.
inline constexpr int64_t kMaxSize = int64_t{1} << 40;

enum class ElementType { F32, F16, BF16 };

/// One step of a chain that follows a primitive.
struct PostOp {
  enum class Kind { Sum, Eltwise, Binary };
  Kind kind = Kind::Sum;
  /// oneDNN's name for the function, such as `eltwise_relu`.
  std::string algorithm;
  float alpha = 0;
  float beta = 0;
  /// The tensor that a binary step reads.
  std::string operand;
};

/// A parsed kernel description: a kernel's name, then `%tensor=...` and
/// `option=...` fields. Every method throws std::invalid_argument on a field
/// that is missing or malformed.
class Description {
public:
  struct Tensor {
    /// The position in the kernel's array of buffers.
    size_t index;
    ElementType type;
    Dims dims;
    std::string order;
    /// The number of channels in a block, or 0.
    int64_t block;
    /// If there are blocks, these are the strides with channels last instead.
    Dims strides;
    /// The distance between runs of the innermost dimension.
    int64_t pitch = 0;
    /// Whether that is more than their length, which `strides` does not show.
    bool isPitched = false;
  };

  /// Also checks the fields against the kernel's schema.
  explicit Description(std::string_view text);

  const KernelSchema &getSchema() const { return *schema; }
  /// Returns whether every tensor is f32 and has no blocks.
  bool isOrdinary() const;
  bool hasPitchedTensor() const;
  bool hasTensor(const std::string &name) const { return tensors.count(name); }
  const Tensor &getTensor(const std::string &name) const;

  bool hasOption(const std::string &name) const { return options.count(name); }
  /// Returns integers, none below `minimum`.
  Dims getIntegers(const std::string &name, int minimum) const;
  /// Returns exactly `count` of them.
  Dims getIntegers(const std::string &name, size_t count, int minimum) const;
  int getNatural(const std::string &name) const;
  float getFloat(const std::string &name) const;
  const std::string &getAlgorithm() const { return getOption("algorithm"); }
  bool flushesDenormals() const;
  /// Returns no steps if the option is absent.
  std::vector<PostOp> getChain(const std::string &name) const;

private:
  const std::string &getOption(const std::string &name) const;
  void checkSchema() const;

  const KernelSchema *schema;
  std::map<std::string, Tensor> tensors;
  std::map<std::string, std::string> options;
};

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_CORE_DESCRIPTION_H
