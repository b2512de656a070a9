//===- Window.h - The geometry of a convolution or a pooling --------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_CORE_WINDOW_H
#define NNOPT_RUNTIME_CORE_WINDOW_H

#include "Core/Description.h"

namespace nnopt::runtime {

/// Refers to a description's lists, which have an entry for each spatial
/// dimension.
struct Window {
  /// `image` names the tensor that gives the number of spatial dimensions.
  Window(const Description &description, std::string_view image);

  /// Returns the dilations as oneDNN has them, where a dense window's are 0.
  Dims getGaps() const;

  size_t rank;
  const Dims &strides, &dilations, &padBegin, &padEnd;
};

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_CORE_WINDOW_H
