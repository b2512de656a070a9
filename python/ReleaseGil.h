//===- ReleaseGil.h - Runs C++ while Python goes on, or exits -------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_PYTHON_RELEASEGIL_H
#define NNOPT_PYTHON_RELEASEGIL_H

#include <nanobind/nanobind.h>

namespace mlir::nnopt {

/// Releases the GIL, like nanobind's gil_scoped_release, but lets the
/// interpreter exit while a daemon thread is within the scope.
class ReleaseGil {
public:
  /// Call this once, before any is created.
  static void prepareForExit();

  ReleaseGil();
  ReleaseGil(const ReleaseGil &) = delete;
  ReleaseGil &operator=(const ReleaseGil &) = delete;
  ~ReleaseGil();

  /// Runs the handlers of the signals that have arrived, if this is the thread
  /// that does so. Returns whether one has raised an exception.
  bool handleSignals();

private:
  PyThreadState *state;
};

} // namespace mlir::nnopt

#endif // NNOPT_PYTHON_RELEASEGIL_H
