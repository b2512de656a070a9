//===- Description.h - The text that specifies a kernel -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_CORE_DESCRIPTION_H
#define NNOPT_RUNTIME_CORE_DESCRIPTION_H

#include "Support/KernelSchema.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace nnopt::runtime {

using Dims = std::vector<int64_t>;

/// The most that a size may be when only a run knows it.
inline constexpr int64_t kMaxSize = int64_t{1} << 40;

/// Whether a byte has a sign follows from the role of its tensor.
enum class ElementType { F32, F16, BF16, I8, I32 };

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
///
/// It is *open* if it has `$k` in place of some numbers. Those start near their
/// typical values. Reading and resizing it allocate nothing, since a kernel is
/// planned from it during a run.
class Description {
public:
  struct Tensor {
    int64_t getElements() const;
    int64_t getBytes() const;

    std::string role;
    /// The position in the kernel's array of buffers.
    size_t index;
    ElementType type;
    Dims dims;
    std::string order;
    /// The number of channels in a block, or 0.
    int64_t block = 0;
    /// If there are blocks, these are the strides with channels last instead.
    Dims strides = {};
    /// The distance between runs of the innermost dimension.
    int64_t pitch = 0;
    /// Whether that is more than their length, which `strides` does not show.
    bool isPitched = false;
    bool statesPitch = false;
    bool isOpen = false;
    bool isWritten = false;
  };

  /// Also checks the fields against the kernel's schema.
  explicit Description(std::string_view text);

  /// Returns how many numbers `resize` reads, which is 0 unless it is open.
  size_t getSizeCount() const { return sizeCount; }
  /// Makes each `$k` stand for `sizes[k]`.
  void resize(const int64_t *sizes);

  const KernelSchema &getSchema() const { return *schema; }
  /// Returns whether every tensor is f32 and has no blocks.
  bool isOrdinary() const;
  bool hasPitchedTensor() const;
  const std::vector<Tensor> &getTensors() const { return tensors; }
  bool hasTensor(std::string_view name) const { return findTensor(name); }
  const Tensor &getTensor(std::string_view name) const;

  bool hasOption(std::string_view name) const { return findOption(name); }
  /// Returns integers, none below `minimum`. They fit in an int, as oneDNN's
  /// kernels need, unless a greater `maximum` is given.
  const Dims &getIntegers(std::string_view name, int minimum) const;
  /// Returns exactly `count` of them.
  const Dims &getIntegers(std::string_view name, size_t count, int minimum,
                          int64_t maximum = INT32_MAX) const;
  int getNatural(std::string_view name) const;
  float getFloat(std::string_view name) const;
  const std::string &getAlgorithm() const {
    return getOption("algorithm").text;
  }
  bool flushesDenormals() const;
  /// Returns no steps if the option is absent.
  const std::vector<PostOp> &getChain(std::string_view name) const;

private:
  struct Option {
    std::string name, text;
    /// Set if the text is a list of them.
    std::optional<Dims> integers = {};
    std::vector<PostOp> chain = {};
  };
  /// Where a `$k` stands: which number it is, of which tensor or option.
  struct Hole {
    enum class Kind { Dimension, Pitch, Option } kind;
    size_t field, position = 0, size = 0;
  };

  /// Notes the holes, which are like `hole`. Gives nothing if it is malformed.
  std::optional<Dims> parseList(std::string_view text, char separator,
                                Hole hole);
  void addTensor(std::string_view role, std::string_view text);
  void checkSchema();
  int64_t &getNumber(const Hole &hole);
  void takeTypicalSizes(const Dims &typical);
  const Tensor *findTensor(std::string_view name) const;
  const Option *findOption(std::string_view name) const;
  const Option &getOption(std::string_view name) const;

  const KernelSchema *schema;
  std::vector<Tensor> tensors;
  std::vector<Option> options;
  std::vector<Hole> holes;
  size_t sizeCount = 0;
};

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_CORE_DESCRIPTION_H
