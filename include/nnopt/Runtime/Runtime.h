//===- Runtime.h - The C ABI that compiled code calls ---------------------===//
//
// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception
//
//===----------------------------------------------------------------------===//
//
// A model holds oneDNN primitives and their packed weights. Once its kernels
// are added it is immutable, and any number of threads may use it, each
// through a context of its own. docs/runtime.md gives the kernel descriptions.
//
//===----------------------------------------------------------------------===//

#ifndef NNOPT_RUNTIME_RUNTIME_H
#define NNOPT_RUNTIME_RUNTIME_H

#include "nnopt/Runtime/CompiledModel.h"

#ifdef __cplusplus
extern "C" {
#endif

// NOLINTBEGIN(modernize-use-using): this header is also C.

typedef struct NNOptRtModel NNOptRtModel;
typedef struct NNOptRtContext NNOptRtContext;

/// Does the iterations [begin, end) of a parallel loop.
typedef void (*NNOptRtTask)(int64_t begin, int64_t end, void *captures);

/// Takes the arguments of nnoptRtAddKernel. It may not throw.
typedef void (*NNOptRtRecorder)(void *state, const char *description,
                                const void *const *constants);

/// A compiled model. It ends by returning what nnoptRtFinishRun returns.
typedef NNOptRtStatus (*NNOptRtEntry)(NNOptRtContext *context,
                                      void *const *buffers);

typedef struct NNOptRtOutputType {
  int64_t elementBytes;
  int64_t rank;
} NNOptRtOutputType;

/// The caller's answer when a run asks for an output.
typedef struct NNOptRtAllocation {
  void *data;
  /// For an output that extends an input, the room along the growing axis.
  int64_t capacity;
  /// Why there is no output. It must outlive the run.
  const char *error;
} NNOptRtAllocation;

/// What a model with open sizes needs besides its table of buffers.
typedef struct NNOptRtCall {
  /// The shape of each input.
  const int64_t *const *inputShapes;
  /// An entry for each output.
  const NNOptRtOutputType *outputTypes;
  /// Fills in `allocation`. The shape is valid, and its `bytes` are within the
  /// memory limit. This may call nnoptRtParallelFor, and may not throw.
  NNOptRtStatus (*allocate)(void *state, int64_t output, const int64_t *shape,
                            size_t bytes, NNOptRtAllocation *allocation);
  void *state;
  /// As in NNOptRtRunOptions, or null.
  int32_t (*shouldStop)(void *state);
} NNOptRtCall;

// NOLINTEND(modernize-use-using)

/// Creates an empty model whose kernels will run on `threads` threads.
NNOPT_RT_API NNOptRtStatus nnoptRtCreateModel(int32_t threads,
                                              NNOptRtModel **model);
NNOPT_RT_API void nnoptRtDestroyModel(NNOptRtModel *model);

/// Appends a kernel. `constants` has an entry per tensor of the description:
/// its data, which is copied, or null if the tensor is given at run time.
/// After one failure, further calls do nothing.
NNOPT_RT_API void nnoptRtAddKernel(NNOptRtModel *model, const char *description,
                                   const void *const *constants);

/// Has nnoptRtAddKernel do nothing for `model` but call `recorder`. A loader
/// learns in this way which kernel is the last to need each weight.
NNOPT_RT_API void nnoptRtRecordKernels(NNOptRtModel *model,
                                       NNOptRtRecorder recorder, void *state);

/// Frees what only loading needs, and returns the first failure of
/// nnoptRtAddKernel, if there was one.
NNOPT_RT_API NNOptRtStatus nnoptRtFinishLoad(NNOptRtModel *model);

/// Returns the names of the oneDNN implementations that make up a kernel,
/// separated by spaces, or null if there is no such kernel.
NNOPT_RT_API const char *nnoptRtGetImplementation(const NNOptRtModel *model,
                                                  int64_t kernel);

/// Returns the size of a kernel's packed constants, or 0 if there is no such
/// kernel.
NNOPT_RT_API size_t nnoptRtGetWeightBytes(const NNOptRtModel *model,
                                          int64_t kernel);

/// Allocates all that one caller needs to run `model`, which must outlive it.
NNOPT_RT_API NNOptRtStatus nnoptRtCreateContext(const NNOptRtModel *model,
                                                size_t arenaBytes,
                                                NNOptRtContext **context);
NNOPT_RT_API void nnoptRtDestroyContext(NNOptRtContext *context);

/// Returns the context's memory for activations.
NNOPT_RT_API void *nnoptRtGetArena(NNOptRtContext *context);

/// Runs a kernel. `buffers` has an entry per tensor of its description; those
/// of constants are ignored. After one failure, the rest of the run is skipped.
NNOPT_RT_API void nnoptRtExecute(NNOptRtContext *context, int64_t kernel,
                                 void *const *buffers);

/// Shares the iterations [0, count) among the threads that oneDNN uses.
NNOPT_RT_API void nnoptRtParallelFor(NNOptRtContext *context, int64_t count,
                                     NNOptRtTask task, void *captures);

/// Makes the run fail with `message`, which must outlive the run, unless
/// `condition` is nonzero. A task may call this.
NNOPT_RT_API void nnoptRtCheck(NNOptRtContext *context, int32_t condition,
                               const char *message);

/// Has the next run add the time of each layer to `seconds`, by its number.
NNOPT_RT_API void nnoptRtProfileNextRun(NNOptRtContext *context,
                                        double *seconds);

/// Marks the end of a layer. It does nothing unless the run is profiled.
NNOPT_RT_API void nnoptRtEndLayer(NNOptRtContext *context, int64_t layer);

/// Stores `size` at that position of a profiled run's `seconds`.
NNOPT_RT_API void nnoptRtNoteSize(NNOptRtContext *context, int64_t position,
                                  int64_t size);

/// Returns random bits that no other call repeats, even in a forked process.
NNOPT_RT_API int64_t nnoptRtDrawKey(void);

/// Ends a run and returns its first failure, if there was one.
NNOPT_RT_API NNOptRtStatus nnoptRtFinishRun(NNOptRtContext *context);

//===----------------------------------------------------------------------===//
// Runs at open sizes
//===----------------------------------------------------------------------===//

/// Runs a model that makes the calls below, and returns its status. If that is
/// a failure only because an assumption was false, `*brokeAssumption` is 1, and
/// otherwise 0.
NNOPT_RT_API NNOptRtStatus nnoptRtInvoke(NNOptRtContext *context,
                                         NNOptRtEntry entry,
                                         void *const *buffers,
                                         const NNOptRtCall *call,
                                         int32_t *brokeAssumption);

// These are for the thread that is in nnoptRtInvoke. If one of them fails, or
// the run has failed before, it jumps back there and does not return. A `node`
// is the start of any message, such as "'/encoder/Add': ".

NNOPT_RT_API int64_t nnoptRtGetSize(NNOptRtContext *context, int64_t input,
                                    int64_t dimension);

/// Fails with `message` unless `condition` is nonzero.
NNOPT_RT_API void nnoptRtRequire(NNOptRtContext *context, int32_t condition,
                                 const char *message);

/// Unless `condition` is nonzero, this code cannot serve the call.
NNOPT_RT_API void nnoptRtAssume(NNOptRtContext *context, int32_t condition);

/// Fails if the caller wants the run to stop.
NNOPT_RT_API void nnoptRtPoll(NNOptRtContext *context);

/// Makes one of the context's blocks at least as large as a tensor, and returns
/// its address, which is a multiple of 64. The block may move with its
/// contents, but does not shrink during a run.
NNOPT_RT_API void *nnoptRtReserve(NNOptRtContext *context, int64_t slot,
                                  int64_t elementBytes, int64_t rank,
                                  const int64_t *shape, const char *node);

/// Has the caller allocate an output.
NNOPT_RT_API void *nnoptRtAllocateOutput(NNOptRtContext *context,
                                         int64_t output, const int64_t *shape,
                                         const char *node);

/// Returns the capacity that the caller gave to an output.
NNOPT_RT_API int64_t nnoptRtGetCapacity(NNOptRtContext *context,
                                        int64_t output);

/// Runs a kernel, where `$k` in its description stands for `sizes[k]`.
NNOPT_RT_API void nnoptRtExecuteSized(NNOptRtContext *context, int64_t kernel,
                                      void *const *buffers,
                                      const int64_t *sizes);

/// Does the iterations [0, count), on several threads if their `work`, in
/// scalar operations, is worth it.
NNOPT_RT_API void nnoptRtSizedFor(NNOptRtContext *context, int64_t count,
                                  int64_t work, NNOptRtTask task,
                                  void *captures);

#ifdef __cplusplus
}
#endif

#endif // NNOPT_RUNTIME_RUNTIME_H
