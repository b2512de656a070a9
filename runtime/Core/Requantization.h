//===- Requantization.h - From floats to the bytes of a result ------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_CORE_REQUANTIZATION_H
#define NNOPT_RUNTIME_CORE_REQUANTIZATION_H

#include "Core/Description.h"

namespace nnopt::runtime {

/// The last steps of a quantised convolution whose `dst` is of bytes.
struct Requantization {
  struct Scale {
    float scale;
    int32_t zeroPoint;
  };

  /// Throws if an option is missing or out of range.
  explicit Requantization(const Description &description) {
    auto getByte = [&](const std::string &name) {
      return static_cast<int32_t>(
          description.getIntegers(name, /*count=*/1, 0, UINT8_MAX).front());
    };
    auto getScale = [&](const std::string &role) {
      return Scale{description.getFloat(role + "_scale"),
                   getByte(role + "_zero_point")};
    };
    dst = getScale("dst");
    if (description.hasTensor("addend")) {
      addend = getScale("addend");
      if (description.hasOption("product_scale"))
        product = getScale("product");
    }
    if (description.hasOption("dst_min"))
      min = getByte("dst_min");
    if (description.hasOption("dst_max"))
      max = getByte("dst_max");
  }

  /// There is a `product` only with an `addend`.
  std::optional<Scale> product, addend;
  Scale dst;
  int32_t min = 0, max = UINT8_MAX;
};

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_CORE_REQUANTIZATION_H
