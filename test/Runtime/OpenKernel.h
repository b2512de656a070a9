//===- OpenKernel.h - Runs one kernel at many sizes -----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_TEST_RUNTIME_OPENKERNEL_H
#define NNOPT_TEST_RUNTIME_OPENKERNEL_H

#include "Harness.h"

#include <map>

namespace nnopt::test {

/// Invokes `body` as if it were a compiled model, and returns the status.
NNOptRtStatus invoke(const Context &context, const std::function<void()> &body,
                     const NNOptRtCall &call = {},
                     int32_t *brokeAssumption = nullptr);

/// A kernel in which each dimension of the run-time tensors is open, and each
/// entry of the integer lists. The first run loads it, and gives the typical
/// sizes.
class OpenKernel {
public:
  using Lists = std::map<std::string, Index>;

  OpenKernel(std::string primitive, std::string options)
      : primitive(std::move(primitive)), options(std::move(options)) {}

  /// Throws on failure. Without a context, it uses its own.
  void run(const std::vector<Operand> &operands, const Lists &lists = {},
           const Context *context = nullptr);

  Model model = createModel();

private:
  void load(const std::vector<Operand> &operands, const Lists &lists,
            const Index &typical);

  std::string primitive, options;
  Context ownContext{nullptr, nnoptRtDestroyContext};
};

} // namespace nnopt::test

#endif // NNOPT_TEST_RUNTIME_OPENKERNEL_H
