//===- SizedRun.cpp - The C ABI for runs at open sizes --------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//

#include "Core/Context.h"
#include "Core/Errors.h"
#include "Support/Limits.h"

#include <algorithm>
#include <cstdio>
#include <ctime>
#include <utility>

using namespace nnopt::runtime;

/// Ends a run that has failed. No frame between here and nnoptRtInvoke may hold
/// an object with a destructor.
static void leaveIfFailed(NNOptRtContext *context) {
  // A model of static shapes may be called directly. It is safe to let it go
  // on.
  if (context->status != NNOptRtSuccess && context->call)
    std::longjmp(context->exit, 1);
}

/// Returns the address that `action` gives. If that throws, the run ends, with
/// a message that starts with `node`.
template <typename Action>
static void *obtain(NNOptRtContext *context, const char *node, Action action) {
  leaveIfFailed(context);
  auto report = [&](NNOptRtStatus status, const char *cause) {
    char message[1024];
    std::snprintf(message, sizeof(message), "%.700s%s", node, cause);
    setLastError(message);
    context->status = status;
  };
  try {
    return action();
  } catch (const Failure &failure) {
    report(failure.status, failure.what());
  } catch (const std::exception &) {
    report(NNOptRtOutOfMemory, "out of memory");
  }
  std::longjmp(context->exit, 1);
}

[[noreturn]] static void refuseShape(NNOptRtStatus status, const char *problem,
                                     int64_t rank, const int64_t *shape) {
  std::string text;
  for (int64_t i = 0; i < rank; ++i)
    text += (i ? ", " : "") + std::to_string(shape[i]);
  throw Failure(status, problem + (" [" + text + "]"));
}

static size_t getTensorBytes(int64_t elementBytes, int64_t rank,
                             const int64_t *shape) {
  int64_t bytes = elementBytes;
  bool isEmpty = false, overflows = false;
  for (int64_t i = 0; i < rank; ++i) {
    if (shape[i] < 0)
      refuseShape(NNOptRtInvalidArgument, "a size is negative in the shape",
                  rank, shape);
    isEmpty |= shape[i] == 0;
    // Even an empty tensor has strides, which must not overflow.
    overflows |=
        shape[i] > kMaxSize ||
        __builtin_mul_overflow(bytes, std::max<int64_t>(shape[i], 1), &bytes);
  }
  if (overflows)
    refuseShape(NNOptRtOutOfMemory,
                "out of memory: no tensor can have the shape", rank, shape);
  return isEmpty ? 0 : bytes;
}

NNOptRtStatus nnoptRtInvoke(NNOptRtContext *context, NNOptRtEntry entry,
                            void *const *buffers, const NNOptRtCall *call,
                            int32_t *brokeAssumption) {
  context->call = call;
  context->nextPoll = 0;
  NNOptRtStatus status;
  if (setjmp(context->exit) == 0)
    status = entry(context, buffers);
  else
    status = nnoptRtFinishRun(context);
  context->call = nullptr;
  *brokeAssumption = std::exchange(context->brokeAssumption, false);
  context->workspace.endRun(status == NNOptRtSuccess);
  return status;
}

int64_t nnoptRtGetSize(NNOptRtContext *context, int64_t input,
                       int64_t dimension) {
  leaveIfFailed(context);
  return context->call->inputShapes[input][dimension];
}

void nnoptRtRequire(NNOptRtContext *context, int32_t condition,
                    const char *message) {
  if (!condition)
    nnoptRtCheck(context, condition, message);
  leaveIfFailed(context);
}

void nnoptRtAssume(NNOptRtContext *context, int32_t condition) {
  leaveIfFailed(context);
  context->brokeAssumption = !condition;
  nnoptRtRequire(context, condition,
                 "the sizes are not as this variant of the model assumes");
}

void nnoptRtPoll(NNOptRtContext *context) {
  constexpr int64_t kIntervalMilliseconds = 20;
  leaveIfFailed(context);
  const NNOptRtCall *call = context->call;
  if (!call || !call->shouldStop)
    return;
  // This clock takes only a few nanoseconds to read.
  timespec time;
  clock_gettime(CLOCK_MONOTONIC_COARSE, &time);
  int64_t now = time.tv_sec * 1000 + time.tv_nsec / 1'000'000;
  if (now < context->nextPoll)
    return;
  bool isDue = std::exchange(context->nextPoll, now + kIntervalMilliseconds);
  if (isDue && call->shouldStop(call->state)) {
    setLastError("the run was interrupted");
    context->status = NNOptRtInterrupted;
    leaveIfFailed(context);
  }
}

void *nnoptRtReserve(NNOptRtContext *context, int64_t slot,
                     int64_t elementBytes, int64_t rank, const int64_t *shape,
                     const char *node) {
  return obtain(context, node, [&] {
    return context->workspace.reserveSlot(
        slot, getTensorBytes(elementBytes, rank, shape));
  });
}

void *nnoptRtAllocateOutput(NNOptRtContext *context, int64_t output,
                            const int64_t *shape, const char *node) {
  return obtain(context, node, [&] {
    const NNOptRtCall &call = *context->call;
    const NNOptRtOutputType &type = call.outputTypes[output];
    size_t bytes = getTensorBytes(type.elementBytes, type.rank, shape);
    context->workspace.charge(bytes);
    if (static_cast<size_t>(output) >= context->capacities.size())
      context->capacities.resize(output + 1);
    NNOptRtAllocation allocation = {};
    if (NNOptRtStatus status =
            call.allocate(call.state, output, shape, bytes, &allocation))
      throw Failure(status, allocation.error ? allocation.error
                                             : "cannot allocate an output");
    context->capacities[output] = allocation.capacity;
    // Kernels take null for a mistake, even where they touch nothing.
    alignas(64) static char nothing;
    return allocation.data || bytes ? allocation.data : &nothing;
  });
}

int64_t nnoptRtGetCapacity(NNOptRtContext *context, int64_t output) {
  leaveIfFailed(context);
  return context->capacities[output];
}

void nnoptRtExecuteSized(NNOptRtContext *context, int64_t kernel,
                         void *const *buffers, const int64_t *sizes) {
  execute(*context, kernel, buffers, sizes);
  leaveIfFailed(context);
}

void nnoptRtSizedFor(NNOptRtContext *context, int64_t count, int64_t work,
                     NNOptRtTask task, void *captures) {

  leaveIfFailed(context);
  if (count > 1 && work >= nnopt::kMinParallelWork)
    nnoptRtParallelFor(context, count, task, captures);
  else if (count > 0)
    task(0, count, captures);
  leaveIfFailed(context);
}
