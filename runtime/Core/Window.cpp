//===- Window.cpp - The geometry of a convolution or a pooling ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Core/Window.h"

#include <limits>
#include <stdexcept>

using namespace nnopt::runtime;

static size_t getSpatialRank(const Description::Tensor &image) {
  if (image.dims.size() < 3 || image.dims.size() > 5)
    throw std::invalid_argument("'" + image.role +
                                "' must have 3 to 5 dimensions");
  return image.dims.size() - 2;
}

Window::Window(const Description &description, std::string_view image)
    : rank(getSpatialRank(description.getTensor(image))),
      strides(description.getIntegers("strides", rank, /*minimum=*/1)),
      dilations(description.getIntegers("dilations", rank, /*minimum=*/1)),
      padBegin(description.getIntegers("pad_begin", rank, /*minimum=*/0)),
      // A negative amount is how a deconvolution extends its result.
      padEnd(description.getIntegers("pad_end", rank,
                                     std::numeric_limits<int>::min())) {}

Dims Window::getGaps() const {
  Dims gaps = dilations;
  for (int64_t &gap : gaps)
    --gap;
  return gaps;
}
