//===- Constants.h - A kernel's packed constants --------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_CORE_CONSTANTS_H
#define NNOPT_RUNTIME_CORE_CONSTANTS_H

#include "Core/Description.h"
#include "Core/WeightPool.h"

#include <mutex>

namespace nnopt::runtime {

/// A constant as a kernel reads it.
struct PackedConstant {
  /// The position of its tensor in the description.
  size_t tensor;
  /// Tells apart the ways to pack one tensor. Only the packer interprets it.
  std::string form;
  Weight data;
  size_t bytes;
};

/// The constants of one description, which all its plans share. The caller's
/// data is there only while the model loads. Any thread may use this.
class Constants {
public:
  /// `given` is what nnoptRtAddKernel received.
  Constants(const Description &description, const void *const *given,
            WeightPool &pool);
  void finishLoad();

  bool isLoading() const { return pool; }
  bool has(size_t tensor) const { return isConstant[tensor]; }
  /// Returns the caller's data, or null if that is gone.
  const void *getGiven(size_t tensor) const {
    return given ? given[tensor] : nullptr;
  }

  /// Returns null if the tensor has no such form. The result lasts as long as
  /// this object.
  const PackedConstant *find(size_t tensor, std::string_view form) const;
  /// Returns the oldest first.
  std::vector<const PackedConstant *> getForms(size_t tensor) const;
  /// Returns that form, which `fill` writes if it is new.
  const PackedConstant &pack(size_t tensor, std::string_view form, size_t bytes,
                             const std::function<void(char *)> &fill);
  /// Returns the size of all the constants, each in its oldest form.
  size_t countBytes() const;
  /// Drops all forms, while the model loads and no kernel uses them.
  void clear() { forms.clear(); }

private:
  const void *const *given;
  WeightPool *pool;
  std::vector<bool> isConstant;
  mutable std::recursive_mutex mutex;
  std::vector<std::unique_ptr<const PackedConstant>> forms;
};

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_CORE_CONSTANTS_H
