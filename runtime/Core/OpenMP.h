//===- OpenMP.h - The OpenMP runtime that oneDNN uses ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_CORE_OPENMP_H
#define NNOPT_RUNTIME_CORE_OPENMP_H

namespace nnopt::runtime {

/// A process may hold several OpenMP runtimes, each with its own settings and
/// threads. All of nnopt's parallel work goes through the one that the dynamic
/// linker gave to oneDNN, so the runtime has no OpenMP pragmas.
struct OpenMP {
  /// Throws, on the first call only, if oneDNN has no such runtime.
  static const OpenMP &get();

  /// Calls `body`, which may not throw, on each of at most `threads` threads.
  template <typename Body>
  void parallel(int threads, Body body) const {
    startTeam([](void *data) { (*static_cast<Body *>(data))(); }, &body,
              threads,
              /*flags=*/0);
  }

  /// GOMP_parallel, which the runtimes of LLVM and Intel have too.
  void (*startTeam)(void (*)(void *), void *, unsigned, unsigned);
  /// The omp_ functions of the same names.
  int (*getThreadNum)();
  int (*getNumThreads)();
  int (*getMaxThreads)();
  int (*getThreadLimit)();
  int (*getDynamic)();
  int (*getMaxActiveLevels)();
  int (*inParallel)();
  void (*setNumThreads)(int);
  void (*setDynamic)(int);
  void (*setMaxActiveLevels)(int);
  /// Whether a team takes on the floating-point mode of the thread that starts
  /// it. GNU's does not.
  bool sharesFloatMode;
};

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_CORE_OPENMP_H
