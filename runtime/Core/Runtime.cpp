//===- Runtime.cpp - The C ABI that compiled code calls -------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "nnopt/Runtime/Runtime.h"

#include "Core/Context.h"
#include "Core/Errors.h"
#include "Core/FlushScope.h"
#include "Core/OpenMP.h"

#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <utility>

using namespace nnopt::runtime;

namespace {
/// Sets the number of threads that oneDNN sees, on this thread only. A
/// primitive must run with the count that it was created for.
class ThreadCountScope {
public:
  explicit ThreadCountScope(int threads)
      : changes(threads != saved || isDynamic || levels < 1) {
    if (!changes)
      return;
    openMP.setNumThreads(threads);
    // oneDNN would leave undone the shares of threads that OpenMP withheld.
    openMP.setDynamic(0);
    openMP.setMaxActiveLevels(std::max(levels, 1));
  }
  ThreadCountScope(const ThreadCountScope &) = delete;
  ThreadCountScope &operator=(const ThreadCountScope &) = delete;
  ~ThreadCountScope() {
    if (!changes)
      return;
    openMP.setNumThreads(saved);
    openMP.setDynamic(isDynamic);
    openMP.setMaxActiveLevels(levels);
  }

private:
  const OpenMP &openMP = OpenMP::get();
  int saved = openMP.getMaxThreads();
  int isDynamic = openMP.getDynamic();
  int levels = openMP.getMaxActiveLevels();
  bool changes;
};
} // namespace

static double getSeconds() {
  auto now = std::chrono::steady_clock::now().time_since_epoch();
  return std::chrono::duration<double>(now).count();
}

/// Returns how many of `threads` OpenMP really gives to this thread. Settings
/// such as KMP_LIBRARY=serial withhold some, and show in no query.
static int getTeamSize(int threads) {
  static thread_local int granted = 1;
  const OpenMP &openMP = OpenMP::get();
  // Inside a region oneDNN knows that it is alone.
  if (threads <= granted || openMP.inParallel())
    return threads;
  ThreadCountScope scope(threads);
  int size = 0;
  openMP.parallel(threads, [&] {
    if (openMP.getThreadNum() == 0)
      size = openMP.getNumThreads();
  });
  return granted = size;
}

static bool hasKernel(const NNOptRtModel &model, int64_t kernel) {
  return kernel >= 0 && static_cast<size_t>(kernel) < model.kernels.size();
}

NNOptRtStatus nnoptRtCreateModel(int32_t threads, NNOptRtModel **model) {
  // OpenMP ends the process if it cannot start the threads that it is asked
  // for.
  constexpr int32_t kMaxThreads = 1024;
  return guard("creating a model", [&] {
    if (threads < 1 || threads > kMaxThreads)
      throw std::invalid_argument("the number of threads must be from 1 to " +
                                  std::to_string(kMaxThreads));
    // oneDNN divides its work among all the threads that it was promised.
    *model = new NNOptRtModel{
        getTeamSize(std::min(threads, OpenMP::get().getThreadLimit()))};
  });
}

void nnoptRtDestroyModel(NNOptRtModel *model) { delete model; }

void nnoptRtAddKernel(NNOptRtModel *model, const char *description,
                      const void *const *constants) {
  if (model->recorder)
    return model->recorder(model->recorderState, description, constants);
  if (model->status != NNOptRtSuccess)
    return;
  ThreadCountScope scope(model->threads);
  model->status = guard(description, [&] {
    model->kernels.push_back(
        std::make_unique<LoadedKernel>(description, constants, model->weights));
  });
}

void nnoptRtRecordKernels(NNOptRtModel *model, NNOptRtRecorder recorder,
                          void *state) {
  model->recorder = recorder;
  model->recorderState = state;
}

NNOptRtStatus nnoptRtFinishLoad(NNOptRtModel *model) {
  model->weights = {};
  return model->status;
}

const char *nnoptRtGetImplementation(const NNOptRtModel *model,
                                     int64_t kernel) {
  return hasKernel(*model, kernel)
             ? model->kernels[kernel]->implementation.c_str()
             : nullptr;
}

size_t nnoptRtGetWeightBytes(const NNOptRtModel *model, int64_t kernel) {
  return hasKernel(*model, kernel)
             ? model->kernels[kernel]->constants.countBytes()
             : 0;
}

NNOptRtStatus nnoptRtCreateContext(const NNOptRtModel *model, size_t arenaBytes,
                                   NNOptRtContext **context) {
  return guard("creating a context", [&] {
    if (model->status != NNOptRtSuccess)
      throw std::invalid_argument("the model failed to load");
    // Kernels run one after another, so they share their scratch memory.
    size_t scratchBytes = 0;
    for (const auto &kernel : model->kernels)
      if (kernel->fixed)
        scratchBytes = std::max(scratchBytes, kernel->fixed->scratchBytes);
    NNOptRtContext created{*model, allocatePages(arenaBytes),
                           allocatePages(scratchBytes),
                           Workspace(arenaBytes + scratchBytes)};
    for (const auto &kernel : model->kernels)
      created.kernels.push_back(kernel->fixed ? kernel->fixed->bind()
                                              : nullptr);
    const Kernel *next = nullptr;
    for (size_t index = model->kernels.size(); index-- > 0;) {
      const Kernel *kernel = model->kernels[index]->fixed.get();
      if (kernel && next)
        created.kernels[index]->precede(*next);
      if (!kernel || !kernel->firstWeights.empty())
        next = kernel;
    }
    created.plans.resize(model->kernels.size());
    *context = new NNOptRtContext(std::move(created));
  });
}

void nnoptRtDestroyContext(NNOptRtContext *context) { delete context; }

void *nnoptRtGetArena(NNOptRtContext *context) { return context->arena.get(); }

/// Throws if `kernel` would hang on this thread, or leave work undone.
static void requireThreads(const Kernel &kernel, int threads) {
  if (!kernel.needsAllThreads || threads == 1)
    return;
  if (kernel.hasBarriers && OpenMP::get().inParallel())
    throw std::invalid_argument(
        "inside an OpenMP region, a model that trains must have one thread");
  if (getTeamSize(threads) < threads)
    throw Failure(NNOptRtUnsupported,
                  "OpenMP gives this caller fewer than the model's " +
                      std::to_string(threads) + " threads");
}

static void runKernel(const Kernel &kernel, BoundKernel &bound, int threads,
                      void *const *buffers, char *scratch) {
  requireThreads(kernel, threads);
  std::optional<FlushScope> flushing;
  if (kernel.flushesDenormals)
    flushing.emplace(threads);
  bound.run(buffers, scratch);
}

static Plans &getPlans(NNOptRtContext &context, int64_t kernel) {
  constexpr size_t kPlanBytes = 16 << 20;
  const auto &kernels = context.model.kernels;
  std::unique_ptr<Plans> &plans = context.plans[kernel];
  if (!plans)
    plans =
        std::make_unique<Plans>(*kernels[kernel], kPlanBytes / kernels.size());
  return *plans;
}

void nnopt::runtime::execute(NNOptRtContext &context, int64_t kernel,
                             void *const *buffers, const int64_t *sizes) {
  if (context.status != NNOptRtSuccess)
    return;
  const NNOptRtModel &model = context.model;
  ThreadCountScope scope(model.threads);
  const char *subject =
      sizes && hasKernel(model, kernel) && !context.kernels[kernel]
          ? model.kernels[kernel]->text.c_str()
          : "running a kernel";
  context.status = guard(subject, [&] {
    if (!hasKernel(model, kernel))
      throw std::invalid_argument("there is no kernel " +
                                  std::to_string(kernel));
    if (BoundKernel *bound = context.kernels[kernel].get())
      return runKernel(*model.kernels[kernel]->fixed, *bound, model.threads,
                       buffers, context.scratch.get());
    if (!sizes)
      throw std::invalid_argument("the kernel needs sizes");
    if (const Plan &plan = getPlans(context, kernel).get(sizes); plan.kernel)
      runKernel(*plan.kernel, *plan.bound, model.threads, buffers,
                context.workspace.reserveScratch(plan.kernel->scratchBytes));
  });
}

void nnoptRtExecute(NNOptRtContext *context, int64_t kernel,
                    void *const *buffers) {
  execute(*context, kernel, buffers, /*sizes=*/nullptr);
}

void nnoptRtParallelFor(NNOptRtContext *context, int64_t count,
                        NNOptRtTask task, void *captures) {
  if (context->status != NNOptRtSuccess)
    return;
  const OpenMP &openMP = OpenMP::get();
  openMP.parallel(context->model.threads, [&] {
    int64_t threads = openMP.getNumThreads();
    int64_t share = (count + threads - 1) / threads;
    int64_t begin = share * openMP.getThreadNum();
    if (begin < count)
      task(begin, std::min(count, begin + share), captures);
  });
}

void nnoptRtCheck(NNOptRtContext *context, int32_t condition,
                  const char *message) {
  if (condition)
    return;
  static std::mutex failing;
  std::lock_guard lock(failing);
  if (context->status == NNOptRtSuccess) {
    context->status = NNOptRtInvalidArgument;
    context->failedCheck = message;
  }
}

void nnoptRtProfileNextRun(NNOptRtContext *context, double *seconds) {
  context->layerSeconds = seconds;
  context->layerStart = getSeconds();
}

void nnoptRtEndLayer(NNOptRtContext *context, int64_t layer) {
  if (!context->layerSeconds)
    return;
  double now = getSeconds();
  context->layerSeconds[layer] += now - std::exchange(context->layerStart, now);
}

void nnoptRtNoteSize(NNOptRtContext *context, int64_t position, int64_t size) {
  if (context->layerSeconds)
    context->layerSeconds[position] = static_cast<double>(size);
}

int64_t nnoptRtDrawKey() {
  int64_t key = 0;
  // A sandbox may forbid the system call.
  if (getentropy(&key, sizeof(key)) != 0)
    key = std::chrono::steady_clock::now().time_since_epoch().count();
  return key;
}

NNOptRtStatus nnoptRtFinishRun(NNOptRtContext *context) {
  context->layerSeconds = nullptr;
  if (const char *message = std::exchange(context->failedCheck, nullptr))
    setLastError(message);
  return std::exchange(context->status, NNOptRtSuccess);
}
