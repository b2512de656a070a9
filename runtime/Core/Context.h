//===- Context.h - The state behind the C ABI's handles -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_CORE_CONTEXT_H
#define NNOPT_RUNTIME_CORE_CONTEXT_H

#include "Core/Pages.h"
#include "Core/Plans.h"
#include "Core/Workspace.h"
#include "nnopt/Runtime/Runtime.h"

#include <csetjmp>

struct NNOptRtModel {
  int threads;
  nnopt::runtime::WeightPool weights = {};
  std::vector<std::unique_ptr<const nnopt::runtime::LoadedKernel>> kernels = {};
  NNOptRtStatus status = NNOptRtSuccess;
  NNOptRtRecorder recorder = nullptr;
  void *recorderState = nullptr;
};

struct NNOptRtContext {
  const NNOptRtModel &model;
  nnopt::runtime::Pages arena;
  nnopt::runtime::Pages scratch;
  nnopt::runtime::Workspace workspace;
  /// These have an entry for each kernel. The first is null for an open one.
  /// The second is null for a fixed one, and until an open one runs.
  std::vector<std::unique_ptr<nnopt::runtime::BoundKernel>> kernels = {};
  std::vector<std::unique_ptr<nnopt::runtime::Plans>> plans = {};
  NNOptRtStatus status = NNOptRtSuccess;
  /// Kept here because the last error belongs to the caller's thread.
  const char *failedCheck = nullptr;
  /// Null unless this run is profiled.
  double *layerSeconds = nullptr;
  double layerStart = 0;

  // These serve nnoptRtInvoke.
  const NNOptRtCall *call = nullptr;
  std::jmp_buf exit = {};
  bool brokeAssumption = false;
  /// When to ask the caller next whether to stop, or 0 before the first poll.
  int64_t nextPoll = 0;
  std::vector<int64_t> capacities = {};
};

namespace nnopt::runtime {

/// Runs a kernel, unless the run has failed, and records any failure. `sizes`
/// may be null unless the kernel is open.
void execute(NNOptRtContext &context, int64_t kernel, void *const *buffers,
             const int64_t *sizes);

} // namespace nnopt::runtime

#endif // NNOPT_RUNTIME_CORE_CONTEXT_H
