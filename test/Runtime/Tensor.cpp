//===- Tensor.cpp - Tensors and naive loops for tests ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Tensor.h"

#include "gtest/gtest.h"

#include <cmath>
#include <numeric>
#include <random>

using namespace nnopt::test;

static int64_t countElements(const Index &dims) {
  return std::accumulate(dims.begin(), dims.end(), int64_t{1},
                         std::multiplies<>());
}

void nnopt::test::forEachIndex(
    const Index &dims, const std::function<void(const Index &)> &visit) {
  Index index(dims.size());
  for (int64_t left = countElements(dims); left > 0; --left) {
    visit(index);
    for (size_t dim = dims.size(); dim-- > 0;) {
      if (++index[dim] < dims[dim])
        break;
      index[dim] = 0;
    }
  }
}

Tensor::Tensor(Index dims, std::string order, unsigned seed)
    : dims(std::move(dims)), order(std::move(order)),
      data(countElements(this->dims)) {
  std::mt19937 generator(seed);
  for (float &value : data)
    value = std::uniform_real_distribution<float>(-1, 1)(generator);
}

size_t Tensor::getOffset(const Index &index) const {
  size_t offset = 0;
  for (char letter : order) {
    int64_t size = dims[letter - 'a'];
    offset = offset * size + (size == 1 ? 0 : index[letter - 'a']);
  }
  return offset;
}

Tensor Tensor::map(const std::function<double(const Index &)> &element) const {
  Tensor result = *this;
  forEachIndex(dims, [&](const Index &index) {
    result[index] = static_cast<float>(element(index));
  });
  return result;
}

Tensor Tensor::zeros() const {
  return map([](const Index &) { return 0.0; });
}

void nnopt::test::expectClose(const Tensor &actual, const Tensor &expected) {
  ASSERT_EQ(actual.dims, expected.dims);
  ASSERT_EQ(actual.order, expected.order);
  for (size_t i = 0; i < expected.data.size(); ++i)
    ASSERT_NEAR(actual.data[i], expected.data[i],
                1e-5 + 1e-4 * std::abs(expected.data[i]))
        << "at offset " << i;
}

std::string Window::describe() const {
  auto list = [](const Index &pair) {
    return std::to_string(pair[0]) + "," + std::to_string(pair[1]);
  };
  return "strides=" + list(strides) + " dilations=" + list(dilations) +
         " pad_begin=" + list(padBegin) + " pad_end=" + list(padEnd);
}

Index Window::getResultDims(const Tensor &src, int64_t channels,
                            const Index &kernel) const {
  Index dims = {src.dims[0], channels};
  for (size_t i = 0; i < 2; ++i) {
    int64_t padded = padBegin[i] + src.dims[2 + i] + padEnd[i];
    int64_t extent = (kernel[i] - 1) * dilations[i] + 1;
    dims.push_back((padded - extent) / strides[i] + 1);
  }
  return dims;
}

bool Window::moveToSource(Index &index, const Index &element,
                          const Tensor &src) const {
  for (size_t i = 0; i < 2; ++i) {
    int64_t &position = index[2 + i];
    position = position * strides[i] + element[i] * dilations[i] - padBegin[i];
    if (position < 0 || position >= src.dims[2 + i])
      return false;
  }
  return true;
}

void nnopt::test::forEachProduct(
    const Tensor &src, const Tensor &weights, const Tensor &dst,
    const Window &window,
    const std::function<void(const Index &, const Index &, const Index &)>
        &visit) {
  bool isGrouped = weights.dims.size() == 5;
  const int64_t *filter = &weights.dims[isGrouped ? 1 : 0];
  forEachIndex(dst.dims, [&](const Index &to) {
    int64_t group = to[1] / filter[0];
    Index from, weight;
    forEachIndex({filter[2], filter[3]}, [&](const Index &element) {
      from = to;
      if (!window.moveToSource(from, element, src))
        return;
      for (int64_t channel = 0; channel < filter[1]; ++channel) {
        from[1] = group * filter[1] + channel;
        weight = {to[1] % filter[0], channel, element[0], element[1]};
        if (isGrouped)
          weight.insert(weight.begin(), group);
        visit(from, weight, to);
      }
    });
  });
}

Tensor nnopt::test::convolve(const Tensor &src, const Tensor &weights,
                             const Tensor &dst, const Window &window) {
  Tensor result = dst.zeros();
  forEachProduct(src, weights, dst, window,
                 [&](const Index &from, const Index &weight, const Index &to) {
                   result[to] += src[from] * weights[weight];
                 });
  return result;
}
