//===- Loader.h - What a native kernel is built from ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_NATIVE_LOADER_H
#define NNOPT_RUNTIME_NATIVE_LOADER_H

#include "Core/OpenMP.h"
#include "Native/NativeKernel.h"
#include "Native/Routines.h"
#include "Native/Tasks.h"

namespace nnopt::runtime {

/// The dimensions of images, whose rows are pixels.
struct Shape {
  int64_t getPixels() const { return height * width; }
  int64_t getRows() const { return images * getPixels(); }
  bool operator==(const Shape &other) const {
    return images == other.images && channels == other.channels &&
           height == other.height && width == other.width;
  }

  int64_t images, channels, height, width;
};

/// Where a tensor is found during a run.
struct Operand {
  Rows get(const Memory &memory) const {
    return {index < 0 ? const_cast<float *>(constant)
                      : static_cast<float *>(memory.buffers[index]),
            pitch};
  }
  explicit operator bool() const { return constant || index >= 0; }

  const float *constant = nullptr;
  /// The number of the caller's buffer.
  int64_t index = -1;
  int64_t pitch = 0;
};

/// A part of a context's scratch memory, or such a part for each thread.
struct Scratch {
  template <typename T = float>
  T *get(const Memory &memory) const;

  size_t offset = 0;
  size_t perThread = 0;
};

/// Reads a description, and hands out memory. It throws std::invalid_argument
/// on whatever would have a kernel reach outside its buffers.
class Loader {
public:
  explicit Loader(const KernelSource &source);

  const Description &description;
  const Routines &routines;
  const int64_t threads;

  static void require(bool condition, const char *expectation);
  /// The same for how sizes relate, which typical sizes need not satisfy.
  void requireOfSizes(bool condition, const char *expectation) const {
    require(condition || source.isTrial(), expectation);
  }

  int64_t getSize(std::string_view name) const;
  Shape getShape(std::string_view name) const;
  bool hasChannelsLast(std::string_view name) const;

  /// Binds a tensor as it lies, and copies it if it is a constant. Gives an
  /// empty operand if the description has no such tensor.
  Operand bind(std::string_view name, ElementType type = ElementType::F32);
  /// The same for images of this shape, with channels last.
  Operand bindImages(std::string_view name, const Shape &shape,
                     ElementType type = ElementType::F32);
  /// The same for a tensor of one element.
  Operand bindScalar(std::string_view name, ElementType type);
  bool isConstant(std::string_view name) const {
    return source.isConstant(name);
  }

  /// Returns a constant in the `form` that `fill(given, packed)` writes, which
  /// must not depend on open sizes. That is called only while the model loads.
  /// Zeros follow the result, so that whole vectors can be read.
  template <typename Fill>
  const float *pack(std::string_view name, std::string_view form,
                    int64_t floats, Fill fill) {
    size_t tensor = description.getTensor(name).index;
    const PackedConstant *packed = source.constants.find(tensor, form);
    return packed ? reinterpret_cast<const float *>(packed->data.get())
                  : packNew(tensor, form, floats, fill);
  }
  bool isPacked(std::string_view name, std::string_view form) const {
    return source.constants.find(description.getTensor(name).index, form);
  }
  /// Returns the caller's data of a constant, or null after the load.
  const float *getGiven(std::string_view name) const {
    return static_cast<const float *>(
        source.constants.getGiven(description.getTensor(name).index));
  }
  /// Returns copies of a constant that has one element.
  const float *repeat(std::string_view name, int64_t floats);
  /// Returns a zero for each channel that the constant `name` works on.
  const float *getZeros(std::string_view name, int64_t floats);

  /// Cuts `rows`, of `floats` each, into tasks that are worth starting.
  Partition divideRows(int64_t rows, int64_t floats) const;

  Scratch reserveShared(int64_t floats);
  Scratch reservePerThread(int64_t floats);

  /// Gives `kernel` the memory that was handed out. Profiles show `method`.
  std::unique_ptr<Kernel> finish(std::unique_ptr<NativeKernel> kernel,
                                 std::string_view method,
                                 const char *isa = nullptr);

private:
  const float *packNew(size_t tensor, std::string_view form, int64_t floats,
                       const std::function<void(const float *, float *)> &fill);

  const KernelSource &source;
  std::vector<size_t> usedBuffers;
  std::vector<std::vector<float>> ownConstants;
  size_t scratchBytes = 0;
};

template <typename T>
T *Scratch::get(const Memory &memory) const {
  return reinterpret_cast<T *>(memory.scratch + offset +
                               perThread * OpenMP::get().getThreadNum());
}

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_NATIVE_LOADER_H
