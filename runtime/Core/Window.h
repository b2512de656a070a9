//===- Window.h - The geometry of a convolution or a pooling --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_CORE_WINDOW_H
#define NNOPT_RUNTIME_CORE_WINDOW_H

#include "Core/Description.h"

namespace nnopt::runtime {

/// A dilation counts the gaps between taps here, so a dense window has 0.
struct Window {
  /// `image` names the tensor that gives the number of spatial dimensions.
  Window(const Description &description, const std::string &image);
  Dims strides, dilations, padBegin, padEnd;
};

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_CORE_WINDOW_H
