//===- Runner.h - Runs an executable on NumPy arrays ----------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_PYTHON_RUNNER_H
#define NNOPT_PYTHON_RUNNER_H

#include "Blocks.h"
#include "nnopt/Compiler/Executable.h"

#include <nanobind/nanobind.h>

#include <list>
#include <stdexcept>

namespace mlir::nnopt {

/// Becomes nnopt.Error.
struct Failure : std::runtime_error {
  using runtime_error::runtime_error;
};

/// Says that a call needs the model's general variant.
struct NeedsGeneralVariant : Failure {
  using Failure::Failure;
};

/// Throws one of the two, unless `error` is success.
void check(llvm::Error error);

template <typename T>
T check(llvm::Expected<T> value) {
  check(value.takeError());
  return std::move(*value);
}

using Shapes = std::vector<std::vector<int64_t>>;

/// An executable, and the contexts of the calls that have ended. All of it is
/// used with the GIL held, so a fork cannot find it locked.
class Runner {
public:
  /// Adds the type of the objects that own the results' memory.
  static void addResultType(nanobind::module_ &module);

  explicit Runner(std::unique_ptr<Executable> executable,
                  std::string remarks = {});
  Runner(const Runner &) = delete;
  Runner &operator=(const Runner &) = delete;
  ~Runner();

  /// Lets `output` extend `input` in place, if it extends that input at all.
  /// Returns whether it does.
  bool donate(size_t input, size_t output);

  /// Returns the outputs. An input that is not an array as the model takes it
  /// is replaced by `convert(position, input)`.
  nanobind::list call(nanobind::handle inputs, nanobind::handle convert);

  /// As `call`, but returns the layers that ran, and the seconds of each.
  std::pair<std::vector<Layer>, std::vector<double>>
  profile(nanobind::handle inputs, nanobind::handle convert);

  /// Holds the weights that the executable reads in place.
  nanobind::object files;
  const std::unique_ptr<Executable> executable;
  const std::string remarks;
  /// The inputs' shapes in the latest call that succeeded.
  Shapes latestShapes;
  /// Whether outputs start with all bits set, so that a test sees what a run
  /// leaves unwritten.
  bool poisonsOutputs = false;

private:
  struct Call;
  struct Port {
    nanobind::object dtype;
    /// For a donated input, the axis along which it grows.
    std::optional<size_t> donatedAxis = {};
  };

  /// Runs in an idle context, and returns what `finish` makes of that.
  template <typename Finish>
  auto run(nanobind::handle inputs, nanobind::handle convert,
           std::vector<double> *seconds, Finish finish);
  /// Returns false if `array` must be converted first.
  bool bindInput(Call &call, size_t index, nanobind::handle array) const;
  nanobind::object takeOutput(Call &call, size_t index) const;

  nanobind::object arrayType;
  nanobind::str dtypeName{"dtype"}, baseName{"base"};
  std::vector<Port> inputPorts, outputPorts;
  std::shared_ptr<BlockPool> pool = std::make_shared<BlockPool>();
  std::list<Call> idle;
};

} // namespace mlir::nnopt

#endif // NNOPT_PYTHON_RUNNER_H
