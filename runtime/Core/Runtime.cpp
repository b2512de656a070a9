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
  explicit ThreadCountScope(int threads) {
    openMP.setNumThreads(threads);
    // oneDNN would leave undone the shares of threads that OpenMP withheld.
    openMP.setDynamic(0);
    openMP.setMaxActiveLevels(std::max(levels, 1));
  }
  ThreadCountScope(const ThreadCountScope &) = delete;
  ThreadCountScope &operator=(const ThreadCountScope &) = delete;
  ~ThreadCountScope() {
    openMP.setNumThreads(saved);
    openMP.setDynamic(isDynamic);
    openMP.setMaxActiveLevels(levels);
  }

private:
  const OpenMP &openMP = OpenMP::get();
  int saved = openMP.getMaxThreads();
  int isDynamic = openMP.getDynamic();
  int levels = openMP.getMaxActiveLevels();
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
  if (model->status != NNOptRtSuccess)
    return;
  ThreadCountScope scope(model->threads);
  model->status = guard(description, [&] {
    Description parsed(description);
    model->kernels.push_back(createKernel({parsed, constants, model->weights}));
  });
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

NNOptRtStatus nnoptRtCreateContext(const NNOptRtModel *model, size_t arenaBytes,
                                   NNOptRtContext **context) {
  return guard("creating a context", [&] {
    if (model->status != NNOptRtSuccess)
      throw std::invalid_argument("the model failed to load");
    // Kernels run one after another, so they share their scratch memory.
    size_t scratchBytes = 0;
    for (const auto &kernel : model->kernels)
      scratchBytes = std::max(scratchBytes, kernel->scratchBytes);
    NNOptRtContext created{*model, allocatePages(arenaBytes),
                           allocatePages(scratchBytes),
                           Workspace(arenaBytes + scratchBytes)};
    for (const auto &kernel : model->kernels)
      created.kernels.push_back(kernel->bind(created.scratch.get()));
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

void nnoptRtExecute(NNOptRtContext *context, int64_t kernel,
                    void *const *buffers) {
  if (context->status != NNOptRtSuccess)
    return;
  ThreadCountScope scope(context->model.threads);
  context->status = guard("running a kernel", [&] {
    if (!hasKernel(context->model, kernel))
      throw std::invalid_argument("there is no kernel " +
                                  std::to_string(kernel));
    requireThreads(*context->model.kernels[kernel], context->model.threads);
    std::optional<FlushScope> flushing;
    if (context->model.kernels[kernel]->flushesDenormals)
      flushing.emplace(context->model.threads);
    context->kernels[kernel]->run(buffers);
  });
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
  context->layerSeconds[layer] = now - std::exchange(context->layerStart, now);
}

NNOptRtStatus nnoptRtFinishRun(NNOptRtContext *context) {
  context->layerSeconds = nullptr;
  if (const char *message = std::exchange(context->failedCheck, nullptr))
    setLastError(message);
  return std::exchange(context->status, NNOptRtSuccess);
}
