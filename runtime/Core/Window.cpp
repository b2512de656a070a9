//===- Window.cpp - The geometry of a convolution or a pooling ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Core/Window.h"

#include <limits>
#include <stdexcept>

using namespace nnopt::runtime;

Window::Window(const Description &description, const std::string &image) {
  size_t rank = description.getTensor(image).dims.size();
  if (rank < 3 || rank > 5)
    throw std::invalid_argument("'" + image + "' must have 3 to 5 dimensions");
  size_t count = rank - 2;
  strides = description.getIntegers("strides", count, /*minimum=*/1);
  dilations = description.getIntegers("dilations", count, /*minimum=*/1);
  padBegin = description.getIntegers("pad_begin", count, /*minimum=*/0);
  // A negative amount is how a deconvolution extends its result.
  padEnd = description.getIntegers("pad_end", count,
                                   std::numeric_limits<int>::min());
  // Descriptions call a dense window dilation 1, and oneDNN calls it 0.
  for (int64_t &dilation : dilations)
    --dilation;
}
