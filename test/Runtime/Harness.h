//===- Harness.h - Drives the runtime through its C ABI -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_TEST_RUNTIME_HARNESS_H
#define NNOPT_TEST_RUNTIME_HARNESS_H

#include "Tensor.h"

#include "nnopt/Runtime/Runtime.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"

#include <memory>

namespace nnopt::test {

using Model = std::unique_ptr<NNOptRtModel, decltype(&nnoptRtDestroyModel)>;
using Context =
    std::unique_ptr<NNOptRtContext, decltype(&nnoptRtDestroyContext)>;

Model createModel(int threads = 2);
/// Throws if the model did not load.
Context createContext(const Model &model, size_t arenaBytes = 0);

/// When a kernel receives a tensor's data.
enum class Given { AtRun, AtLoad };

struct Operand {
  std::string role;
  Tensor &tensor;
  Given given = Given::AtRun;
};

/// A model of one kernel, with a context. The tensors must outlive it.
class LoadedKernel {
public:
  LoadedKernel(const std::string &primitive,
               const std::vector<Operand> &operands,
               const std::string &options = "");

  void run();
  std::string getImplementation() const {
    return nnoptRtGetImplementation(model.get(), 0);
  }

  Model model = createModel();

private:
  Context context{nullptr, nnoptRtDestroyContext};
  std::vector<void *> buffers;
};

/// Loads a kernel, runs it once, and returns the names of its implementations.
std::string run(const std::string &primitive,
                const std::vector<Operand> &operands,
                const std::string &options = "");

inline constexpr const char *kNCHW = "abcd";
inline constexpr const char *kNHWC = "acdb";

/// A test that runs once for each order of the activations.
class LayoutTest : public testing::TestWithParam<const char *> {
public:
  static auto getLayouts() { return testing::Values(kNCHW, kNHWC); }
  static std::string getName(const testing::TestParamInfo<const char *> &info) {
    return info.param;
  }

protected:
  static Tensor image(Index dims, unsigned seed = 0) {
    return {std::move(dims), GetParam(), seed};
  }
};

} // namespace nnopt::test

#endif // NNOPT_TEST_RUNTIME_HARNESS_H
