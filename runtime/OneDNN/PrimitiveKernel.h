//===- PrimitiveKernel.h - Primitives that are ready to run ---------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_ONEDNN_PRIMITIVEKERNEL_H
#define NNOPT_RUNTIME_ONEDNN_PRIMITIVEKERNEL_H

#include "Core/Kernel.h"

#include "oneapi/dnnl/dnnl.hpp"

namespace nnopt::runtime {

/// Says where the data of a primitive's argument is found during a run.
struct Binding {
  enum class Kind {
    /// The caller's buffer number `position`.
    Argument,
    /// `constant`, which is packed.
    Constant,
    /// The context's scratch memory, from byte `position`.
    Scratch,
  };
  Kind kind;
  dnnl::memory::desc desc;
  size_t position = 0;
  dnnl::memory constant = {};
};

/// Bindings by DNNL_ARG_* number.
using Bindings = std::vector<std::pair<int, Binding>>;

/// One primitive, but more where a chain was split or an operand must be
/// reordered on every run.
struct PrimitiveKernel : Kernel {
  struct Step {
    dnnl::primitive primitive;
    Bindings bindings;
  };

  /// Floats in the scratch memory that are set before the steps run.
  struct Fill {
    size_t position, count;
    float value;
  };

  std::unique_ptr<BoundKernel> bind() const override;

  dnnl::engine engine;
  std::vector<Fill> fills;
  std::vector<Step> steps;
};

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_ONEDNN_PRIMITIVEKERNEL_H
