//===- Tensor.h - Tensors and naive loops for tests -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_TEST_RUNTIME_TENSOR_H
#define NNOPT_TEST_RUNTIME_TENSOR_H

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

namespace nnopt::test {

using Index = std::vector<int64_t>;

/// Calls `visit` with every index into `dims`.
void forEachIndex(const Index &dims,
                  const std::function<void(const Index &)> &visit);

/// An f32 tensor that is indexed in oneDNN's order, whatever its layout.
struct Tensor {
  /// Fills the tensor with values in [-1, 1) that follow from `seed`. Outputs
  /// start that way too, so that an element left unwritten shows.
  Tensor(Index dims, std::string order, unsigned seed = 0);

  /// Dimensions of size 1 broadcast.
  float &operator[](const Index &index) { return data[getOffset(index)]; }
  float operator[](const Index &index) const { return data[getOffset(index)]; }

  /// Returns a tensor of the same shape and layout that holds `element`.
  Tensor map(const std::function<double(const Index &)> &element) const;
  Tensor zeros() const;

  Index dims;
  std::string order;
  std::vector<float> data;

private:
  size_t getOffset(const Index &index) const;
};

void expectClose(const Tensor &actual, const Tensor &expected);

/// A two-dimensional window.
struct Window {
  Index strides = {1, 1}, dilations = {1, 1}, padBegin = {1, 1},
        padEnd = {1, 1};

  std::string describe() const;
  Index getResultDims(const Tensor &src, int64_t channels,
                      const Index &kernel) const;
  /// Moves an index of the result to where a kernel element reads `src`.
  /// Returns false if that is padding.
  bool moveToSource(Index &index, const Index &element,
                    const Tensor &src) const;
};

/// Visits the indices of `src`, `weights` and `dst` for every product in a
/// convolution. Weights of rank 5 are grouped.
void forEachProduct(const Tensor &src, const Tensor &weights, const Tensor &dst,
                    const Window &window,
                    const std::function<void(const Index &, const Index &,
                                             const Index &)> &visit);

/// Returns the convolution's result in the shape and layout of `dst`.
Tensor convolve(const Tensor &src, const Tensor &weights, const Tensor &dst,
                const Window &window = {});

} // namespace nnopt::test

#endif // NNOPT_TEST_RUNTIME_TENSOR_H
