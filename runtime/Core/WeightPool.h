//===- WeightPool.h - Memory for packed weights ---------------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_CORE_WEIGHTPOOL_H
#define NNOPT_RUNTIME_CORE_WEIGHTPOOL_H

#include <cstddef>
#include <functional>
#include <memory>

namespace nnopt::runtime {

/// Immutable bytes, which several models may hold.
using Weight = std::shared_ptr<const char>;

/// Lays a model's weights side by side, so that small ones share huge pages.
/// The pool is needed only while the model loads.
class WeightPool {
public:
  /// Has `fill` write a weight, which starts on a cache line. If a model of
  /// this process holds the same bytes already, returns those instead. That is
  /// how one network, compiled for several shapes, stores its weights once.
  Weight add(size_t bytes, const std::function<void(char *)> &fill);

private:
  std::shared_ptr<char> chunk;
  size_t capacity = 0, used = 0;
};

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_CORE_WEIGHTPOOL_H
